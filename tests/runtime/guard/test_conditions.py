"""The operations and paths that each path condition of a rule matches."""

import pytest

from hookkit.core.paths import Pattern
from hookkit.guard.conditions.matching import PATH_KEYS, Conditions
from hookkit.guard.effects import model
from hookkit.guard.path_resolver import PathResolver
from hookkit.guard.rules.index import build_condition_fields
from support import commit_all, run_git_command, write_files


@pytest.fixture
def matches_path(tmp_path):
    def evaluate_conditions(operation, raw_path, cwd=".", **definition):
        project = str(tmp_path / "app")
        directory = str((tmp_path / "app" / cwd).resolve())
        resolver = PathResolver(project, directory, {"HOME": "/home/example"})
        effect = model.FileEffect(operation, directory, raw_path)
        return Conditions(build_condition_fields({"id": "ours", **definition})).matches_effect(
            effect, resolver
        )

    return evaluate_conditions


@pytest.mark.parametrize(
    ("name", "keys", "is_recursive", "follows_links"),
    [
        ("READ", "read secret", False, True),
        ("READ_TREE", "read secret", True, True),
        ("READ_BY_NAME", "read secret", False, True),
        ("CHANGE", "write", False, True),
        ("CHANGE_TREE", "write", True, True),
        ("EDIT_IN_PLACE", "read write secret", False, True),
        ("OVERWRITE", "write secret", False, True),
        ("OVERWRITE_TREE", "write secret", True, True),
        ("REMOVE", "write secret", False, False),
        ("REMOVE_TREE", "write secret delete", True, False),
        ("MOVE_SOURCE", "read write secret move", True, False),
    ],
)
def test_operation_matches_expected_path_keys(
    matches_path, tmp_path, name, keys, is_recursive, follows_links
):
    write_files(tmp_path, {"app/data/a": "A=1"})
    (tmp_path / "app/link").symlink_to("data/a")
    operation = getattr(model, name)
    assert [
        key for key in PATH_KEYS if matches_path(operation, "data/a", **{key: "./data/a"})
    ] == keys.split()
    all_keys = dict.fromkeys(PATH_KEYS, "./data/a")
    assert matches_path(operation, "data", **all_keys) == is_recursive
    assert matches_path(operation, "link", **all_keys) == follows_links


@pytest.mark.parametrize(
    ("raw_path", "is_lost"),
    [("file", True), ("directory", True), ("missing", False), ("venv", False), ("link", True)],
)
def test_overwrite_matches_secret_only_if_it_contains_data(
    matches_path, tmp_path, raw_path, is_lost
):
    write_files(tmp_path / "app", {"file": "A=1", "directory/a": "A=1", "venv/pyvenv.cfg": ""})
    (tmp_path / "app/link").symlink_to("file")
    assert matches_path(model.OVERWRITE, raw_path, secret="./*") == is_lost


@pytest.mark.parametrize(("venv", "data"), ["ab", "ba"])
def test_glob_match_without_data_does_not_hide_other_matches(matches_path, tmp_path, venv, data):
    write_files(tmp_path / "app", {"a/file": "A=1", "b/file": "A=1", f"{venv}/pyvenv.cfg": ""})
    assert matches_path(model.REMOVE_TREE, Pattern("*"), secret="./*")
    assert matches_path(model.REMOVE_TREE, data, secret="./*")


@pytest.mark.parametrize(
    ("raw_path", "is_emptied"),
    [("data/*", True), ("data/**/*", True), ("data/**/**/**", True), ("data/a*", False)],
)
def test_emptying_directory_matches_whole_delete_condition(matches_path, raw_path, is_emptied):
    assert (
        matches_path(model.REMOVE_TREE, Pattern(raw_path), delete="./data", whole=True)
        == is_emptied
    )


@pytest.mark.parametrize("worktree", ["../a-worktree", "../worktree"])
def test_only_project_anchor_resolves_to_current_worktree(matches_path, tmp_path, worktree):
    write_files(tmp_path, {"app/a": ""})
    commit_all(tmp_path / "app")
    run_git_command(tmp_path / "app", "worktree", "add", "-q", "--detach", worktree)
    assert matches_path(model.READ, "a", cwd=worktree, read="./a")
    assert not matches_path(model.READ, "a", cwd=worktree, read="~/a")


def test_leading_star_matches_empty_string_only_in_name_filter(matches_path):
    assert matches_path(model.READ_BY_NAME, "*.env*", read=".env")
    assert not matches_path(model.READ, Pattern("*.env*"), read=".env")
