"""Compute the target path of each source of cp, mv, ln, rsync and similar commands."""

import sys
lazy from os import listdir

from hookkit.core import globs, paths
from hookkit.core.paths import Pattern
lazy from hookkit.shell.programs.arguments import Arguments

_BSD_CP = sys.platform == "darwin"


class Transfer:
    """A source path and its target path, both relative to the command's working directory."""

    def __init__(self, source: str, target: str, *, merges: bool = False) -> None:
        self.source = source
        self.target = target
        self.merges = merges  # The source's contents are merged into the target directory.

    def list_entries(self, directory: str) -> list[Transfer]:
        """For a merge, return one transfer per entry of the source, if the source can be listed."""
        if not (self.merges and paths.is_directory(paths.join(directory, self.source))):
            return [self]
        try:
            names = sorted(listdir(paths.to_native_path(paths.join(directory, self.source))))
        except OSError:
            return [self]
        return [
            Transfer(paths.join_name(self.source, n), paths.join_name(self.target, n))
            for n in names
        ]


def get_sources(args: Arguments) -> list[str]:
    """Return the unexpanded operands that are copied, moved or linked to."""
    operands = args.operands[args.depth :]
    has_no_target = args.spec.files.operands == "link" and len(operands) == 1
    if has_no_target or args.get_option_values(args.spec.files.target_directory):
        return operands
    return operands[:-1]


def get_transfers(args: Arguments, directory: str) -> list[Transfer]:
    """The shell evaluator and the guard both call this, so the result is cached on `args`."""
    if directory not in args.transfers:
        args.transfers[directory] = _compute_transfers(args, directory)
    return args.transfers[directory]  # type: ignore[no-any-return]


def _compute_transfers(args: Arguments, directory: str) -> list[Transfer]:
    files, raw_sources = args.spec.files, get_sources(args)
    if not raw_sources:
        return []
    sources = [match for word in raw_sources for match in expand_operand(word, directory)]
    if len(raw_sources) == len(args.operands) - args.depth:
        target, into_directory = (args.get_option_values(files.target_directory) or ["."])[-1], True
    else:
        *extra_sources, target = expand_operand(args.operands[-1], directory)
        sources += extra_sources
        into_directory = (
            len(sources) > 1
            or target.endswith("/")
            or paths.is_directory(paths.join(directory, target))
        )
    return [
        t
        for source in sources
        for t in _resolve_transfer(args, directory, source, target, into_directory)
    ]


def _resolve_transfer(
    args: Arguments, directory: str, source: str, target: str, into_directory: bool
) -> list[Transfer]:
    files = args.spec.files
    path = source.rpartition(":")[2] if files.remote_paths else source
    name = path.rstrip("/").rpartition("/")[2]
    source_path = paths.join(directory, source)
    is_copy = files.operands == "copy"
    if args.has_option(files.exact_target):
        return [Transfer(source, target, merges=is_copy and paths.is_directory(source_path))]
    if args.has_option(files.preserves_parents):
        return [Transfer(source, paths.join_name(target, path.strip("/")))]
    merge = Transfer(source, target, merges=True)
    if is_copy and (name in (".", "..") or (files.slash_means_contents and path.endswith("/"))):
        return [merge]
    # For a directory source, rsync creates a missing target and copies the directory into it.
    if not (into_directory or (files.slash_means_contents and paths.is_directory(source_path))):
        return [Transfer(source, target)]
    nested = Transfer(source, paths.join_name(target, name))
    # BSD cp treats `src/` as rsync does, but GNU cp may come first on PATH.
    return [nested, merge] if _BSD_CP and args.key == "cp" and path.endswith("/") else [nested]


def expand_operand(word: str, directory: str) -> list[str]:
    """Expand `word` as the shell does. A glob with no matches is returned unchanged."""
    if not isinstance(word, Pattern):
        return [word]
    slash = "/" if word.endswith("/") else ""
    matches = [path.rstrip("/") + slash for path in globs.expand_glob(paths.join(directory, word))]
    return [path.removeprefix(directory + "/") for path in sorted(matches)] or [word]
