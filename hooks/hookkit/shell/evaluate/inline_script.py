"""Translate the statically known effects of a `node -e` program to shell commands.

Bun, Deno, Perl and Ruby use the same names for some of these calls.
"""

import re

from hookkit.core.paths import UNKNOWN

_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`\\]|\\.)*`|//[^\n]*|[\w$]+|\S""", re.DOTALL
)
_MAX_TOKENS_IN_CALL = 200
_SUBPROCESS_FUNCTIONS = ("exec", "system", "spawn", "execFile")
_COMMAND_FOR_FUNCTION = {
    "readFile": ["cat"],
    "writeFile": ["tee"],
    "truncate": ["tee"],
    "createWriteStream": ["tee"],
    "appendFile": ["tee", "-a"],
    "unlink": ["rm"],
    "rm_rf": ["rm", "-rf"],
    "rmtree": ["rm", "-rf"],
    "rm": ["rm"],
    "rmdir": ["rm"],
    "copyFile": ["cp"],
    "rename": ["mv"],
    "readTextFile": ["cat"],
    "writeTextFile": ["tee"],
}
# These names are too common to match unless they are called on their runtime's global object.
_ALIASES = {"Deno.remove": "rm", "Bun.file": "readFile", "Bun.write": "writeFile"}


def translate_script(program: str) -> list[str | list[str]]:
    """Return the equivalent commands, each as shell source or an argument list."""
    tokens = [token for token in _TOKEN.findall(program) if not token.startswith("//")]
    variables: dict[str, str] = {}
    commands: list[str | list[str]] = []
    for index, token in enumerate(tokens[:-1]):
        name = token.removesuffix("Sync")
        name = _ALIASES.get("".join(tokens[max(index - 2, 0) : index]) + name, name)
        if tokens[index + 1] == "=" and token.isidentifier():
            variables[token] = _evaluate_string(
                _split_expressions(tokens, index + 2)[0], variables
            )[:10_000]
        elif tokens[index + 1] == "(" and (
            name in _SUBPROCESS_FUNCTIONS or name in _COMMAND_FOR_FUNCTION
        ):
            first, second, *_ = [*_split_expressions(tokens, index + 2), []]
            if name == "createWriteStream" and "flags" in second:
                continue  # The flags nearly always select append mode.
            if name in _COMMAND_FOR_FUNCTION:
                commands.append(_translate_file_call(name, first, second, variables))
            elif second[:1] == ["["]:
                commands.append(
                    [
                        _evaluate_string(argument, variables)
                        for argument in (first, *_split_expressions(second, 1))
                    ]
                )
            elif "/" not in tokens[max(index - 3, 0) : index]:  # Not a regular expression's `exec`.
                commands.append(_evaluate_string(first, variables))
    return commands


def translate_perl_unlinks(program: str) -> list[str | list[str]]:
    """Translate Perl's `unlink`, which accepts a list or a glob and needs no parentheses."""
    commands: list[str | list[str]] = []
    for statement in re.findall(r"[^;]*\bunlink\b[^;]*", program):
        if glob_match := re.search(
            r"""(?:glob\W+|<)([\w./*?\[\] -]*[*?][\w./*?\[\] -]*)""", statement
        ):
            commands.append("rm -- " + glob_match[1])
        elif list_match := re.search(
            r"""unlink[\s(]*((?:(?:'[^']*'|"[^"$@]*")[\s,]*)+)""", statement
        ):
            commands.append(
                [
                    "rm",
                    "--",
                    *map(_unquote_literal, re.findall(r"""'[^']*'|"[^"]*\"""", list_match[1])),
                ]
            )
        elif words := re.search(r"unlink[\s(]*qw\W([\w./\s-]*)", statement):
            commands.append(["rm", "--", *words[1].split()])
    return commands


def _translate_file_call(
    name: str, first: list[str], second: list[str], variables: dict[str, str]
) -> list[str]:
    flags = re.findall(r"""\b(recursive|force)['"]?:(?:true|1|!0)""", "".join(second))
    files = [first, second] if name in ("copyFile", "rename") else [first]
    return [
        *_COMMAND_FOR_FUNCTION[name],
        *(f"--{f}" for f in flags),
        "--",
        *(_evaluate_string(f, variables) for f in files),
    ]


def _split_expressions(tokens: list[str], start: int, separator: str = ",") -> list[list[str]]:
    """Split the expressions from `start` to the closing bracket or the end of the statement."""
    expressions: list[list[str]] = [[]]
    depth = 0
    for token in tokens[start : start + _MAX_TOKENS_IN_CALL]:
        depth += (token in "([{") - (token in ")]}")
        if depth < 0 or (not depth and token in (";", "const", "let", "var")):
            break
        if token == separator and not depth:
            expressions.append([])
        else:
            expressions[-1].append(token)
    return expressions


def _evaluate_string(tokens: list[str], variables: dict[str, str]) -> str:
    """Statically evaluate `tokens` to a string or path."""
    terms = _split_expressions(tokens, 0, "+")
    if len(terms) > 1:
        return "".join(_evaluate_string(term, variables) for term in terms)
    if len(tokens) == 1:
        return (
            _unquote_literal(tokens[0])
            if tokens[0][0] in "'\"`"
            else variables.get(tokens[0], UNKNOWN)
        )
    for index, token in enumerate(tokens):
        if token in ("join", "resolve") and tokens[0] != "[":
            return "/".join(
                _evaluate_string(part, variables) for part in _split_expressions(tokens, index + 2)
            )
    return {"homedir": "~", "cwd": "."}.get("".join(tokens[-3:-2]), UNKNOWN)


def _unquote_literal(literal: str) -> str:
    text = re.sub(r"\$\{[^{}]*\}", UNKNOWN, literal[1:-1]) if literal[0] == "`" else literal[1:-1]
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], text)
