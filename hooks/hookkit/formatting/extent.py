"""Decide which lines of a changed file to format, based on its previous version."""

import time

from hookkit.formatting import lines
from hookkit.formatting.invocation import FormatterError, format_text
lazy from hookkit.formatting.resolution import Job

_MAX_RANGES = 10  # Each range costs one formatter run.


class Change:
    """The agent's change to a file. Contents are normalized with `lines.normalize_content`."""

    def __init__(
        self, before: bytes | None, after: bytes | None = None, by_shell: bool = False
    ) -> None:
        self.before = before  # Empty for a new file, and None if unknown.
        self.after = after  # The content that the agent wrote, if known exactly.
        self.by_shell = by_shell  # If true, a program may have generated the changed lines.


class FormatSession:
    """The runs of one formatter on one file, which share a timeout."""

    def __init__(self, job: Job, timeout: float) -> None:
        self._job = job
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout

    def format_all(self, source: bytes) -> bytes:
        return lines.normalize_content(format_text(self._job, source, self._timeout))

    def format_change(self, source: bytes, change: Change) -> bytes:
        """Format a new or previously well-formatted file entirely, otherwise the agent's lines."""
        if change.before is None:
            return source
        formatted = self.format_all(source)
        matches_agent_content = change.after in (None, source)
        if formatted == source or (not change.before.strip() and matches_agent_content):
            return formatted
        if change.by_shell:
            return formatted if self._was_well_formatted(change.before) else source
        spans = lines.find_changed_spans(change.before, source)
        if change.after is not None and not matches_agent_content:
            spans = lines.remove_overlapping(spans, lines.find_changed_spans(change.after, source))
        if lines.preserves_other_lines(source, spans, formatted):
            return formatted
        if matches_agent_content and self._was_well_formatted(change.before):
            return formatted
        return self._format_spans(source, spans) if self._job.formatter.formats_ranges else source

    def _was_well_formatted(self, before: bytes) -> bool:
        return self._try_format(before) == before

    def _format_spans(self, source: bytes, spans: list[lines.Span]) -> bytes:
        """Format `spans` separately in reverse order, so that earlier line numbers stay valid."""
        for start, end in reversed([(s, e) for s, e in spans if s < e][:_MAX_RANGES]):
            formatted = self._try_format(source, (start + 1, end))
            if formatted and lines.preserves_other_lines(source, [(start, end)], formatted):
                source = formatted
        return source

    def _try_format(self, text: bytes, span: tuple[int, int] | None = None) -> bytes | None:
        """Return None on failure, which is not an error because the first run has succeeded."""
        try:
            return lines.normalize_content(
                format_text(self._job, text, self._deadline - time.monotonic(), span)
            )
        except FormatterError:
            return None
