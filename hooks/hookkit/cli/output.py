"""CLI output: colour on a terminal, and escaping of control characters."""

import json
import os
import sys

_COLOURS = {
    **dict.fromkeys(("deny", "block", "error", "failed", "gave-up"), 31),
    **dict.fromkeys(("allow", "pass", "ok", "formatted"), 32),
    **dict.fromkeys(("ask", "warn", "warning"), 33),
    "-": 31,
    "+": 32,
    "@": 36,  # The first character of a line in a diff.
}


def format_status(word: str, width: int = 0) -> str:
    return format_coloured(escape_unprintable(word).ljust(width), word)


def format_coloured(text: str, word: str) -> str:
    """Give `text` the colour of `word`, if it has one."""
    if word in _COLOURS and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return f"\x1b[{_COLOURS[word]}m{text}\x1b[0m"
    return text


def escape_unprintable(text: str) -> str:
    """Escape control characters in `text`, since commands and log values are untrusted."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))
