"""The files that a command reads, changes or deletes, from its redirects and spec's `Files`."""

lazy from collections.abc import Callable

from hookkit.core import paths
from hookkit.guard.effects.model import (
    CHANGE,
    CHANGE_TREE,
    EDIT_IN_PLACE,
    OVERWRITE,
    OVERWRITE_TREE,
    READ,
    READ_BY_NAME,
    READ_TREE,
    CommandInvocation,
    FileEffect,
)
lazy from hookkit.guard.effects.awk import get_awk_effects
lazy from hookkit.guard.effects.operands import ROLE_HANDLERS, list_uploaded_files
lazy from hookkit.shell.evaluate.command import Command
lazy from hookkit.shell.programs.arguments import Arguments
lazy from hookkit.shell.programs.spec import OperandRole

_REDIRECTS = {"<": READ, ">>": CHANGE, ">": OVERWRITE}
# These are the command's file descriptors. Resolving them here would yield the hook's open files.
_DESCRIPTOR_DIRECTORIES = ("/dev/fd", "/proc/self/fd")


def get_file_effects(command: Command) -> list[FileEffect]:
    effects: list[FileEffect] = []
    if command.args.has_spec and not command.name.endswith("()"):  # A function shadows it.
        for args in command.args.parses:
            effects += _get_argument_effects(command, args)
    if command.redirects:
        effects += _get_redirect_effects(command)
    for effect in effects if command.missing_paths else ():
        # For example `[ -f .env ] || cp .env.example .env`, which overwrites nothing.
        path = paths.normalize_path(paths.join(effect.directory, effect.raw_path))
        if effect.operation in (OVERWRITE, OVERWRITE_TREE) and path in command.missing_paths:
            effect.operation = CHANGE_TREE if effect.operation.recursive else CHANGE
    return [e for e in effects if e.raw_path.rpartition("/")[0] not in _DESCRIPTOR_DIRECTORIES]


def _get_redirect_effects(command: Command) -> list[FileEffect]:
    only_counts = command.args.key == "wc"
    return [
        FileEffect(_REDIRECTS[operator], command.cwd, file)
        for operator, file in command.redirects
        if file != "/dev/null" and not (only_counts and operator == "<")
    ]


def _get_argument_effects(command: Command, args: Arguments) -> list[FileEffect]:
    """Return the effects on the files that the options and operands name."""
    call, files = CommandInvocation(command, args), args.spec.files
    if args.has_option(files.dry_run):
        return []
    effects = []
    if args.values:
        names = [name for name in args.get_option_values(files.name_filter) if name[:1] != "!"]
        effects += call.make_print_effects(
            READ, args.get_option_values(files.reads)
        ) + call.make_print_effects(READ_BY_NAME, names)
        effects += call.make_effects(OVERWRITE, args.get_option_values(files.writes))
    if args.key.partition(" ")[0] in ("gh", "aws"):
        effects += call.make_effects(READ, list_uploaded_files(args))
    if args.key.endswith("awk"):
        effects += _get_awk_output_effects(call)
    if files.operands in _READ_ROLE_HANDLERS:
        return effects + _READ_ROLE_HANDLERS[files.operands](call)
    return effects + ROLE_HANDLERS[files.operands](call)


def _get_search_effects(call: CommandInvocation) -> list[FileEffect]:
    """Handle grep and sed: the first operand is a pattern or script, unless an option gives it."""
    args, operands = call.args, call.operands
    is_in_place = args.has_option(call.files.in_place)
    if is_in_place:  # On macOS, `sed -i ''` passes an empty option value.
        operands = [operand for operand in operands if operand]
    files = operands if args.has_option(call.files.pattern) else operands[1:]
    if is_in_place:
        return call.make_effects(EDIT_IN_PLACE, files)
    if call.recursive:  # A leading colon marks a git magic pathspec.
        return call.make_print_effects(
            READ_TREE, [file for file in files or ["."] if file[:1] != ":"]
        )
    return call.make_print_effects(READ, files)


def _get_awk_output_effects(call: CommandInvocation) -> list[FileEffect]:
    args = call.args
    program_parts = (
        args.get_option_values("-e --source")
        if args.has_option(call.files.pattern)
        else call.operands[:1]
    )
    program = "\n".join(program_parts)
    if ">" not in program.partition("print")[2]:
        return []
    return get_awk_effects(
        program, args.get_option_values("-v --assign") + call.operands[1:], call.directory
    )


def _get_git_revision_effects(call: CommandInvocation) -> list[FileEffect]:
    """Git accepts `HEAD:file` as well as `file`. `:!file` and `:(exclude)file` exclude a file."""
    words = [word for word in call.operands if not word.startswith((":!", ":^", ":("))]
    line_ranges = call.args.get_option_values("-L")  # As in `git log -L 1,5:file`.
    files = [word.rpartition(":")[2] for word in words + [v for v in line_ranges if ":" in v]]
    if call.files.operands == "git_show":  # Prints all of `HEAD:file` with any options.
        blobs = [word.rpartition(":")[2] for word in words if ":" in word]
        return call.make_effects(READ, blobs) + call.make_print_effects(
            READ, [f for f in files if f not in blobs]
        )
    return call.make_print_effects(READ, files)


_READ_ROLE_HANDLERS: dict[OperandRole, Callable[[CommandInvocation], list[FileEffect]]] = {
    "none": lambda _: [],
    "read": lambda call: call.make_print_effects(READ, call.operands),
    "search": _get_search_effects,
    "git_revision": _get_git_revision_effects,
    "git_show": _get_git_revision_effects,
}
