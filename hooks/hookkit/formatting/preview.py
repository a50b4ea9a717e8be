"""Describe how the hook would format a file after an edit, without writing anything."""

from hookkit.core import paths, system
from hookkit.formatting import lines
from hookkit.formatting.exclusions import find_content_exclusion
from hookkit.formatting.extent import FormatSession
from hookkit.formatting.invocation import FormatterError
from hookkit.formatting.resolution import Job, resolve_jobs
from hookkit.formatting.runner import is_explicitly_selected
from hookkit.formatting.selection import FormatterSelection
from hookkit.policy.loading import Policy


def describe_formatting(policy: Policy, root: str, selection: FormatterSelection) -> str:
    (job,) = resolve_jobs(policy, root, [selection])
    if not isinstance(job, Job):
        return f"skipped: {job.reason}"
    content = system.read_bytes(paths.to_native_path(job.path)) if paths.is_file(job.path) else b""
    if reason := find_content_exclusion(job.formatter, job.path, content):
        return f"skipped: {reason}"
    return (
        f"run in {job.working_directory}; "
        f"{_describe_extent(policy, selection, job, lines.normalize_content(content))}"
    )


def _describe_extent(policy: Policy, selection: FormatterSelection, job: Job, source: bytes) -> str:
    if is_explicitly_selected(policy, selection):
        return "the whole file is formatted, because the policy names this formatter"
    if not source.strip():
        return "the whole file is formatted, because it is new"
    try:
        if FormatSession(job, policy.format.timeout).format_all(source) == source:
            return "the whole file is formatted, because the formatter leaves it alone as it is now"
    except FormatterError as error:
        cause = str(error).partition("\n")[0]  # The formatter's output may contain a secret.
        return f"nothing is formatted while the formatter fails on the file: {cause}"
    reason = (
        f"{selection.name} would change other lines too. Name it in the policy to format them all"
    )
    if job.formatter.formats_ranges:
        return f"only the agent's lines are formatted, because {reason}"
    return f"the file is left as it is, because {reason}"
