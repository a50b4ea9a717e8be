from support import client_runners, parse_decision
from support.other_clients import (
    UNFORMATTED,
    assert_recorded_calls_pass,
    build_tool_call,
    create_client_project,
    run_common_session,
)


def make_shell_call(command):
    return build_tool_call("bash", command=command, description="A step")


def make_mcp_call(server, tool, arguments):
    return build_tool_call(f"{server}-{tool}", **arguments)


def test_session_with_real_client(tmp_path):
    project = create_client_project(tmp_path)
    assert_recorded_calls_pass(project, "copilot")
    read = build_tool_call("view", path=str(project.root / "a.txt"))
    edit = build_tool_call("create", path=str(project.root / "new.py"), file_text=UNFORMATTED)
    extra_steps = [build_tool_call("grep", pattern="API", paths=[".env"], output_mode="content")]
    received = run_common_session(
        client_runners.run_copilot,
        project,
        make_shell_call,
        read,
        edit,
        make_mcp_call,
        more=extra_steps,
    )
    assert "(rule secrets." in received[0]


def test_claude_code_started_from_copilot_uses_claude_protocol(get_shared_project):
    call = {"tool_name": "Bash", "tool_input": {"command": "rm -rf ~"}}
    process = get_shared_project(guards="rm_rf").send_hook_event(
        "PreToolUse", env={"COPILOT_CLI": "1"}, **call
    )
    assert (parse_decision(process)[0], process.returncode) == ("deny", 2)


def test_background_subagent_changes_are_attributed_to_agent(tmp_path):
    project = create_client_project(tmp_path)
    task = {"description": "A task", "prompt": "Break it.", "agent_type": "general-purpose"}
    start = {"name": "task", "input": {**task, "name": "breaker", "mode": "background"}}
    wait = "until grep -q event=Stop .claude/hooks/hooks.log; do sleep 0.1; done"
    subagents = {"Break it.": [make_shell_call(f"{wait}; echo a > broken"), "broken"]}
    steps = [start, "waiting", "finished"]
    result = client_runners.run_copilot(project.root, steps, subagents=subagents)
    assert len(result["subagents"]["Break it."]) == 1  # Its own stop is not blocked.
    assert "test ! -e broken" in result["received"][2]
