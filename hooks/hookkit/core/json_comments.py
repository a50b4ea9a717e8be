"""Find the comments in JSON text, for the settings files that allow them."""

import re

_STRING_OR_COMMENT = r'(?s)"(?:[^"\\\n]|\\.)*"|//[^\r\n]*|/\*.*?\*/'


def find_comments(text: str) -> dict[int, str]:
    """Map the start offset of each comment in `text` to the comment."""
    matches = re.finditer(_STRING_OR_COMMENT, text)
    return {match.start(): match[0] for match in matches if match[0].startswith("/")}


def blank_comments(text: str) -> str:
    """Replace each comment with spaces, which preserves all line and column numbers."""
    for start, comment in find_comments(text).items():
        text = text[:start] + re.sub(r"[^\r\n]", " ", comment) + text[start + len(comment) :]
    return text
