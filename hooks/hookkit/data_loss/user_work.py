"""Look up the user's work in the checkpoints before a call, and describe its certain loss."""

from hookkit.checkpoint.rebuildable import CERTAINLY, Rebuildable
from hookkit.checkpoint.scanner import is_walkable
from hookkit.core import git, paths
lazy from hookkit.checkpoint.calls import Call
lazy from hookkit.checkpoint.checkpointer import Checkpointer
lazy from hookkit.checkpoint.state import FileVersion, WorktreeState


class PredictedLoss:
    """What one command is certain to destroy of the user's work."""

    def __init__(self) -> None:
        self.files: dict[str, int] = {}  # Sizes by absolute path.
        self.labels: list[str] = []  # What is not a file, such as "branch spike (2 commits)".
        self.refs: list[str] = []  # The full name or the commit id of each ref in `labels`.
        self.is_unknown = False  # The target is unknown and could be large, so the call asks.
        self.has_backup = True  # False if `undo` could not restore all of it.


class UserWork:
    """Serves one call. Paths are absolute, with symlinks resolved."""

    def __init__(self, checkpointer: Checkpointer, call: Call) -> None:
        self.checkpointer, self.call = checkpointer, call
        self.conversation_id = checkpointer.conversation_id
        self._roots: dict[str, str | None] = {}  # By directory.
        self._worktrees: list[str] = []
        self._rebuildables: dict[str, Rebuildable] = {}

    def find_root(self, path: str) -> str | None:
        """Return the root of the worktree whose checkpoints cover `path`, if there is one."""
        directory = path if paths.is_real_directory(path) else path.rpartition("/")[0] or "/"
        if directory not in self._roots:
            root = self.checkpointer.find_root(directory)
            is_scanned = is_walkable(root) or paths.exists(root + "/.git")
            is_inside = paths.get_relative_path(directory, root) is not None
            self._roots[directory] = root if is_inside and is_scanned else None
        return self._roots[directory]

    def list_roots(self) -> list[str]:
        """Return the roots of all of the project's worktrees."""
        if not self._worktrees:
            root = self.checkpointer.find_root("/")
            linked = git.list_worktrees(root) if paths.exists(root + "/.git") else []
            self._worktrees = list(dict.fromkeys([root, *linked]))
        return self._worktrees

    def get_rebuildable(self, root: str) -> Rebuildable:
        if root not in self._rebuildables:
            self._rebuildables[root] = self.checkpointer.get_rebuildable(root)
        return self._rebuildables[root]

    def is_rebuildable_directory(self, path: str, is_ignored: bool = False) -> bool:
        path = paths.resolve_path(path)
        root = self.find_root(path) or "/"
        name = paths.get_relative_path(path, root) or ""
        return self.get_rebuildable(root).classify(name, is_ignored, is_directory=True) == CERTAINLY

    def find_state(self, path: str) -> WorktreeState | None:
        """Return the checkpoint of the worktree that contains `path`, taking it if necessary."""
        if not (root := self.find_root(path)):
            return None
        if root not in self.call.roots:
            self.call.roots.append(root)
        return self.checkpointer.get_checkpoint(root, self.call)

    def list_files(self, path: str) -> dict[str, FileVersion]:
        """Return the user's files at or below `path` that differ from HEAD."""
        if not (state := self.find_state(path)):
            return {}
        name = paths.get_relative_path(path, state.root) or ""
        names = [name]
        if paths.is_real_directory(path):
            names = [other for other in state.versions if other.startswith(name and name + "/")]
        return {
            f"{state.root}/{name}": version
            for name in names
            if (version := state.get_version(name)) and version.is_user_work(self.conversation_id)
        }

    def is_user_commit(self, state: WorktreeState, commit: str) -> bool:
        """A commit or a stash is the user's unless this conversation made it of its own work."""
        author = state.commit_authors.get(commit)
        return not (self.conversation_id and author and author[0] == self.conversation_id)
