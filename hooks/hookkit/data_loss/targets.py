"""Resolve the paths that each command of a call changes, and whether they are certain."""

lazy from collections.abc import Callable, Iterator, Mapping

from hookkit.core import globs, paths
from hookkit.core.paths import UNKNOWN, Pattern
from hookkit.guard.effects.model import MOVE_SOURCE, REMOVE, REMOVE_TREE
lazy from hookkit.data_loss.find_matches import list_find_matches
lazy from hookkit.guard.effects.model import FileEffect, FileOperation
lazy from hookkit.guard.path_resolver import PathResolver
lazy from hookkit.shell.evaluate.command import Command
lazy from hookkit.shell.evaluate.find import FindCommand
lazy from hookkit.shell.programs.transfers import get_transfers

_FILTER_PROGRAMS = ("head", "tail", "grep")
_SHELL_SUFFIXES = ("sh", "()")  # A shell, a script or a function. A wrapper may set variables.
_RSYNC_FILTERS = "-f -F -C --filter --include* --exclude-from --files-from"


class Target:
    """`path` has its symlinks resolved. It starts with UNKNOWN if its directory is unknown."""

    def __init__(self, operation: FileOperation, path: str, is_certain: bool) -> None:
        self.operation, self.path = operation, path
        self.is_certain = is_certain  # If not, `path` is one candidate.


