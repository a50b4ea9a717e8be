"""Execute an undo: back up what will be replaced, then restore each selected version."""

import contextlib
import os
import time
from collections.abc import Callable

from hookkit.checkpoint.sqlite import back_up_database
from hookkit.core import paths
from hookkit.core.errors import HookkitError
from hookkit.storage.store import Store
from hookkit.storage.streams import open_private
from hookkit.undo import databases, refs
from hookkit.undo.backup import BackupWriter
from hookkit.undo.comparison import WorktreeComparator
from hookkit.undo.entries import Item
from hookkit.undo.history import Version

# The name is fixed, so that an undo removes what a killed one has left. A lock serializes them.
_TEMPORARY_NAME = ".hookkit-undo.tmp"


class RestoreStep:
    def __init__(self, version: Version, comparator: WorktreeComparator) -> None:
        self.entry, self.item = version
        self.name = self.item.name  # A branch is renamed if its name is in use.
        if self.item.is_ref and not self.item.was_absent:
            self.name = refs.find_available_name(comparator.get_repository(self.item), self.item)
        self.error, self.is_conflict = "", False


def plan_restore(versions: list[Version], comparator: WorktreeComparator) -> list[RestoreStep]:
    """Order the steps: removals deepest first, then directories before contents, then refs."""
    steps = [RestoreStep(version, comparator) for version in versions]
    files = sorted((step for step in steps if not step.item.is_ref), key=lambda step: step.name)
    return [
        *(step for step in reversed(files) if step.item.was_absent),
        *(step for step in files if not step.item.was_absent),
        *(step for step in reversed(steps) if step.item.is_ref),  # The top stash is pushed last.
    ]


