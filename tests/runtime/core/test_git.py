"""Finding worktrees and running git, in real repositories."""

import pytest

import support
from hookkit.core import git


@pytest.fixture(scope="module")
def repositories(tmp_path_factory):
    """A repository with its project in `app`, three worktrees, and two unrelated repositories."""
    directory = tmp_path_factory.mktemp("trees").resolve()
    for name in ("main", "other"):
        support.write_files(directory, {f"{name}/app/a": ""})
        support.commit_all(directory / name)
    for worktree in ("../before", "../worktree", "nested"):
        support.run_git_command(directory / "main", "worktree", "add", "-q", "--detach", worktree)
    for name in ("worktree/vendored", "another"):
        support.run_git_command(directory, "init", "-q", name)
    return directory


@pytest.mark.parametrize(
    ("directory", "worktree"),
    [
        ("main/app", "main"),
        ("main/nested/app", "main/nested"),
        ("before", "before"),
        ("worktree/app", "worktree"),
        ("worktree/vendored", "worktree"),
        ("other/app", "main"),
        ("another", "main"),
        (".", "main"),
    ],
)
def test_project_directory_resolves_only_to_worktrees_of_same_repository(
    repositories, directory, worktree
):
    assert (
        git.find_project_directory(f"{repositories}/main/app", f"{repositories}/{directory}")
        == f"{repositories}/{worktree}/app"
    )


def test_project_directory_outside_git_is_unchanged(repositories):
    assert git.find_project_directory(str(repositories), f"{repositories}/worktree") == str(
        repositories
    )


@pytest.mark.parametrize("worktree", ["main", "worktree"])
def test_directories_match_git_rev_parse(repositories, worktree):
    options = ("--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
    worktree_root, git_directory, common_directory = git.run_git(
        f"{repositories}/{worktree}/app", "rev-parse", *options
    ).splitlines()
    assert git.find_worktree_root(f"{repositories}/{worktree}/app") == worktree_root
    assert (git.get_git_directory(worktree_root), git.get_common_directory(worktree_root)) == (
        git_directory,
        common_directory,
    )


def test_run_git_distinguishes_empty_output_from_failure(repositories):
    assert git.run_git(f"{repositories}/main", "ls-files", "missing") == ""
    assert git.run_git(f"{repositories}/main", "rev-parse", "--verify", "missing") is None
