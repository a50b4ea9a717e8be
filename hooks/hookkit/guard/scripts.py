"""Select the scripts to load and evaluate: those that are uncommitted or recently written."""

import time

from hookkit.core import git, git_status, paths
from hookkit.core.system import calls
from hookkit.guard.path_resolver import PathResolver
from hookkit.shell.syntax.nodes import MAX_LENGTH
lazy from hookkit.guard.history import ConversationHistory

_SECONDS_PER_DAY = 24 * 60 * 60
_DEPENDENCY_DIRECTORIES = frozenset(("node_modules", "site-packages", "vendor", ".venv", "venv"))
_MAX_IGNORED_BYTES = 20_000  # A larger git-ignored script, such as ./configure, is generated.


class ScriptLoader:
    """Loads and caches the scripts of one tool call."""

    def __init__(self, resolver: PathResolver, history: ConversationHistory) -> None:
        self._resolver, self._history = resolver, history
        self._texts: dict[str, str] = {}
        # For each tracked script with uncommitted changes: its text in HEAD, which remains trusted.
        self.committed_texts: dict[str, str] = {}

    def load(self, path: str) -> str:
        """Return the text of script at `path`, or "" if it is committed, installed or binary."""
        if path not in self._texts:
            is_text = "\0" not in paths.read_text_prefix(path, 200)
            should_load = is_text and self._is_uncommitted(path)
            self._texts[path] = paths.read_text_prefix(path, MAX_LENGTH + 1) if should_load else ""
        return self._texts[path]

    def _is_uncommitted(self, raw_path: str) -> bool:
        resolver, path = self._resolver, paths.resolve_path(raw_path)
        is_temporary = not resolver.list_non_temporary_paths(path)
        if not (is_temporary or resolver.is_in_project(path)) or self._is_installed(path):
            return False
        directory, _, name = path.rpartition("/")
        status = git_status.get_status(directory, [":(literal)" + name], include_untracked=True)
        if not status:  # Not in a repository, or git is not installed.
            return is_temporary or (not _is_in_index(path) and self._is_recent(path))
        for change in status.changes:
            contents = git.read_objects(directory, [change.head_id]) or {}
            if committed := contents.get(change.head_id):
                self.committed_texts[raw_path] = committed.decode(errors="replace").replace(
                    "\r\n", "\n"
                )
        if status.ignored:
            is_short = calls.stat(paths.to_native_path(path)).st_size <= _MAX_IGNORED_BYTES
            is_generated = "generated" in paths.read_text_prefix(path, 500).lower()
            return is_short and not is_generated and self._is_recent(path)
        return bool(status.changes or status.untracked)

    def _is_installed(self, path: str) -> bool:
        relative = paths.get_relative_path(path, self._resolver.root) or path
        in_virtualenv = paths.exists(path.rsplit("/", 2)[0] + "/pyvenv.cfg")
        return in_virtualenv or not _DEPENDENCY_DIRECTORIES.isdisjoint(relative.split("/"))

    def _is_recent(self, path: str) -> bool:
        """Return whether `path` was modified in this conversation or, if unknown, within a day."""
        mtime_ns = calls.stat(paths.to_native_path(path)).st_mtime_ns
        is_agent_change = self._history.is_agent_change(path)
        return (
            time.time() - mtime_ns / 1e9 < _SECONDS_PER_DAY
            if is_agent_change is None
            else is_agent_change
        )


def strip_assignments(script: str) -> str:
    """Remove the lines that start with an assignment, since any value may be a secret."""
    return "\n".join(
        line
        for line in script.split("\n")
        if "=" not in "".join(line.strip().removeprefix("export ").split()[:1])
    )


def _is_in_index(path: str) -> bool:
    """Search the index file, which has the tracked paths as plain text, for when git fails."""
    worktree_root = git.find_worktree_root(path.rpartition("/")[0])
    index = (
        paths.read_text_prefix(git.get_git_directory(worktree_root) + "/index", 1 << 26)
        if worktree_root
        else ""
    )
    return f"{paths.get_relative_path(path, worktree_root or '/')}\0" in index
