"""Query a repository that git rejects because another user owns it.

Git rejects it since a repository's config and hooks can run programs. So the query runs in a
temporary git directory that shares the repository's data, but not its config or hooks.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hookkit.core import paths

# Commands that never enter a submodule, whose config git would read without an ownership check.
_NON_RECURSIVE_COMMANDS = frozenset(
    "cat-file check-attr check-ignore clean diff-tree for-each-ref grep log ls-files ls-tree "
    "merge-base pack-objects rev-list rev-parse symbolic-ref".split()
)
_RECURSIVE_COMMANDS = ("status", "diff-index", "diff-files")
_SHARED_PATHS = ("refs", "packed-refs", "reftable", "logs", "info", "shallow")
_SAFE_SETTINGS = {  # These describe how files are stored, and cannot name a program.
    "core": "repositoryformatversion|filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol",
    "extensions": "objectformat|refstorage",
}


def build_safe_arguments(worktree_root: str, arguments: Sequence[str]) -> list[str] | None:
    """Rewrite `arguments` so that git enters no submodule. Return None if that is impossible."""
    index = 0
    while arguments[index].startswith("-"):
        index += 2 if arguments[index] == "-c" else 1
    prefix, rest = arguments[: index + 1], arguments[index + 1 :]
    if prefix[-1] in _NON_RECURSIVE_COMMANDS:
        return list(arguments)
    needs_submodules = "--ignore-submodules=none" in rest and paths.exists(
        worktree_root + "/.gitmodules"
    )
    if prefix[-1] not in _RECURSIVE_COMMANDS or needs_submodules:
        return None
    remaining = (word for word in rest if not word.startswith("--ignore-submodules"))
    return [*prefix, "--ignore-submodules=all", *remaining]


@contextmanager
def create_environment(
    worktree_root: str, source_git_directory: str, common_directory: str
) -> Iterator[dict[str, str]]:
    """Create a temporary shadow repository and yield the variables that point git at it."""
    native_git, native_common = (
        paths.to_native_path(source_git_directory),
        paths.to_native_path(common_directory),
    )
    with tempfile.TemporaryDirectory(prefix="hookkit-git-") as shadow:
        shutil.copyfile(f"{native_git}/HEAD", f"{shadow}/HEAD")
        for name in _SHARED_PATHS:
            _link_or_copy(f"{native_common}/{name}", f"{shadow}/{name}")
        with open(f"{shadow}/config", "w", encoding="utf-8") as file:
            file.write(_extract_safe_settings(paths.read_text_prefix(common_directory + "/config")))
        git_directory = shadow
        # A linked worktree has its own refs.
        if paths.resolve_path(source_git_directory) != common_directory:
            git_directory = f"{shadow}/worktrees/linked"
            os.makedirs(git_directory)
            shutil.copyfile(f"{native_git}/HEAD", f"{git_directory}/HEAD")
            for name in ("reftable", "logs"):
                _link_or_copy(f"{native_git}/{name}", f"{git_directory}/{name}")
            with open(f"{git_directory}/commondir", "w", encoding="utf-8") as file:
                file.write("../..")
        yield {
            "GIT_DIR": git_directory,
            "GIT_WORK_TREE": paths.to_native_path(worktree_root),
            "GIT_INDEX_FILE": f"{native_git}/index",
            "GIT_OBJECT_DIRECTORY": f"{native_common}/objects",
        }


def _link_or_copy(source: str, destination: str) -> None:
    if not os.path.exists(source):
        return
    if not paths.WINDOWS:  # On Windows, creating a symlink requires a privilege.
        os.symlink(source, destination)
    elif os.path.isdir(source):
        shutil.copytree(source, destination)
    else:
        shutil.copyfile(source, destination)


def _extract_safe_settings(config: str) -> str:
    lines = []
    for section, keys in _SAFE_SETTINGS.items():
        matches = re.findall(rf"(?aim)^[ \t]*({keys})[ \t]*=[ \t]*(\w+)[ \t]*$", config)
        lines += [f"[{section}]", *(f"{key} = {value}" for key, value in matches)]
    return "\n".join(lines) + "\n"
