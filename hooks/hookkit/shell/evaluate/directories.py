"""Track the directories that a command line creates and removes, since `cd` depends on them."""

from hookkit.core import paths
from hookkit.core.paths import UNKNOWN
from hookkit.shell.evaluate.scope import ShellState, directory_exists, is_within
lazy from hookkit.shell.evaluate.command import Command
lazy from hookkit.shell.evaluate.scope import Scope

_MAX_REMOVED = 200
# The options whose value is not a path that the program creates.
_VALUE_OPTIONS = {
    "mkdir": "-m --mode",
    "install": "-m -o -g",
    "mktemp": "-p --suffix",
    "git": "-C -c -b -B -o -j --branch --origin --depth --filter --reference --jobs --config",
}


def track_directories(command: Command, scope: Scope) -> None:
    """Record the directories that `command` removes or creates. Creation is assumed to succeed."""
    cwd = command.get_working_directory()
    operands = _get_operands(command)
    absolute_paths = [paths.normalize_path(paths.join(cwd, operand)) for operand in operands]
    created = _get_created_directories(command, operands, absolute_paths, scope)
    if command.name in ("rm", "rmdir", "mv"):
        _record_removals(absolute_paths[:-1] if command.name == "mv" else absolute_paths, scope)
    if command.name == "mv":  # A file that was missing may now exist and contain data.
        state = scope.state
        scope.state = ShellState(state.variables, state.directories, (), state.reachable)
    for path in created:
        scope.state = scope.state.with_directory(paths.normalize_path(paths.join(cwd, path)))


def simulate_mktemp(command: Command, scope: Scope) -> str:
    """Return the path that `mktemp` prints, with the template's X's for the random part."""
    args, words = command.args, command.words
    template = "".join(_get_operands(command)[:1])
    parent_options = [value for word, value in zip(words, words[1:]) if word == "-p"]
    parent_options += [word.partition("=")[2] for word in words if word.startswith("--tmpdir=")]
    if parent_options:
        directory = paths.join(command.cwd, parent_options[-1])
    elif template and not args.has_flag(["-t", "--tmpdir"]):
        directory = command.cwd
    else:
        directory = scope.get_exported_value("TMPDIR") or "/tmp"
    path = paths.normalize_path(paths.join(directory, template or "tmp.XXXXXXXXXX"))
    if args.has_flag(["-d", "--directory"]) and not args.has_flag(["-u", "--dry-run"]):
        scope.state = scope.state.with_directory(path)
    return path


def _get_operands(command: Command) -> list[str]:
    value_options = _VALUE_OPTIONS.get(command.name, "").split()
    return [
        word
        for previous, word in zip(command.words, command.words[1:])
        if word and not word.startswith("-") and previous not in value_options
    ]


def _get_created_directories(
    command: Command, operands: list[str], absolute_paths: list[str], scope: Scope
) -> list[str]:
    name, args, words = command.name, command.args, command.words

    def is_existing_directory(path: str) -> bool:
        return directory_exists(path, scope.state, scope)

    if name == "git":
        return _get_git_created_directories(operands)
    if name == "unzip":
        return [value for word, value in zip(words, words[1:]) if word == "-d"]
    if name == "install":
        return absolute_paths if args.has_flag(["-d"]) else []
    if name == "mkdir":
        created: list[str] = []
        for path in absolute_paths[:100]:
            parent = path.rpartition("/")[0] or "/"
            has_parent = (
                UNKNOWN in path
                or parent in (*created, command.cwd)
                or is_existing_directory(parent)
            )
            if (has_parent or args.has_flag(["-p", "--parents"])) and not paths.is_file(path):
                created.append(path)
        return created
    copies_directories = name in ("mv", "ln") or args.has_flag(
        ["-r", "-R", "-a", "--recursive", "--archive"]
    )
    if name in ("rm", "rmdir") or len(absolute_paths) < 2 or not copies_directories:
        return []
    *sources, target = absolute_paths
    directories = [source for source in sources if is_existing_directory(source)]
    if is_existing_directory(target):
        return [f"{target}/{directory.rpartition('/')[2]}" for directory in directories]
    return [target] if directories else []


def _get_git_created_directories(operands: list[str]) -> list[str]:
    if operands[:2] == ["worktree", "add"]:
        return operands[2:3]
    if operands[:1] == ["init"]:
        return operands[1:2]
    if operands[:1] != ["clone"] or len(operands) < 2:
        return []
    repository = operands[1].rstrip("/").removesuffix(".git").rstrip("/").replace(":", "/")
    return operands[2:3] or [repository.rpartition("/")[2]]


def _record_removals(patterns: list[str], scope: Scope) -> None:
    known_patterns = [pattern for pattern in patterns if UNKNOWN not in pattern][:_MAX_REMOVED]
    if len(scope.removed_paths) < _MAX_REMOVED:
        scope.removed_paths.update(known_patterns)
    state = scope.state
    remaining = []
    for directory in state.directories:
        for pattern in known_patterns:
            if is_within(directory, pattern):  # Only the pattern's parent directory remains.
                directory = "/".join(directory.split("/")[: pattern.count("/")]) or "/"
        remaining.append(directory)
    scope.state = ShellState(
        state.variables, tuple(remaining), state.missing_paths, state.reachable, state.assumptions
    )
