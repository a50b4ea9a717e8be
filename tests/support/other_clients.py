"""A project and a common test session for the clients other than Claude Code."""

import json

from support import (
    CASES,
    PYTHON,
    Project,
    commit_all,
    mcp_server,
    regenerate_project,
    require_tools,
    run_process,
    write_files,
)

SECRET = "q8Zr4Lw9Xk2Vb7Nm5Tc1"
UNFORMATTED, FORMATTED = "x  =  1\n", "x = 1\n"
PRINT_SECRET_COMMAND = "printf %s%s q8Zr4Lw9Xk 2Vb7Nm5Tc1"


def create_client_project(directory, clients="claude"):
    """The check fails while the file `broken` exists. `draft.txt` is uncommitted user work."""
    require_tools("ruff")
    root = directory / "repo"
    write_files(root, {"a.txt": "plain text\n", "old.py": "y = 1\n", "ruff.toml": ""})
    write_files(root, {".gitignore": ".env\n", ".env": f"API_TOKEN={SECRET}\n"})
    commit_all(root)
    process = regenerate_project(root, f"agents={clients}", "stop_commands=test ! -e broken")
    assert process.returncode == 0, process.stderr
    commit_all(root)
    write_files(root, {"draft.txt": "the user's draft\n"})
    return Project(root)


def build_tool_call(name, **arguments):
    return {"name": name, "input": arguments}


def build_patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])


def run_common_session(client, project, shell, read, edit, mcp, **options):
    """Return the text sent to the model after each step in the `more` option.

    `edit` must write UNFORMATTED to new.py, and `mcp(server, tool, arguments)` builds an MCP call.
    """
    more = options.pop("more", [])
    steps = [
        read,
        shell("cat .env"),
        shell(PRINT_SECRET_COMMAND),
        edit,
        shell("cat new.py"),
        shell("touch broken"),
    ]
    rule = {"id": "merging", "tool": "mcp__my-db_1__merge-pr", "reason": "Not yours to merge."}
    project.update_policy("guards", rules=[rule])
    write_files(project.root, {"answer.txt": f"the token is {SECRET}"})
    tools = {"merge-pr": {}, "run_sql": {"sql": "DROP TABLE users"}, "view": {}}
    mcp_steps = [mcp("my-db_1", tool, arguments) for tool, arguments in tools.items()]
    steps += ["finished", shell("rm broken"), *mcp_steps, *more, "fixed"]
    result = client(
        project.root, steps, servers={"my-db_1": mcp_server.build_server_config(*tools)}, **options
    )
    received = result["received"]
    assert len(received) == len(steps) - 1, result
    assert "plain text" in received[0]
    assert "(rule secrets." in received[1]
    assert "[hidden: API_TOKEN]" in received[2]
    assert SECRET not in "".join(received)
    assert FORMATTED.strip() in received[4]
    assert "test ! -e broken" in received[6]
    assert not (project.root / "broken").exists()
    assert "(rule merging" in received[8]
    assert "(rule infra." in received[9]
    assert "the token is [hidden: API_TOKEN]" in received[10]
    assert [file.name for file in project.root.glob("ran-*")] == ["ran-view"]
    return received[11:]


def send_client_payload(project, handler, payload, *client, env=None):
    """Return the runtime's response. These clients require exit code 0."""
    text = json.dumps({"session_id": "one", "cwd": str(project.root), **payload})
    main = project.runtime / "__main__.py"
    process = run_process(PYTHON, "-I", "-S", main, "hook", handler, *client, input=text, env=env)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1]) if process.stdout else {}


def assert_recorded_calls_pass(project, client, *arguments):
    text = (CASES / "agent-payloads.jsonl").read_text().replace("/project", str(project.root))
    cases = map(json.loads, text.splitlines())
    calls = [case for case in cases if (case["client"], case["event"]) == (client, "before_tool")]
    assert calls
    for case in calls:
        assert (
            send_client_payload(project, "guard", case["payload"], *arguments, env=case["env"])
            == {}
        ), case
