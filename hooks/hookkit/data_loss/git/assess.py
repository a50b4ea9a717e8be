"""Predict what a git command certainly discards of the user's work."""

from hookkit.core import git, paths
from hookkit.core.paths import UNKNOWN
from hookkit.data_loss.git.kinds import FORCE, may_discard
from hookkit.data_loss.user_work import PredictedLoss
lazy from hookkit.data_loss.git import file_commands, ref_commands
lazy from hookkit.data_loss.git.assessment import Assessment, GitCommand
lazy from hookkit.data_loss.git.repository_view import find_view
lazy from hookkit.data_loss.saves import may_save_files
lazy from hookkit.data_loss.user_work import UserWork
lazy from hookkit.guard.conditions.repository import get_repository_location
lazy from hookkit.guard.effects.git_checkout import list_restored_paths
lazy from hookkit.shell.evaluate.command import Command
lazy from hookkit.shell.programs.arguments import Arguments

_ABORTABLE = ("git merge", "git cherry-pick", "git rebase", "git revert", "git am")
_COMMIT_SAVING_SUBCOMMANDS = ("merge", "pull", "rebase", "cherry-pick", "push", "tag", "bundle")


def assess_git_command(
    command: Command, preceding_commands: list[Command], work: UserWork
) -> PredictedLoss:
    """Also add to `work.call.targets`. A command that cannot discard starts no process."""
    if not may_discard(command):
        return PredictedLoss()
    location = get_repository_location(command)
    if UNKNOWN in "".join(location):
        loss = PredictedLoss()
        loss.is_unknown, loss.has_backup = _may_discard_much(command.args), False
        return loss
    if not (view := find_view(work, *location)):
        return PredictedLoss()
    # Whatever its length, a run of path checkouts switches and saves nothing.
    preceding = [
        other
        for other in preceding_commands
        if other.args.separator_index is None or other.args.key != "git checkout"
    ]
    follows_switch = any(other.args.key in ("git checkout", "git switch") for other in preceding)
    git_command = GitCommand(command.args, view, follows_switch)
    _dispatch_command(git_command)
    assessment = git_command.assessment
    # An uncertain loss is reported after the call. With no checkpoint, only git's saves count.
    is_conditional = command.is_conditional and view.has_checkpoint
    saves = (may_save_files(c) for c in preceding if view.has_checkpoint or c.name == "git")
    if assessment.files and (is_conditional or any(saves)):
        assessment.files = {}
    if assessment.refs and (is_conditional or any(map(_may_save_commits, preceding))):
        work.call.targets.update(assessment.refs)
        assessment.refs = {}
    return _create_loss(assessment)


def assess_worktree_removal(path: str, work: UserWork) -> PredictedLoss:
    """Assess a tool that removes the linked worktree that contains `path`, and its branch."""
    root = None if UNKNOWN in path else git.find_worktree_root(paths.resolve_path(path))
    if not root or not paths.exists(git.get_git_directory(root) + "/commondir"):
        return PredictedLoss()
    assessment = Assessment()
    if view := find_view(work, root, "", ""):
        file_commands.add_removed_worktree(assessment, view, is_forced=True)
        file_commands.add_removed_head(assessment, view)
    return _create_loss(assessment)


def _dispatch_command(command: GitCommand) -> None:
    handlers = {
        **dict.fromkeys(_ABORTABLE, file_commands.assess_abort),
        "git reset": file_commands.assess_reset,
        "git read-tree": file_commands.assess_reset,
        "git checkout": file_commands.assess_checkout,
        "git switch": file_commands.assess_switch,
        "git restore": file_commands.assess_restore,
        "git checkout-index": file_commands.assess_checkout_index,
        "git rm": file_commands.assess_rm,
        "git clean": file_commands.assess_clean,
        "git submodule update": file_commands.assess_submodule,
        "git submodule deinit": file_commands.assess_submodule,
        "git worktree remove": file_commands.assess_worktree_remove,
        "git branch": ref_commands.assess_branch,
        "git update-ref": ref_commands.assess_update_ref,
        "git stash drop": ref_commands.assess_stash_drop,
        "git stash clear": ref_commands.assess_stash_clear,
    }
    handlers[command.args.key](command)


def _create_loss(assessment: Assessment) -> PredictedLoss:
    loss = PredictedLoss()
    if assessment.files or assessment.refs:
        loss.files, loss.labels = assessment.files, [*assessment.refs.values()]
        loss.is_unknown, loss.has_backup = assessment.is_unknown, assessment.has_backup
        loss.refs = [*assessment.refs]
    return loss


def _may_save_commits(command: Command) -> bool:
    args = command.args
    if command.name != "git":
        return False
    subcommand = "".join(args.operands[:1])
    if subcommand == "branch":
        return len(args.operands) > 1 and not args.has_option("-d -D --delete -l --list")
    if subcommand in ("checkout", "switch"):
        return args.has_option("-b -c --create")
    if subcommand == "stash":
        return "".join(args.operands[1:2]) not in ("list", "show", "drop", "clear")
    return subcommand in _COMMIT_SAVING_SUBCOMMANDS and not args.has_option("-d --delete")


def _may_discard_much(args: Arguments) -> bool:
    """For a command whose directory is unknown, where git cannot be queried."""
    if args.key in _ABORTABLE or args.has_option("--ours --theirs --cached"):
        return False
    if args.key == "git checkout" and not args.has_option(FORCE + " -B"):
        return bool(list_restored_paths(args, UNKNOWN))
    return args.key not in ("git worktree remove", "git submodule deinit") or args.has_option(FORCE)
