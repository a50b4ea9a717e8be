"""Reducing program output to the text that a terminal would display."""

import pytest

from hookkit.core import terminal


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("\n\x1b[31mred\x1b[0m\r\n\tnext\x07\n", "red\n\tnext"),
        ("\x1b]8;;file:///a\x07link\x1b]8;;\x1b\\", "link"),
        ("10%\r50%\rdone", "done"),
        ("10%\x1b[1Gdone", "done"),
        ("a\nb\nc\n\x1b[Ad", "a\nb\nd"),
        ("a\nb\nc\nd\ne\n\x1b[2Ff", "a\nb\nc\nf"),
        ("a\nb\nc\n\x1b[4Ad", "d"),
    ],
)
def test_control_sequences_are_applied_and_removed(output, expected):
    assert terminal.render_output(output) == expected


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (104, "abcd" + "-" * 95 + "wxyz"),
        (103, "abcd" + "-" * 95 + "wxyz"),
        (47, "abc\n[97 characters omitted]\nxyz"),
        (48, "abcd\n[95 characters omitted]\nwxyz"),
        (10, "\n[103 characters omitted]\n"),
    ],
)
def test_truncation_retains_head_and_tail_and_counts_omitted_characters(size, expected):
    assert terminal.truncate_middle("abcd" + "-" * 95 + "wxyz", size) == expected
