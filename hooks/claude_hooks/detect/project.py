"""The projects in a repo, and the candidate checks that a detector finds for one."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from hookkit.core import git, json_comments, paths, toml
lazy from hookkit.formatting import simple_yaml

JS_SUFFIXES = "js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,astro"
# The scripts and recipes that are candidates, with the kind of each.
KINDS_BY_NAME = {
    "lint": "lint",
    "lint:check": "lint",
    "typecheck": "typecheck",
    "type-check": "typecheck",
    "check-types": "typecheck",
    "check:types": "typecheck",
    "check": "check",
    "test": "test",
    "test:unit": "test",
    "test-unit": "test",
}
_MAX_DEPTH = 3
_EXCLUDED_DIRECTORIES = re.compile(
    r"node_modules|vendor|third[_-]party|deps|venv|build|dist|target|docs?|testdata"
    r"|(example|sample|demo|template|fixture|test|benchmark)s?|[._].*"
    r"|.*[^\w .@+-].*",  # In a path pattern, such a name would not match literally.
    re.DOTALL,
)


class Language(Enum):
    """Each value is the file name patterns that trigger the language's checks."""

    PYTHON = ("*.{py,pyi}", "pyproject.toml")
    JAVASCRIPT = (f"*.{{{JS_SUFFIXES}}}", "{package,tsconfig*}.json")
    CSS = ("*.{css,scss,less}",)
    RUST = ("*.rs", "Cargo.toml")
    GO = ("*.go", "go.mod")
    DART = ("*.dart", "pubspec.yaml")
    RUBY = ("*.{rb,rake,erb}", "Gemfile")
    ELIXIR = ("*.{ex,exs,heex}",)
    SHELL = ("*.{sh,bash}",)
    YAML = ("*.{yml,yaml}",)


_MANIFESTS = {
    "package.json": Language.JAVASCRIPT,
    "pyproject.toml": Language.PYTHON,
    "setup.cfg": Language.PYTHON,
    "manage.py": Language.PYTHON,
    "pubspec.yaml": Language.DART,
    "Cargo.toml": Language.RUST,
    "go.mod": Language.GO,
    "Gemfile": Language.RUBY,
    "mix.exs": Language.ELIXIR,
}


class Candidate(NamedTuple):
    run: str
    kind: str  # Of the candidates of one kind that cover the same files, the first is selected.
    language: Language | None = None  # None: the languages of the programs that it runs.
    when: tuple[str, ...] = ()  # Relative to the project. Overrides `language`.
    members: tuple[str, ...] = ()  # Globs for the nested projects that it also covers.
    excluded: tuple[str, ...] = ()  # Patterns that remove files from `when`.


class Project(NamedTuple):
    repo: Path
    directory: Path

    def read_text(self, name: str) -> str:
        return paths.read_text_prefix(str(self.directory / name))

    def read_yaml(self, name: str) -> Mapping[str, Any]:
        try:
            return to_mapping(simple_yaml.loads(self.read_text(name)))
        except ValueError:
            return {}

    def read_json(self, name: str) -> Mapping[str, Any]:
        """Comments and trailing commas are accepted, as in a tsconfig.json."""
        text = re.sub(r",(?=\s*[\]}])", "", json_comments.blank_comments(self.read_text(name)))
        try:
            return to_mapping(json.loads(text))
        except ValueError:
            return {}

    def read_toml(self, name: str, *keys: str) -> Mapping[str, Any] | None:
        return toml.read_table(str(self.directory / name), *keys)

    def has_file(self, *patterns: str) -> bool:
        return any(any(self.directory.glob(pattern)) for pattern in patterns)

    def has_path(self, word: str) -> bool:
        """Whether `word` is the literal name of a file or directory in the project."""
        is_literal = re.fullmatch(r"[\w.][\w./-]*", word) and ".." not in word
        return bool(is_literal) and os.path.exists(self.directory / word)

    def join_path(self, path: str) -> Project:
        return Project(self.repo, Path(os.path.normpath(self.directory / path)))

    def list_ancestors(self) -> list[Project]:
        """Return this project, then each parent directory within the repo."""
        parents = (parent for parent in self.directory.parents if parent.is_relative_to(self.repo))
        return [self, *(Project(self.repo, parent) for parent in parents)]

    def inherits_file(self, *patterns: str) -> bool:
        return any(ancestor.has_file(*patterns) for ancestor in self.list_ancestors())

    def list_languages(self) -> list[Language]:
        return [language for name, language in _MANIFESTS.items() if self.has_file(name)]

    def has_member(self, inner: Project, globs: Sequence[str]) -> bool:
        if self.directory not in inner.directory.parents:
            return False
        name = inner.directory.relative_to(self.directory).as_posix()
        matches = [
            g for g in globs if fnmatchcase(name, g.lstrip("!").removeprefix("./").rstrip("/"))
        ]
        return bool(matches) and not matches[-1].startswith("!")

    def build_patterns(self, scope: Sequence[str], names: str) -> tuple[str, ...]:
        """Return patterns for the files that match `names` under the paths in `scope`."""
        scope_paths = [Path(path).as_posix() for path in scope]
        if not scope_paths or "." in scope_paths:
            return (f"**/{names}",)
        return tuple(
            f"{path}/**/{names}" if (self.directory / path).is_dir() else f"./{path}"
            for path in scope_paths
        )


def to_strings(value: object) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, list) else ()


def to_mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def to_list(value: object) -> list[Any]:
    """Normalise a setting that is empty, a single item or a list."""
    return value if isinstance(value, list) else [value] if value else []


def find_projects(repo: Path) -> list[Project]:
    """Return the nested projects that git does not ignore, parents first."""
    directories = {path.relative_to(repo).as_posix(): path for path in _walk_tree(repo, _MAX_DEPTH)}
    ignored = directories and git.run_git(
        str(repo), "check-ignore", "-z", "--stdin", stdin="\0".join(directories)
    )
    return [
        Project(repo, directories[name])
        for name in directories
        if name not in (ignored or "").split("\0")
    ]


def _walk_tree(directory: Path, depth: int) -> Iterator[Path]:
    for name in sorted(next(os.walk(directory), ("", [], []))[1]):
        child = directory / name
        is_external = os.path.islink(child) or os.path.exists(child / ".git")
        if is_external or _EXCLUDED_DIRECTORIES.fullmatch(name):
            continue
        if any(os.path.isfile(child / manifest) for manifest in _MANIFESTS):
            yield child
        if depth > 1:
            yield from _walk_tree(child, depth - 1)
