from support import write_files
from support.other_clients import (
    FORMATTED,
    SECRET,
    UNFORMATTED,
    create_client_project,
    send_client_payload,
)


def test_cursor_protocol_across_all_handlers(tmp_path):
    project = create_client_project(tmp_path)

    def send_event(handler, event, **fields):
        return send_client_payload(
            project, handler, {"cursor_version": "2", "hook_event_name": event, **fields}
        )

    def send_guard_event(tool, **arguments):
        return send_event("guard", "preToolUse", tool_name=tool, tool_input=arguments)

    send_event("start", "sessionStart")
    send_event("start", "beforeSubmitPrompt", prompt="Go")
    assert project.get_handler_command("PreToolUse", "Delete")
    assert send_guard_event("Read", file_path="a.txt") == {}
    for reply in (
        send_guard_event("Shell", command="cat ../.env", cwd=str(project.root / ".claude")),
        send_guard_event("Grep", pattern="API", file_path=".env"),
        send_guard_event("Delete", file_path="draft.txt"),
    ):
        assert reply["permission"] == "deny"
        assert "(rule " in reply["user_message"]
    write_files(project.root, {"new.py": UNFORMATTED, "broken": ""})
    send_event("after", "postToolUse", tool_name="Write", tool_input={"file_path": "new.py"})
    assert (project.root / "new.py").read_text() == FORMATTED
    shell = {"tool_name": "Shell", "tool_input": {"command": "make"}, "tool_output": SECRET}
    assert "API_TOKEN" in send_event("after", "postToolUse", **shell)["additional_context"]
    report = send_event("stop", "stop", loop_count=0)["followup_message"]
    assert "test ! -e broken" in report
    send_event("start", "beforeSubmitPrompt", prompt=report)
    assert send_event("stop", "stop", loop_count=1) == {}
