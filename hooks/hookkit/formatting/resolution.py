"""Resolve a selected formatter to the command for a file, or to a skip reason.

The hooks, `explain` and `doctor` all use this module, so that their results are consistent.
"""

from hookkit.core import git, paths, process
from hookkit.formatting.selection import list_expected_formatters
lazy from hookkit.core.repo_programs import ProgramEnvironment
lazy from hookkit.formatting import exclusions, pinned, pre_commit
lazy from hookkit.formatting.formatter import Formatter
lazy from hookkit.formatting.pre_commit import Hook
lazy from hookkit.formatting.selection import FormatterSelection
lazy from hookkit.policy.loading import Policy


class Program:
    """The formatter installation that a repo should use."""

    def __init__(self, command: list[str], mismatch: str = "") -> None:
        self.command = command
        self.mismatch = mismatch  # If set, why it must not run: it is not the pinned version.


class Job:
    """A formatter that is ready to run on one file."""

    def __init__(
        self,
        selection: FormatterSelection,
        program: list[str],
        style: list[str],
        variables: dict[str, str],
    ) -> None:
        formatter, file, config_directory = (
            selection.formatter,
            selection.file,
            selection.config_directory,
        )
        self.formatter = formatter
        self.path = file.path
        self.variables = {**variables, **dict(formatter.variables)}  # Added to the environment.
        self.working_directory = formatter.get_working_directory(file, config_directory)
        self.argv = [*program, *formatter.command[1:], *style]
        self.argv += formatter.get_arguments(file, config_directory)


class SkippedFile:
    """A file that its formatter skips."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


def resolve_jobs(
    policy: Policy, root: str, selections: list[FormatterSelection], setup_files: str = ""
) -> list[Job | SkippedFile]:
    """Return one result for each of `selections`, which are batched to share git queries."""
    reasons = exclusions.find_exclusion_reasons(
        policy, root, [selection.file.path for selection in selections]
    )
    environments: dict[tuple[str, ...], ProgramEnvironment] = {}

    def resolve_selection(selection: FormatterSelection) -> Job | SkippedFile:
        file = selection.file
        if file.path in reasons:
            return SkippedFile(reasons[file.path])
        environment = ProgramEnvironment(policy.project, root, file.directories[0], setup_files)
        # Files with the same bin directories share one run of the setup scripts.
        shared_environment = environments.setdefault(
            tuple(environment.bin_directories), environment
        )
        return _build_job(policy, selection, shared_environment)

    return [resolve_selection(selection) for selection in selections]


def find_expected_programs(policy: Policy, root: str) -> list[tuple[str, Program | None]]:
    """Return the command name and installation of each formatter that applies at `root`."""
    worktree_root = git.find_worktree_root(root) or root
    directories = [
        directory
        for directory in paths.list_ancestors(root)
        if paths.get_relative_path(directory, worktree_root) is not None
    ]
    environment, programs = ProgramEnvironment(policy.project, root, root), []
    for formatter in list_expected_formatters(policy, root):
        hook = next(iter(_find_hooks(policy, formatter, directories)), None)
        programs.append(
            (formatter.command[0], _resolve_program(policy, formatter, hook, root, environment))
        )
    return programs


def _find_hooks(policy: Policy, formatter: Formatter, directories: list[str]) -> list[Hook]:
    """A custom formatter has no pre-commit hooks, even if it has a built-in formatter's name."""
    is_custom = any(custom.name == formatter.name for custom in policy.format.custom)
    return [] if is_custom else pre_commit.find_hooks(policy, formatter.name, directories)


def _build_job(
    policy: Policy, selection: FormatterSelection, environment: ProgramEnvironment
) -> Job | SkippedFile:
    formatter, file = selection.formatter, selection.file
    hooks = _find_hooks(policy, formatter, file.directories)
    hook = next((hook for hook in hooks if hook.selects(file.path)), None)
    if hooks and not hook:
        return SkippedFile(f"excluded by {pre_commit.CONFIG}")
    program = _resolve_program(policy, formatter, hook, file.root, environment)
    if not program:
        return SkippedFile("not installed")
    if program.mismatch:
        return SkippedFile(program.mismatch)
    if formatter.is_excluded(file, selection.config_directory):
        return SkippedFile("excluded")
    return Job(selection, program.command, hook.style if hook else [], environment.get_variables())


def _resolve_program(
    policy: Policy,
    formatter: Formatter,
    hook: Hook | None,
    root: str,
    environment: ProgramEnvironment,
) -> Program | None:
    path = _find_program(formatter, root, environment)
    if not hook:
        return Program([path]) if path else None
    if command := pinned.find_installed_command(policy, hook, formatter.command[0]):
        return Program(command)
    if not path:
        return None
    return Program(
        [path], pinned.describe_mismatch(policy, hook, path, environment.get_variables())
    )


def _find_program(formatter: Formatter, root: str, environment: ProgramEnvironment) -> str | None:
    """Prefer the repo's installation to the one on PATH. Nothing is downloaded."""
    program = formatter.command[0]
    if "/" in program:
        return process.find_program(program, [paths.to_native_path(root + "/")])
    return environment.find_program(program)
