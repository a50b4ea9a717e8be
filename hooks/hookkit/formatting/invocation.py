"""Run a formatter on text, without giving it access to the user's file."""

import time

from hookkit.core import paths, process
from hookkit.formatting.formatter import FormatterError as FormatterError
lazy from hookkit.core.terminal import render_output
lazy from hookkit.formatting.lines import normalize_content
lazy from hookkit.formatting.resolution import Job
lazy from hookkit.formatting.temporary_copy import TemporaryCopy

_NON_ALPHANUMERIC = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_MAX_TRIMMED_BYTES = 16  # A formatter may drop trailing characters, such as a number's zeros.


def format_text(
    job: Job, source: bytes, timeout: float, lines: tuple[int, int] | None = None
) -> bytes:
    """Format `source` as the content of `job.path`, which is neither read nor written.

    `lines` is an inclusive 1-based range, for a formatter that `formats_ranges`.
    """
    formatter = job.formatter
    range_arguments = formatter.get_range_arguments(job.path, source, *lines) if lines else []
    if range_arguments is None:
        return source
    argv = job.argv + range_arguments
    if formatter.reads_stdin:
        child = _run_formatter(job, argv, job.path, source, timeout)
        result = child.stdout.get_bytes()
    else:
        try:
            with TemporaryCopy(job.path, source) as copy:
                child = _run_formatter(job, argv, copy.path, b"", timeout)
                result = copy.read()
        except OSError as error:
            raise FormatterError(f"its working copy failed: {error.strerror}") from error
    was_skipped = child.exit_code != 0
    if was_skipped or (not result and formatter.is_silent_when_skipping):
        return source
    if normalize_content(source).strip() and not result.strip():
        raise _build_error("its result was empty", child.stderr.get_text())
    if _is_truncated(source, result):
        raise _build_error("its result was truncated", child.stderr.get_text())
    formatter.check_result(source, result)
    return result


def _run_formatter(
    job: Job, argv: list[str], path: str, stdin: bytes, timeout: float
) -> process.ChildProcess:
    """Raise a FormatterError unless the formatter succeeds or skips the file."""
    deadline = time.monotonic() + timeout
    while True:
        command_line = job.formatter.build_command(argv, paths.to_native_path(path))
        remaining_seconds = deadline - time.monotonic()
        try:
            child = process.ChildProcess(
                command_line,
                paths.to_native_path(job.working_directory),
                stdin,
                environment=job.variables,
            ).wait(remaining_seconds)
        except OSError as error:
            raise FormatterError(f"it did not start: {error.strerror}") from error
        if child.exit_code == 0:
            return child
        if child.exit_code is None:
            raise _build_error(f"timed out after {timeout:.3g} s", child.stderr.get_text())
        error_output = child.stderr.get_text() or child.stdout.get_text()
        if job.formatter.is_skip_message(error_output):
            return child
        fallback = job.formatter.get_fallback_command(argv, error_output)
        if not fallback:
            raise _build_error(f"exit {child.exit_code}", error_output.replace(path, job.path))
        argv = fallback


def _build_error(cause: str, error_output: str) -> FormatterError:
    return FormatterError(f"{cause}\n{render_output(error_output)}".strip())


def _is_truncated(source: bytes, result: bytes) -> bool:
    """Whether the alphanumeric characters of `result` are a proper prefix of those of `source`."""
    source_text, result_text = (
        source.translate(None, _NON_ALPHANUMERIC),
        result.translate(None, _NON_ALPHANUMERIC),
    )
    missing_count = len(source_text) - len(result_text)
    if missing_count <= 0 or not source_text.startswith(result_text):
        return False
    return missing_count > _MAX_TRIMMED_BYTES or (
        source.endswith(b"\n") and not result.endswith(b"\n")
    )
