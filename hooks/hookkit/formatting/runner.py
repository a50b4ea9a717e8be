"""Format files. A formatter receives only a file's text, and this module writes the result."""

import time
lazy import os
lazy from collections.abc import Callable
lazy from concurrent.futures import ThreadPoolExecutor

from hookkit.core import paths, process, system
from hookkit.formatting import lines
from hookkit.formatting.exclusions import find_content_exclusion
from hookkit.formatting.extent import Change, FormatSession
from hookkit.formatting.invocation import FormatterError
from hookkit.formatting.resolution import Job, resolve_jobs
lazy from hookkit.formatting.selection import FormatterSelection
lazy from hookkit.formatting.write_back import replace_if_unchanged
lazy from hookkit.policy.loading import Policy

_MAX_ATTEMPTS = 3  # For a file that another process modifies concurrently.


class FormatResult:
    def __init__(self) -> None:
        self.changed: list[str] = []  # The paths of the files that were rewritten.
        self.errors: list[str] = []
        self.skip_reasons: dict[str, str] = {}  # By path, for files that no tool was run on.


class _PendingWrite:
    """A file's formatted content that has not been written yet."""

    def __init__(self, job: Job, change: Change, is_explicit: bool) -> None:
        self.job, self._change, self._is_explicit = job, change, is_explicit
        self.original = self.formatted = b""
        self.error = self.skip_reason = ""

    def compute_content(self, timeout: float) -> _PendingWrite:
        job = self.job
        self.original = self.formatted = b""
        try:
            self.original = self.formatted = system.read_bytes(paths.to_native_path(job.path))
            self.skip_reason = _find_skip_reason(job, self.original, timeout)
            if not self.skip_reason:
                source, session = (
                    lines.normalize_content(self.original),
                    FormatSession(job, timeout),
                )
                if self._is_explicit:
                    formatted = session.format_all(source)
                else:
                    formatted = session.format_change(source, self._change)
                if formatted != source:
                    self.formatted = lines.restore_line_endings(self.original, formatted)
        except FileNotFoundError:
            pass  # The file was deleted concurrently.
        except (FormatterError, OSError) as error:
            self.error = str(error)
        return self


def _find_skip_reason(job: Job, content: bytes, timeout: float) -> str:
    if timeout <= 0:
        return "the formatting timeout has expired"
    if b"\r\r\n" in content:  # The line endings could not be restored.
        return "stray carriage return"
    return find_content_exclusion(job.formatter, job.path, content) or ""


def format_files(
    policy: Policy,
    root: str,
    changes: dict[FormatterSelection, Change],
    timeout: float,
    setup_files: str,
) -> FormatResult:
    process.kill_children_on_signal()
    deadline = time.monotonic() + timeout
    result, pending_writes = FormatResult(), []
    jobs = resolve_jobs(policy, root, list(changes), setup_files)
    for job, (selection, change) in zip(jobs, changes.items()):
        if isinstance(job, Job):
            pending_writes.append(
                _PendingWrite(job, change, is_explicitly_selected(policy, selection))
            )
        else:
            result.skip_reasons[selection.file.path] = job.reason

    def compute_content(pending: _PendingWrite) -> _PendingWrite:
        return pending.compute_content(min(policy.format.timeout, deadline - time.monotonic()))

    if len(pending_writes) <= 1:
        for pending in pending_writes:
            _write_result(compute_content(pending), compute_content, root, result)
        return result
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        for pending in pool.map(compute_content, pending_writes):
            _write_result(pending, compute_content, root, result)
    finally:
        pool.shutdown(cancel_futures=True)
    return result


def is_explicitly_selected(policy: Policy, selection: FormatterSelection) -> bool:
    """Whether the policy names or defines the formatter, which then always formats whole files."""
    custom_names = [custom.name for custom in policy.format.custom]
    return selection.name in policy.format.formatters or selection.name in custom_names


def _write_result(
    pending: _PendingWrite,
    compute_content: Callable[[_PendingWrite], _PendingWrite],
    root: str,
    result: FormatResult,
) -> None:
    path = pending.job.path
    for remaining_attempts in reversed(range(_MAX_ATTEMPTS)):
        if pending.formatted == pending.original:
            break
        try:
            if replace_if_unchanged(
                paths.to_native_path(path), pending.original, pending.formatted
            ):
                result.changed.append(path)
                break
        except OSError as error:
            pending.error = f"the result could not be written: {error.strerror}"
            break
        if remaining_attempts:
            compute_content(pending)
    if pending.skip_reason:
        result.skip_reasons[path] = pending.skip_reason
    if pending.error:
        name, file = pending.job.formatter.name, paths.get_relative_path(path, root)
        result.errors.append(f"{name} could not format {file}, which is unchanged: {pending.error}")
