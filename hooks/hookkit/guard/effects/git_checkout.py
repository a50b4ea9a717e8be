"""Query git to distinguish `git checkout BRANCH` (no data loss) from `git checkout PATH`."""

from hookkit.core import git, paths
from hookkit.core.globs import is_glob
from hookkit.core.paths import UNKNOWN
lazy from hookkit.shell.programs.arguments import Arguments


def list_restored_paths(args: Arguments, directory: str) -> list[str]:
    operands = args.operands[args.depth :]
    if args.separator_index is not None:
        return args.operands[args.separator_index :]
    if args.has_flag(["-b", "-B", "--orphan", "-t", "--track", "--detach"]):
        return []
    if args.has_flag(["-p", "--patch", "--ours", "--theirs", "--pathspec-from-file"]):
        return operands or [UNKNOWN]
    return operands if operands and _is_path_operand(operands[0], directory) else operands[1:]


def _is_path_operand(operand: str, directory: str) -> bool:
    """Return whether `operand` is a path. Git prefers a ref that has the same name."""
    if (
        operand == "."
        or operand.startswith(("./", "../", ":/"))
        or operand.endswith("/")
        or is_glob(operand)
    ):
        return True  # Not a valid ref name.
    if UNKNOWN in (operand[:1], operand[-1:]):
        return False
    pattern = operand.replace(UNKNOWN, "*")
    pathspecs = [pattern]
    if UNKNOWN in directory:  # Assume a directory of the repository that the hook runs in.
        directory, pathspecs = ".", [f":/{pattern}", f":/*/{pattern}"]
    tracked = git.run_git(directory, "ls-files", "--", *pathspecs)
    if not (paths.exists(paths.join(directory, operand)) if tracked is None else tracked):
        return False
    if git.run_git(directory, "rev-parse", "--verify", "--quiet", pattern + "^{commit}"):
        return False
    # Given the name of a remote branch, git creates a local branch from it.
    remote_branches = git.run_git(directory, "for-each-ref", f"refs/remotes/*/{pattern}")
    return not remote_branches
