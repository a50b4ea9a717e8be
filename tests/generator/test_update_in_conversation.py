"""After an update, a client keeps running the old handler commands until it reloads settings."""

import json

import pytest

from support import parse_decision, regenerate_project, run_process
from support.launchers import get_old_python, get_shell_argv, run_guard
from support.releases import RELEASE_1, RELEASE_2, generate_released_project

ANSWERS = {"guards": "rm_rf", "formatters": "none", "stop_commands": "false"}


@pytest.mark.parametrize("commit", [RELEASE_1, RELEASE_2])
def test_old_handler_commands_still_guard_and_are_replaced(tmp_path, monkeypatch, commit):
    project, shell = generate_released_project(commit, tmp_path, ANSWERS), get_shell_argv("sh")
    old_guard, old_stop = map(project.get_handler_command, ("PreToolUse", "Stop"))
    result = regenerate_project(project.root)
    assert result.returncode == 0, result.stderr

    # The interpreter that the user's old hooks ran on.
    monkeypatch.setenv("CLAUDE_HOOKS_PYTHON", get_old_python())
    assert parse_decision(run_guard(project, shell, "rm -rf a", old_guard))[0] == "deny"
    assert parse_decision(run_guard(project, shell, "ls", old_guard))[0] == "allow"
    payload = project.build_payload("Stop", stop_hook_active=False)
    environment = {"CLAUDE_PROJECT_DIR": str(project.root)}
    stop = run_process(*shell, old_stop, env=environment, input=payload)
    assert (stop.returncode, "`false`" in stop.stderr) == (2, True), stop.stderr
    if commit == RELEASE_2:  # Its PowerShell half names a removed file, and must not pass calls.
        assert run_guard(project, get_shell_argv("pwsh"), "rm -rf a", old_guard).returncode != 0

    for groups in json.loads(project.settings_file.read_bytes())["hooks"].values():
        [[handler]] = [group["hooks"] for group in groups]
        assert handler["command"].startswith('. "')
