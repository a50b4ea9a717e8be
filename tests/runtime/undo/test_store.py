"""Locating, migrating and writing the store."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from hookkit.core import system
from hookkit.storage import migration
from hookkit.storage.store import Store
from hookkit.undo import backup
from hookkit.undo.entries import list_entry_names, read_entry
from support import isolation, run_git_command, run_process

PREAMBLE = f"""
import sys
sys.path.insert(0, {str(Path(backup.__file__).parents[2])!r})
from hookkit.undo.backup import BackupWriter, Store
root = sys.argv[1]
writer = BackupWriter(Store(root), "rm", "")
"""


def back_up_file(root, name=".env", content=b"KEY=1"):
    (root / name).write_bytes(content)
    store = Store(str(root))
    writer = backup.BackupWriter(store, "rm", "")
    assert writer.add_file(str(root / name), True) and writer.save()
    return Path(store.directory)


def read_backups(root):
    store = Store(str(root))
    items = [item for name in list_entry_names(store) for item in read_entry(store, name).items]
    return {os.path.relpath(item.name, root): store.read_object(item.content_id) for item in items}


def test_store_is_private_and_outside_repository(root, state_directory):
    Store(str(root))
    assert not state_directory.exists()
    assert back_up_file(root).is_relative_to(state_directory)
    assert not (root / ".git/hookkit").exists()
    assert not any(path.stat().st_mode & 0o77 for path in state_directory.rglob("*"))


def test_store_is_found_after_deletion_and_git_init(root):
    back_up_file(root)
    shutil.rmtree(root)
    root.mkdir()
    back_up_file(root, "second", b"2")
    run_git_command(root, "init", "-q")
    assert read_backups(root) == {".env": b"KEY=1", "second": b"2"}
    assert read_backups(root.rename(root.with_name("moved"))) == {".env": b"KEY=1", "second": b"2"}


def test_moved_repository_takes_its_store(root):
    directory = back_up_file(root)
    assert read_backups(root.rename(root.with_name("moved"))) == {".env": b"KEY=1"}
    assert not directory.exists()


def test_copied_repository_has_independent_store(root):
    back_up_file(root)
    copy = shutil.copytree(root, root.with_name("copy"))
    back_up_file(copy, "second", b"2")
    assert read_backups(copy) == {".env": b"KEY=1", "second": b"2"}
    assert read_backups(root) == {".env": b"KEY=1"}


def test_configured_store_is_found_without_its_variable(root, tmp_path, monkeypatch):
    back_up_file(root)
    with monkeypatch.context() as patch:
        patch.setitem(system.environ, "HOOKKIT_STATE_DIR", str(tmp_path / "custom"))
        assert back_up_file(root, "second", b"2").is_relative_to(tmp_path / "custom")
    assert read_backups(root) == {".env": b"KEY=1", "second": b"2"}


@pytest.mark.parametrize("case", ["unrelated", "in_repository", "world_writable"])
def test_invalid_marker_is_ignored(root, tmp_path, state_directory, case):
    original = back_up_file(root)
    target = {
        "unrelated": tmp_path / "documents",
        "in_repository": root / "v2" / original.name,
        "world_writable": tmp_path / "shared/v2" / original.name,
    }[case]
    shutil.copytree(original, target)
    target.chmod(0o777 if case == "world_writable" else 0o700)
    (root / ".git/hookkit-store").write_text(str(target))
    assert back_up_file(root, "second") == original
    assert len(list(target.glob("entries/*"))) == 1


def test_dev_container_uses_git_directory(root, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(system.environ, "REMOTE_CONTAINERS", "true")
        assert back_up_file(root).is_relative_to(root / ".git")
    assert read_backups(root.rename(root.with_name("on host"))) == {".env": b"KEY=1"}


def test_fallback_store_is_merged_once_state_directory_is_writable(root, state_directory):
    state_directory.parent.touch()
    assert back_up_file(root).is_relative_to(root / ".git")
    state_directory.parent.unlink()
    assert read_backups(root) == {".env": b"KEY=1"}
    assert not (root / ".git/hookkit").exists()


def test_interrupted_migration_resumes(root, monkeypatch):
    (root / ".git/hookkit").mkdir()
    back_up_file(root).rename(root / ".git/hookkit/v1")

    def interrupt_at_entries(source, target):
        if "/entries/" in source:
            raise KeyboardInterrupt
        os.link(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(migration, "_link_or_copy", interrupt_at_entries)
        Store(str(root))
    assert read_backups(root) == {".env": b"KEY=1"}
    assert not (root / ".git/hookkit").exists()


def test_small_file_is_backed_up_without_slow_imports(root):
    back_up_file(root, "f", b"old")
    (root / "f").write_text("text")
    script = PREAMBLE + "assert writer.add_file(root + '/f', True) and writer.save()\n"
    loaded = run_process(sys.executable, "-IS", "-c", script + "print(*sys.modules)", root).stdout
    assert "zlib" in loaded.split()
    assert not {"os", "re", "json", "hashlib", "typing"} & set(loaded.split())


def test_concurrent_hooks_each_save_a_large_file(root):
    content = os.urandom(2 << 20)
    (root / "f").write_bytes(content)
    script = PREAMBLE + "assert writer.add_file(root + '/f', True) and writer.save()"
    loop = 'for n in 1 2 3 4; do "$@" & done; wait'
    assert run_process("sh", "-c", loop, "sh", sys.executable, "-c", script, root).stderr == ""
    assert len(list_entry_names(Store(str(root)))) == 4
    assert read_backups(root) == {"f": content}


def test_file_is_rejected_if_it_would_fill_the_disk(root, state_directory):
    state_directory.mkdir(parents=True)
    (root / "small").write_text("text")
    (root / "large").write_bytes(bytes(2000 << 10))
    calls = "writer.add_file(root + '/large', True), writer.add_file(root + '/small', True)"
    shell = 'mount -t tmpfs -o size=2m none "$0" && "$@"'
    script = f"{PREAMBLE}print({calls}, writer.save())"
    command = ("sh", "-c", shell, state_directory, sys.executable, "-c", script, root)
    process = run_process(*isolation.get_unshare_prefix(mounts=True), *command)
    assert process.stdout == "False True True\n"
