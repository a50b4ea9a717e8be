"""Tell, by its words and without starting git, whether a git command could discard anything."""

from hookkit.core import paths
from hookkit.core.globs import is_glob
from hookkit.core.paths import UNKNOWN
lazy from hookkit.shell.evaluate.command import Command

FORCE = "-f --force"
_ABORT = "--abort --skip"
# These subcommands discard only with one of their options.
_DISCARDING_OPTIONS = {
    "git reset": "--hard --merge",
    "git switch": FORCE + " --discard-changes -C --force-create",
    "git branch": FORCE + " -D -M -C",
    "git read-tree": "--reset",
    "git checkout-index": FORCE,
    "git rm": FORCE,
    "git submodule update": FORCE,
    "git merge": _ABORT,
    "git rebase": _ABORT,
    "git cherry-pick": _ABORT,
    "git revert": _ABORT,
    "git am": _ABORT,
}
_ALWAYS = (
    *("git stash drop", "git stash clear", "git update-ref"),
    *("git worktree remove", "git submodule deinit"),
)


def may_discard(command: Command) -> bool:
    args = command.args
    if command.name != "git" or args.has_flag(["-h", "--help"]):
        return False
    if args.key == "git checkout":
        return _checkout_may_discard(command)
    if args.key == "git restore":
        return args.has_option("-W --worktree") or not args.has_option("-S --staged")
    if args.key in ("git clean", "git rm", "git read-tree") and args.has_option("-n --dry-run"):
        return False
    if args.key == "git clean" or args.key in _ALWAYS:
        return True
    return args.has_option(_DISCARDING_OPTIONS.get(args.key, ""))


def _checkout_may_discard(command: Command) -> bool:
    args = command.args
    operands = args.operands[args.depth :]
    if args.has_option(FORCE + " -B -p --patch --pathspec-from-file"):
        return True
    if not operands or args.has_option("-b --orphan -t --track --detach"):
        return False
    if len(operands) > 1 or args.separator_index == args.depth:
        return True
    # One word is a branch or a path, and a path that is not on the disk has nothing to lose.
    path = paths.join(command.get_working_directory(), operands[0])
    return UNKNOWN in path or operands[0][:1] == ":" or is_glob(operands[0]) or paths.exists(path)
