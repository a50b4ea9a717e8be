"""Path manipulation and filesystem queries."""

import itertools
import os
import posixpath

import pytest

from hookkit.core import paths
from hookkit.core.paths import UNKNOWN
from support import write_files


def test_normalize_path_matches_posixpath():
    for parts in itertools.product(["a", "-", ".", "..", ""], repeat=4):
        path = "/b/" + "/".join(parts)
        assert paths.normalize_path(path) == posixpath.normpath(path)


@pytest.mark.parametrize("path", [f"/a/{UNKNOWN}/../b", f"{UNKNOWN}/../b", f"/{UNKNOWN}/a/../.."])
def test_parent_segment_never_removes_unknown_segment(path):
    assert UNKNOWN in paths.normalize_path(path)
    assert paths.resolve_path(path) == paths.normalize_path(path)
    assert paths.normalize_path(path).count(UNKNOWN) == 1 + path.count("..")


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("../b", "/a/../b"),
        ("/b", "/b"),
        ("b\nc", "/a/b\nc"),
        (f"{UNKNOWN}/b", f"{UNKNOWN}/b"),
        (f"b/{UNKNOWN}", f"/a/b/{UNKNOWN}"),
        (f"/b\n{UNKNOWN}", UNKNOWN),
    ],
)
def test_join(word, expected):
    assert paths.join("/a", word) == expected


def test_get_relative_path_and_list_ancestors():
    relative_paths = [paths.get_relative_path(path, "/a/") for path in ("/a", "/a/b/c", "/ab", "/")]
    assert relative_paths == ["", "b/c", None, None]
    assert paths.list_ancestors("/a/b/") == ["/a/b", "/a", "/"]


def test_filesystem_queries_match_os_path(tmp_path):
    write_files(tmp_path, {"file": "", "directory/inner/a": ""})
    os.mkfifo(tmp_path / "pipe")
    links = {"to-file": "file", "to-directory": "directory/inner", "broken": "missing"}
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    for name in ("file", "directory", "pipe", "missing", "to-directory/../inner", *links):
        path = f"{tmp_path}/{name}"
        assert paths.exists(path) == os.path.lexists(path)
        assert paths.is_file(path) == os.path.isfile(path)
        assert paths.is_directory(path) == os.path.isdir(path)
        assert paths.is_link(path) == os.path.islink(path)
        assert paths.resolve_path(path) == os.path.realpath(path)
    assert not paths.exists(f"{tmp_path}/{UNKNOWN}")


def test_read_text_prefix(tmp_path):
    write_files(tmp_path, {"a": b"\xef\xbb\xbfa\r\n\xff", "long": "a" * 500_000})
    assert paths.read_text_prefix(f"{tmp_path}/a") == "a\n\ufffd"
    assert [len(paths.read_text_prefix(f"{tmp_path}/long", *size)) for size in ([], [3])] == [
        500_000,
        3,
    ]
    assert (
        paths.read_text_prefix(str(tmp_path)) == paths.read_text_prefix(f"{tmp_path}/missing") == ""
    )


@pytest.mark.parametrize(
    ("native", "posix"),
    [("c:/", "/c/"), ("d:/a", "/d/a"), *((p, p) for p in ("/tmp/a", "/1/a", "ab/c", ".b", "/a.b"))],
)
def test_only_drive_prefix_is_converted_on_windows(monkeypatch, native, posix):
    monkeypatch.setattr(paths, "WINDOWS", True)
    assert (paths.to_posix_path(native), paths.to_native_path(posix)) == (posix, native)
    assert (paths.to_posix_path("C:"), paths.to_native_path("/c")) == ("/c", "c:/")


def test_get_home_directory(temporary_home):
    assert paths.get_home_directory() == str(temporary_home)
