"""The text that a `sed` or `perl -p` script removes from a file and adds to it."""

import re

lazy from hookkit.shell.evaluate.command import Command

_SCRIPT_COMMAND = re.compile(
    r"""
      /(?:\\.|[^\\/\n])*/                                    # An address, which writes nothing.
    | s(?P<mark>[^\w\s\\])(?P<old>(?:\\.|[^\\])*?)(?P=mark)
      (?P<new>(?:\\.|[^\\])*?)(?P=mark)[a-zA-Z0-9]*
    | s\{(?P<braced_old>[^}]*)\}\s*\{(?P<braced_new>[^}]*)\}
    | (?<![a-zA-Z])(?:[aic]|print\b)(?P<line>(?:\\.|[^\\\n])*)
    """,
    re.VERBOSE | re.DOTALL,
)


def get_script_changes(command: Command) -> list[tuple[str, str]]:
    args = command.args
    is_perl = command.name == "perl"
    scripts = args.get_option_values("-e -E" if is_perl else "-e --expression")
    changes = []
    for match in _SCRIPT_COMMAND.finditer(
        "\n".join(scripts or [operand for operand in args.operands if operand][:1])
    ):
        old = match["old"] or match["braced_old"] or ""
        new = match["new"] or match["braced_new"] or match["line"] or ""
        if is_perl and match["line"]:  # In `print unless /x/`, only quoted text is new.
            new = "\n".join(text for _, text in re.findall(r"""(["'])(.*?)\1""", new))
        has_backreference = re.search(r"(?<!\\)&|\\[1-9]|\$[1-9&]", new)
        changes.append(("" if has_backreference else _unescape_text(old), _unescape_text(new)))
    return changes


def _unescape_text(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], text)
