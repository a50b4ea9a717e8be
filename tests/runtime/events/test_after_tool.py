"""The hooks around a call: they are paired in every client, and their steps fail independently."""

import json

import pytest

from hookkit.clients import claude
from hookkit.clients.copilot import Copilot
from hookkit.clients.tools import read_call
from hookkit.events import after_tool
from hookkit.policy.loading import Policy
from support import commit_all, write_files
from support.other_clients import SECRET


@pytest.mark.parametrize("failing_step", ["CheckpointSession", "mask_output"])
def test_failing_step_keeps_the_other_result(create_project, monkeypatch, failing_step):
    project = create_project(guards="work secrets")
    commit_all(project.root)
    write_files(project.root, {".env": f"API_TOKEN={SECRET}\n", "draft.txt": "a draft\n"})
    call = {"tool_name": "Bash", "tool_input": {"command": "./program"}}
    project.send_hook_event("PreToolUse", **call)
    (project.root / "draft.txt").unlink()
    payload = project.build_payload("PostToolUse", tool_response={"stdout": SECRET}, **call)
    request = claude.read_request("after", str(project.root), json.loads(payload))
    monkeypatch.setattr(after_tool, failing_step, lambda *_: 1 / 0)
    outcome = after_tool.handle_event(Policy(str(project.root)), request)
    assert "ZeroDivisionError" in outcome.user_message
    if failing_step == "mask_output":
        assert "draft.txt (deleted)" in outcome.user_message
    else:
        assert outcome.output == ["[hidden: API_TOKEN]"]


def test_call_without_id_is_paired_even_if_it_fails():
    def get_call_id(handler, event, path):
        arguments = {"path": path, "old_str": "a", "new_str": "b"}
        payload = {"hook_event_name": event, "tool_name": "Edit", "tool_input": arguments}
        return Copilot().read_request(handler, "/project", payload).call_id

    call_id = get_call_id("guard", "PreToolUse", "a.py")
    assert get_call_id("after", "PostToolUseFailure", "a.py") == call_id
    assert get_call_id("after", "PostToolUse", "b.py") != call_id


@pytest.mark.parametrize(
    ("tool", "flags", "expected"),
    [
        ("run_shell_command", {"is_background": True}, True),
        ("run_in_terminal", {"isBackground": True}, True),
        ("run_in_terminal", {"isBackground": False}, False),
        ("bash", {"mode": "async"}, True),
        ("bash", {"mode": "sync"}, False),
    ],
)
def test_background_flag(tool, flags, expected):
    assert read_call(tool, {"command": "make watch", **flags}).is_background == expected


def test_project_without_guard_passes_doctor_and_never_asks(create_project):
    project = create_project(stop_commands="true")
    commit_all(project.root)
    assert project.run_cli("doctor").returncode == 0
    project.policy_file.write_text("{")
    assert project.evaluate_command("make") == "allow"
