"""In the real client, a stop is blocked only for failures that the agent caused."""

import json
import shlex

import pytest

from support import client, commit_all, run_git_command, run_process, write_files

LINT = "! grep -rn bad src"
FORMATTER = {"name": "tidy", "files": ["*.txt"], "run": ["tr", "-s", " "], "stdin": True}
BREAK_LINT = "echo 'bad  one' > src/a.txt"
SERVER_COMMAND = "until test -e stop.local; do sleep 0.1; done"
ENTER_WORKTREE = ("EnterWorktree", {"name": "side"})


@pytest.fixture
def project(create_project):
    project = create_project(guards="work", formatters="auto", stop_commands="true")
    project.update_policy("stop", checks=[{"run": LINT}])
    project.update_policy("format", custom=[FORMATTER])
    write_files(project.root, {"src/a.txt": "fine\n", ".gitignore": "*.local\n.claude/worktrees\n"})
    commit_all(project.root)
    return project


def make_bash_call(command, **options):
    return ("Bash", {"command": command, **options})


def make_write_call(project, name, content):
    return ("Write", {"file_path": str(project.root / name), "content": content})


def filter_reports(texts):
    return [text for text in texts if "command(s) failed" in text]


def add_hook(project, event, command, **matcher):
    settings = json.loads(project.settings_file.read_text())
    group = {**matcher, "hooks": [{"type": "command", "command": command}]}
    settings["hooks"][event].append(group)
    project.settings_file.write_text(json.dumps(settings))
    commit_all(project.root)


def make_concurrent_step(project, command):
    """Return a read-only step during which an external process runs `command`."""
    add_hook(project, "PostToolUse", f"sleep 0.2; {command}; sleep 0.2", matcher="Read")
    return ("Read", {"file_path": str(project.root / ".gitignore")})


def test_preexisting_failure_blocks_once_in_two_turns(project, run_session):
    write_files(project.root, {"src/a.txt": "bad of old\n"})
    commit_all(project.root)
    steps = (
        make_write_call(project, "NOTES.md", "1"),
        "done",
        "it is old",
        make_bash_call("echo 2 >> NOTES.md"),
    )
    result = run_session(project, *steps, later_prompts=["add to it"])
    [report] = filter_reports(result["received"])
    assert "may be older than your change" in report
    assert (project.root / "NOTES.md").read_text() == "12\n"
    assert result["output"].count("these checks still fail") >= 2


def test_stop_during_merge_conflict_is_not_blocked(project, run_session):
    run_git_command(project.root, "branch", "theirs")
    for branch in ("theirs", "main"):
        run_git_command(project.root, "checkout", "-q", branch)
        write_files(project.root, {"src/a.txt": f"bad  {branch}\n"})
        commit_all(project.root)
    assert run_process("git", "merge", "theirs", cwd=project.root).returncode == 1
    conflicted = (project.root / "src/a.txt").read_text()
    assert not filter_reports(
        run_session(project, make_bash_call("git diff"), "Which side do you want?")["received"]
    )
    assert (project.root / "src/a.txt").read_text() == conflicted


def test_background_subagent_shell_edits_are_attributed_to_agent(project, run_session):
    subagent_steps = [
        make_bash_call("sleep 1; echo 'bad  one' > src/new.txt"),
        make_bash_call("sleep 1"),
    ]
    steps = client.build_subagent_call("the-helper", background=True), "waiting", "it is done"
    remove = make_bash_call("cat src/new.txt; rm src/new.txt")
    result = run_session(project, *steps, remove, subagents={"the-helper": subagent_steps})
    _, notification, report, removal = result["received"]
    assert "<task-notification>" in notification
    assert filter_reports(result["received"]) == [report]
    assert "bad one" in removal
    assert not (project.root / "src/new.txt").exists()
    assert "work of yours" not in result["output"]


def test_a_server_in_the_background_does_not_defer_the_checks(project, run_session):
    server = make_bash_call(SERVER_COMMAND, run_in_background=True)
    result = run_session(
        project, server, make_bash_call(BREAK_LINT), "done", make_bash_call("touch stop.local")
    )
    assert filter_reports(result["received"][2:3])


def test_user_edit_while_server_runs_does_not_block(project, run_session):
    steps = (
        make_bash_call(SERVER_COMMAND, run_in_background=True),
        make_concurrent_step(project, BREAK_LINT),
        "It is running",
    )
    add_hook(project, "Stop", "touch stop.local")
    result = run_session(project, *steps)
    assert not filter_reports(result["received"])
    assert "these checks still fail" in result["output"]
    assert (project.root / "src/a.txt").read_text() == "bad  one\n"


def test_user_commit_during_turn_does_not_block(project, run_session):
    commit_command = "git -c user.name=U -c user.email=u@example.com commit -qam Mine"
    steps = (
        make_bash_call("ls"),
        make_concurrent_step(project, f"{BREAK_LINT}; {commit_command}"),
        "done",
    )
    assert not filter_reports(run_session(project, *steps)["received"])
    assert run_git_command(project.root, "log", "-1", "--format=%s") == "Mine\n"


def test_plan_mode_skips_checks_and_formatting(project, run_session):
    steps = make_concurrent_step(project, BREAK_LINT), make_bash_call("ls"), "Here is the plan"
    arguments = ["-p", client.PROMPT, "--permission-mode", "plan"]
    received = run_session(project, *steps, arguments=arguments)["received"]
    assert len(received) == 2
    assert (project.root / "src/a.txt").read_text() == "bad  one\n"


