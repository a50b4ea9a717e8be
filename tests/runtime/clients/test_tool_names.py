"""Which tools reach the guard, and how rules match each client's MCP tool names."""

import json
import re

import pytest

from support.other_clients import send_client_payload

COPILOT_ENV = {"COPILOT_CLI": "1"}
# Claude Code's tools that the guard does not evaluate.
UNGUARDED_TOOLS = (
    "Agent Task CronCreate CronList EnterWorktree Glob ListAgents ReportFindings ScheduleWakeup "
    "SendMessage Skill TaskStop ToolSearch WebFetch WebSearch Workflow"
)


@pytest.fixture(scope="module")
def project(copy_project):
    project = copy_project(guards="rm_rf")
    tools = ["mcp__git-hub__merge_pr", "mcp__*__send-mail", "mcp__bank.eu__*"]
    project.update_policy("guards", rules=[{"id": "named", "tool": tools, "reason": "Ask me."}])
    return project


def test_matchers_match_other_clients_tools_but_not_unguarded_tools(get_shared_project):
    hooks = json.loads(get_shared_project(guards="secrets").settings_file.read_bytes())["hooks"]
    for event in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
        matcher = hooks[event][0]["matcher"]
        # Claude Code and Cursor use a regex search, and Copilot uses a full match.
        assert [name for name in UNGUARDED_TOOLS.split() if re.search(matcher, name)] == []
        for name in ("Forge-merge", "MCP:merge", "write_bash", "rg", "mcp__a__b"):
            assert re.fullmatch(matcher, name), (event, name)
    for name in ("RunTerminal", "MoveFile", "ApplyPatch", "StrReplace"):
        assert re.search(hooks["PreToolUse"][0]["matcher"], name), name


@pytest.mark.parametrize(
    ("client", "name", "is_stopped"),
    [
        ("copilot", "git-hub-merge_pr", True),
        ("copilot", "my-post-send-mail", True),
        ("copilot", "bank-eu-pay", True),
        ("copilot", "git-lab-merge_pr", False),
        ("copilot", "git-hub-view_pr", False),
        ("cursor", "MCP:merge_pr", True),
        ("cursor", "MCP:send-mail", True),
        ("cursor", "MCP:view_pr", False),
        ("vscode", "mcp_git-hub_merge_pr", True),
        ("vscode", "mcp_my_post_send-mail", True),
        ("vscode", "mcp_banker_pay", False),
    ],
)
def test_rule_matches_mcp_tool_in_every_name_format(project, client, name, is_stopped):
    payload = {"cursor_version" if client == "cursor" else "timestamp": "2"}
    payload.update(tool_name=name, tool_input={})
    reply = send_client_payload(
        project, "guard", payload, env=COPILOT_ENV if client == "copilot" else None
    )
    assert ("(rule named" in json.dumps(reply)) if is_stopped else reply == {}


def test_unknown_copilot_tools_are_evaluated_or_reported(project):
    def send_guard_event(name, **arguments):
        payload = {"timestamp": "2", "tool_name": name, "tool_input": arguments}
        return send_client_payload(project, "guard", payload, env=COPILOT_ENV)

    assert "(rule rm_rf" in json.dumps(send_guard_event("local_shell", command="rm -rf src"))
    assert "no rule judged" in json.dumps(send_guard_event("write_bash", input="y"))
    for name in ("sql", "skill", "read_bash", "read_agent", "write_agent", "session_store_sql"):
        assert send_guard_event(name, query="select 1") == {}
