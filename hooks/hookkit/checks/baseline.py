"""Distinguish failures due to a worktree's missing ignored files from those the agent caused."""

import os
import tempfile

from hookkit.checkpoint.tree_record import WorktreeRecord
from hookkit.checks.diagnostics import Diagnostics
from hookkit.checks.environment import CheckEnvironment
from hookkit.checks.runner import CheckRun, execute_runs
from hookkit.core import git, paths


def find_missing_ignored_paths(worktree_record: WorktreeRecord) -> list[str]:
    """Return the ignored paths of the project's checkout that are missing from this worktree."""
    project = paths.resolve_path(paths.to_posix_path(worktree_record.conversation.project))
    if worktree_record.root == project:
        return []
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    names = (git.run_git(project, "ls-files", *options) or "").split("\0")[:-1]
    return [
        name
        for name in names
        if {".claude", "__pycache__"}.isdisjoint(name.split("/"))
        and not paths.exists(f"{worktree_record.root}/{name.rstrip('/')}")
    ]


def run_baseline(run: CheckRun, worktree_record: WorktreeRecord, deadline: float) -> Diagnostics:
    """Run the check in a temporary clone of the baseline commit of `worktree_record`.

    The result is empty if the check passes there, times out or cannot be started.
    """
    if not (start_snapshot := worktree_record.baseline):
        return {}
    # Programs quote a path that contains a space, and both runs must format paths identically.
    prefix = "hookkit " if " " in worktree_record.root else "hookkit-"
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as directory:
        parent = paths.resolve_path(paths.to_posix_path(directory))
        clone = f"{parent}/{start_snapshot.worktree_root.rpartition('/')[2]}"
        if not _clone_commit(start_snapshot.worktree_root, start_snapshot.head, clone):
            return {}
        _link_node_modules(start_snapshot.worktree_root, parent)
        root = clone + worktree_record.root.removeprefix(start_snapshot.worktree_root)
        selected_files = [root + path.removeprefix(worktree_record.root) for path in run.files]
        selected_files = list(filter(paths.is_file, selected_files))
        conversation = worktree_record.conversation
        environment = CheckEnvironment(conversation.project, root, conversation.environment_files)
        if (run.files and not selected_files) or not os.path.isdir(
            environment.get_directory(run.check.cwd)
        ):
            return {}
        baseline = CheckRun(run.check, environment, selected_files)
        execute_runs([baseline], False, lambda _: False, deadline)
        return {} if baseline.error else baseline.get_diagnostics()


def _clone_commit(source: str, commit: str, destination: str) -> bool:
    """Clone with objects shared with `source`, without running git hooks or fetching LFS files."""
    no_hooks = ("-c", f"core.hooksPath={os.devnull}")
    clone = ("clone", "--shared", "--no-checkout", ".", paths.to_native_path(destination))
    if git.run_git(source, *no_hooks, *clone) is None:
        return False
    checkout = ("checkout", "--force", "--detach", commit)
    variables = {"GIT_LFS_SKIP_SMUDGE": "1"}
    return git.run_git(destination, *no_hooks, *checkout, environment=variables) is not None


def _link_node_modules(worktree: str, clone_parent: str) -> None:
    """Node resolves packages in parent directories, so a nested worktree uses the project's."""
    candidates = (
        f"{ancestor}/node_modules"
        for ancestor in paths.list_ancestors(worktree)
        if ancestor != worktree
    )
    if not paths.WINDOWS and (target := next(filter(paths.is_directory, candidates), None)):
        os.symlink(target, f"{clone_parent}/node_modules")
