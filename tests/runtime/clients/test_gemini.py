from support import client_runners, write_files
from support.other_clients import (
    UNFORMATTED,
    assert_recorded_calls_pass,
    build_tool_call,
    create_client_project,
    run_common_session,
    send_client_payload,
)


def make_shell_call(command, **arguments):
    return build_tool_call("run_shell_command", command=command, **arguments)


def make_mcp_call(server, tool, arguments):
    return build_tool_call(f"mcp_{server}_{tool}", **arguments)


def test_session_with_real_client(tmp_path):
    project = create_client_project(tmp_path, "claude,gemini")
    assert_recorded_calls_pass(project, "gemini", "gemini")
    read = build_tool_call("read_file", file_path="a.txt")
    edit = build_tool_call("write_file", file_path="new.py", content=UNFORMATTED)
    extra_steps = [make_shell_call("rm hookkit.json", dir_path=".claude")]
    extra_steps.append(build_tool_call("write_file", file_path="draft.txt", content="gone\n"))
    received = run_common_session(
        client_runners.run_gemini,
        project,
        make_shell_call,
        read,
        edit,
        make_mcp_call,
        more=extra_steps,
    )
    assert "cannot ask for approval" in received[0]
    assert project.run_cli("undo", "draft.txt").returncode == 0
    assert (project.root / "draft.txt").read_text() == "the user's draft\n"


def test_max_blocks_applies_when_client_resets_stop_hook_active(tmp_path):
    project = create_client_project(tmp_path, "claude,gemini")
    project.update_policy("stop", checks=[{"run": "! grep . broken"}], max_blocks=2)

    def get_block_reason(prompt, diagnostic):
        send_client_payload(project, "start", {"prompt": prompt}, "gemini")
        call = {"tool_name": "run_shell_command", "tool_input": {"command": "./program"}}
        send_client_payload(project, "guard", call, "gemini")
        write_files(project.root, {"broken": diagnostic})
        send_client_payload(project, "after", call, "gemini")
        return send_client_payload(project, "stop", {"stop_hook_active": False}, "gemini").get(
            "reason"
        )

    report = get_block_reason("Go", "first")
    assert get_block_reason(report, "second")
    assert not get_block_reason(report, "third")
    assert get_block_reason("Go on", "fourth")
