"""The differences between two consecutive checkpoints of a worktree."""

lazy from collections.abc import Mapping

from hookkit.checkpoint.state import IN_GIT, FileVersion
lazy from hookkit.checkpoint.calls import Call
lazy from hookkit.checkpoint.repository import Blob
lazy from hookkit.checkpoint.state import WorktreeState


class Author:
    def __init__(self, conversation_id: str = "", is_certain: bool = True) -> None:
        self.conversation_id = conversation_id  # Empty for the user.
        self.is_certain = is_certain  # If not, the author is that conversation or someone else.


class FileChange:
    """`before` and `after` are None for a missing file, and have IN_GIT for a committed one."""

    def __init__(self, name: str, before: FileVersion | None, after: FileVersion | None) -> None:
        self.name, self.before, self.after = name, before, after
        self.is_committed = False  # The file on disk is unchanged, and git now has it.


class Diff:
    def __init__(
        self, previous: WorktreeState, state: WorktreeState, author: Author, call: Call | None
    ) -> None:
        self.previous, self.state, self.author = previous, state, author
        self.call = call  # The call that was running, if any.
        self.changes: list[FileChange] = []
        self.entry_name = ""  # The entry from which `undo` restores the replaced versions.
        self.reported_names: set[str] = set()  # The files whose loss the user has been told of.
        self.commit_changes: Mapping[str, tuple[Blob | None, Blob | None]] = {}
        # A listener that cannot record the diff sets this, and `previous` remains the checkpoint.
        self.needs_retry = False

    def is_named(self, name: str) -> bool:
        """Return whether the call named the file, or a directory above it, as a target."""
        return bool(self.call and is_within(f"{self.state.root}/{name}", self.call.targets))

    def get_committed_version(self, name: str, is_before: bool) -> FileVersion | None:
        """Return the file as it is in HEAD, or was. Valid for a name that either state has."""
        blob = None
        if name in self.commit_changes:
            blob = self.commit_changes[name][0 if is_before else 1]
        else:
            for state in (self.state, self.previous):
                if blob or not (location := state.find_repository(name)):
                    break
                repository, relative_name = location
                unwatched = repository.unwatched.get(relative_name)
                blob = repository.changes.get(relative_name, (unwatched,))[0]
        return FileVersion(blob[1], mode=blob[0], flags=IN_GIT) if blob else None

    def list_new_tips(self, prefix: str) -> tuple[set[str], set[str]]:
        """Return a repository's new branch tips, HEAD and stashes, and all of its previous ones."""
        if prefix not in self.previous.repositories:
            return set(), set()
        previous_tips = self.previous.repositories[prefix].list_tips()
        return self.state.repositories[prefix].list_tips() - previous_tips, previous_tips


def is_within(path: str, targets: set[str]) -> bool:
    while targets and path:
        if path in targets:
            return True
        path = path.rpartition("/")[0]
    return "/" in targets
