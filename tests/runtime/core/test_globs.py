"""Glob matching and expansion, compared with fnmatch and bash."""

import fnmatch
import itertools

import pytest

from hookkit.core import globs
from hookkit.core.errors import LimitError
from support import require_tools, run_bash, write_files


def generate_strings(alphabet, max_length):
    sizes = range(max_length + 1)
    return [
        "".join(characters)
        for size in sizes
        for characters in itertools.product(alphabet, repeat=size)
    ]


@pytest.mark.parametrize(("alphabet", "max_length"), [("ab*", 6), ("ab*?[]!", 3)])
def test_short_patterns_match_like_fnmatch(alphabet, max_length):
    for pattern, text in itertools.product(
        generate_strings(alphabet, max_length), generate_strings("ab[", 4)
    ):
        assert globs.match_glob(pattern, text) == fnmatch.fnmatchcase(text, pattern), (
            pattern,
            text,
        )


@pytest.mark.parametrize("pattern", ["*", ".*", "*/*.py", "*/b.py", "s?c/[ab].*", "[^s]*", "x*"])
def test_expansion_matches_bash(tmp_path, pattern):
    require_tools("bash")
    write_files(tmp_path, dict.fromkeys(["a", ".hidden", "src/a.py", "src/b.py", "lib/c.py"], ""))
    script = f"shopt -s nullglob; GLOBIGNORE=.:..; shopt -u dotglob; printf '%s\\n' {pattern}"
    expected = sorted(f"{tmp_path}/{n}" for n in run_bash(script, tmp_path).stdout.split())
    assert sorted(globs.expand_glob(f"{tmp_path}/{pattern}")) == expected


def test_expansion_raises_only_above_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(globs, "MAX_MATCHES", 2)
    write_files(tmp_path, dict.fromkeys(["a1", "a2", "b1", "b2"], ""))
    assert len(globs.expand_glob(f"{tmp_path}/a*")) == 2
    with pytest.raises(LimitError, match="limit of 2 files"):
        globs.expand_glob(f"{tmp_path}/*")


def test_existing_directory_with_brackets_matches_literally(tmp_path):
    write_files(tmp_path, {"[id]/a": ""})
    assert globs.expand_glob(f"{tmp_path}/[id]/*") == [f"{tmp_path}/[id]/a"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("{a,b}.{c,d}", ["a.c", "a.d", "b.c", "b.d"]),
        *((literal, [literal]) for literal in ("{a}", "{a,b", "a,b}")),
    ],
)
def test_brace_expansion(pattern, expected):
    assert globs.expand_braces(pattern) == expected


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("a/**", "a", True),
        ("a/**/**", "a", True),
        ("a/**/b", "a/b", True),
        ("a/**/b", "a/c/d/b/e", True),
        ("a/**/a", "a", False),
        ("a/*", "a", False),
    ],
)
def test_globstar_matches_any_number_of_directories(pattern, path, expected):
    assert globs.match_path_prefix(pattern.split("/"), path.split("/")) == expected
