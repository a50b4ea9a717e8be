"""Writing a formatter's result loses no concurrent write, and preserves the file's metadata."""

import os
import signal
import sys
import time

import pytest

from hookkit.formatting.write_back import replace_if_unchanged
from support import RUNTIME_SOURCE, concurrent_writers, run_process

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="leases require Linux")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a").write_bytes(b"old text\n")
    return tmp_path / "a"


@pytest.mark.parametrize("new", [b"", b"new\n", b"new text\n", b"a much longer text"])
def test_metadata_and_hard_links_are_preserved(file, new):
    file.chmod(0o751)
    os.link(file, file.with_name("link"))
    os.setxattr(file, "user.note", b"kept")
    assert replace_if_unchanged(str(file), b"old text\n", new)
    assert {path.name: path.read_bytes() for path in file.parent.iterdir()} == {
        "a": new,
        "link": new,
    }
    assert (file.stat().st_mode & 0o777, os.getxattr(file, "user.note")) == (0o751, b"kept")


def test_modified_or_deleted_file_is_not_replaced(file):
    assert not replace_if_unchanged(str(file), b"old", b"new")
    assert file.read_bytes() == b"old text\n"
    file.unlink()
    assert not replace_if_unchanged(str(file), b"old text\n", b"new")
    assert not file.exists()


@pytest.mark.parametrize(("mode", "content"), [("ab", b"old text\n"), ("rb", b"new\n")])
def test_open_writer_blocks_replacement_but_reader_does_not(file, mode, content):
    file.chmod(0o751)
    os.setxattr(file, "user.note", b"kept")
    with file.open(mode) as other_handle:
        assert replace_if_unchanged(str(file), b"old text\n", b"new\n") == (mode == "rb")
        assert mode == "ab" or other_handle.read() == b"old text\n"
    assert [path.read_bytes() for path in file.parent.iterdir()] == [content]
    assert (file.stat().st_mode & 0o777, os.getxattr(file, "user.note")) == (0o751, b"kept")


def test_concurrent_save_before_exchange_is_restored(file, monkeypatch):
    from hookkit.formatting import rename_exchange

    def save_then_exchange(*names):
        monkeypatch.undo()
        file.with_name("theirs").write_bytes(b"saved\n")
        file.with_name("theirs").replace(file)
        return rename_exchange._exchange_paths(*names)

    monkeypatch.setattr(rename_exchange, "_exchange_paths", save_then_exchange)
    with file.open("rb"):
        assert not replace_if_unchanged(str(file), b"old text\n", b"new\n")
    assert [path.read_bytes() for path in file.parent.iterdir()] == [b"saved\n"]


def replace_in_subprocess(file, setup_code, new):
    code = f"""import os, resource, signal, sys
from hookkit.formatting import write_back
{setup_code}
write_back.replace_if_unchanged(sys.argv[1], b"old text\\n", {new!r})"""
    return run_process(sys.executable, "-B", "-c", code, file, cwd=RUNTIME_SOURCE.parent)


def test_partial_write_is_rolled_back(file):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (12, 12))"
    assert "File too large" in replace_in_subprocess(file, limit, b"a much longer text\n").stderr
    assert file.read_bytes() == b"old text\n"


@pytest.mark.parametrize("new", [b"new\n", b"a much longer text\n"])
def test_sigterm_is_deferred_until_write_completes(file, new):
    after_each_write = """write = write_back._write_bytes
write_back._write_bytes = lambda *args: (write(*args), os.kill(os.getpid(), signal.SIGTERM))"""
    assert replace_in_subprocess(file, after_each_write, new).returncode == -signal.SIGTERM
    assert [path.read_bytes() for path in file.parent.iterdir()] == [new]


def compare_then_rename(path, expected, new):
    with open(path + ".ours", "wb") as temporary_file:
        temporary_file.write(new)
    with open(path, "rb") as file:
        if file.read() != expected:
            return False
    os.replace(path + ".ours", path)
    return True


def find_lost_lines(file, replace, kinds, seed):
    """Reformat `file` 150 times, alternately longer and shorter, under concurrent writes."""
    file.write_bytes(b"first=1\n")
    with concurrent_writers.run_writers(file, kinds, seed) as names:
        replacement_count = 0
        while replacement_count < 150:
            old = file.read_bytes()
            new = old.replace(b" ", b"").replace(b"=", b" = " if replacement_count % 2 else b"=")
            replacement_count += replace(str(file), old, new)
            time.sleep(0.001)
    assert names
    lines = file.read_text().replace(" ", "").splitlines()
    return {f"{name}=1" for name in ["first", *names]} ^ set(lines)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "kinds",
    [*([kind] for kind in concurrent_writers.KINDS), concurrent_writers.KINDS],
    ids=", ".join,
)
def test_no_concurrent_write_is_lost(file, kinds, seed):
    assert find_lost_lines(file, replace_if_unchanged, kinds, seed) == set()


def test_compare_then_rename_loses_concurrent_writes(file):
    assert any(
        find_lost_lines(file, compare_then_rename, concurrent_writers.KINDS, seed)
        for seed in range(10)
    )
