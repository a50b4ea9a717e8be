"""A check, and the syntax of a list of checks in the `stop_commands` answer.

`do (COMMAND) in DIR when PATTERN...` sets a check's `cwd` and `when`. No shell command starts
with `do`, so this form cannot be confused with an unscoped command.
"""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath
from typing import NamedTuple

from . import GenerationError

_SHELL_TOKENS = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|.""", re.DOTALL)
_NEEDS_NO_QUOTES = re.compile(r"(?:[\w./*?!@+-]|\{[\w.,*-]+\})+")
_SCOPED_SYNTAX = "do (COMMAND) in DIR when PATTERN..."


class Check(NamedTuple):
    run: str
    cwd: str = ""
    when: tuple[str, ...] = ()

    def to_text(self) -> str:
        words = ["in", self.cwd] if self.cwd else []
        words += ["when", *self.when] if self.when else []
        quoted = (word if _NEEDS_NO_QUOTES.fullmatch(word) else shlex.quote(word) for word in words)
        return f"do ({self.run}) {' '.join(quoted)}" if words else self.run


def join_checks(checks: Iterable[Check]) -> str:
    return "; ".join(check.to_text() for check in checks) or "none"


def split_checks(answer: str) -> list[Check]:
    """Split at each `;` or line break that is outside quotes and brackets."""
    texts = [""]
    for token, depth in _scan_tokens(answer):
        if token in (";", "\n") and not depth:
            texts.append("")
        else:
            texts[-1] += token
    checks = list(dict.fromkeys(_parse_check(text.strip()) for text in texts if text.strip()))
    return [] if join_checks(checks).lower() == "none" else checks


def _scan_tokens(text: str) -> Iterator[tuple[str, int]]:
    """Yield each character or quoted string with the bracket depth after it."""
    depth = 0
    for token in _SHELL_TOKENS.findall(text):
        if token in ("'", '"'):
            raise GenerationError(f"stop_commands: a {token} is never closed in: {text}")
        depth = max(depth + (token in ("(", "{")) - (token in (")", "}")), 0)
        yield token, depth
    if depth:
        raise GenerationError(f"stop_commands: a bracket is never closed in: {text}")


def _parse_check(text: str) -> Check:
    if re.match(r"do\s+\(", text):
        return _parse_scoped_check(text)
    if text.split()[0] in ("do", "done", "then", "else", "fi", "esac"):
        raise GenerationError(
            f"stop_commands: `;` separates checks, so `{text}` would be a separate check. "
            "Put the whole loop or `if` in parentheses. To set cwd or when, write "
            f"`{_SCOPED_SYNTAX}`"
        )
    return Check(text)


def _parse_scoped_check(text: str) -> Check:
    remainder, group = text.removeprefix("do").lstrip(), ""
    for token, depth in _scan_tokens(remainder):
        group += token
        if not depth:
            break
    run, cwd = group[1:-1].strip(), ""
    syntax_error = GenerationError(f"stop_commands: `{text}` needs the form `{_SCOPED_SYNTAX}`")
    try:
        words = shlex.split(remainder[len(group) :])
    except ValueError:
        raise syntax_error from None
    if not (run and words and all(words)):
        raise syntax_error
    if words[0] == "in" and words[1:]:
        cwd, words = words[1], words[2:]
    if words and (words[0] != "when" or not words[1:] or "in" in words):
        raise syntax_error
    if PureWindowsPath(cwd).anchor or ".." in PureWindowsPath(cwd).parts:
        raise GenerationError(f'stop_commands: the directory "{cwd}" is not inside the project.')
    return Check(run, cwd, tuple(words[1:]))
