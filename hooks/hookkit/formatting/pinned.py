"""Find pre-commit's installation of a pinned formatter, or check another one's version."""

import os
lazy import re
lazy import sqlite3
lazy from contextlib import closing
lazy from pathlib import Path

from hookkit.core import globs, paths, process
from hookkit.formatting.pre_commit import CONFIG, get_cached
lazy from hookkit.formatting.pre_commit import Hook
lazy from hookkit.formatting.pre_commit_config import read_default_dependencies
lazy from hookkit.policy.loading import Policy

_VERSION_TIMEOUT = 10
_versions: dict[str, str] = {}


def find_installed_command(policy: Policy, hook: Hook, program: str) -> list[str]:
    """Return the command for pre-commit's installation of `program`, or [] if there is none."""
    cache = os.environ.get("XDG_CACHE_HOME") or paths.get_home_directory() + "/.cache"
    home = os.environ.get("PRE_COMMIT_HOME") or cache + "/pre-commit"
    database = paths.to_posix_path(os.path.abspath(home)) + "/db.db"
    if not paths.is_file(database):
        return []
    cache_key = f"{hook.repo} {hook.rev} {hook.id} {hook.dependencies}"
    clone = get_cached(policy, cache_key, database, lambda: _find_clone(database, hook))
    # The marker is written last, so an interrupted installation has none.
    markers = globs.expand_glob(f"{clone}/*env-*/.install_state_v*") if clone else []
    for marker in sorted(markers, reverse=True):
        environment = marker.rpartition("/")[0]
        bin_directories = [
            paths.to_native_path(f"{environment}/{directory}") for directory in ("bin", "Scripts")
        ]
        executable = process.find_program(program, bin_directories)
        if executable and os.path.dirname(executable) in bin_directories:
            # If node is not installed, pre-commit installs it in the script's directory.
            node = f"{environment}/bin/node"
            needs_node = paths.is_file(node) and "env node" in paths.read_text_prefix(
                executable, 40
            )
            return [node, executable] if needs_node else [executable]
    return []


def _find_clone(database: str, hook: Hook) -> str:
    """Return pre-commit's clone directory for the repo, revision and dependencies of `hook`."""
    uri = Path(paths.to_native_path(database)).as_uri() + "?mode=ro"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=1)) as connection:
            rows = connection.execute("SELECT repo, ref, path FROM repos").fetchall()
    except sqlite3.Error:
        return ""
    clones: dict[str, str] = {
        repo: paths.to_posix_path(path)
        for repo, ref, path in rows
        if hook.repo == "local" or ref == hook.rev
    }
    dependencies = hook.dependencies
    if dependencies is None and hook.repo in clones:
        dependencies = read_default_dependencies(clones[hook.repo], hook.id)
    if not dependencies:
        return "" if hook.repo == "local" else clones.get(hook.repo, "")
    # Older releases of pre-commit sort the dependencies.
    names = [
        f"{hook.repo}:{','.join(ordering)}" for ordering in (dependencies, sorted(dependencies))
    ]
    return next((clones[name] for name in names if name in clones), "")


def describe_mismatch(policy: Policy, hook: Hook, program: str, variables: dict[str, str]) -> str:
    """Return why `program` is incompatible with the pinned version, or "" if it is compatible."""
    version = _get_version(policy, program, hook.directory, variables) if hook.version else ""
    if not version or _get_release_series(version) == _get_release_series(hook.version):
        return ""
    return f"{CONFIG} pins {hook.formatter} {hook.version}, but {program} is {version}"


def _get_release_series(version: str) -> list[str]:
    """Return the version prefix that fixes the style: major, or major and minor before 1.0."""
    numbers = version.split(".")
    return numbers[:2] if numbers[0] == "0" else numbers[:1]


def _get_version(policy: Policy, program: str, directory: str, variables: dict[str, str]) -> str:
    def query_version() -> str:
        child = process.ChildProcess(
            [program, "--version"], paths.to_native_path(directory), environment=variables
        )
        child.wait(_VERSION_TIMEOUT)
        match = re.search(r"\d+(\.\d+)+", child.stdout.get_text())
        return match[0] if match and child.exit_code == 0 else ""

    if program not in _versions:
        path = paths.to_posix_path(program)
        # A version manager's shim is unchanged when its target changes, so it is not cached.
        _versions[program] = (
            query_version()
            if "/shims/" in path
            else get_cached(policy, "version", path, query_version)
        )
    return _versions[program]
