"""Find the deleted repositories that had the only copy of a commit."""

lazy from collections.abc import Iterator

from hookkit.core import git, paths
lazy from hookkit.checkpoint.diff import Diff
lazy from hookkit.data_loss.loss_detection import Loss
lazy from hookkit.storage.store import Store

_REMOTE_RECORDS = ("refs/remotes/", "logs/refs/remotes/", "FETCH_HEAD", "packed-refs")


def find_repository_losses(diff: Diff, store: Store) -> Iterator[Loss]:
    if diff.call and diff.call.approved_rule.startswith(("git.", "work.")):
        return
    for prefix, previous in diff.previous.repositories.items():
        if prefix in diff.state.repositories or paths.exists(previous.root + "/.git"):
            continue
        if not prefix and previous.root != store.root and paths.exists(store.root):
            # A linked worktree shares its refs, so only a detached HEAD can have unique commits.
            options = ("-n1", previous.head, "--not", "--all")
            is_users = previous.head not in diff.previous.commit_authors
            if is_users and not previous.branch and git.run_git(store.root, "rev-list", *options):
                yield Loss(".git", f"deleted with detached commit {previous.head}", True, False)
        else:
            head = diff.previous.get_version(prefix + ".git/HEAD")
            is_users_clone = head and head.author != diff.author.conversation_id
            if (is_users_clone or not prefix) and _list_unique_tips(diff, store, prefix):
                has_backup = bool(prefix) and all(
                    fields[0]
                    for name, fields in diff.previous.versions.items()
                    if name.startswith(prefix + ".git/")
                )
                description = "deleted with unpushed commits" if prefix else "deleted"
                yield Loss(prefix + ".git", description, True, has_backup)


def _list_unique_tips(diff: Diff, store: Store, prefix: str) -> list[str]:
    """Return a deleted repository's tips that neither a remote nor another repository here has."""
    records = tuple(f"{prefix}.git/{name}" for name in _REMOTE_RECORDS)
    lines = [
        line
        for name, fields in diff.previous.versions.items()
        if name.startswith(records)
        for line in (store.read_object(fields[0]) or b"").splitlines()
        if b" refs/heads/" not in line and b" refs/stash" not in line
    ]
    kept = {
        tip for repository in diff.state.repositories.values() for tip in repository.list_tips()
    }
    tips = diff.previous.repositories[prefix].list_tips() - kept
    return [tip for tip in tips if not any(tip.encode() in line for line in lines)]
