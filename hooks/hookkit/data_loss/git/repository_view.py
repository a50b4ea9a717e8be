"""One repository's part of a checkpoint, with the git queries that a line's commands share."""

from functools import cached_property, lru_cache
lazy from copy import copy

from hookkit.checkpoint.repository import RepositoryState
from hookkit.checkpoint.state import IN_GIT
from hookkit.core import paths
from hookkit.core.git_status import Status
from hookkit.data_loss.git import history
from hookkit.guard.conditions.repository import ROOT_PATHSPEC, Repo, find_repo
from hookkit.storage.store import MAX_FILE_BYTES, compute_object_id
lazy from hookkit.checkpoint.state import FileVersion, WorktreeState
lazy from hookkit.data_loss.user_work import UserWork


@lru_cache(maxsize=32)
def find_view(work: UserWork, *location: str) -> RepositoryView | None:
    """`location` is a directory, a git directory and a worktree, as `find_repo` takes them."""
    repo = find_repo(*location)
    return RepositoryView(repo, work) if repo else None


class RepositoryView:
    """File names are relative to `root`."""

    def __init__(self, repo: Repo, work: UserWork) -> None:
        self.repo, self.work, self.root = repo, work, repo.worktree_root
        state = work.find_state(self.root)
        self.has_checkpoint = state is not None
        self.state = state or self._scan_without_backup()
        self.prefix = f"{paths.get_relative_path(self.root, self.state.root) or ''}/".lstrip("/")
        repository = None if repo.options else self.state.repositories.get(self.prefix)
        self.repository = repository or self._read_repository()

    def _scan_without_backup(self) -> WorktreeState:
        checkpointer = copy(self.work.checkpointer)
        checkpointer.is_dry_run, checkpointer.states, checkpointer.listeners = True, {}, []
        return checkpointer.take_checkpoint(self.root)

    def _read_repository(self) -> RepositoryState:
        """A checkpoint lacks a repository that only `--git-dir` locates."""
        repository = RepositoryState(self.root)
        options = ("--porcelain=v2", "-z", "--branch", "--no-renames", "-uno")
        if output := self.repo.run_git("status", *options):
            repository.record_status(Status(self.root, output))
        return repository

    @cached_property
    def index_tags(self) -> dict[str, str]:
        """The tags of `git ls-files -v` by name: C modified, M unmerged, h assume-unchanged."""
        tags: dict[str, str] = {}
        for record in self.repo.read_records("ls-files", "-zvcm", "--full-name", ROOT_PATHSPEC):
            tags[record[2:]] = tags.get(record[2:], "") + record[0]
        return tags

    @cached_property
    def refs(self) -> dict[str, str]:
        return history.read_refs(self.repo)

    @cached_property
    def committed_blobs(self) -> set[str]:
        """A renamed file, or a copy of an earlier version, has one of these."""
        blobs = history.list_recent_blobs(self.repo, [*self.refs.values()] or ["HEAD"])
        return blobs | {in_head[1] for in_head, _ in self.repository.changes.values() if in_head}

    @cached_property
    def saved_blobs(self) -> set[str]:
        stashes = [*self.repository.stashes]
        stashed = history.list_recent_blobs(self.repo, stashes) if stashes else set()
        return self.committed_blobs | stashed

    @cached_property
    def recurses_into_submodules(self) -> bool:
        return self.repo.read_lines("config", "--type=bool", "submodule.recurse") == ["true"]

    def match_tracked_files(self, pathspecs: list[str]) -> set[str]:
        """Return the names in the index or in HEAD that `pathspecs` match."""
        names: set[str] = set()
        if pathspecs == [ROOT_PATHSPEC]:
            return names.union(self.index_tags, self.repository.changes)
        if any(spec[:1] == ":" or not set(spec).isdisjoint("*?[\\") for spec in pathspecs):
            options = ["--with-tree=HEAD"] if self.refs else []
            arguments = ("ls-files", "-z", "--full-name", *options, "--", *pathspecs)
            return set(self.repo.read_records(*arguments))
        for spec in pathspecs:  # A loop over literal paths starts no process for each.
            path = paths.normalize_path(paths.join(self.repo.directory, spec))
            name = paths.get_relative_path(path, self.root)
            if name in self.index_tags or name in self.repository.changes:
                names.add(name)
            elif name is not None:
                prefix = f"{name}/".lstrip("/")
                tracked = (*self.index_tags, *self.repository.changes)
                names.update(other for other in tracked if other.startswith(prefix))
        return names

    def list_versions(self, path: str) -> dict[str, FileVersion]:
        """Return the user's files at or below `path` that differ from HEAD, by absolute path."""
        state = self.state
        name = paths.get_relative_path(path, state.root) or ""
        prefix = f"{name}/".lstrip("/")
        is_directory = paths.is_real_directory(path)
        names = [n for n in state.versions if n.startswith(prefix)] if is_directory else [name]
        return {
            f"{state.root}/{name}": version
            for name in names
            if (version := state.get_version(name))
            if version.is_user_work(self.work.conversation_id)
        }

    def is_saved(self, path: str, version: FileVersion) -> bool:
        """Return whether a commit or a stash has the same content."""
        content_id = version.content_id
        if not content_id and version.size <= MAX_FILE_BYTES:  # A dry run computes no ids.
            content_id = compute_object_id(history.read_worktree_content(path) or b"")
        blob = self.repository.unwatched.get(path[len(self.root) + 1 :])
        return bool(blob and blob[1] == content_id) or content_id in self.saved_blobs

    def is_user_blob(self, name: str, blob_id: str) -> bool:
        """Return whether the staged content of `name` is the user's work."""
        name, conversation_id = self.prefix + name, self.work.conversation_id
        if not conversation_id or blob_id in self.state.departed:
            return True
        if (version := self.state.get_version(name)) and not version.flags & IN_GIT:
            return version.is_user_work(conversation_id)
        authors = {author for _, author, _, names in self.state.journal if name in names}
        return authors != {conversation_id}
