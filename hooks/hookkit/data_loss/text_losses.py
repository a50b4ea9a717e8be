"""Measure how much uncommitted content a new version of a file lacks, whatever its layout."""

import re
from collections import Counter

# Formatters change whitespace, punctuation, quotes, the case of literals and the order of imports.
_WORD = re.compile(rb"[a-z0-9\x80-\xff]+(?:_+[a-z0-9\x80-\xff]+)*")
_REDUNDANT_SYNTAX = re.compile(rb"""(\d\.\d*?)0+\b|(?<=\de)\+|\bu(?=['"])""")  # 1.50, 1e+5, u"a"
_IMPORT_LINE = re.compile(rb"(?m)^(?:import|from|use) .*")
_LAYOUT_CHARACTERS = b" \t\r\n'\",;()"
_SETTING = re.compile(rb"""(?m)^([^#=:\n]+)[=:][ \t]*["']?([^\s"']{4,})""")
_SECRET_NAME = re.compile(rb"(?i)key|secret|token|pass")
_PLACEHOLDER = re.compile(rb"(?i)change.?me|your[-_]|example|xxx|todo|^[<$]|^true$|^false$")
_MIN_UNLABELLED_SECRET_BYTES = 24
_BLOCK_BYTES = 64


def measure_lost_text(committed: bytes, owners: bytes, before: bytes, after: bytes) -> float:
    """Return the fraction of the words that `owners` added to `committed` which `after` lost.

    `before` is the version that `after` replaced. A word that it already lacked does not count.
    """
    added, lost = _compare_words(committed, owners, before, after)
    if added:
        return lost.total() / added.total()
    # The uncommitted change only deleted text, reordered it, or replaced an operator.
    old, new = (text.translate(None, _LAYOUT_CHARACTERS) for text in (before, after))
    return float(after == committed and old != new)


def is_rewording(committed: bytes, owners: bytes, before: bytes, after: bytes) -> bool:
    """Return whether `after` replaces words, and keeps most of each line that `owners` added."""
    added, lost = _compare_words(committed, owners, before, after)
    lines = set(owners.splitlines()).difference(committed.splitlines(), after.splitlines())
    line_words = (_count_words(line) & added for line in lines)
    if not added or lost.total() > 2 * (_count_words(after) - _count_words(before)).total():
        return False
    return all((words & lost).total() * 2 <= words.total() for words in line_words)


def has_lost_secret(before: bytes, successors: list[bytes]) -> bool:
    """Return whether a file of settings had a secret value that none of `successors` has."""
    return any(
        not any(value in text for text in successors)
        for name, value in _SETTING.findall(before)
        if _SECRET_NAME.search(name) or len(value) >= _MIN_UNLABELLED_SECRET_BYTES
        if not _PLACEHOLDER.search(value)
    )


def is_binary_replaced(before: bytes, after: bytes) -> bool:
    """A data file that a server updates in place keeps most of its blocks."""
    old, new = (
        {data[offset : offset + _BLOCK_BYTES] for offset in range(0, len(data), _BLOCK_BYTES)}
        for data in (before, after)
    )
    return not after.startswith(before) and len(old - new) * 2 > len(old)


def _compare_words(*texts: bytes) -> tuple[Counter[bytes], Counter[bytes]]:
    """Return the added and the lost words, for the arguments of `measure_lost_text`."""
    committed, owners, before, after = map(_count_words, texts)
    remaining = owners & before
    added = remaining - committed
    return added, (remaining - after) & added


def _count_words(text: bytes) -> Counter[bytes]:
    """A word counts once in all imports together, since a formatter can merge them."""
    text = _REDUNDANT_SYNTAX.sub(rb"\1", text.lower())
    words = Counter(_WORD.findall(_IMPORT_LINE.sub(b"", text)))
    words.update(set(_WORD.findall(b" ".join(_IMPORT_LINE.findall(text)))))
    return words
