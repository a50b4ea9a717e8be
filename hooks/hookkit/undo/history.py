"""Read all entries of a store once, and index their versions by path."""

from collections import defaultdict
from typing import NamedTuple

from hookkit.core import git, paths
from hookkit.core.errors import HookkitError
from hookkit.storage.store import Store
from hookkit.undo.entries import Entry, Item, get_short_id, list_entry_names, read_entry


class Version(NamedTuple):
    entry: Entry
    item: Item


class History:
    """Every list is ordered newest first."""

    def __init__(self, store: Store) -> None:
        entries = {name: read_entry(store, name) for name in list_entry_names(store)}
        self.entries = [entry for entry in entries.values() if entry]
        self.corrupt_names = [name for name, entry in entries.items() if not entry]
        self._versions: dict[str, list[Version]] = defaultdict(list)
        for entry in self.entries:
            for item in reversed(entry.items):
                self._versions[item.key].append(Version(entry, item))

    def find_entries(self, entry_id: str) -> list[Entry]:
        """A call that changed files inside and outside its worktree has an entry for each."""
        if entries := [entry for entry in self.entries if get_short_id(entry.name) == entry_id]:
            return entries
        if entry_id in map(get_short_id, self.corrupt_names):
            raise HookkitError(f"the entry {entry_id} is damaged.")
        raise HookkitError(
            f'no entry has the id "{entry_id}". A call that changed nothing has none. '
            "`undo --list` shows the ids."
        )

    def list_worktree_entries(self, root: str) -> list[Entry]:
        """Return the entries of the worktree `root`, and of those that no longer exist."""
        return [
            entry
            for entry in self.entries
            if (entry_root := _find_worktree(entry)) == root
            or not paths.exists(entry_root + "/.git")
        ]

    def get_versions(self, key: str) -> list[Version]:
        return self._versions.get(key, [])

    def is_restored(self, version: Version) -> bool:
        """Return whether an undo has since finished restoring any version of this path or ref."""
        for entry, _ in self.get_versions(version.item.key):
            if entry is version.entry:
                break
            if entry.trigger == "undo" and entry.end_time_ns:
                return True
        return False


def _find_worktree(entry: Entry) -> str:
    """An entry of format 1 does not name its worktree."""
    if entry.worktree_root or not entry.items:
        return entry.worktree_root
    item = entry.items[0]
    return item.worktree_root or git.find_worktree_root(item.name.rpartition("/")[0]) or ""
