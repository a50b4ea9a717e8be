"""The store's entries. Each lists the items of one backup and references their objects."""

import zlib
lazy from os import listdir
lazy from typing import Literal

from hookkit.core import fastjson
from hookkit.core.system import calls
from hookkit.storage.store import Store
lazy from hookkit.core.fastjson import Json

# Who replaced the versions: a call; a call that has not ended, or was refused; the user, between
# calls; either a call or the user; an undo.
type Trigger = Literal["call", "precaution", "turn", "vanished", "undo"]
type Form = Literal["file", "link", "folder", "branch", "stash"]

ABSENT = "absent"  # The `result_id` of a deletion.


class Item:
    """One version of one file, symlink, directory, branch or stash."""

    def __init__(
        self,
        form: Form,
        name: str,
        content_id: str = "",
        mode: int = 0,
        is_user_authored: bool = False,
        worktree_root: str = "",
        git_id: str = "",
        was_absent: bool = False,
    ) -> None:
        self.form = form
        self.name = name  # A path, a branch's name or a stash's message.
        self.content_id = content_id  # A file's bytes, a link's target or a ref's pack.
        self.mode = mode
        self.is_user_authored = is_user_authored  # No agent has edited this version.
        self.worktree_root = worktree_root  # The worktree whose repository contains `git_id`.
        self.git_id = git_id  # A ref's commit, or a blob that is used instead of `content_id`.
        self.was_absent = was_absent  # The change created it, so reverting the change removes it.
        self.result_id = ""  # The content id that replaced it, ABSENT, or "" if unknown.
        self.is_loss = False  # It had work that the change destroyed, as opposed to edited.
        self.is_staged = False  # It was in git's index, and not in the worktree.
        self.is_rebuildable = False  # Its name suggests build output.

    def to_json(self) -> Json:
        """Return the item in the store's format, which omits empty values."""
        fields = {
            "form": self.form,
            "name": self.name,
            "content_id": self.content_id,
            "mode": self.mode,
            "is_users": self.is_user_authored,
            "tree": self.worktree_root,
            "git_id": self.git_id,
            "was_absent": self.was_absent,
            "result_id": self.result_id,
            "is_loss": self.is_loss,
            "is_staged": self.is_staged,
            "is_rebuildable": self.is_rebuildable,
        }
        return {key: value for key, value in fields.items() if value}

    @staticmethod
    def from_json(fields: Json) -> Item:
        item = Item(
            form=fields["form"],
            name=fields.get("name", ""),
            content_id=fields.get("content_id", ""),
            mode=fields.get("mode", 0),
            is_user_authored=fields.get("is_users", False),
            worktree_root=fields.get("tree", ""),
            git_id=fields.get("git_id", ""),
            was_absent=fields.get("was_absent", False),
        )
        item.result_id = fields.get("result_id", "")
        item.is_loss = fields.get("is_loss", False)
        item.is_staged = fields.get("is_staged", False)
        item.is_rebuildable = fields.get("is_rebuildable", False)
        return item

    @property
    def key(self) -> str:
        """What its other versions share: a file's path, or a ref's commit."""
        return self.git_id if self.is_ref else self.name

    @property
    def has_content(self) -> bool:
        """False if the file could not be backed up."""
        return bool(self.content_id or self.git_id or self.was_absent or self.form == "folder")

    @property
    def is_ref(self) -> bool:
        return self.form in ("branch", "stash")


class Entry:
    def __init__(self, name: str, kind: str, conversation_id: str, trigger: Trigger) -> None:
        self.name = name  # The file name: the time in nanoseconds, the process id, `call_key`.
        self.kind = kind
        self.conversation_id = conversation_id
        self.trigger = trigger
        self.items: list[Item] = []  # Versions of the same path are ordered oldest first.
        self.call_key = "".join(name.split("-")[2:])  # An id that was known before the call ran.
        self.worktree_root = ""
        self.turn_id = 0  # The start time of the agent's turn, in nanoseconds.
        self.end_time_ns = 0  # When the change was complete. Zero if it may not be.

    def write(self, store: Store) -> int:
        """Write the entry atomically, and return its uncompressed size."""
        items = [item.to_json() for item in self.items]
        record = {
            "kind": self.kind,
            "conversation": self.conversation_id,
            "moment": self.trigger,
            "root": store.root,
            "tree": self.worktree_root,
            "turn": self.turn_id,
            "end_time_ns": self.end_time_ns,
            "items": items,
        }
        content = fastjson.dumps(record).encode()
        store.write_compressed(get_entry_path(store, self.name), content)
        return len(content)

    def remove_items(self, store: Store, items: set[Item]) -> bool:
        """Rewrite the entry without `items`, or delete it if only directories would remain."""
        self.items = [item for item in self.items if item not in items]
        if any(item.form != "folder" for item in self.items):
            self.write(store)
            return True
        try:
            calls.remove(get_entry_path(store, self.name))
        except FileNotFoundError:
            pass  # A concurrent hook already deleted it.
        return True


def get_entry_path(store: Store, name: str) -> str:
    return f"{store.directory}/entries/{name}"


def get_short_id(name: str) -> str:
    """Return the id that users type to select the entry `name`."""
    return "".join(name.split("-")[2:]) or f"{zlib.crc32(name.encode()):08x}"


def compute_call_key(conversation_id: str, call_id: str) -> str:
    return get_short_id(ascii((conversation_id, call_id)).replace("-", " "))


def get_save_time(name: str) -> float:
    return int(name.partition("-")[0]) / 1e9


def list_entry_names(store: Store) -> list[str]:
    """Return the entry names, newest first, excluding temporary files."""
    try:
        names = listdir(f"{store.directory}/entries")
    except FileNotFoundError:
        return []
    return sorted((name for name in names if name[0].isdecimal() and "." not in name), reverse=True)


def read_entry(store: Store, name: str) -> Entry | None:
    """Return None if the entry is corrupt or was just evicted."""
    try:
        record = fastjson.loads(store.read_compressed(get_entry_path(store, name)) or b"")
        entry = Entry(name, record["kind"], record["conversation"], record["moment"])
        entry.items = [Item.from_json(fields) for fields in record["items"]]
        entry.worktree_root, entry.turn_id = record.get("tree", ""), record.get("turn", 0)
        entry.end_time_ns = record.get("end_time_ns", 0)
        old_root, root = record["root"], store.root
    except ValueError, KeyError, TypeError:
        return None
    if "tree" not in record and entry.trigger != "undo":  # Format 1 has no `is_loss`.
        for item in entry.items:
            item.is_loss = entry.trigger != "turn" and item.is_user_authored
    if old_root and root and old_root != root:
        # The repository was moved or copied, and an undo must not write to its old location.
        entry.worktree_root = _rebase_path(entry.worktree_root, old_root, root)
        for item in entry.items:
            item.worktree_root = _rebase_path(item.worktree_root, old_root, root)
            if not item.is_ref:
                item.name = _rebase_path(item.name, old_root, root)
    return entry


def _rebase_path(path: str, old_root: str, root: str) -> str:
    return root + path[len(old_root) :] if f"{path}/".startswith(old_root + "/") else path
