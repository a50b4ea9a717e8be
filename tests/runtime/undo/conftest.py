import pytest

from hookkit.core import system
from support import run_git_command


@pytest.fixture
def state_directory(tmp_path, monkeypatch):
    """The runtime reads the environment once, so in-process tests patch its copy too."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setitem(system.environ, "XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state/hookkit"


@pytest.fixture
def root(tmp_path, state_directory):
    run_git_command(tmp_path, "init", "-q", "repo")
    return tmp_path / "repo"
