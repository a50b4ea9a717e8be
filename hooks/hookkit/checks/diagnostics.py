"""Normalize a failed check's output to diagnostics, so that two runs can be compared.

Timings, line numbers, addresses, temporary paths, quoted source and passing tests are ignored.
"""

import re
from collections import Counter
from zlib import crc32

from hookkit.core.terminal import render_output

Diagnostics = dict[int, int]  # Occurrence count by the CRC-32 of the diagnostic's text.

# These match lines with collapsed whitespace. Quantifiers are bounded to keep matching linear.
_VOLATILE_TEXT = re.compile(
    r"""(?x)
    (?:(?<![\w.])(?:/private)?(?:/tmp|/var/folders)|\\Temp)[/\\][^\s:'"]*   # A temporary path.
    | \b0x[0-9a-f]+\b
    | \b(?=[a-z-]{0,36}\d)[0-9a-f]{8}[0-9a-f-]{0,56}\b(?!\.\d)      # A hash or a UUID.
    | \b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|[AP]M)\b
    | \d{4}-\d\d-\d\dT[\d:._-]+Z?
    | \(?(?<!\w)\d[\d.,:hm]{0,16}\ ?(?:[nuµm]?s|secs?|(?:milli)?seconds?|min|minutes?)\b\)?
    | (?<!\w)(?:\d+\.\d+|\d{5,}|\d+(?::\d+)+)\b                     # A measurement, or a time.
    | (?:(?<=\S:)|(?<=\bline\ ))\d+                                 # A line number.
    """
)
_NUMBER = re.compile(r"(?<!\w)(?<!\w\[)\d+(?!\w|[./][A-Za-z])")  # Not E501, 2.py, 2/a or a[1].
# After this match, the numbers in a line are the values that a test compared.
_COMPARISON = re.compile(r"(?i)\b(?:assert|expected\b|received\b|actual:|left:|right:|got\b)")
_NON_DIAGNOSTIC = re.compile(
    r"""(?x)
    ^\W*$
    | ^(?:>\ ?)?\d+(?:\ \d+)?\ ?[|│] | ^[|│]\ ?[-+^~_|]             # Quoted source.
    | ^(?:[✓✔√▶]|(?:---\ )?(?:ok|PASS|SKIP)\b|\?\ |===\ (?:RUN|PAUSE|CONT)|\#\ Subtest:)
    | ^(?:Compiling|Checking|Finished|Running|Time:|Duration|duration_ms:)\ | ^type:\ '\w+'$
    | (?:\bPASSED|\bSKIPPED|\.\.\.\ ?ok|\.Passed|Skipped)$
    | ^test\w*\ \([\w.]+\)$                                         # unittest names a test.
    | \[\ ?\d+%\]$ | ^[.FEsx]+$                                     # A row of progress marks.
    | ^\d\d:\d\d\ \+\d+(?!.*\[E\])                                  # Dart's progress.
    | ^\S+(?:\ \d+){2,4}\ \d+%                                      # A row of a coverage table.
    | :\ note:\ See\ http                                           # mypy's one link, which moves.
    | \bnode:[\w/]+:\d+:\d                                          # Node's own stack frames.
    | Code\ style\ issues\ found                                    # Prettier's summary.
    """
)
_SUMMARY_COUNT = re.compile(
    r"(?i)(?<![\w:.])(\d{1,9}) (error|problem|warning|issue|failure|failed|failing|offense"
    r"|violation|passed|passing|skipped|test|item|(?:source )?file|fixable)s?\b"
)
_NON_FAILURE_KINDS = (
    "passed",
    "passing",
    "skipped",
    "test",
    "item",
    "file",
    "source file",
    "fixable",
)
_LOCATION = re.compile(r"\w\.\w+(?:[:(]\d|::)|^(?:not ok|FAIL:?|[●✕✖\u00d7]) (?!\d+ problem)")
_MAX_LINE_LENGTH = 2000


def parse_diagnostics(output: str, exit_code: int, *roots: str) -> Diagnostics:
    """Strip `roots` from paths, as they differ between worktrees and may match temporary paths."""
    # From a worktree's paths to the main checkout.
    output = render_output(output).replace("../", "")
    for root in sorted(roots, key=len, reverse=True):
        output = re.sub(re.escape(root) + r"(?:/|(?![\w.-]))", "", output)
    counts = Counter({f"exit {exit_code}": 1})
    for raw_line in output.split("\n"):
        line = " ".join(raw_line[:_MAX_LINE_LENGTH].split())
        if _NON_DIAGNOSTIC.search(line):
            continue
        # In a summary such as "3 failed, 9 passed", only an increased failure count is new.
        summary_counts = _SUMMARY_COUNT.findall(line)
        if summary_counts and not (_LOCATION.search(line) or _COMPARISON.search(line)):
            for count, kind in summary_counts:
                if kind.lower() not in _NON_FAILURE_KINDS:
                    counts[f"tally {kind.lower()}"] += int(count)
            continue
        line = _VOLATILE_TEXT.sub("", line)
        values_offset = (
            comparison.start() if (comparison := _COMPARISON.search(line)) else len(line)
        )
        normalized = " ".join(
            (_NUMBER.sub("", line[:values_offset]) + line[values_offset:]).split()
        )
        normalized = normalized.strip("=_-^~━─⎯ ")
        counts[normalized] += bool(normalized)
    return {crc32(text.encode(errors="replace")): count for text, count in counts.items() if count}


def has_new_diagnostics(diagnostics: Diagnostics, seen: Diagnostics) -> bool:
    return any(count > seen.get(key, 0) for key, count in diagnostics.items())


def merge_diagnostics(first: Diagnostics, second: Diagnostics) -> Diagnostics:
    return dict(Counter(first) | Counter(second))
