"""Formatters and checks find the same programs, and the log names a formatter that is missing."""

import json

import pytest

from support import commit_all, write_files


def install_program(directory, name, script):
    write_files(directory, {name: f"#!/bin/sh\n{script}\n"})
    (directory / name).chmod(0o755)


@pytest.fixture
def project(create_project):
    project = create_project(formatters="auto", stop_commands="true", log="decisions")
    custom = {"name": "ours", "files": "*.txt", "run": ["tidy-text"], "stdin": True}
    project.update_policy("format", custom=[custom])
    return project


def start_session(project, directory, script):
    write_files(directory, {"env/sessionstart-hook-1.sh": script})
    project.start_session(env={"CLAUDE_ENV_FILE": str(directory / "env/sessionstart-hook-0.sh")})


@pytest.mark.parametrize("event", ["edit", "stop"])
def test_formatter_gets_session_environment(project, tmp_path, event):
    project.update_policy("format", at=event)
    commit_all(project.root)
    install_program(tmp_path / "b in", "tidy-text", "tidy-interpreter")
    install_program(tmp_path / "b in", "tidy-interpreter", 'echo "$STYLE"')
    start_session(project, tmp_path, f'echo noise; export PATH="{tmp_path}/b in:$PATH" STYLE=neat')
    write_files(project.root, {"a.txt": "x\n"})
    project.report_edit("a.txt")
    if event == "stop":
        project.send_stop()
    assert (project.root / "a.txt").read_text() == "neat\n"


def test_repo_program_precedes_session_path(project, tmp_path):
    project.update_policy("stop", checks=[{"run": "tidy-text; exit 1"}])
    commit_all(project.root)
    install_program(tmp_path / "bin", "tidy-text", "echo session")
    install_program(project.root / "node_modules/.bin", "tidy-text", "echo repo")
    start_session(project, tmp_path, f'export PATH="{tmp_path}/bin:$PATH"')
    write_files(project.root, {"a.txt": "x\n"})
    project.report_edit("a.txt")
    assert (project.root / "a.txt").read_text() == "repo\n"
    assert json.loads(project.send_stop().stderr)["results"][0]["stdout"] == "repo"


def test_exiting_setup_script_does_not_prevent_formatting(project, tmp_path):
    install_program(project.root / ".venv/bin", "tidy-text", "echo repo")
    start_session(project, tmp_path, "exit 0")
    write_files(project.root, {"a.txt": "x\n"})
    project.report_edit("a.txt")
    assert (project.root / "a.txt").read_text() == "repo\n"


@pytest.mark.parametrize(
    ("is_installed", "text", "expected"),
    [
        (False, "x\n", ("skipped", "not installed")),
        (True, "<<<<<<< HEAD\n", ("skipped", "conflict markers")),
        (True, "x\n", ("unchanged",)),
    ],
)
def test_log_says_unchanged_only_if_formatter_ran(project, is_installed, text, expected):
    if is_installed:
        install_program(project.root / ".venv/bin", "tidy-text", "cat")
    write_files(project.root, {"a.txt": text})
    assert project.report_edit("a.txt").stdout == ""
    entry = project.log_file.read_text().splitlines()[-1]
    assert all(word in entry for word in expected)
    assert ("unchanged" in entry) == ("unchanged" in expected)
