"""Compare versions of a file by line, ignoring line endings and byte order marks."""

from codecs import BOM_UTF8
lazy from difflib import SequenceMatcher

type Span = tuple[int, int]  # A half-open range of line indexes, empty for a deletion.

_MAX_LINES_COMPARED_EXACTLY = 2000  # Above this, difflib needs its autojunk heuristic for speed.


def normalize_content(content: bytes) -> bytes:
    """Return `content` with LF line endings and no byte order mark."""
    return content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")


def restore_line_endings(original: bytes, formatted: bytes) -> bytes:
    """Apply the byte order mark and line endings of `original` to the normalized `formatted`."""
    bom = BOM_UTF8 if original.startswith(BOM_UTF8) else b""
    crlf_count, line_count = original.count(b"\r\n"), original.count(b"\n")
    if crlf_count in (0, line_count):
        return bom + (formatted.replace(b"\n", b"\r\n") if crlf_count else formatted)
    # With mixed endings, unchanged lines retain theirs and other lines get the most common one.
    default_ending = b"\r" if crlf_count * 2 > line_count else b""
    old_lines = original.removeprefix(BOM_UTF8).split(b"\n")
    new_lines = formatted.split(b"\n")
    result = [line + default_ending for line in new_lines[:-1]] + new_lines[-1:]
    for old_index, new_index, count in _find_matching_blocks(
        normalize_content(original).split(b"\n")[:-1], new_lines[:-1]
    ):
        result[new_index : new_index + count] = old_lines[old_index : old_index + count]
    return bom + b"\n".join(result)


def find_changed_spans(before: bytes, after: bytes) -> list[Span]:
    """Return the line spans of `after` that differ from `before`."""
    old_lines, new_lines = before.split(b"\n"), after.split(b"\n")
    blocks = [*_find_matching_blocks(old_lines, new_lines), (len(old_lines), len(new_lines), 0)]
    spans, old_end, new_end = [], 0, 0
    for old_index, new_index, count in blocks:
        if (old_index, new_index) != (old_end, new_end):
            spans.append((new_end, new_index))
        old_end, new_end = old_index + count, new_index + count
    return spans


def remove_overlapping(spans: list[Span], others: list[Span]) -> list[Span]:
    """Return the `spans` that overlap none of `others`."""
    return [
        (start, end)
        for start, end in spans
        if not any(start < other_end and other_start < end for other_start, other_end in others)
    ]


def preserves_other_lines(source: bytes, spans: list[Span], formatted: bytes) -> bool:
    """Whether `formatted` differs from `source` only within `spans`."""
    if not spans:
        return formatted == source
    lines = source.split(b"\n")
    boundaries = [0, *(boundary for span in spans for boundary in span), len(lines)]
    first, *middle, last = (
        b"".join(line + b"\n" for line in lines[start:end])
        for start, end in zip(boundaries[::2], boundaries[1::2])
    )
    # The surrounding newlines ensure that a block of lines matches only at the start of a line.
    text = b"\n" + formatted + b"\n"
    if not (text.startswith(b"\n" + first) and text.endswith(b"\n" + last)):
        return False
    offset, end = len(first), len(text) - len(last)
    for block in middle:
        offset = text.find(b"\n" + block, offset, end)
        if offset < 0:
            return False
        offset += len(block)
    return offset < end


def _find_matching_blocks(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, int]]:
    """Return (index in `old`, index in `new`, length) for each block of common lines."""
    min_length = min(len(old), len(new))
    prefix_length = next(
        (index for index in range(min_length) if old[index] != new[index]), min_length
    )
    suffix_length = next(
        (n for n in range(min_length - prefix_length) if old[-1 - n] != new[-1 - n]),
        min_length - prefix_length,
    )
    old_middle, new_middle = (
        old[prefix_length : len(old) - suffix_length],
        new[prefix_length : len(new) - suffix_length],
    )
    blocks = [(0, 0, prefix_length)]
    if not set(old_middle).isdisjoint(new_middle):
        is_long = len(new_middle) > _MAX_LINES_COMPARED_EXACTLY
        matches = SequenceMatcher(None, old_middle, new_middle, is_long).get_matching_blocks()
        blocks += [
            (prefix_length + old_index, prefix_length + new_index, count)
            for old_index, new_index, count in matches
        ]
    blocks.append((len(old) - suffix_length, len(new) - suffix_length, suffix_length))
    return [block for block in blocks if block[2]]
