import os
import shutil
import sys
from functools import partial

import pytest
from hypothesis import settings

from support import (
    PYTHON,
    Project,
    run_cookiecutter,
    run_process,
    skip_unavailable,
    snapshot_directory,
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Variables that would make results machine-dependent, such as the PYTHONDONTWRITEBYTECODE of many
# container images. A test that needs one sets it.
HOST_VARIABLE_PREFIXES = ("PYTHON", "CLAUDE_", "XDG_", "FL_AGENT_", "DATABASE_URL", "OUT")


def pytest_ignore_collect(collection_path):
    """The other tests drive the hooks with POSIX tools, so Windows runs only its own."""
    is_test = collection_path.match("test_*.py")
    if sys.platform == "win32" and is_test and collection_path.name != "test_on_windows.py":
        return True
    return None


@pytest.fixture(scope="session", autouse=True)
def temporary_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(HOST_VARIABLE_PREFIXES):
                patch.delenv(name)
        patch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup")))
        # pip reads its index URL from the real home. Only tests that install a wheel need it.
        patch.setenv("REAL_HOME", os.path.expanduser("~"))
        patch.setenv("HOME", str(home))
        patch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
        patch.setenv("CLAUDE_HOOKS_PYTHON", PYTHON)
        patch.setenv("CHECKPOINT_DISABLE", "1")  # Terraform's version check.
        patch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
        patch.setenv("POWERSHELL_UPDATECHECK", "Off")
        patch.setenv("DASH__SUPPRESS_ANALYTICS", "true")
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "Test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
        yield home


@pytest.fixture(scope="session")
def get_shared_project(tmp_path_factory):
    """Return a cached, read-only project for the answers. To modify one, use `create_project`."""
    cache = {}

    def get_project(
        guards="none", formatters="none", stop_commands="none", log="off", agents="claude"
    ):
        key = (guards, formatters, stop_commands, log, agents)
        if key not in cache:
            directory = tmp_path_factory.mktemp("baked")
            names = ("guards", "formatters", "stop_commands", "log", "agents")
            process = run_cookiecutter(
                directory, "--no-input", *(f"{n}={v}" for n, v in zip(names, key))
            )
            assert process.returncode == 0, process.stderr
            project = Project(directory / "my-project")
            project.compile_runtime()
            cache[key] = (project, snapshot_directory(project.root))
        return cache[key][0]

    yield get_project
    for project, snapshot in cache.values():
        assert snapshot_directory(project.root) == snapshot, "a test has changed a shared project"


@pytest.fixture(scope="session")
def copy_project(get_shared_project, tmp_path_factory):
    """Return a private copy of a project, for module-scoped fixtures."""

    def create_copy(parent=None, directory="my project", log="decisions", **answers):
        destination = (parent or tmp_path_factory.mktemp("copy")) / directory
        return Project(shutil.copytree(get_shared_project(log=log, **answers).root, destination))

    return create_copy


@pytest.fixture
def recent_git(monkeypatch):
    """Put git 2.46 or newer on PATH. Reftable needs 2.45, and cruft calls `git config list`."""
    if directory := os.environ.get("HOOKKIT_TEST_RECENT_GIT"):
        monkeypatch.setenv("PATH", directory, prepend=os.pathsep)
    version = run_process("git", "--version").stdout.split()[2]
    if tuple(map(int, version.split(".")[:2])) < (2, 46):
        skip_unavailable(f"git {version} is older than 2.46")


@pytest.fixture
def create_project(copy_project, tmp_path):
    return partial(copy_project, tmp_path)
