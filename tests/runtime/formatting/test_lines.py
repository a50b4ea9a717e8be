"""Finding changed lines, and restoring a file's original line endings."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookkit.formatting import lines

TEXTS = st.lists(st.sampled_from([b"a", b"b", b"ab", b""]), max_size=8).map(b"\n".join)


@given(TEXTS, TEXTS)
def test_reverting_change_affects_only_changed_spans(before, after):
    assert lines.preserves_other_lines(after, lines.find_changed_spans(before, after), before)


@pytest.mark.parametrize(
    ("formatted", "expected"),
    [
        (b"a\nX\nY\nc\nZ\ne\n", True),
        (b"a\nc\ne\n", True),
        (b"A\nb\nc\nd\ne\n", False),
        (b"a\nb\nC\nd\ne\n", False),
        (b"a\nb c\nd\ne\n", False),
        (b"a\nb\nc\nd\ne", False),
        (b"a\nb\nc\nd e\n", False),
        (b"a\ne\n", False),
    ],
)
def test_changes_outside_spans_are_detected(formatted, expected):
    assert lines.preserves_other_lines(b"a\nb\nc\nd\ne\n", [(1, 2), (3, 4)], formatted) == expected


def test_spans_exclude_unchanged_lines_between_changes():
    assert lines.find_changed_spans(b"a\nb\nc\nd\ne\n", b"a\nB\nc\nD\nD\ne\n") == [(1, 2), (3, 5)]


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        (b"a\nb\nc\n", b"a\nB\nc\n"),
        (b"\xef\xbb\xbfa\r\nb\r\nc\r\n", b"\xef\xbb\xbfa\r\nB\r\nc\r\n"),
        (b"a\r\nb\r\nc\n", b"a\r\nB\r\nc\n"),
        (b"a\nb\nc\r\n", b"a\nB\nc\r\n"),
    ],
)
def test_original_line_endings_are_restored(original, expected):
    assert lines.restore_line_endings(original, b"a\nB\nc\n") == expected
