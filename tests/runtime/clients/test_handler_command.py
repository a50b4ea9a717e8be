"""The handler command finds the runtime and Python in any shell, and never causes a lockout."""

import json
import os
import shutil

import pytest

from hookkit.clients.handler_command import build_conditional_command
from support import (
    PYTHON,
    commit_all,
    parse_decision,
    run_git_command,
    run_process,
    write_files,
)
from support.launchers import SHELLS, create_path_env, get_shell_argv, run_guard

STUB = "#!/bin/sh\necho 'Python was not found; install it from the Store' >&2\nexit 49\n"


@pytest.fixture
def project(create_project, monkeypatch):
    monkeypatch.delenv("CLAUDE_HOOKS_PYTHON")
    return create_project(directory="a [1] $b & 'c'", guards="rm_rf", stop_commands="false")


@pytest.fixture(params=SHELLS)
def shell(request):
    return get_shell_argv(request.param)


def test_each_shell_passes_the_payload_and_the_reply(project, shell):
    action, reason = parse_decision(run_guard(project, shell))
    assert (action, "rm -rf \u00e9" in reason) == ("deny", True)
    process = run_guard(project, shell, "ls", cwd=project.root, CLAUDE_PROJECT_DIR="")
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")


def test_python_lookup_skips_stub_and_caches_path_behind_shim(project, shell, tmp_path):
    shim = f'#!/bin/sh\necho >> "{tmp_path}/shimmed"\nexec "{PYTHON}" "$@"\n'
    path = create_path_env(tmp_path / "bin", python3=STUB, python=shim)
    assert parse_decision(run_guard(project, shell, **path))[0] == "deny"
    (tmp_path / "shimmed").unlink()
    assert parse_decision(run_guard(project, shell, **path))[0] == "deny"
    assert not (tmp_path / "shimmed").exists()
    write_files(project.runtime, {"__pycache__/python.path": f"{tmp_path}/gone\n"})
    assert parse_decision(run_guard(project, shell, **path))[0] == "deny"


def test_session_start_replaces_broken_cached_python(project):
    write_files(project.runtime, {"__pycache__/python.path": shutil.which("false") + "\n"})
    project.start_session()
    assert project.evaluate_command("rm -rf a") == "deny"


def test_handler_commands_have_at_most_150_characters(project):
    events = json.loads(project.settings_file.read_bytes())["hooks"]
    assert max(len(project.get_handler_command(event)) for event in events) <= 150


@pytest.mark.parametrize(
    ("shell_name", "wrapper"),
    [
        ("pwsh", "Get-Content payload | & {{ $input | {command} }}"),
        ("bash", "{command} <<'EOF'\n{payload}\nEOF"),
    ],
)
def test_payload_arrives_through_cursor_wrappers(project, tmp_path, shell_name, wrapper):
    call = {"tool_name": "Bash", "tool_input": {"command": "rm -rf \u00e9"}}
    payload = json.dumps(
        json.loads(project.build_payload("PreToolUse", **call)), ensure_ascii=False
    )
    write_files(tmp_path, {"payload": payload})
    line = wrapper.format(command=project.get_handler_command("PreToolUse"), payload=payload)
    environment = {"CLAUDE_PROJECT_DIR": str(project.root)}
    process = run_process(*get_shell_argv(shell_name), line, cwd=tmp_path, env=environment)
    action, reason = parse_decision(process)
    assert (action, "rm -rf \u00e9" in reason) == ("deny", True)


def test_claude_hooks_python_takes_precedence(project, tmp_path):
    project.start_session()
    create_path_env(tmp_path / "bin", mine="#!/bin/sh\necho mine\n")
    assert (
        run_guard(project, SHELLS["sh"], CLAUDE_HOOKS_PYTHON=f"{tmp_path}/bin/mine").stdout
        == "mine\n"
    )


def test_conditional_command_allows_calls_when_runtime_and_settings_are_removed(project, shell):
    handler_command = build_conditional_command("hook guard", ".claude/settings.json")
    project.settings_file.write_text(json.dumps({"command": handler_command}))
    shutil.rmtree(project.runtime)
    process = run_guard(project, shell, handler_command=handler_command)
    assert (process.returncode != 0, "is missing" in process.stderr) == (True, True)
    project.settings_file.unlink()
    process = run_guard(project, shell, handler_command=handler_command)
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")


def test_launcher_works_with_crlf_line_endings(project):
    for script in project.runtime.glob("launch-*"):
        script.write_bytes(script.read_bytes().replace(b"\n", b"\r\n"))
    assert [project.evaluate_command("rm -rf a"), project.evaluate_command("ls")] == [
        "deny",
        "allow",
    ]


def test_hook_removal_warns_and_leaves_no_untracked_files(project):
    run_git_command(project.root, "init", "-q", "-b", "main")
    run_git_command(project.root, "commit", "-q", "--allow-empty", "-m", "Before the hooks")
    run_git_command(project.root, "branch", "old")
    uncommitted = {"git stash -u": "warn", "git stash": "allow", "git switch old": "allow"}
    uncommitted.update({"git stash push -u -- src": "allow", "git stash pop": "allow"})
    assert {command: project.evaluate_command(command) for command in uncommitted} == uncommitted
    commit_all(project.root)
    committed = {"git stash -u": "allow", "git switch old": "warn", "git switch -c new": "allow"}
    committed.update({"git reset --hard HEAD~": "warn", "git checkout old -- a": "allow"})
    assert {command: project.evaluate_command(command) for command in committed} == committed
    project.start_session()
    run_git_command(project.root, "switch", "-q", "old")
    assert project.log_file.exists()
    assert run_git_command(project.root, "status", "--porcelain") == ""


def test_personal_handlers_run_only_from_subdirectory(project, shell):
    local_settings = project.root / ".claude/settings.local.json"
    write_files(project.root, {local_settings: '{"model": "mine"}', "src/deep/a": ""})
    assert project.run_cli("register").returncode == 0
    [group] = json.loads(local_settings.read_text())["hooks"]["PreToolUse"]
    for directory, expected in (("src/deep", "deny"), (".", "allow")):
        project_directory = os.path.normpath(project.root / directory)
        process = run_guard(
            project,
            shell,
            handler_command=group["hooks"][0]["command"],
            CLAUDE_PROJECT_DIR=project_directory,
        )
        assert parse_decision(process)[0] == expected
    project.run_cli("register", "--remove")
    assert json.loads(local_settings.read_text()) == {"model": "mine"}
