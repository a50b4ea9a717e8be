"""Classify a worktree's changes since a conversation's baseline, by the authors in its journal."""

from hookkit.checkpoint.snapshot import diff_snapshots, get_blob_id
from hookkit.core import git
lazy from hookkit.checkpoint.tree_record import WorktreeRecord


class Changes:
    """Paths are absolute. A file that the agent changed after someone else is in both sets."""

    def __init__(self, has_calls: bool) -> None:
        self.has_calls = has_calls  # The conversation may have made a call in this worktree.
        self.own: set[str] = set()
        self.others: set[str] = set()
        self.uncertain: set[str] = set()  # The subset of `others` that the agent may have changed.
        self.ignored: set[str] = set()  # The subset of `own` that git ignores.
        self.contents: dict[str, tuple[str, str]] = {}  # At the baseline and now, if they differ.
        self.has_committed = False
        self.is_incomplete = False  # Any other file may have changed too.


def collect_changes(record: WorktreeRecord, is_visited: bool, has_background: bool) -> Changes:
    """With `has_background`, a change between calls may be a background command's."""
    conversation, state = record.conversation, record.state
    changes = Changes(has_calls=is_visited or not conversation.start_time_ns)
    journal = [entry for entry in state.journal if entry[0] > record.journal_time_ns]
    has_own_entry = False
    for _, author, is_certain, names in journal:
        files = {f"{state.root}/{name}" for name in names}
        if author and author == conversation.id and is_certain:
            changes.own |= files
            changes.uncertain -= files
            has_own_entry = changes.has_calls = True
            continue
        changes.others |= files
        changes.uncertain |= files & changes.own
        changes.own -= files
        may_be_own = not is_certain and (is_visited or author == conversation.id)
        if may_be_own or (has_background and not author):
            changes.uncertain |= files
    if not (record.baseline and record.latest):
        changes.is_incomplete = True
        return changes
    # The baseline's entry is missing if the journal was truncated or the checkpoint was lost.
    changes.is_incomplete = bool(record.journal_time_ns) and len(journal) == len(state.journal)
    changes.has_committed = has_own_entry and record.baseline.head != record.latest.head
    for name, (old, new) in diff_snapshots(record.baseline, record.latest).items():
        path = f"{state.root}/{name}"
        changes.contents[path] = (old, new)
        # The journal omits a change of mode.
        if is_visited and get_blob_id(old) == get_blob_id(new) != "" and path not in changes.others:
            changes.own.add(path)
    if unchanged := changes.own - changes.contents.keys():
        stdin = "".join(f"{path.removeprefix(state.root + '/')}\0" for path in unchanged)
        listing = git.run_git(state.root, "check-ignore", "-z", "--stdin", stdin=stdin) or ""
        changes.ignored = {f"{state.root}/{name}" for name in listing.split("\0")[:-1]}
        changes.own -= unchanged - changes.ignored
    return changes
