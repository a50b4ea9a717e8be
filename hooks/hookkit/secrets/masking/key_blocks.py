"""Find the body lines of private-key blocks, including truncated, quoted or prefixed blocks."""

import re
from collections.abc import Iterator

from hookkit.secrets.masking.values import BASE64

_MIN_FULL_LINE_LENGTH = 40
_MAX_HEADERS = 4  # Such as `Proc-Type`, between the BEGIN line and the key body.
_BOUNDARY = re.compile(r"(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY")
# A string literal escapes a newline as `\n`, and an unquoted `echo` converts it to a space.
_LINE_BREAK = re.compile(r"\n|\\+n|(?<=KEY-----) *|(?=-----END)| (?<=[\w+/=]{40} )")
_TRAILING_CHARACTERS = " \t\r\"'`,;\\"


def find_key_body_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of the key data in each line of `text`."""
    breaks = list(_LINE_BREAK.finditer(text))
    bounds = zip([0, *(match.end() for match in breaks)], [*(b.start() for b in breaks), len(text)])
    lines = [
        (start, text[start:end])
        for start, end in bounds
        if text[start:end].strip(_TRAILING_CHARACTERS + "+")
    ]
    spans: dict[int, tuple[int, int]] = {}
    for index, (_, line) in enumerate(lines):
        boundary = _BOUNDARY.search(line)
        if boundary and boundary[1] == "BEGIN":
            spans.update(_find_full_lines(lines, range(index + 1, len(lines)), _MAX_HEADERS))
        elif boundary:
            preceding_spans = _find_full_lines(lines, range(index - 1, -1, -1), 2)
            spans.update(preceding_spans)
            # The last line of a key is short, and PGP has a checksum after it.
            for short_line_index in range(max(preceding_spans, default=index) + 1, index):
                spans[short_line_index] = _find_base64_suffix(*lines[short_line_index])
    yield from (span for span in spans.values() if span[0] < span[1])


def _find_full_lines(
    lines: list[tuple[int, str]], indexes: range, max_skips: int
) -> dict[int, tuple[int, int]]:
    """Return the first contiguous full-length lines' spans, skipping up to `max_skips` lines."""
    spans = {}
    for skip_count, index in enumerate(indexes):
        offset, line = lines[index]
        start, end = _find_base64_suffix(offset, line)
        encoded = line[start - offset : end - offset]
        if len(encoded) >= _MIN_FULL_LINE_LENGTH and encoded not in (
            encoded.lower(),
            encoded.upper(),
        ):
            spans[index] = (start, end)
        elif spans or skip_count >= max_skips or _BOUNDARY.search(line):
            break
    return spans


def _find_base64_suffix(offset: int, line: str) -> tuple[int, int]:
    """Return the span of the trailing base64 in `line`, which grep or diff may have prefixed."""
    line = line.removesuffix("\\r").rstrip().removesuffix(" +").rstrip(_TRAILING_CHARACTERS)
    return offset + len(line.rstrip(BASE64)), offset + len(line)
