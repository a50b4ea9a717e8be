"""Format a file after an edit, or record the edit for formatting at Stop."""

from hookkit.checkpoint.conversation import Conversation
from hookkit.checkpoint.edit_journal import EditJournal, PendingEdit
from hookkit.checkpoint.tree_record import WorktreeRecord
from hookkit.core import paths, system
from hookkit.formatting import lines
from hookkit.formatting.extent import Change
from hookkit.formatting.runner import FormatResult, format_files
lazy from hookkit.checkpoint.history import read_baseline_content
lazy from hookkit.core.edits import FileEdit
lazy from hookkit.formatting.selection import FormatterSelection
lazy from hookkit.policy.loading import Policy

_TIMEOUT_SECONDS = 50  # Well below the handler's timeout.


def format_edit(
    policy: Policy, root: str, selection: FormatterSelection, edit: FileEdit, conversation_id: str
) -> FormatResult | None:
    """Format the edited file. Return None if the policy defers all formatting to Stop."""
    path = selection.file.path
    conversation = Conversation.load(policy.project, conversation_id)
    journal = EditJournal(WorktreeRecord(conversation, root))
    content = lines.normalize_content(system.read_bytes(paths.to_native_path(path)))
    after = None if edit.after is None else lines.normalize_content(edit.after.encode())
    before = _get_previous_content(edit, content)
    previous = journal.get_pending(path)
    if previous and before in (None, previous.after):
        before = previous.before  # Include the lines of an earlier, still unformatted edit.
    elif before is None:
        before = read_baseline_content(WorktreeRecord.load(conversation, root), path)
        before = before and lines.normalize_content(before)
    # Record the edit first: another agent's edit hook may read it while the formatter runs.
    pending = PendingEdit(before, content if after is None else after)
    journal.record_pending(path, pending)
    if policy.format.trigger == "stop":
        return None
    changes = {selection: Change(before, after)}
    result = format_files(policy, root, changes, _TIMEOUT_SECONDS, conversation.environment_files)
    latest = journal.get_pending(path)
    if not result.errors and (not latest or latest.after == pending.after):
        journal.record_formatted(path)
    return result


def _get_previous_content(edit: FileEdit, content: bytes) -> bytes | None:
    """Return the content before `edit` according to the client's payload, or None if unknown."""
    text = edit.before
    if text is None and edit.replacements:
        text = edit.revert_replacements(content.decode(errors="replace"))
    return None if text is None else lines.normalize_content(text.encode())
