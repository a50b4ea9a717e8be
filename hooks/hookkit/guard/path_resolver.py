"""Resolve an effect's raw path, and locate the project, home and temp directories."""

lazy from collections.abc import Mapping

from hookkit.core import globs, paths
from hookkit.core.paths import UNKNOWN, Pattern
from hookkit.core.patterns import HOME, PROJECT, ROOT, TEMP, MatchScope
from hookkit.guard.effects.model import READ, READ_BY_NAME, FileEffect
lazy from hookkit.core import git
lazy from hookkit.core.git import find_project_directory
lazy from hookkit.core.patterns import PathPatterns


class PathResolver:
    """Resolves paths for one tool call and caches the filesystem lookups."""

    def __init__(self, project: str, cwd: str, environ: Mapping[str, str]) -> None:
        self.project, self.cwd = paths.to_posix_path(project), paths.to_posix_path(cwd)
        self.home = paths.to_posix_path(environ.get("HOME") or paths.get_home_directory())
        temp = environ.get("TMPDIR") or environ.get("TEMP") or "/tmp"
        self.temp = paths.to_posix_path(temp).rstrip("/") or "/tmp"
        self._anchor_directories: dict[str, list[str]] = {ROOT: ["/"]}
        self._real_paths: dict[str, str] = {}
        self._file_types: dict[str, int] = {}
        self._resolved: dict[FileEffect, list[str]] = {}

    def get_base_directories(self, anchor: str, path: str) -> list[str]:
        """Return all path variants of the directories that `.`, `~` or `$TMPDIR` represents."""
        directories = self._get_anchor_directories(anchor)
        if anchor == TEMP:  # A home directory inside the temp directory is not temporary.
            homes = [
                home
                for home in self._get_anchor_directories(HOME)
                if paths.get_relative_path(path, home) is not None
            ]
            return [
                temp
                for temp in directories
                if not any(paths.get_relative_path(h, temp) for h in homes)
            ]
        return directories

    def _get_anchor_directories(self, anchor: str) -> list[str]:
        if anchor not in self._anchor_directories:
            if anchor == HOME:
                directories = [self.home]
            elif anchor == TEMP:
                directories = [self.temp, "/tmp", "/var/tmp"]
            else:
                directories = [self.project]
            if anchor == PROJECT and self.cwd != self.project:
                directories.insert(0, find_project_directory(self.project, self.cwd))
            variants = [
                variant
                for base in directories
                for variant in (paths.normalize_path(base), self.resolve_path(base))
            ]
            self._anchor_directories[anchor] = list(dict.fromkeys(variants))
        return self._anchor_directories[anchor]

    def resolve_path(self, path: str) -> str:
        if path not in self._real_paths:
            directory, _, name = path.rpartition("/")
            is_simple_name = name not in ("", ".") and ".." not in path and UNKNOWN not in path
            is_parent_cached = directory in self._real_paths and not paths.WINDOWS
            if is_simple_name and is_parent_cached and self.get_file_type(path) != paths.LINK:
                self._real_paths[path] = paths.join_name(self._real_paths[directory], name)
            else:
                self._real_paths[path] = paths.resolve_path(path)
        return self._real_paths[path]

    def get_file_type(self, path: str) -> int:
        if path not in self._file_types:
            self._file_types[path] = paths.get_file_type(path)
        return self._file_types[path]

    @property
    def root(self) -> str:
        """The real path of the project directory, in the agent's current worktree."""
        return self.resolve_path(self._get_anchor_directories(PROJECT)[0])

    def is_in_project(self, path: str) -> bool:
        return any(
            paths.get_relative_path(path, directory) is not None
            for directory in self._get_anchor_directories(PROJECT)
        )

    def is_temp_directory(self, path: str) -> bool:
        return path in self._get_anchor_directories(TEMP)

    def list_non_temporary_paths(self, path: str) -> list[str]:
        """Return `[path]` or, if that real path is temporary, the persistent directories in it.

        The home directory, the project and its worktrees are persistent in any location.
        """
        temps = [
            temp
            for temp in self._get_anchor_directories(TEMP)
            if paths.get_relative_path(path, temp) is not None
        ]
        if not temps:
            return [path]
        persistent = [
            *self._get_anchor_directories(PROJECT),
            self.resolve_path(self.home),
            *git.list_worktrees(self.root),
        ]
        # On Windows the nesting is reversed: the temp directory is inside the home directory.
        persistent = [
            root
            for root in persistent
            if not any(paths.get_relative_path(temp, root) for temp in temps)
        ]
        if any(paths.get_relative_path(path, directory) is not None for directory in persistent):
            return [path]
        return [
            directory
            for directory in dict.fromkeys(persistent)
            if paths.get_relative_path(directory, path)
        ]

    def is_exempt_path(self, path: str, exemptions: PathPatterns) -> bool:
        return bool(exemptions) and exemptions.match(
            path, self.get_base_directories, MatchScope.PROJECT_CONTENTS
        )

    def resolve_paths(self, effect: FileEffect) -> list[str]:
        """Return the paths that `effect` may affect: literal, and via symlinks and globs."""
        if effect not in self._resolved:
            resolved = []
            for path in self._expand_raw_path(effect):
                directory, _, name = path.rpartition("/")
                real_directory = self.resolve_path(directory or "/")
                physical = (
                    path if real_directory == directory else paths.join_name(real_directory, name)
                )
                follows_link = (
                    not effect.operation.removes and self.get_file_type(physical) == paths.LINK
                )
                resolved.append(paths.normalize_path(path))
                if follows_link or physical != path:
                    resolved.append(
                        paths.resolve_path(path) if follows_link else paths.normalize_path(physical)
                    )
            self._resolved[effect] = (
                list(dict.fromkeys(resolved)) if len(resolved) > 1 else resolved
            )
        return self._resolved[effect]

    def _expand_raw_path(self, effect: FileEffect) -> list[str]:
        path = paths.join(effect.directory, effect.raw_path)
        if path.startswith(UNKNOWN):
            # In an unknown directory only the basename can match, as if it were in the project.
            path = f"{self.project}/{path}"
        is_filter = effect.operation is READ_BY_NAME
        if not is_filter:
            matches = globs.expand_glob(path) if isinstance(effect.raw_path, Pattern) else [path]
            if matches:
                return matches
        # With no match on the filesystem, assume that `.env*` also matches `.env`.
        directory, _, name = path.rpartition("/")
        bare_name = name.strip("*") if is_filter else name.rstrip("*")
        return [path, f"{directory}/{bare_name}"] if bare_name.strip(".") else [path]

    def resolve_emptied_directory(self, effect: FileEffect) -> list[str]:
        """Return the directory whose entire contents a glob like `dir/*` or `dir/**/*` matches."""
        if not isinstance(effect.raw_path, Pattern):
            return []
        *components, last = effect.raw_path.rstrip("/").split("/")
        if last not in ("*", "**"):
            return []
        while components[-1:] == ["**"]:
            components.pop()
        return self.resolve_paths(
            FileEffect(effect.operation, effect.directory, "/".join(components or ["."]) + "/")
        )

    def is_exempt(self, effect: FileEffect, exemptions: PathPatterns) -> bool:
        """Return whether all paths of `effect` match `exemptions`, however symlinks resolve."""
        if not exemptions or UNKNOWN in paths.join(effect.directory, effect.raw_path):
            return False
        resolved = self.resolve_paths(FileEffect(READ, effect.directory, effect.raw_path))
        return all(self.is_exempt_path(path, exemptions) for path in resolved)
