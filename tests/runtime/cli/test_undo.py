"""`hookkit undo`, on backup entries created the same way as in the hooks."""

import json
import os
import shutil
from pathlib import Path

import pytest

from hookkit.cli import main
from hookkit.storage.store import Store
from hookkit.undo import backup, restore
from support import commit_all, run_git_command, write_files


class Repo:
    def __init__(self, root, capsys):
        self.root, self.capsys = root, capsys

    @property
    def store(self):
        return Store(str(self.root))

    def create_writer(self, kind="rm", trigger="call"):
        return backup.BackupWriter(self.store, kind, "conversation", trigger)

    def back_up_paths(self, *names, **options):
        writer = self.create_writer(**options)
        for path in (self.root / name for name in names):
            if path.is_dir() and not path.is_symlink():
                writer.add_directory(str(path))
            else:
                assert writer.add_file(str(path), True)
        for item in writer.entry.items:
            item.is_loss = item.form != "folder"
        assert writer.save()

    def back_up_refs(self, kind, *names):
        writer = self.create_writer("git")
        for name in names:
            assert writer.add_ref(str(self.root), kind, name, name, True)
        assert writer.save()

    def run_undo(self, *arguments, exit_code=0):
        actual = main.run_cli(["undo", *arguments], str(self.root))
        output = "".join(self.capsys.readouterr())
        assert actual == exit_code, output
        return output

    def revert_undo(self):
        entries = json.loads(self.run_undo("--list", "--json"))
        self.run_undo("--from", next(e["id"] for e in entries if e["moment"] == "undo"))

    def take_snapshot(self):
        return {
            str(path.relative_to(self.root)): (
                path.lstat().st_mode,
                os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
            )
            for path in self.root.rglob("*")
            if ".git" not in path.parts
        }

    def collect_garbage(self):
        run_git_command(self.root, "reflog", "expire", "--expire-unreachable=now", "--all")
        run_git_command(self.root, "gc", "-q", "--prune=now")


@pytest.fixture
def repo(tmp_path, monkeypatch, capsys):
    root = tmp_path / "repo"
    root.mkdir()
    run_git_command(root, "init", "-q", "-b", "main")
    monkeypatch.chdir(root)
    return Repo(root, capsys)


@pytest.mark.parametrize("arguments", [[], ["notes"], ["."]])
@pytest.mark.parametrize("in_git", [True, False])
def test_directory_is_restored_exactly_and_undo_is_reversible(repo, arguments, in_git):
    if not in_git:
        shutil.rmtree(".git")
    files = {"a\nb": b"\r\n\0", "\udcff": "x", "deep/empty": "", "large": os.urandom(9) * 400_000}
    write_files(repo.root / "notes", files)
    os.mkdir("notes/nothing", 0o750)
    os.symlink("../\udcfe", "notes/link")
    os.chmod("notes/large", 0o751)
    before = repo.take_snapshot()
    repo.back_up_paths(*before)
    shutil.rmtree("notes")
    assert "Would restore notes/a\\nb" in repo.run_undo("--dry-run", *arguments)
    assert repo.take_snapshot() == {}
    repo.run_undo(*arguments)
    assert repo.take_snapshot() == before
    repo.revert_undo()
    assert repo.take_snapshot() == {}
    repo.revert_undo()
    assert repo.take_snapshot() == before


def test_repeated_undo_changes_nothing_and_id_selects_older_version(repo):
    for text in ("one", "two"):
        write_files(repo.root, {"f": text})
        repo.back_up_paths("f")
    write_files(repo.root, {"f": "three"})
    oldest = json.loads(repo.run_undo("--list", "--json", "f"))[-1]["id"]
    for arguments, text in [([], "two"), ([], "two"), (["--from", oldest], "one")]:
        repo.run_undo("f", *arguments)
        assert Path("f").read_text() == text


