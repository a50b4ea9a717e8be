"""Match the targets of a call's commands against the user's work."""

from hookkit.checkpoint.diff import is_within
from hookkit.core import git, paths
from hookkit.core.paths import UNKNOWN
from hookkit.data_loss.user_work import PredictedLoss
from hookkit.guard.effects.model import EDIT_IN_PLACE, MOVE_SOURCE, REMOVE, REMOVE_TREE
from hookkit.storage.file_times import stat_file
from hookkit.storage.store import MAX_FILE_BYTES
lazy from hookkit.data_loss.outside import OutsideFiles, describe_history, is_git_directory
lazy from hookkit.data_loss.targets import Target
lazy from hookkit.data_loss.user_work import UserWork
lazy from hookkit.guard.path_resolver import PathResolver

_MAX_DIRECTORIES = 2_000
_ESSENTIAL_GIT_NAMES = ("HEAD", "objects", "refs")


class FileLosses:
    """What one command does to the user's work."""

    def __init__(self) -> None:
        self.deleted = PredictedLoss()
        self.possibly_deleted = PredictedLoss()  # By a recursive target that is not fully known.
        self.replaced = PredictedLoss()  # No reason to stop, provided that it has a backup.


class FileLossFinder:
    """Serves one call. Call `back_up_outside_files` after the last `find_losses`."""

    def __init__(self, work: UserWork, resolver: PathResolver) -> None:
        self._work, self._resolver = work, resolver
        self._outside: OutsideFiles | None = None
        self._created: list[str] = []
        self._moved: set[str] = set()
        self.not_backed_up: set[str] = set()
        self.git_directories: dict[str, str] = {}  # By label.

    def find_losses(self, targets: list[Target], is_uncertain: bool) -> FileLosses:
        """`is_uncertain` is whether the command is conditional, or follows a save or a move."""
        losses = FileLosses()
        for target in targets:
            if target.path.startswith(UNKNOWN):
                name = target.path.rstrip("/*").replace(UNKNOWN, "x").lstrip("/")
                rebuildable = self._work.get_rebuildable(self._resolver.root)
                if target.operation is REMOVE_TREE and not rebuildable.classify(name, True):
                    losses.possibly_deleted.is_unknown = True
            elif not is_within(target.path, self._moved):
                for path in self._resolver.list_non_temporary_paths(target.path):
                    self._add_path(losses, target, path, is_uncertain)
        self._moved.update(t.path for t in targets if t.is_certain and t.operation is MOVE_SOURCE)
        return losses

    def back_up_outside_files(self) -> None:
        if self._created and not self._work.checkpointer.is_dry_run:
            self._get_outside().record_created(self._created)
        if self._outside:
            self.not_backed_up |= self._outside.back_up_files()

    def _get_outside(self) -> OutsideFiles:
        self._outside = self._outside or OutsideFiles(self._work, self._resolver)
        return self._outside

    def _add_path(self, losses: FileLosses, target: Target, path: str, is_uncertain: bool) -> None:
        operation, file_type = target.operation, self._resolver.get_file_type(path)
        is_directory, root = file_type == paths.DIRECTORY, self._work.find_root(path)
        if file_type == paths.MISSING:
            if not (root or operation.removes):
                self._created.append(path)
            return
        is_destructive = operation.destroys or operation is EDIT_IN_PLACE
        if not is_destructive or (is_directory and not operation.recursive):
            return
        is_deletion = operation in (REMOVE, REMOVE_TREE)
        # A move, a copy onto a directory, or one candidate may well leave the content intact.
        loss = PredictedLoss()
        if is_deletion and (target.is_certain or operation.recursive):
            loss = losses.deleted if target.is_certain else losses.possibly_deleted
        elif target.is_certain and not (is_directory or operation.removes):
            loss = losses.replaced
        git_directories: list[str] = []
        if not root:
            outside, git_directories = self._get_outside().list_work(path)
            loss.files |= outside.files
            loss.labels += outside.labels
            loss.has_backup &= outside.has_backup
        if is_deletion:
            is_spared = is_uncertain and target.is_certain
            git_directories += self._add_worktree_files(
                losses.replaced if is_spared else loss, path
            )
            parent, _, name = path.rpartition("/")
            if name in _ESSENTIAL_GIT_NAMES and is_git_directory(parent):
                git_directories.append(parent)
            for directory in git_directories:
                self._add_git_directory(loss, directory)
            if root and is_directory and target.is_certain:
                self._record_directories(path)
        elif loss is losses.replaced:
            self._add_worktree_files(loss, path)

    def _add_worktree_files(self, loss: PredictedLoss, path: str) -> list[str]:
        """Add the user's files at or below `path`. Return the user's git directories there."""
        work, starts, git_directories = self._work, [path], []
        is_directory = self._resolver.get_file_type(path) == paths.DIRECTORY
        if is_directory:
            starts += [root for root in work.list_roots() if paths.get_relative_path(root, path)]
        for start in starts:
            for file, version in work.list_files(start).items():
                if version.mode >> 12 != paths.FILE:
                    continue
                loss.files[file] = version.size
                is_dry_run = work.checkpointer.is_dry_run
                if version.size > MAX_FILE_BYTES if is_dry_run else not version.content_id:
                    self.not_backed_up.add(file)
            if is_directory and (state := work.find_state(start)):
                if state.list_unwalked(paths.get_relative_path(start, state.root) or ""):
                    loss.is_unknown, loss.has_backup = True, False
                for prefix in state.repositories:
                    # Git writes this file once, when it creates the repository.
                    marker = state.get_version(prefix + ".git/description")
                    directory = f"{state.root}/{prefix}.git"
                    is_agents = marker and marker.author and marker.author == work.conversation_id
                    if not is_agents and is_within(directory, {path}):
                        git_directories += [directory] if paths.is_directory(directory) else []
        return git_directories

    def _add_git_directory(self, loss: PredictedLoss, directory: str) -> None:
        root = git.find_worktree_root(self._resolver.root)
        description = describe_history(directory)
        if not description and root and directory == git.get_common_directory(root):
            description = "the index, the reflog and the configuration in"
        if description:
            name = paths.get_relative_path(directory, self._resolver.root) or directory
            loss.labels.append(f"{description} {name}")
            loss.has_backup &= self._get_outside().add_git_directory(directory)
            self.git_directories[loss.labels[-1]] = directory

    def _record_directories(self, start: str) -> None:
        """A checkpoint has only files, so the call keeps the modes of the directories."""
        directories, pending = self._work.call.directories, [start]
        while pending and len(directories) < _MAX_DIRECTORIES:
            path = pending.pop()
            stat = stat_file(path)
            if not stat or stat.st_mode >> 12 != paths.DIRECTORY or path.endswith("/.git"):
                continue
            if not self._work.is_rebuildable_directory(path, is_ignored=True):
                directories[path] = stat.st_mode & 0o7777
                pending += [f"{path}/{name}" for name in paths.list_names(path)]
