"""A rule that names an MCP tool is enforced in the real client, with no pack enabled."""

import json

from support import client, mcp_server


def test_only_named_tool_requires_approval(create_project, run_session):
    project = create_project(guards="rm_rf, secrets")
    rule = {"id": "merging", "tool": "mcp__forge__merge", "action": "ask", "reason": "Ask first."}
    project.update_policy("guards", packs=[], rules=[rule])
    servers = {"mcpServers": {"forge": mcp_server.build_server_config("merge", "view")}}
    arguments = ["-p", client.PROMPT, "--permission-mode", "default"]
    arguments += ["--mcp-config", json.dumps(servers), "--allowedTools", "mcp__forge"]
    steps = [("mcp__forge__view", {}), ("mcp__forge__merge", {"title": "Ship it"}), "done"]
    run_session(project, *steps, arguments=arguments)
    assert [file.name for file in project.root.glob("ran-*")] == ["ran-view"]
    assert "    mcp__forge__merge Ship it\n" in project.run_cli("log", "--stopped").stdout