class TargetResolver:
    """Serves one call. Pass its commands to `list_targets` in order."""

    def __init__(
        self,
        resolver: PathResolver,
        is_rebuildable: Callable[[str], bool],
        environ: Mapping[str, str],
    ) -> None:
        self._environ = environ
        self._has_unknown_variables = False  # A command may have set any variable.
        self._resolver, self._is_rebuildable = resolver, is_rebuildable
        self._lister: Command | None = None  # The latest `find` or `ls`.
        self._placeholders: set[str] = set()  # The words that stand for its results.
        self._filtered: set[str] = set()  # Words of which a filter selects only some paths.
        self._filtering_programs: set[str] = set()  # Interpreters whose code has a condition.

    def list_targets(self, command: Command | None, effects: list[FileEffect]) -> list[Target]:
        changes = [effect for effect in effects if effect.operation.changes]
        targets: list[Target] = []
        if command:
            self._track_command(command)
            changes = self._expand_inherited_variables(command, changes)
            removals = [e for e in changes if e.operation in (REMOVE, REMOVE_TREE)]
            if removals and command.args.spec.files.operands == "copy":
                changes = [effect for effect in changes if effect not in removals]
                targets += self._list_extraneous_targets(command)
            elif listed := [effect for effect in changes if effect.raw_path in self._placeholders]:
                changes = [effect for effect in changes if effect.raw_path != UNKNOWN]
                if (matches := self._list_find_targets(command, listed[0])) is not None:
                    changes = [effect for effect in changes if effect not in listed]
                    targets += matches
        has_condition = bool(command and self._filtering_programs.intersection(command.via))
        for effect in changes:
            is_filtered = effect.raw_path in self._filtered or (
                has_condition and isinstance(effect.raw_path, Pattern)
            )
            targets += self._expand_effect(effect, is_filtered)
        return targets

    def _expand_inherited_variables(
        self, command: Command, effects: list[FileEffect]
    ) -> list[FileEffect]:
        """An operand whose assignment was skipped has its value in `environ`, or names no file."""
        if not command.unassigned_variables or self._has_unknown_variables:
            return effects
        if not all(name.endswith(_SHELL_SUFFIXES) and name != "ssh" for name in command.via):
            return effects
        values = [self._environ.get(name, "") for name in command.unassigned_variables]
        return [effect for effect in effects if effect.raw_path != UNKNOWN] + [
            FileEffect(effect.operation, effect.directory, value)
            for effect in effects
            for value in values
            if value and effect.raw_path == UNKNOWN
        ]

    def _track_command(self, command: Command) -> None:
        name, words = command.name, command.words[1:]
        if name in ("find", "ls"):
            self._lister = command
            results = FindCommand(words).result_patterns if name == "find" else None
            self._placeholders = set(results or command.args.operands or ["*"])
        elif name in _FILTER_PROGRAMS and not self._placeholders.isdisjoint(command.stdin.split()):
            self._filtered |= self._placeholders
        elif name in ("source", ".", "eval") or (name == "export" and UNKNOWN in words):
            self._has_unknown_variables = True
        elif name.startswith("python"):
            code = " ".join([*words, command.stdin, *(command.program or ())])
            if "if " in code:
                self._filtering_programs.add(command.args.key)

    def _list_find_targets(self, command: Command, effect: FileEffect) -> list[Target] | None:
        if not (self._lister and self._lister.name == "find" and self._lister.cwd == command.cwd):
            return None
        matches = list_find_matches(self._lister, command, self._is_rebuildable)
        if matches is None:
            return None
        operation, files = effect.operation, command.args.spec.files
        is_recursive = files.always_recursive or command.args.has_option(files.recursive)
        if operation is REMOVE_TREE and not is_recursive:
            operation = REMOVE
        is_unfiltered = effect.raw_path not in self._filtered
        return [
            self._create_target(operation, path, is_certain and is_unfiltered)
            for path, is_certain in matches.items()
        ]

    def _list_extraneous_targets(self, command: Command) -> list[Target]:
        """Return what `rsync --delete` removes: the paths that only the destination has."""
        args, directory = command.args, command.get_working_directory()
        excluded = [word.strip("/") for word in args.get_option_values("--exclude")]
        targets = []
        for transfer in get_transfers(args, directory):
            source = paths.join(directory, transfer.source)
            destination = paths.join(directory, transfer.target)
            if destination.startswith(UNKNOWN):
                targets.append(Target(REMOVE_TREE, destination, False))
            elif UNKNOWN not in source + destination:
                is_certain = paths.exists(source) and not args.has_option(_RSYNC_FILTERS)
                targets += [
                    self._create_target(REMOVE_TREE, path, is_certain)
                    for path in _list_extraneous_paths(source, destination, excluded)
                ]
        return targets

    def _expand_effect(self, effect: FileEffect, is_filtered: bool) -> list[Target]:
        operation, path = effect.operation, paths.join(effect.directory, effect.raw_path)
        is_glob = isinstance(effect.raw_path, Pattern)
        if path.startswith(UNKNOWN):
            return [
                Target(REMOVE_TREE if operation is REMOVE and is_glob else operation, path, False)
            ]
        if path.startswith(("/dev/fd/", "/dev/std", "/dev/tty", "/proc/")):
            return []
        prefix, unknown, rest = path.partition(UNKNOWN)
        if not unknown:
            matches = globs.expand_glob(path, recursive=True) if is_glob else [path]
        elif self._resolver.is_temp_directory(prefix.rpartition("/")[0]):
            matches = []
        else:  # The text after the first unknown segment can be at any directory depth.
            matches = globs.expand_glob(
                prefix + ("*" if "/" in rest or UNKNOWN in rest else "*" + rest)
            )
        is_certain = not (unknown or (is_filtered and operation is not MOVE_SOURCE))
        return [self._create_target(operation, match, is_certain) for match in matches]

    def _create_target(self, operation: FileOperation, path: str, is_certain: bool) -> Target:
        """A removal targets a symlink itself, unless a slash follows it."""
        directory, _, name = path.rpartition("/")
        if operation.removes and name not in ("", ".", ".."):
            path = paths.join_name(self._resolver.resolve_path(directory or "/"), name)
        else:
            path = self._resolver.resolve_path(path)
        return Target(operation, path, is_certain)


def _list_extraneous_paths(source: str, destination: str, excluded: list[str]) -> Iterator[str]:
    for name in paths.list_names(destination):
        path, counterpart = paths.join_name(destination, name), paths.join_name(source, name)
        if any(globs.match_glob("*/" + pattern, path) for pattern in excluded):
            continue
        if paths.is_real_directory(path) and (excluded or paths.exists(counterpart)):
            yield from _list_extraneous_paths(counterpart, path, excluded)
        elif not paths.exists(counterpart):
            yield path