@pytest.mark.parametrize("agent_tool", ["Write", "Bash"])
@pytest.mark.parametrize("author", ["user", "another shell", "another edit tool"])
def test_external_edit_during_turn_is_not_checked_or_formatted(
    project, run_session, author, agent_tool
):
    project.update_policy("stop", checks=[{"run": LINT, "when": "src/**"}])
    project.update_policy("format", at="stop")
    command = BREAK_LINT
    if author == "another edit tool":
        edit = {"tool_name": "Edit", "tool_input": {"file_path": project.root / "src/a.txt"}}
        payload = shlex.quote(project.build_payload("PostToolUse", **edit))
        handler = project.get_handler_command("PostToolUse", "Edit")
        command += f"; echo {payload} | sh -c {shlex.quote(handler)}"
    concurrent_step = make_concurrent_step(project, command)
    if author != "user":
        project.start_session()
    agent_calls = {
        "Write": make_write_call(project, "b.txt", "my  own\n"),
        "Bash": make_bash_call("echo 'my  own' > b.txt"),
    }
    assert not filter_reports(
        run_session(project, agent_calls[agent_tool], concurrent_step, "done")["received"]
    )
    assert (project.root / "src/a.txt").read_text() == "bad  one\n"
    assert (project.root / "b.txt").read_text() == "my own\n"


@pytest.mark.parametrize("lint", [LINT, "! grep bad {files}"])
def test_failure_is_reported_when_user_also_edits_file(project, run_session, lint):
    project.update_policy("stop", checks=[{"run": lint, "when": "src/**"}])
    concurrent_step = make_concurrent_step(project, "echo more >> src/a.txt")
    change = make_bash_call(BREAK_LINT + ("; touch src/b.txt" if lint != LINT else ""))
    result = run_session(project, change, concurrent_step, "done")
    assert not filter_reports(result["received"])
    assert "these checks still fail" in result["output"]
    assert (project.root / "src/a.txt").read_text() == "bad  one\nmore\n"


def test_check_uses_path_exported_by_user_hook(project, run_session, tmp_path):
    write_files(tmp_path, {"tools/ourlint": "#!/bin/sh\necho a lint error; exit 1\n"})
    (tmp_path / "tools/ourlint").chmod(0o755)
    project.update_policy("stop", checks=[{"run": "ourlint"}])
    export = shlex.quote(f'export PATH="{tmp_path}/tools:$PATH"')
    add_hook(project, "SessionStart", f'echo {export} >> "$CLAUDE_ENV_FILE"')
    [report] = filter_reports(run_session(project, make_bash_call("touch new"))["received"])
    assert "a lint error" in report


def test_a_subagent_in_its_own_worktree_gets_the_report(project, run_session):
    subagent_steps = [
        make_bash_call(BREAK_LINT),
        "done",
        make_bash_call("cat src/a.txt; echo good > src/a.txt"),
    ]
    start = client.build_subagent_call("the-helper", worktree=True)
    result = run_session(project, start, subagents={"the-helper": subagent_steps})
    _, report, output = result["subagents"]["the-helper"]
    assert filter_reports([report])
    assert "bad one" in output
    assert not filter_reports(result["received"])
    assert "still fail" not in result["output"]


def test_the_main_checkout_is_checked_from_a_worktree(project, run_session):
    [report] = filter_reports(
        run_session(project, make_bash_call(BREAK_LINT), ENTER_WORKTREE)["received"]
    )
    assert f'"worktree": "{project.root}"' in report


def test_a_worktree_is_checked_from_the_main_checkout(project, run_session, tmp_path):
    run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
    [report] = filter_reports(
        run_session(project, make_bash_call(f"(cd ../side; {BREAK_LINT})"))["received"]
    )
    assert f'"worktree": "{tmp_path}/side"' in report


def test_user_worktree_is_not_checked_or_formatted(project, run_session, tmp_path):
    run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
    write_files(tmp_path / "side", {"src/b.txt": "bad  one\n"})
    (tmp_path / "side/src/a.txt").unlink()
    result = run_session(project, make_bash_call("git worktree list"))
    assert not filter_reports(result["received"])
    assert "still fail" not in result["output"]
    assert (tmp_path / "side/src/b.txt").read_text() == "bad  one\n"


def test_edit_of_ignored_file_triggers_checks(project, run_session):
    write_files(project.root, {"src/x.local": "fine\n"})
    file = {"file_path": str(project.root / "src/x.local")}
    edit = ("Edit", {**file, "old_string": "fine", "new_string": "bad"})
    assert filter_reports(run_session(project, ("Read", file), edit)["received"])


def test_failure_is_still_reported_after_clear(project, run_session):
    steps = make_bash_call(BREAK_LINT), "done", "I give up", "hello"
    result = run_session(project, *steps, later_prompts=["/clear", client.PROMPT])
    last_turn = result["output"].rpartition('"subtype":"init"')[2]
    assert "hello" in last_turn
    assert "these checks still fail" in last_turn


def test_subagent_result_reaches_parent_when_worktree_lacks_build_directory(project, run_session):
    project.update_policy("stop", checks=[{"run": f"cat build.local/out && {LINT}"}])
    write_files(project.root, {"build.local/out": "built\n"})
    commit_all(project.root)
    steps = [make_bash_call("echo better > src/a.txt"), "The findings", "The reply to a block"]
    start = client.build_subagent_call("the-subagent", worktree=True)
    result = run_session(project, start, subagents={"the-subagent": steps})
    assert not filter_reports(result["subagents"]["the-subagent"] + result["received"])
    assert "The findings" in result["received"][0]
    assert "still fail" not in result["output"]
