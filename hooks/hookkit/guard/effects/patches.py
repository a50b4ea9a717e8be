"""The changes that `patch` and `git apply` make, parsed from the diff."""

import re

from hookkit.core import paths
lazy from hookkit.shell.evaluate.command import Command

_HEADER = re.compile(r"^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+)", re.MULTILINE)


def is_patch_command(command: Command) -> bool:
    return command.args.key in ("patch", "git apply")


def list_patched_files(command: Command) -> list[str]:
    return list(dict.fromkeys(name for names, _ in _parse_diff(command) for name in names))


def get_patch_changes(command: Command, file: str) -> list[tuple[str, str]]:
    """Return the (removed, added) lines of each diff section that applies to `file`."""
    is_operand = command.name == "patch" and file in command.args.operands
    signs = "+-" if command.args.has_flag(["-R", "--reverse"]) else "-+"
    return [
        (_extract_lines(hunks, signs[0]), _extract_lines(hunks, signs[1]))
        for names, hunks in _parse_diff(command)
        if is_operand or file in names
    ]


def _extract_lines(hunks: str, sign: str) -> str:
    return "\n".join(line[1:] for line in hunks.split("\n") if line.startswith(sign))


def _list_diff_files(command: Command) -> list[str]:
    """Return the paths that the diff is read from. An empty list means that it is piped in."""
    args, is_git = command.args, command.name == "git"
    input_files = args.operands[1:] if is_git else args.get_option_values("-i --input")
    return [
        paths.join(command.get_working_directory(), file) for file in input_files if file != "-"
    ] or [paths.join(command.cwd, file) for operator, file in command.redirects if operator == "<"]


def _parse_diff(command: Command) -> list[tuple[list[str], str]]:
    """Return the old and new paths and the hunks of each file in the diff."""
    args, is_git = command.args, command.name == "git"
    _, *parts = _HEADER.split(
        "\n".join([command.stdin, *map(paths.read_text_prefix, _list_diff_files(command))])
    )
    strip_option = "".join(args.get_option_values("-p --strip")[-1:])
    # Without -p, git strips the first path component, and `patch` keeps only the basename.
    strip_count = int(strip_option) if strip_option.isdecimal() else 1 if is_git else -1
    return [
        (["/".join(n.split("/")[strip_count:]) for n in (old, new) if n != "/dev/null"], hunks)
        for old, new, hunks in zip(parts[::3], parts[1::3], parts[2::3])
    ]
