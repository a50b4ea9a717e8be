"""Evicting by age and by size, across the stores of all repositories."""

import os
import time
from pathlib import Path

import pytest

from hookkit.checkpoint.state import PROBABLY_REBUILDABLE, FileVersion, WorktreeState
from hookkit.storage.lock import FileLock
from hookkit.storage.store import Store
from hookkit.undo import eviction
from hookkit.undo.backup import BackupWriter
from hookkit.undo.entries import list_entry_names, read_entry

DAY_SECONDS = 24 * 60 * 60


@pytest.fixture
def store(root):
    return Store(str(root))


def save_backup(store, name, is_user_authored=True, size=100_000):
    writer = BackupWriter(store, "rm", "")
    content_id = store.add_object(os.urandom(size))
    assert writer.add_stored_object(f"/project/{name}", content_id, 0o644, is_user_authored)
    assert writer.save()


def save_checkpoint(store, **flags_by_name):
    state = WorktreeState(store.root)
    state.scan_time_ns = time.time_ns()
    for name, flags in flags_by_name.items():
        content_id = store.add_object(os.urandom(100_000))
        state.versions[name] = FileVersion(content_id, 100_000, flags=flags).to_fields()
    state.save(f"{store.directory}/checkpoints/main")


def list_backups(store):
    """Also assert that every referenced object exists."""
    items = [item for name in list_entry_names(store) for item in read_entry(store, name).items]
    content_ids = {os.path.basename(item.name): item.content_id for item in items}
    if state := WorktreeState.load(f"{store.directory}/checkpoints/main"):
        content_ids |= {name: state.get_version(name).content_id for name in state.versions}
    assert all(store.read_object(content_id) for content_id in filter(None, content_ids.values()))
    return sorted(name for name, content_id in content_ids.items() if content_id)


def evict_after(store, monkeypatch, seconds, max_bytes=1 << 30):
    timestamp = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: timestamp)
    monkeypatch.setattr(eviction, "MAX_STORE_BYTES", max_bytes)
    eviction.evict_entries(store)


def test_files_expire_by_age(store, monkeypatch):
    save_backup(store, "entry")
    save_checkpoint(store, current=0)
    unreferenced_id = store.add_object(b"unreferenced")
    temporary_file = Path(store.get_object_path("abc.1.tmp"))
    temporary_file.touch()
    unrelated_file = Path(store.parent_directory, "unrelated/file")
    unrelated_file.parent.mkdir()
    unrelated_file.touch()
    evict_after(store, monkeypatch, 2 * DAY_SECONDS)
    assert list_backups(store) == ["current", "entry"]
    assert not store.read_object(unreferenced_id) and not temporary_file.exists()
    evict_after(store, monkeypatch, 29 * DAY_SECONDS)
    assert list_backups(store) == [] and not list(Path(store.directory).glob("contents/*"))
    assert unrelated_file.exists()


@pytest.mark.parametrize(
    ("max_bytes", "expected"),
    [
        (490_000, ["current", "new", "old"]),
        (200_000, ["new"]),
        (1, ["current"]),
    ],
)
def test_size_limit_covers_deleted_repositories(store, tmp_path, monkeypatch, max_bytes, expected):
    deleted = Store(str(tmp_path / "deleted"))
    save_backup(deleted, "old", size=110_000)
    save_backup(store, "new")
    save_backup(store, "agent", is_user_authored=False)
    save_checkpoint(store, current=0, output=PROBABLY_REBUILDABLE)
    evict_after(store, monkeypatch, 2 * DAY_SECONDS if max_bytes > 1 else 600, max_bytes)
    assert sorted(list_backups(store) + list_backups(deleted)) == expected


@pytest.mark.parametrize("seconds_since_data", [0, 600])
def test_last_user_version_outlives_regenerated_data(store, monkeypatch, seconds_since_data):
    earlier_time_ns = time.time_ns() - 3600 * 10**9
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: earlier_time_ns)
        save_backup(store, "thesis.md", size=1_000)
    for _ in range(11):
        save_backup(store, "data.bin", is_user_authored=False, size=95_000)
    evict_after(store, monkeypatch, seconds_since_data, max_bytes=1_000_000)
    assert "thesis.md" in list_backups(store) and eviction.pop_notices(store) == []


def test_superseded_version_is_evicted_first_and_last_one_is_reported(store, monkeypatch):
    for name in ("thesis.md", "notes.md", "notes.md"):
        save_backup(store, name)
    evict_after(store, monkeypatch, 2 * DAY_SECONDS, max_bytes=290_000)
    assert (list_backups(store), len(list_entry_names(store))) == (["notes.md", "thesis.md"], 2)
    assert eviction.pop_notices(store) == []
    evict_after(store, monkeypatch, 2 * DAY_SECONDS, max_bytes=1)
    assert "/project/thesis.md" in "".join(eviction.pop_notices(store))
    assert eviction.pop_notices(store) == []


def test_locked_checkpoint_retains_its_objects(store, monkeypatch):
    save_checkpoint(store, current=0, output=PROBABLY_REBUILDABLE)
    with FileLock(f"{store.directory}/checkpoints/main.lock"):
        evict_after(store, monkeypatch, 40 * DAY_SECONDS, max_bytes=1)
    assert list_backups(store) == ["current", "output"]


def test_object_touched_during_eviction_is_retained(store, monkeypatch):
    content_id = store.add_object(b"content")
    os.utime(store.get_object_path(content_id), (1, 1))
    remove = eviction._remove_object
    monkeypatch.setattr(
        eviction, "_remove_object", lambda *a: store.touch_object(content_id) and remove(*a)
    )
    eviction.evict_entries(store)
    assert store.read_object(content_id) == b"content"


def test_purge_removes_checkpoints(store):
    save_backup(store, "entry")
    save_checkpoint(store, current=0)
    eviction.purge_store(store)
    assert list_backups(store) == []
