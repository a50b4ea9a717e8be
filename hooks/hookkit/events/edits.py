"""After a tool call that edited files: format them."""

import time

from hookkit.core import git, paths
from hookkit.events.outcome import Outcome
lazy from hookkit.core.edits import FileEdit
lazy from hookkit.events.report_masking import ReportMasker
lazy from hookkit.events.request import Request
lazy from hookkit.formatting.edit import format_edit
lazy from hookkit.formatting.selection import select_formatter
lazy from hookkit.policy.loading import Policy

_FORMAT_DEADLINE_SECONDS = 30  # A patch's remaining files are then deferred to the Stop hook.


def process_edits(policy: Policy, request: Request) -> list[Outcome]:
    deadline = time.monotonic() + _FORMAT_DEADLINE_SECONDS
    return [
        _format_file(policy, request, edit) if time.monotonic() < deadline else Outcome("skipped")
        for edit in request.call.edits
    ]


def _format_file(policy: Policy, request: Request, edit: FileEdit) -> Outcome:
    path = paths.resolve_path(paths.join(paths.to_posix_path(request.cwd), edit.path))
    root = git.find_project_directory(policy.project, path.rpartition("/")[0])
    selection = select_formatter(policy, root, path)
    if not selection or not paths.is_file(path):
        return Outcome("skipped")
    details = {"formatter": selection.name, "file": paths.get_relative_path(path, root) or ""}
    result = format_edit(policy, root, selection, edit, request.conversation_id)
    if not result:
        return Outcome("deferred", details=details)
    if result.errors:
        mask = ReportMasker(policy.project, root, "secrets" in policy.features)
        error = mask.mask_formatter_error(result.errors[0])
        return Outcome("failed", model_message=error, user_message=mask.failure, details=details)
    if reason := result.skip_reasons.get(path):
        return Outcome("skipped", details={**details, "reason": reason})
    return Outcome("formatted" if result.changed else "unchanged", details=details)
