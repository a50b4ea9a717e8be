"""A view of a checkpoint as its HEAD plus the files that differ, without the ignored ones."""

from hookkit.checkpoint.repository import SUBMODULE_MODE, diff_commits
from hookkit.core import paths
lazy from hookkit.checkpoint.repository import Blob
lazy from hookkit.checkpoint.state import WorktreeState

ABSENT = "-"
UNREAD = "unread"  # The prefix of the description of a file that has no content id.


class Snapshot:
    """Contents are described as in git, `mode:object id`, and keyed by worktree-relative path."""

    def __init__(self, worktree_root: str, head: str, contents: dict[str, tuple[str, str]]) -> None:
        self.worktree_root, self.head = worktree_root, head
        self.contents = contents  # In HEAD and in the worktree, for each path where they differ.


def build_snapshot(state: WorktreeState) -> Snapshot | None:
    """Return None outside git."""
    if "" not in state.repositories:
        return None
    contents: dict[str, tuple[str, str]] = {}
    committed: dict[str, Blob | None] = {}
    for prefix, repository in state.repositories.items():
        committed |= {prefix + name: blobs[0] for name, blobs in repository.changes.items()}
        committed |= {prefix + name: blob for name, blob in repository.unwatched.items()}
        if prefix:
            contents[prefix[:-1]] = (ABSENT, f"{SUBMODULE_MODE}:{repository.head}")
    for name in state.signatures.keys() - state.ignored:
        content = ABSENT
        if version := state.get_version(name):
            content = f"{UNREAD}:{version.size}:{version.mtime_ns}"
            if version.content_id:
                content = _describe_blob((version.mode, version.content_id))
        if content != (head_content := _describe_blob(committed.get(name))):
            contents[name] = (head_content, content)
    return Snapshot(state.root, state.repositories[""].head, contents)


def diff_snapshots(before: Snapshot, after: Snapshot) -> dict[str, tuple[str, str]]:
    """Return the old and the new content of each path that differs."""
    # A path that a snapshot omits has its content in that snapshot's HEAD.
    old = {name: pair[0] for name, pair in after.contents.items()}
    new = {name: pair[0] for name, pair in before.contents.items()}
    for name, blobs in diff_commits(after.worktree_root, before.head, after.head).items():
        old[name], new[name] = map(_describe_blob, blobs)
    old |= {name: pair[1] for name, pair in before.contents.items()}
    new |= {name: pair[1] for name, pair in after.contents.items()}
    return {name: (old[name], new[name]) for name in old if old[name] != new[name]}


def get_blob_id(content: str) -> str:
    """Return the id in a file's or a symlink's description, or "" for any other description."""
    mode, _, content_id = content.partition(":")
    return content_id if mode in ("100644", "100755", "120000") else ""


def _describe_blob(blob: Blob | None) -> str:
    if not blob:
        return ABSENT
    mode, content_id = blob
    if mode >> 12 == paths.LINK:
        return f"120000:{content_id}"
    return f"{'100755' if mode & 0o100 else '100644'}:{content_id}"
