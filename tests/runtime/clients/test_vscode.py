import pytest

from support import write_files
from support.other_clients import (
    FORMATTED,
    UNFORMATTED,
    build_patch,
    create_client_project,
    send_client_payload,
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return create_client_project(tmp_path_factory.mktemp("vscode"))


def send_event(project, handler, **fields):
    return send_client_payload(project, handler, {"timestamp": "2027-01-04T04:12:05Z", **fields})


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("read_file", {"filePath": "a.txt"}, "passes"),
        ("manage_todo_list", {"todoList": []}, "passes"),
        ("get_terminal_output", {"id": "1"}, "passes"),
        ("list_dir", {"path": "."}, "passes"),
        ("read_file", {"filePath": ".env"}, "stops"),
        ("grep_search", {"query": "API", "includePattern": "**/.env"}, "stops"),
        ("run_in_terminal", {"command": "rm -rf ~"}, "stops"),
        ("create_and_run_task", {"task": {"command": "rm", "args": ["-rf", "~"]}}, "stops"),
        ("apply_patch", {"input": build_patch("*** Update File: .env", "*** Move to: b")}, "stops"),
        ("newRunner", {"cmd": ["rm", "-rf", "/"]}, "stops"),
        ("new_shell", {"program": "rm"}, "is named"),
        ("move_file", {"from": "a", "to": "b"}, "is named"),
    ],
)
def test_tool_call_is_allowed_stopped_or_reported(project, tool, arguments, expected):
    reply = send_event(project, "guard", tool_name=tool, tool_input=arguments)
    if expected == "stops":
        assert "(rule " in reply["hookSpecificOutput"]["permissionDecisionReason"]
    elif expected == "is named":
        assert tool in reply["systemMessage"]
    else:
        assert reply == {}


def test_each_edited_file_is_formatted_and_a_failing_check_blocks(project):
    send_event(project, "start", source="new")
    write_files(project.root, {"one.py": UNFORMATTED, "two.py": UNFORMATTED, "broken": ""})
    steps = [
        {"filePath": n, "oldString": "", "newString": UNFORMATTED} for n in ("one.py", "two.py")
    ]
    tool = "multi_replace_string_in_file"
    send_event(project, "after", tool_name=tool, tool_input={"replacements": steps})
    assert [(project.root / name).read_text() for name in ("one.py", "two.py")] == [FORMATTED] * 2
    assert send_event(project, "stop")["hookSpecificOutput"]["decision"] == "block"
