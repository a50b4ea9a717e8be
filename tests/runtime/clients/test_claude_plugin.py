"""The real client runs `/hookkit`, and offers the recovery skill to the model."""

import json

import pytest

from support import commit_all, write_files

FILE_NAME = "my $HOME's notes.md"


@pytest.fixture
def project(create_project, run_session, tmp_path):
    project = create_project(guards="work")
    commit_all(project.root)
    config = {"projects": {str(project.root): {"hasTrustDialogAccepted": True}}}
    write_files(tmp_path / "home", {".claude.json": json.dumps(config)})
    return project


def list_results(session):
    messages = [json.loads(line) for line in session["output"].splitlines() if line[:1] == "{"]
    return [message["result"] for message in messages if message["type"] == "result"]


@pytest.mark.parametrize("uses_launcher", [False, True])
def test_undo_restores_file_without_model_request(project, run_session, monkeypatch, uses_launcher):
    file = project.root / FILE_NAME
    file.write_text("my only copy\n")
    read = ("Read", {"file_path": str(file)})
    run_session(project, read, ("Write", {"file_path": str(file), "content": "draft\n"}))
    assert file.read_text() == "draft\n"
    if uses_launcher:
        monkeypatch.delenv("CLAUDE_HOOKS_PYTHON")
    session = run_session(project, arguments=["-p", f'/hookkit undo "{FILE_NAME}"'])
    assert file.read_text() == "my only copy\n", session["output"]
    assert FILE_NAME in session["output"]
    assert session["requests"] == []


def test_output_and_errors_are_shown_only_to_the_user(project, run_session):
    expected = {
        "/hookkit": "usage: hookkit",
        "/hookkit log": "SessionStart",
        "/hookkit '$(touch ran)'": "invalid choice: '$(touch ran)'",
        "/hookkit log --no-such-option": "Exit code 2",
        "/hookkit undo it's": "A quote is not closed",
        "/hookkit undo --force": "--force needs a terminal",
        "/hookkit undo --pur": "--purge needs a terminal",
    }
    session = run_session(project, "hello", later_prompts=[*expected, "thanks"])
    for text, result in zip(expected.values(), list_results(session)[1:-1], strict=True):
        assert text in result
    assert not (project.root / "ran").exists()
    assert "The user ran /hookkit log" in session["requests"][-1]
    assert "usage: hookkit" not in session["requests"][-1]


def test_model_can_load_the_skill_but_cannot_run_the_command(project, run_session):
    session = run_session(
        project,
        ("Skill", {"skill": "hookkit:recover"}),
        ("Skill", {"skill": "hookkit", "args": "--help"}),
        prompt="get my file back",
    )
    assert "hookkit:recover: Restore deleted or overwritten files" in session["requests"][0]
    assert "hooks/hookkit undo" not in session["requests"][0]
    assert "python3 .claude/hooks/hookkit undo" in session["received"][0]
    assert "tool_use_error" in session["received"][1]
    assert "usage: hookkit" not in session["output"]