def test_a_staged_version_stays_restorable(repo):
    writer = repo.create_writer()
    for text in (b"staged", b"edited"):
        assert writer.add_stored_object(
            str(repo.root / "f"), repo.store.add_object(text), 0o644, True
        )
    writer.entry.items[0].is_staged = True
    assert writer.save()
    entry_id = repo.run_undo("--list").split()[0]
    for text in ("edited", "staged"):
        repo.run_undo("f", "--from", entry_id)
        assert Path("f").read_text() == text


def test_backup_of_denied_call_is_skipped(repo):
    write_files(repo.root, {"gone": "1", "spared": "2"})
    repo.back_up_paths("gone")
    os.remove("gone")
    repo.back_up_paths("spared")
    repo.run_undo()
    assert Path("gone").read_text() == "1"


@pytest.mark.parametrize("arguments", [[], ["d"]])
def test_refused_call_does_not_revert_later_changes(repo, arguments):
    write_files(repo.root, {"d/gone": "1", "d/edited": "2"})
    repo.back_up_paths("d/gone", "d/edited", trigger="precaution")
    os.remove("d/gone")
    write_files(repo.root, {"d/edited": "later", "d/new": "3"})
    repo.run_undo(*arguments)
    assert {p.name: p.read_text() for p in Path("d").iterdir()} == {
        "gone": "1",
        "edited": "later",
        "new": "3",
    }


@pytest.mark.parametrize("arguments", [[], ["x"]])
@pytest.mark.parametrize("original_path", ["x", "x/f"])
@pytest.mark.parametrize("replacement", ["file", "folder", "link to file", "link to folder"])
def test_replacement_is_backed_up_and_symlinks_are_not_followed(
    repo, original_path, replacement, arguments
):
    write_files(repo.root, {original_path: "mine", "other/f": "other"})
    before = repo.take_snapshot()
    repo.back_up_paths(original_path)
    (shutil.rmtree if "/" in original_path else os.remove)("x")
    if replacement.startswith("link"):
        os.symlink("other/f" if replacement == "link to file" else "other", "x")
    else:
        write_files(repo.root, {"x" if replacement == "file" else "x/f/inner": "newer"})
    before_undo = repo.take_snapshot()
    repo.run_undo("--force", *arguments)
    assert repo.take_snapshot() == before
    repo.revert_undo()
    assert repo.take_snapshot() == before_undo


def test_blobs_are_restored_through_git_filters_without_changing_index(repo):
    write_files(
        repo.root, {".gitattributes": "*.txt eol=crlf\n", "d/a.txt": "a\r\n", "b.txt": "b\r\n"}
    )
    os.symlink("a.txt", "d/link")
    commit_all(repo.root)
    before, index = repo.take_snapshot(), Path(".git/index").read_bytes()
    writer = repo.create_writer()
    for line in run_git_command(repo.root, "ls-files", "-s").splitlines():
        mode, blob, _, name = line.split()
        writer.add_git_blob(str(repo.root / name), str(repo.root), blob, int(mode, 8))
    assert writer.save()
    assert "nothing to undo" in repo.run_undo()
    shutil.rmtree("d")
    assert "b.txt" not in repo.run_undo()
    assert (repo.take_snapshot(), Path(".git/index").read_bytes()) == (before, index)


@pytest.mark.parametrize("name_exists", [False, True])
def test_deleted_branches_are_restorable_after_garbage_collection(repo, name_exists):
    commit_all(repo.root)
    for name in ("a", "b"):
        run_git_command(repo.root, "checkout", "-qb", name)
        write_files(repo.root, {name: name})
        commit_all(repo.root)
    run_git_command(repo.root, "checkout", "-q", "main")
    repo.back_up_refs("branch", "a", "b")
    run_git_command(repo.root, "branch", "-D", "a", "b")
    repo.collect_garbage()
    if name_exists:
        run_git_command(repo.root, "branch", "a")
    branches = run_git_command(repo.root, "branch")
    repo.run_undo("a")
    assert run_git_command(repo.root, "show", "a-restored:a" if name_exists else "a:a") == "a"
    assert "nothing to undo" in repo.run_undo("a")
    repo.revert_undo()
    assert run_git_command(repo.root, "branch") == branches