class RestoreExecutor:
    """`report_progress` receives the number of completed steps, and of all steps."""

    def __init__(
        self, comparator: WorktreeComparator, root: str, report_progress: Callable[[int, int], None]
    ) -> None:
        self._comparator, self._report_progress = comparator, report_progress
        self._backup = BackupWriter(comparator.store, "undo", "", "undo")
        self._backup.entry.worktree_root = root
        self._signatures: dict[str, tuple[int, ...]] = {}  # Of each backed-up path.
        self._absent_paths: set[str] = set()
        self._restored_paths: set[str] = set()
        self.entry_name = ""  # The entry that reverts this undo, if one could be written.

    def execute_steps(self, steps: list[RestoreStep]) -> None:
        """Raise before any change if the backup fails. A step that fails gets its `error` set."""
        self._comparator.export_blobs([step.item for step in steps])
        self._restored_paths = {step.name for step in steps}
        parents = {step.name.rpartition("/")[0] for step in steps if not step.item.is_ref}
        for directory in {path for parent in parents for path in paths.list_ancestors(parent)}:
            with contextlib.suppress(OSError):
                os.remove(paths.to_native_path(f"{directory}/{_TEMPORARY_NAME}"))
        for step in steps:
            self._back_up_target(step)
        entry = self._backup.entry
        result_ids = {step.name: step.item.content_id or step.item.git_id for step in steps}
        for item in entry.items:
            item.result_id = result_ids.get(item.name, "")
        self.entry_name = entry.name if self._backup.save() else ""
        # An undo that only creates files loses nothing, so it also runs with a read-only store.
        if not self.entry_name and (self._signatures or any(s.item.was_absent for s in steps)):
            raise self._make_backup_error("a file or a ref")
        for completed_count, step in enumerate(steps, 1):
            try:
                self._apply_step(step)
            except (OSError, HookkitError) as error:
                step.error = getattr(error, "strerror", None) or str(error)
            self._report_progress(completed_count, len(steps))
        for step in reversed(steps):  # Last, since a directory's mode may forbid writing to it.
            if step.item.form == "folder" and not step.item.was_absent and not step.error:
                os.chmod(paths.to_native_path(step.name), step.item.mode)
        if self.entry_name:
            entry.end_time_ns = time.time_ns()
            failed = {step.item.key for step in steps if step.error}
            with contextlib.suppress(OSError):
                entry.remove_items(
                    self._comparator.store, {i for i in entry.items if i.key in failed}
                )

    def _back_up_target(self, step: RestoreStep) -> None:
        item = step.item
        if item.form in ("branch", "stash"):
            repository = self._comparator.get_repository(item)
            if not item.was_absent:
                created = Item(
                    item.form,
                    step.name,
                    worktree_root=repository,
                    git_id=item.git_id,
                    was_absent=True,
                )
                self._backup.add_item(created)
            elif not self._backup.add_ref(repository, item.form, item.name, item.git_id, True):
                raise self._make_backup_error(f"the {item.form} {item.name}")
        elif blocking_path := self._comparator.find_blocking_path(item.name):
            self._back_up_path(blocking_path)
        elif paths.exists(item.name):
            self._back_up_path(item.name)
        else:
            for path in paths.list_ancestors(item.name):
                if path in self._absent_paths or paths.exists(path):
                    break
                self._absent_paths.add(path)
                form = item.form if path == item.name else "folder"
                self._backup.add_item(Item(form, path, was_absent=True))
        if item.form == "file" and not databases.is_database(item.name):
            for sidecar in databases.list_sidecars(item.name):
                self._back_up_path(sidecar)

    def _back_up_path(self, path: str) -> None:
        if path in self._signatures:
            return
        self._signatures[path] = _get_signature(path)
        if paths.is_real_directory(path):
            self._backup.add_directory(path)
            for name in os.listdir(paths.to_native_path(path)):
                self._back_up_path(f"{path}/{name}")
        elif not self._backup.add_file(path, is_user_authored=True):
            raise self._make_backup_error(path)
        elif databases.has_pending_writes(path):
            self._back_up_snapshot(path)

    def _back_up_snapshot(self, path: str) -> None:
        """Back up a database with its WAL: as one file or, if SQLite cannot read it, as several."""
        try:
            content_id = back_up_database(self._comparator.store, path)
        except OSError:
            content_id = ""
        if not self._backup.add_stored_object(path, content_id, self._signatures[path][3], True):
            for sidecar in databases.list_sidecars(path):
                self._back_up_path(sidecar)

    def _apply_step(self, step: RestoreStep) -> None:
        item, path = step.item, step.name
        if item.is_ref and item.was_absent:
            refs.remove_ref(self._comparator.get_repository(item), item)
        elif item.is_ref:
            refs.restore_ref(
                self._comparator.store, self._comparator.get_repository(item), item, step.name
            )
        elif item.was_absent:
            self._remove_path(path)
        elif item.form == "folder":
            self._make_directory(path, item.mode | 0o700)
        else:
            self._restore_file(item)

    def _restore_file(self, item: Item) -> None:
        """Nothing is removed until the full content has been written and verified."""
        directory = item.name.rpartition("/")[0] or "/"
        nearest = self._comparator.find_blocking_path(item.name) or directory
        nearest = next(
            path for path in paths.list_ancestors(nearest) if paths.is_real_directory(path)
        )
        temporary_path = paths.to_native_path(f"{nearest}/{_TEMPORARY_NAME}")
        try:
            with open(temporary_path, "x+b", opener=open_private) as file:
                self._comparator.write_content(item, file)
                file.seek(0)
                target = file.read() if item.form == "link" else None
            if target is None:
                os.chmod(temporary_path, item.mode)
            else:
                os.remove(temporary_path)
                os.symlink(os.fsdecode(target), temporary_path)
            self._make_directory(directory, 0o777)
            if paths.is_real_directory(item.name):
                self._remove_path(item.name)
            elif paths.exists(item.name):
                self._check_unchanged(item.name)
            if not self._restore_database(paths.to_posix_path(temporary_path), item):
                os.replace(temporary_path, paths.to_native_path(item.name))
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.remove(temporary_path)

    def _restore_database(self, source_path: str, item: Item) -> bool:
        """Write through SQLite and return True, or else remove the sidecars of another version."""
        if not databases.is_database(source_path):
            return False
        # An entry of format 1 has the main file and the WAL as separate items.
        is_complete = f"{item.name}-wal" not in self._restored_paths
        if is_complete and databases.overwrite_database(source_path, item.name):
            os.chmod(paths.to_native_path(item.name), item.mode)
            return True
        for sidecar in databases.list_sidecars(item.name):
            os.remove(paths.to_native_path(sidecar))
        return False

    def _make_directory(self, directory: str, mode: int) -> None:
        for path in reversed(paths.list_ancestors(directory)):
            if not paths.is_real_directory(path):
                self._remove_path(path)
                os.mkdir(paths.to_native_path(path), mode if path == directory else 0o777)

    def _remove_path(self, path: str) -> None:
        if paths.is_real_directory(path):
            for name in os.listdir(paths.to_native_path(path)):
                self._remove_path(f"{path}/{name}")
            os.rmdir(paths.to_native_path(path))
        elif paths.exists(path):
            self._check_unchanged(path)
            os.remove(paths.to_native_path(path))

    def _check_unchanged(self, path: str) -> None:
        if self._signatures.get(path) != _get_signature(path):
            raise HookkitError(f"{path} changed while the undo ran. Run it again")

    def _make_backup_error(self, target: str) -> HookkitError:
        store = self._comparator.store
        cause = (
            "It is unreadable or not a regular file, or the disk is full. Move it aside or free "
            "some space, and run this again."
            if store.is_writable()
            else describe_read_only_store(store)
        )
        return HookkitError(
            f"nothing was changed, because {target} would be replaced and cannot be backed up. "
            + cause
        )


def describe_read_only_store(store: Store) -> str:
    return (
        f"{store.directory} is read-only for this process, as in an agent's sandbox. "
        "Run the same command outside the sandbox, or in a terminal."
    )


def _get_signature(path: str) -> tuple[int, ...]:
    status = os.lstat(paths.to_native_path(path))
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode)
