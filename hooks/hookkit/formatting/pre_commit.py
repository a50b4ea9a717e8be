"""The formatters that a repo runs through pre-commit, and the files that each one selects."""

lazy import re
lazy from collections.abc import Callable

from hookkit.core import paths
lazy from hookkit.core.fastjson import Json
lazy from hookkit.formatting.pre_commit_config import read_formatter_hooks
lazy from hookkit.policy.loading import Policy

CONFIG = ".pre-commit-config.yaml"

# The suffixes of each pre-commit file type whose name is not its only suffix.
_TYPES = {
    "python": "py",
    "jupyter": "ipynb",
    "javascript": "js mjs cjs",
    "ts": "ts mts cts",
    "json": "json ipynb",
    "markdown": "md markdown",
    "html": "html htm",
    "elixir": "ex exs",
    "ruby": "rb rake gemspec ru jbuilder",
    "c#": "cs",
    "yaml": "yaml yml",
    "graphql": "graphql gql",
    "handlebars": "hbs",
    "rust": "rs",
    "c": "c h",
    "c++": "cc cpp cxx c++ h hh hpp hxx ipp inl ino cppm ccm cxxm ixx tpp",
    "header": "h hh hpp hxx cuh",
    "cuda": "cu cuh",
    "objective-c": "m",
    "objective-c++": "mm",
    "shell": "sh bash bats mksh zsh",
    "bash": "bash bats",
    "terraform": "tf tfvars",
}
_hooks_by_directory: dict[str, list[Hook]] = {}


class Hook:
    """One hook that runs a formatter."""

    def __init__(self, directory: str, definition: Json) -> None:
        self.directory = directory  # The directory that contains the config.
        self.formatter: str = definition["formatter"]
        self.id: str = definition["hook_id"]
        self.repo: str = definition["repo"]
        self.rev: str = definition["rev"]
        # None: the repo's defaults.
        self.dependencies: list[str] | None = definition["dependencies"]
        self.version: str = definition["version"]  # The formatter's version, or "" if unknown.
        self.style: list[str] = definition["style"]
        self._files: list[str] = definition["files"]
        self._exclude: list[str] = definition["exclude"]
        self._types: dict[str, list[str]] = definition["types"]

    def selects(self, path: str) -> bool:
        return self.is_included(path) and not any(
            self._matches_pattern(p, path) for p in self._exclude
        )

    def is_included(self, path: str) -> bool:
        """Whether the hook selects `path`, ignoring `exclude`."""
        suffix = path.rpartition(".")[2]

        def has_type(file_type: str) -> bool:
            return (
                file_type in ("file", "text") or suffix in _TYPES.get(file_type, file_type).split()
            )

        return (
            all(map(has_type, self._types["types"]))
            and any(map(has_type, self._types["types_or"] or ["file"]))
            and not any(map(has_type, self._types["exclude_types"]))
            and all(self._matches_pattern(pattern, path) for pattern in self._files)
        )

    def _matches_pattern(self, pattern: str, path: str) -> bool:
        try:
            return bool(re.search(pattern, paths.get_relative_path(path, self.directory) or ""))
        except re.error:
            return pattern in self._exclude  # pre-commit would fail, so the file is skipped.


def load_hooks(policy: Policy, directory: str) -> list[Hook]:
    """Return the hooks configured in `directory`. An invalid config has none; `doctor` warns."""
    path = f"{directory}/{CONFIG}"

    def read_definitions() -> list[Json]:
        try:
            return read_formatter_hooks(path)
        except ValueError:
            return []

    if directory not in _hooks_by_directory:
        definitions = (
            get_cached(policy, "pre-commit", path, read_definitions) if paths.is_file(path) else []
        )
        _hooks_by_directory[directory] = [Hook(directory, definition) for definition in definitions]
    return _hooks_by_directory[directory]


def find_hooks(policy: Policy, formatter: str, directories: list[str]) -> list[Hook]:
    """Return the hooks for `formatter` from the nearest config that has any."""
    for directory in directories:
        if hooks := [hook for hook in load_hooks(policy, directory) if hook.formatter == formatter]:
            return hooks
    return []


def get_cached[T](policy: Policy, key: str, path: str, compute: Callable[[], T]) -> T:
    """Return `compute()`, cached under `key` until `path` changes. It may be any absolute path."""
    project = paths.resolve_path(paths.to_posix_path(policy.project))
    relative = "../" * project.count("/") + path[1:]
    # Importing hashlib would cost more than the cache saves.
    digest = int.from_bytes(f"{key} {path}".encode(errors="replace"), "big") % (10**18 + 9)
    return policy.load_cached(
        f"format-{digest:x}", [paths.get_relative_path(path, project) or relative], compute
    )