def test_stashes_are_restored_in_order(repo):
    commit_all(repo.root)
    for text in ("1", "2"):
        write_files(repo.root, {"f": text})
        run_git_command(repo.root, "stash", "-u")
    stashes = run_git_command(repo.root, "stash", "list", "--format=%H")
    repo.back_up_refs("stash", *stashes.split())
    run_git_command(repo.root, "stash", "clear")
    repo.collect_garbage()
    repo.run_undo("stash")
    assert run_git_command(repo.root, "stash", "list", "--format=%H") == stashes
    repo.revert_undo()
    assert run_git_command(repo.root, "stash", "list") == ""


def test_a_copied_repository_restores_into_itself(repo):
    write_files(repo.root, {"f": "mine"})
    repo.back_up_paths("f")
    os.remove("f")
    original, repo.root = repo.root, shutil.copytree(repo.root, repo.root.with_name("copy"))
    repo.run_undo()
    assert (repo.root / "f").read_text() == "mine"
    assert not (original / "f").exists()


def test_worktree_shares_store_and_paths_are_relative_to_cwd(repo, monkeypatch):
    commit_all(repo.root)
    run_git_command(repo.root, "worktree", "add", "../side")
    write_files(repo.root, {"../side/d/f": "mine"})
    repo.back_up_paths("../side/d/f")
    repo.root = repo.root.with_name("side")
    monkeypatch.chdir(repo.root / "d")
    os.remove("f")
    repo.run_undo("f")
    assert Path("f").read_text() == "mine"


def test_undo_aborts_when_current_file_cannot_be_backed_up(repo):
    write_files(repo.root, {"a": "1", "b": "2"})
    repo.back_up_paths("a", "b")
    os.remove("a")
    os.remove("b")
    os.mkfifo("b")
    assert "nothing was changed" in repo.run_undo("--force", exit_code=2)
    assert not Path("a").exists()


def test_concurrent_write_during_undo_is_not_overwritten(repo, monkeypatch):
    write_files(repo.root, {"f": "old"})
    repo.back_up_paths("f")
    write_files(repo.root, {"f": "new"})
    save = backup.BackupWriter.save
    monkeypatch.setattr(
        restore.BackupWriter, "save", lambda k: Path("f").write_text("later") and save(k)
    )
    assert "changed while" in repo.run_undo("f", exit_code=2)
    assert Path("f").read_text() == "later"


@pytest.mark.parametrize("directory", ["entries", "contents"])
@pytest.mark.parametrize("arguments", [[], ["f"]])
def test_corrupt_backup_is_reported_and_changes_nothing(repo, directory, arguments):
    write_files(repo.root, {"f": "old"})
    repo.back_up_paths("f")
    write_files(repo.root, {"f": "new"})
    before = repo.take_snapshot()
    (file,) = Path(repo.store.directory, directory).iterdir()
    file.write_bytes(file.read_bytes()[:4])
    assert "damaged" in repo.run_undo("--force", *arguments, exit_code=2)
    assert repo.take_snapshot() == before


def test_list_purge_and_invalid_arguments(repo):
    assert "nothing to undo" in repo.run_undo()
    write_files(repo.root, {"f": "hunter2"})
    repo.back_up_paths("f", kind="Write")
    assert repo.run_undo("--list").split()[3:] == ["Write", "f", "(yours,", "lost)"]
    assert "hunter2" not in repo.run_undo("--list", "--json")
    assert "The nearest is f." in repo.run_undo("d/f", exit_code=2)
    assert "no entry has" in repo.run_undo("--from", "0", exit_code=2)
    assert "neither a path" in repo.run_undo("--purge", "f", exit_code=2)
    assert "Would delete 1 entry" in repo.run_undo("--purge", "--dry-run")
    assert "Deleted 1 entry" in repo.run_undo("--purge")
    assert not list(Path(repo.store.directory).glob("*/*"))
