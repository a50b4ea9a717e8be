"""Reduce a program's output to the text that a terminal would finally display."""

import re

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])")
_CURSOR_TO_LINE_START = re.compile(r"\x1b\[[01]?G")
_CURSOR_UP = re.compile(r"\x1b\[(\d{0,3})[AF]")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def render_output(text: str) -> str:
    lines: list[str] = []
    for line in _CURSOR_TO_LINE_START.sub("\r", text).split("\n"):
        for count in _CURSOR_UP.findall(line):  # The program redraws the previous lines.
            del lines[max(len(lines) - int(count or 1), 0) :]
        visible_text = _ESCAPES.sub("", line).rstrip("\r").rpartition("\r")[2]
        lines.append(_CONTROLS.sub("", visible_text))
    return "\n".join(lines).strip("\n")


def truncate_middle(text: str, max_length: int) -> str:
    """Preserve the start, which has the first error, and the end, which has the summary."""
    if len(text) <= max_length:
        return text
    half = max(max_length - 40, 0) // 2
    return (
        f"{text[:half]}\n[{len(text) - 2 * half:,} characters omitted]\n{text[len(text) - half :]}"
    )
