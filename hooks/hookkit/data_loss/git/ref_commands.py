"""Assess the commands that delete or move a branch, or drop a stash."""

from hookkit.core.globs import match_glob
from hookkit.core.paths import UNKNOWN
from hookkit.data_loss.git import history
from hookkit.data_loss.git.history import BRANCH_PREFIX
lazy from hookkit.data_loss.git.assessment import Assessment, GitCommand
lazy from hookkit.data_loss.git.repository_view import RepositoryView


def assess_branch(command: GitCommand) -> None:
    args, names = command.args, command.operands
    if args.has_option("-l --list -a --all -r --remotes") or not names:
        return
    if args.has_option("-d -D --delete"):
        _delete_branches(command, names, protected_name=command.current_branch)
    elif args.has_option("-m -M --move -c -C --copy"):
        old_name, new_name = ["HEAD", *names][-2:]
        move_branch(command, new_name, old_name)
    elif names[0] != command.current_branch:  # Git refuses to move the current branch.
        move_branch(command, names[0], "".join(names[1:2]) or "HEAD")


def assess_update_ref(command: GitCommand) -> None:
    ref, *values = command.operands or [""]
    name = command.current_branch if ref == "HEAD" else ref.removeprefix(BRANCH_PREFIX)
    is_deletion = command.args.has_option("-d")
    if ref == "refs/stash" and is_deletion:
        assess_stash_clear(command)
    elif is_deletion and (name != ref or ref.startswith(UNKNOWN)):
        _delete_branches(command, [name], protected_name="")
    elif name != ref and values:
        move_branch(command, name, values[0])


def move_branch(command: GitCommand, name: str, revision: str) -> None:
    ref = BRANCH_PREFIX + name
    if ref in command.view.refs and (commit := command.repo.resolve_commit(revision)):
        add_removed_tips(command.assessment, command.view, {ref: command.view.refs[ref]}, [commit])


def _delete_branches(command: GitCommand, words: list[str], protected_name: str) -> None:
    view = command.view
    if command.current_branch and not {"-", "@{-1}"}.isdisjoint(words):
        words = words + command.repo.read_lines("rev-parse", "--abbrev-ref", "@{-1}")
    patterns = [BRANCH_PREFIX + word.replace(UNKNOWN, "*") for word in words]
    tips = {
        ref: commit
        for ref, commit in view.refs.items()
        if ref != BRANCH_PREFIX + protected_name and any(match_glob(p, ref) for p in patterns)
    }
    command.assessment.is_unknown = command.has_unknown_operand
    add_removed_tips(command.assessment, view, tips, [] if view.repository.branch else ["HEAD"])


def add_removed_tips(
    assessment: Assessment, view: RepositoryView, tips: dict[str, str], new_tips: list[str]
) -> None:
    """Add each ref in `tips` with a commit of the user's that no other ref or new tip reaches."""
    other_tips = [commit for ref, commit in view.refs.items() if ref not in tips] + new_tips
    for ref, tip in tips.items():
        commits = history.list_unique_commits(view.repo, tip, other_tips)
        if any(view.work.is_user_commit(view.state, commit) for commit in commits):
            label = history.describe_branch(ref.removeprefix(BRANCH_PREFIX), len(commits))
            assessment.add_ref(view, ref, label)


def assess_stash_drop(command: GitCommand) -> None:
    stashes = [*command.view.repository.stashes]
    index = "".join(command.operands[:1]).rpartition("@{")[2].removesuffix("}") or "0"
    command.assessment.is_unknown = not index.isdecimal()
    _drop_stashes(command, stashes[int(index) :][:1] if index.isdecimal() else stashes)


def assess_stash_clear(command: GitCommand) -> None:
    _drop_stashes(command, [*command.view.repository.stashes])


def _drop_stashes(command: GitCommand, stashes: list[str]) -> None:
    view = command.view
    for stash in stashes:
        if view.state.stashed.get(stash) or view.work.is_user_commit(view.state, stash):
            changes = history.list_stashed_changes(view.repo, stash)
            if not history.is_applied(view.repo, changes, view.committed_blobs):
                label = history.describe_stash(view.repository.stashes[stash])
                command.assessment.add_ref(view, stash, label)
