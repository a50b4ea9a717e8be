"""The launchers find Python 3.15 where `python3` is older, and an older Python hands over."""

import os
import shutil

import pytest

from support import (
    PYTHON,
    parse_decision,
    require_tools,
    run_process,
    write_files,
)
from support.launchers import SHELLS, create_path_env, get_old_python, get_shell_argv, run_guard

REAL_PYTHON = os.path.realpath(PYTHON)
RUN_PYTHON = f'exec "{REAL_PYTHON}" "$@"'
INSTALLATIONS = {
    "python3.15": f"#!/bin/sh\n{RUN_PYTHON}\n",
    "py": f'#!/bin/sh\n[ "$1" = -3 ] && shift && {RUN_PYTHON}\n',
    "uv": f'#!/bin/sh\n[ "$1 $2" = "python find" ] && echo "{REAL_PYTHON}"\n',
}


@pytest.fixture
def project(create_project, monkeypatch):
    monkeypatch.delenv("CLAUDE_HOOKS_PYTHON")
    monkeypatch.delenv("PYENV_ROOT", raising=False)
    project = create_project(guards="rm_rf")
    (project.runtime / "__pycache__/python.path").unlink(missing_ok=True)
    return project


@pytest.fixture
def old_python():
    return get_old_python()


@pytest.fixture
def create_env(tmp_path, old_python):
    """Return a function that creates a PATH on which `python3` is too old."""
    script = f'#!/bin/sh\nexec "{old_python}" "$@"\n'
    return lambda scripts: create_path_env(tmp_path / "bin", python3=script, **scripts)


def read_cached_path(project):
    return (project.runtime / "__pycache__/python.path").read_text().strip()


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
@pytest.mark.parametrize("program", INSTALLATIONS)
def test_python_is_found_beside_older_python3(project, create_env, program, shell):
    env = create_env({program: INSTALLATIONS[program]})
    assert parse_decision(run_guard(project, get_shell_argv(shell), **env))[0] == "deny"
    assert read_cached_path(project) == REAL_PYTHON


def test_python_is_found_behind_pyenv_shim_of_pinned_version(project, create_env, tmp_path):
    env = create_env({"python3.15": "#!/bin/sh\necho 'pyenv: command not found' >&2\nexit 127\n"})
    installed = tmp_path / "home/.pyenv/versions/3.15.1/bin/python3"
    installed.parent.mkdir(parents=True)
    installed.symlink_to(REAL_PYTHON)
    process = run_guard(project, get_shell_argv("sh"), HOME=str(tmp_path / "home"), **env)
    assert parse_decision(process)[0] == "deny"


def test_cached_older_python_is_replaced(project, old_python):
    write_files(project.runtime, {"__pycache__/python.path": old_python + "\n"})
    assert project.evaluate_command("rm -rf a") == "deny"
    assert read_cached_path(project) == REAL_PYTHON


def test_older_claude_hooks_python_hands_over(project, old_python):
    process = run_guard(project, get_shell_argv("sh"), CLAUDE_HOOKS_PYTHON=old_python)
    assert parse_decision(process)[0] == "deny"


def test_command_line_works_on_older_python(project, old_python):
    write_files(project.root, {"src/a": ""})
    arguments = ("../.claude/hooks/hookkit", "explain", "rm -rf 'a b'")
    expected = run_process(PYTHON, *arguments, cwd=project.root / "src")
    actual = run_process(old_python, *arguments, cwd=project.root / "src")
    assert "rm_rf" in actual.stdout
    assert (actual.returncode, actual.stdout) == (expected.returncode, expected.stdout)


def test_powershell_handover_ignores_claude_hooks_python(project):
    """On Windows, an older Python runs this command."""
    require_tools("pwsh")
    launcher = project.runtime / "launch-pwsh.ps1"
    payload = project.build_payload(
        "PreToolUse", tool_name="Bash", tool_input={"command": "rm -rf a"}
    )
    process = run_process(
        *(shutil.which("pwsh"), "-NoProfile", "-File", launcher, "reexecute", "hook", "guard"),
        env={"CLAUDE_HOOKS_PYTHON": shutil.which("false")},
        input=payload,
    )
    assert (process.returncode, "rm_rf" in process.stdout) == (2, True)


@pytest.mark.parametrize("shell", SHELLS)
def test_error_without_python_315_has_install_command(project, create_env, shell):
    process = run_guard(project, get_shell_argv(shell), "ls", **create_env({}))
    assert process.returncode == 2
    assert "`uv python install 3.15`" in process.stderr
    assert "CLAUDE_HOOKS_PYTHON" in process.stderr


def test_command_line_without_python_315_has_install_command(project, create_env, old_python):
    process = run_process(old_python, project.runtime, "doctor", env=create_env({}))
    assert (process.returncode, "`uv python install 3.15`" in process.stderr) == (1, True)
