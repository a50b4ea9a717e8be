"""Restore backed-up branches and stashes to a repository, and remove restored ones."""

from hookkit.core import git, paths, process
from hookkit.core.errors import HookkitError
from hookkit.storage.store import Store
from hookkit.undo.entries import Item, list_entry_names, read_entry


def is_present(worktree_root: str, item: Item) -> bool:
    """Whether the ref still exists or is already restored. A branch may have advanced since."""
    if item.form == "stash":
        return item.git_id in _list_stashes(worktree_root)
    patterns = (f"refs/heads/{item.name}", f"refs/heads/{_get_fallback_name(item.name)}*")
    return bool(git.run_git(worktree_root, "for-each-ref", "--contains", item.git_id, *patterns))


def is_unchanged_since_restore(worktree_root: str, item: Item) -> bool:
    if item.form == "stash":
        return item.git_id in _list_stashes(worktree_root)
    tip = git.run_git(worktree_root, "rev-parse", "--verify", "-q", f"refs/heads/{item.name}") or ""
    return tip.strip() == item.git_id


def find_available_name(worktree_root: str, item: Item) -> str:
    """Return the name to restore the ref under: `item.name`, unless that is in use."""
    if item.form == "stash":
        return item.name
    branches = (
        git.run_git(worktree_root, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads")
        or ""
    ).split()
    fallback = _get_fallback_name(item.name)
    names = (
        item.name,
        fallback,
        *(f"{fallback}-{number}" for number in range(2, len(branches) + 3)),
    )
    # Git cannot have both the branches `a` and `a/b`.
    return next(
        name
        for name in names
        if all(
            paths.get_relative_path(name, branch) is None
            and paths.get_relative_path(branch, name) is None
            for branch in branches
        )
    )


def restore_ref(store: Store, worktree_root: str, item: Item, name: str) -> None:
    if not _has_all_objects(worktree_root, item):
        _unpack_objects(store, worktree_root, item.content_id)
    if not _has_all_objects(worktree_root, item):
        # A ref that shared these commits may have been deleted too; then its pack contains them.
        entries = (read_entry(store, entry_name) for entry_name in list_entry_names(store))
        for pack in {i.content_id for entry in entries if entry for i in entry.items if i.is_ref}:
            _unpack_objects(store, worktree_root, pack)
        if not _has_all_objects(worktree_root, item):
            raise HookkitError(f"neither git nor the store has all objects of commit {item.git_id}")
    if item.form == "stash":
        _run_git_checked(worktree_root, "stash", "store", f"--message={name}", item.git_id)
    else:
        _run_git_checked(worktree_root, "branch", "--", name, item.git_id)


def remove_ref(worktree_root: str, item: Item) -> None:
    if item.form == "branch":
        _run_git_checked(worktree_root, "branch", "-D", "--", item.name)
    elif item.git_id in (stashes := _list_stashes(worktree_root)):
        _run_git_checked(worktree_root, "stash", "drop", f"stash@{{{stashes.index(item.git_id)}}}")


def _get_fallback_name(branch: str) -> str:
    return branch.replace("/", "-") + "-restored"


def _list_stashes(worktree_root: str) -> list[str]:
    return (
        git.run_git(worktree_root, "rev-list", "--walk-reflogs", "refs/stash", "--") or ""
    ).split()


def _has_all_objects(worktree_root: str, item: Item) -> bool:
    return (
        git.run_git(
            worktree_root, "rev-list", "--objects", "--quiet", item.git_id, "--not", "--all"
        )
        is not None
    )


def _unpack_objects(store: Store, worktree_root: str, content_id: str) -> None:
    if content_id and (pack := store.read_object(content_id)):
        process.run_process(
            ["git", "unpack-objects", "-q"], paths.to_native_path(worktree_root), 600, pack
        )


def _run_git_checked(worktree_root: str, *arguments: str) -> None:
    child = process.run_process(
        ["git", *arguments], paths.to_native_path(worktree_root), git.TIMEOUT_SECONDS
    )
    if child.exit_code != 0:
        raise HookkitError(f"git failed: {child.stderr.get_text().strip().rstrip('.')}")
