"""Tests of which failures block a stop, and which only produce a notice for the user."""

import json
import random
import venv

import pytest

from support import Project, commit_all, run_git_command, write_files

# Reports each line that contains "bad", with a line number and a timing like a real linter.
LINT = 'echo "took 0.$RANDOM s"; ! grep -rn bad src'
SUBAGENT = {"type": "subagent", "status": "running"}
NOTIFICATION = "<task-notification>\n<status>completed</status>"


class Session(Project):
    def submit_prompt(self, text="Go on", **fields):
        assert self.send_hook_event("UserPromptSubmit", prompt=text, **fields).returncode == 0

    def start_first_turn(self, source="startup", **fields):
        self.start_session(source, **fields)
        self.submit_prompt(**fields)

    def edit_files(self, files, **fields):
        write_files(self.root, files)
        for name in files:
            self.report_edit(name, **fields)

    def run_stop_loop(self, **fields):
        """Return the outcome of each stop in a turn in which the agent fixes nothing."""
        results = [classify_outcome(self.send_stop(**fields))]
        while results[-1] == "block":
            results.append(classify_outcome(self.send_stop(is_retry=True, **fields)))
            assert len(results) < 10
        return " ".join(results)


def classify_outcome(process):
    assert "hookkit failed" not in process.stdout
    return "block" if process.returncode == 2 else "notice" if process.stdout.strip() else "silent"


@pytest.fixture
def project(create_project):
    project = Session(create_project(stop_commands="true").root)
    project.update_policy("stop", checks=[{"run": LINT}])
    write_files(
        project.root, {"src/a": "fine\n", "src/b": "fine\n", ".gitignore": "*.local\n.venv\n"}
    )
    commit_all(project.root)
    return project


@pytest.fixture
def failing_project(project):
    write_files(project.root, {"src/a": "bad of old\n"})
    commit_all(project.root)
    return project


def test_preexisting_failure_and_each_new_diagnostic_block_once(failing_project):
    failing_project.start_first_turn()
    with failing_project.agent_call():
        write_files(failing_project.root, {"NOTES.md": "1"})
    assert (
        "may be older than your change" in json.loads(failing_project.send_stop().stderr)["request"]
    )
    assert classify_outcome(failing_project.send_stop(is_retry=True)) == "notice"
    for files, expected in (
        ({"src/a": "moved\ndown\nbad of old\n"}, "notice"),
        ({}, "notice"),
        ({"src/b": "bad and new\n"}, "block notice"),
        ({"src/b": "bad and new\nbad and new\n"}, "block notice"),
        ({"src/a": "", "src/b": ""}, "silent"),
        ({"src/a": "bad of old\n"}, "block block block notice"),
    ):
        failing_project.submit_prompt()
        with failing_project.agent_call():
            write_files(failing_project.root, files)
        assert failing_project.run_stop_loop() == expected


def test_cached_failure_does_not_block(failing_project):
    assert failing_project.run_cli("check").returncode == 2
    failing_project.start_first_turn()
    with failing_project.agent_call():
        write_files(failing_project.root, {"NOTES.md": "1"})
    assert failing_project.run_stop_loop() == "notice"


def test_cached_pass_applies_to_later_conversation_after_commit(project):
    project.start_first_turn(session_id="earlier")
    with project.agent_call(session_id="earlier"):
        write_files(project.root, {"src/b": "better\n", "src/c": "new\n"})
    assert project.run_stop_loop(session_id="earlier") == "silent"
    with project.agent_call():
        commit_all(project.root)
    project.start_first_turn()
    with project.agent_call():
        write_files(project.root, {"src/b": "bad\n"})
    assert project.run_stop_loop() == "block block block notice"


def test_failure_caused_by_user_is_not_attributed_to_agent(project):
    project.run_cli("check")
    project.start_session()
    write_files(project.root, {"src/a": "bad\n"})
    project.submit_prompt()
    assert project.run_stop_loop() == "silent"
    project.submit_prompt()
    with project.agent_call():
        write_files(project.root, {"src/b": "2"})
    assert project.run_stop_loop() == "block notice"


def test_notice_stops_after_user_fixes_failure(failing_project):
    failing_project.start_first_turn()
    with failing_project.agent_call():
        write_files(failing_project.root, {"NOTES.md": "1"})
    failing_project.run_stop_loop()
    write_files(failing_project.root, {"src/a": "fine\n"})
    failing_project.submit_prompt()
    assert failing_project.run_stop_loop() == "silent"


def test_read_only_turn_after_interrupted_turn_is_not_blocked(project):
    project.start_first_turn()
    with project.agent_call():
        write_files(project.root, {"src/a": "bad\n"})
    project.submit_prompt()
    assert project.run_stop_loop() == "notice"


@pytest.mark.parametrize("broken_worktree", ["main", "side"])
def test_failure_is_reported_after_interrupted_turn_switches_worktree(
    project, tmp_path, broken_worktree
):
    project.start_first_turn()
    with project.agent_call():
        run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
        write_files(
            {"main": project.root, "side": tmp_path / "side"}[broken_worktree], {"src/a": "bad\n"}
        )
    project.submit_prompt(cwd=tmp_path / "side")
    assert project.run_stop_loop(cwd=tmp_path / "side") == "notice"


@pytest.mark.parametrize("task_type", ["subagent", "workflow", "teammate"])
def test_background_agent_defers_checks_but_background_shell_does_not(project, task_type):
    project.run_cli("check")
    project.start_first_turn()
    with project.agent_call():
        write_files(project.root, {"src/b": "bad, half done\n"})
    assert (
        project.run_stop_loop(background_tasks=[{"type": task_type, "status": "running"}])
        == "silent"
    )
    with project.agent_call():
        write_files(project.root, {"src/a": "bad\n", "src/b": "fine\n"})
    project.submit_prompt(NOTIFICATION)
    server = {"type": "shell", "status": "running"}
    assert project.run_stop_loop(background_tasks=[server]) == "block block block notice"


def test_change_before_task_notification_does_not_block(project):
    project.start_first_turn()
    project.run_stop_loop()
    write_files(project.root, {"src/a": "bad\n"})
    project.submit_prompt(NOTIFICATION)
    assert project.run_stop_loop() == "notice"


@pytest.mark.parametrize("block_on", ["new", "any"])
def test_plan_mode_never_blocks(project, block_on):
    project.update_policy("stop", block_on=block_on)
    project.start_first_turn()
    with project.agent_call():
        write_files(project.root, {"src/a": "bad\n"})
    assert project.run_stop_loop(permission_mode="plan") == "notice"


def test_edits_block_only_the_conversation_that_made_them(project):
    project.start_first_turn()
    project.start_first_turn(session_id="other")
    project.edit_files({"src/a": "bad\n"}, session_id="other")
    assert project.run_stop_loop() == "silent"
    assert project.run_stop_loop(session_id="other") == "block notice"


@pytest.mark.parametrize("name", ["src/settings.local", "src/a"])
def test_edit_to_ignored_or_skip_worktree_file_is_checked(project, name):
    run_git_command(project.root, "update-index", "--skip-worktree", "src/a")
    project.start_first_turn()
    for content, expected in (("good\n", "silent"), ("bad\n", "block block block notice")):
        project.edit_files({name: content})
        assert project.run_stop_loop() == expected


def test_failures_persist_after_clear(project):
    project.start_first_turn()
    with project.agent_call():
        write_files(project.root, {"src/a": "bad\n"})
    assert classify_outcome(project.send_stop()) == "block"
    project.start_first_turn("clear", session_id="second")
    assert project.run_stop_loop(session_id="second") == "block notice"
    project.start_first_turn("clear", session_id="third")
    assert project.run_stop_loop(session_id="third") == "notice"


@pytest.mark.parametrize("broken_worktree", ["main", "side"])
@pytest.mark.parametrize("should_commit", [False, True])
def test_every_changed_worktree_is_checked(project, tmp_path, broken_worktree, should_commit):
    project.start_first_turn()
    with project.agent_call():
        run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
    worktrees = {"main": project.root, "side": tmp_path / "side"}
    worktree = worktrees.pop(broken_worktree)
    with project.agent_call(cwd=worktree):
        write_files(worktree, {"src/a": "bad\n"})
        if should_commit:
            commit_all(worktree)
    [other_worktree] = worktrees.values()
    [result] = json.loads(project.send_stop(cwd=other_worktree).stderr)["results"]
    assert result["worktree"] == str(worktree)


def test_worktree_of_other_conversation_is_not_checked(project, tmp_path):
    run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
    project.start_first_turn(session_id="other", cwd=tmp_path / "side")
    project.start_first_turn()
    with project.agent_call(cwd=tmp_path / "side", session_id="other"):
        write_files(tmp_path / "side", {"src/a": "bad\n"})
    assert project.run_stop_loop() == "silent"


def test_subagent_is_checked_only_in_separate_worktree(project, tmp_path):
    project.start_first_turn()
    with project.agent_call():
        run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
    for worktree, expected in ((project.root, "silent"), (tmp_path / "side", "block")):
        with project.agent_call(cwd=worktree, agent_id="a1"):
            write_files(worktree, {"src/a": "bad\n"})
        assert (
            classify_outcome(project.send_hook_event("SubagentStop", agent_id="a1", cwd=worktree))
            == expected
        )


def test_preexisting_failure_does_not_block_again_in_worktree(project, tmp_path):
    project.update_policy("stop", checks=[{"run": f"echo rootdir: $PWD; {LINT}"}])
    write_files(project.root, {"src/a": "bad of old\n"})
    commit_all(project.root)
    project.start_first_turn()
    project.edit_files({"src/b": "2\n"})
    assert project.run_stop_loop() == "block notice"
    with project.agent_call():
        run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
    for text, should_block in (("good\n", False), ("bad\n", True)):
        with project.agent_call(cwd=tmp_path / "side", agent_id="a1"):
            write_files(tmp_path / "side", {"src/b": text})
        process = project.send_hook_event("SubagentStop", agent_id="a1", cwd=tmp_path / "side")
        assert (classify_outcome(process) == "block") == should_block


def test_worktree_sources_override_editable_install(project, tmp_path):
    project.update_policy("stop", checks=[{"run": "python -B -c 'import ours'"}])
    write_files(project.root, {"src/ours.py": ""})
    commit_all(project.root)
    venv.create(project.root / ".venv", symlinks=True)
    [packages] = project.root.glob(".venv/lib/*/site-packages")
    write_files(packages, {"ours.pth": f"{project.root}/src\n"})
    project.start_first_turn()
    with project.agent_call():
        run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
        write_files(tmp_path / "side", {"src/ours.py": "raise SystemExit('broken here')"})
    assert "broken here" in project.send_stop(cwd=tmp_path / "side").stderr


def test_preexisting_failure_does_not_trigger_fail_fast(project):
    project.update_policy("stop", checks=[{"run": "false"}, {"run": LINT}], fail_fast=True)
    project.start_first_turn()
    with project.agent_call():
        write_files(project.root, {"src/a": "2"})
    assert project.run_stop_loop() == "block notice"
    project.submit_prompt()
    with project.agent_call():
        write_files(project.root, {"src/a": "bad\n"})
    assert [result["command"] for result in json.loads(project.send_stop().stderr)["results"]] == [
        LINT
    ]


@pytest.mark.parametrize("directory", [".venv/bin", "node_modules/.bin", "../from-a-hook"])
def test_checks_resolve_project_local_programs(project, tmp_path, directory):
    write_files(project.root / directory, {"ourlint": "#!/bin/sh\necho found; exit 1\n"})
    (project.root / directory / "ourlint").chmod(0o755)
    project.update_policy("stop", checks=[{"run": "ourlint", "cwd": "src"}])
    write_files(
        tmp_path, {"env/sessionstart-hook-1.sh": f'export PATH="{tmp_path}/from-a-hook:$PATH"'}
    )
    project.start_session(env={"CLAUDE_ENV_FILE": str(tmp_path / "env/sessionstart-hook-0.sh")})
    with project.agent_call():
        write_files(project.root, {"src/a": "2"})
    assert json.loads(project.send_stop().stderr)["results"][0]["stdout"] == "found"


@pytest.mark.parametrize("command", ["ourlint .", "sh -c ourlint", "python3 -m ourlint"])
def test_missing_program_is_reported_to_user_once(project, command):
    project.update_policy("stop", checks=[{"run": command}])
    project.start_first_turn()
    with project.agent_call():
        write_files(project.root, {"src/a": "2"})
    assert "`ourlint` is not installed" in json.loads(project.send_stop().stdout)["systemMessage"]
    project.submit_prompt()
    with project.agent_call():
        write_files(project.root, {"src/a": "3"})
    assert project.run_stop_loop() == "silent"


def test_program_name_mistyped_by_agent_blocks(project):
    project.update_policy("stop", checks=[{"run": "sh src/a"}])
    project.start_first_turn()
    with project.agent_call():
        write_files(project.root, {"src/a": "ecoh hello\n"})
    assert classify_outcome(project.send_stop()) == "block"


@pytest.mark.parametrize("seed", range(2))
def test_failure_caused_by_agent_is_always_reported(project, seed):
    rng = random.Random(seed)
    session = {"session_id": "0"}
    broken_by_agent = set()
    failing_stop_count = 0

    def apply_random_edit(by_agent):
        name = rng.choice(["src/a", "src/b", "src/c.local"] if by_agent else ["src/a", "src/b"])
        content = rng.choice(["fine\n", "bad\n", "\nbad\n", "bad too\n", "better\n"])
        path = project.root / name
        if path.exists() and path.read_text() == content:
            return
        if not by_agent:
            write_files(project.root, {name: content})
        elif name.endswith(".local") or rng.random() < 0.5:
            project.edit_files({name: content}, **session)
        else:
            with project.agent_call(**session):
                write_files(project.root, {name: content})
        if "bad" not in content or not by_agent:
            broken_by_agent.discard(name)
        elif name not in previously_failing:
            broken_by_agent.add(name)

    if seed % 2:
        project.run_cli("check")
    project.start_session(**session)
    for turn in range(30):
        if turn >= 10 and failing_stop_count >= 5:
            break
        if rng.random() < 0.3:
            apply_random_edit(by_agent=False)
        if rng.random() < 0.15:
            session = {"session_id": str(turn + 1)}
            project.start_session("clear", **session)
        previously_failing = {
            f"src/{p.name}" for p in project.root.glob("src/*") if "bad" in p.read_text()
        }
        project.submit_prompt(**session)
        is_retry = False
        while rng.random() > 0.15:  # Otherwise the user interrupts.
            for _ in range(rng.randrange(3)):
                apply_random_edit(by_agent=True)
            if rng.random() < 0.15:
                commit_all(project.root)
            if rng.random() < 0.15:
                project.send_stop(background_tasks=[SUBAGENT], **session)
                apply_random_edit(by_agent=True)
                project.submit_prompt(NOTIFICATION, **session)
            mode = "plan" if rng.random() < 0.1 else "default"
            result = classify_outcome(
                project.send_stop(is_retry=is_retry, permission_mode=mode, **session)
            )
            assert result != "silent" or not broken_by_agent
            failing_stop_count += bool(broken_by_agent)
            if not (is_retry := result == "block"):
                break
    assert failing_stop_count >= 5, "too few stops had a check that the agent broke"


def test_failure_caused_by_earlier_background_command_is_reported(project):
    project.start_first_turn()
    project.send_stop(background_tasks=[{"type": "shell", "status": "running"}])
    project.submit_prompt()
    write_files(project.root, {"src/a": "bad\n"})
    assert project.run_stop_loop() == "notice"


def test_file_saved_between_two_calls_is_not_the_agents(project):
    project.update_policy("stop", checks=[{"run": LINT, "when": "src/**"}])
    project.start_first_turn()
    with project.agent_call():
        write_files(project.root, {"NOTES.md": "1"})
    write_files(project.root, {"src/a": "bad\n"})
    with project.agent_call():
        write_files(project.root, {"NOTES.md": "2"})
    assert project.run_stop_loop() == "silent"


def test_change_during_interrupted_call_is_reported_and_does_not_block(project):
    project.start_first_turn()
    project.send_hook_event("PreToolUse", tool_name="Bash", tool_input={"command": "./program"})
    write_files(project.root, {"src/a": "bad\n"})
    assert project.run_stop_loop() == "notice"


def build_fixer(old, new):
    return f"if grep -q {old} src/a; then echo {new} > src/a; echo fixed {old}; exit 1; fi"


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ([build_fixer("untidy", "fine")], "silent"),
        ([f"{build_fixer('rough', 'fine')}; {build_fixer('untidy', 'rough')}"], "silent"),
        (["! grep untidy src/a", "echo fine > src/a"], "silent"),
        ([f"{build_fixer('untidy', 'bad')}; {LINT}"], "block notice"),
    ],
)
def test_result_after_fixer_determines_outcome(project, commands, expected):
    project.update_policy("stop", checks=[{"run": command} for command in commands])
    project.start_first_turn()
    project.edit_files({"src/a": "untidy\n"})
    assert project.run_stop_loop() == expected


def test_a_fixer_outside_git_does_not_block(create_project):
    project = Session(create_project("plain", stop_commands="true").root)
    project.update_policy("stop", checks=[{"run": "sleep 0.02; " + build_fixer("untidy", "fine")}])
    project.start_first_turn()
    with project.agent_call():
        write_files(project.root, {"src/a": "untidy\n"})
    assert project.run_stop_loop() == "silent"
    assert (project.root / "src/a").read_text() == "fine\n"


def test_a_fixer_does_not_cancel_later_checks_under_fail_fast(project):
    checks = [{"run": build_fixer("untidy", "bad")}, {"run": LINT}]
    project.update_policy("stop", checks=checks, fail_fast=True)
    project.start_first_turn()
    project.edit_files({"src/a": "untidy\n"})
    assert [result["command"] for result in json.loads(project.send_stop().stderr)["results"]] == [
        LINT
    ]


@pytest.mark.parametrize(
    ("command", "expected_runs"),
    [("true", 1), ("echo more >> src/b", 2), ("echo more >> src/b; cat src/b", 3)],
)
def test_reruns_are_bounded(project, tmp_path, command, expected_runs):
    project.update_policy("stop", checks=[{"run": f"echo >> ../runs; {command}; false"}])
    project.start_first_turn()
    project.edit_files({"src/a": "2\n"})
    assert classify_outcome(project.send_stop()) == "block"
    assert (tmp_path / "runs").read_text().count("\n") == expected_runs


def add_worktree_without_build(project, command, **settings):
    project.update_policy("stop", checks=[{"run": command, "when": "src/**"}], **settings)
    write_files(project.root, {".gitignore": "build/\nnode_modules/\n", "build/out": "built\n"})
    write_files(project.root, {"node_modules/package": ""})
    commit_all(project.root)
    project.start_first_turn()
    with project.agent_call():
        run_git_command(project.root, "worktree", "add", "-q", ".claude/worktrees/side")
    return project.root / ".claude/worktrees/side"


@pytest.mark.parametrize(
    ("command", "should_commit"),
    [
        ("test -d build", True),
        ('cat "$PWD/build/out"', False),
        ("cat {files} build/out >/dev/null", True),
        ("for d in .. ../../..; do ls $d/node_modules 2>/dev/null; done; test -d build", False),
    ],
)
def test_a_missing_ignored_directory_does_not_block_in_a_worktree(project, command, should_commit):
    worktree = add_worktree_without_build(project, command)
    with project.agent_call(cwd=worktree, agent_id="a1"):
        write_files(worktree, {"src/a": "better\n"})
        if should_commit:
            commit_all(worktree)
    process = project.send_hook_event("SubagentStop", agent_id="a1", cwd=worktree)
    assert classify_outcome(process) == "notice"
    assert "lacks ignored paths: build/" in process.stdout
    assert "still fail" not in process.stdout
    assert project.run_stop_loop() == "silent"


@pytest.mark.parametrize("command", ["! grep -q bad src/a", "grep -r bad src; cat build/out"])
def test_a_new_failure_blocks_in_a_worktree_that_lacks_an_ignored_directory(project, command):
    worktree = add_worktree_without_build(project, command)
    with project.agent_call(cwd=worktree, agent_id="a1"):
        write_files(worktree, {"src/a": "bad\n"})
    process = project.send_hook_event("SubagentStop", agent_id="a1", cwd=worktree)
    assert "repeating your complete report" in json.loads(process.stderr)["request"]
    with project.agent_call(cwd=worktree, agent_id="a1"):
        write_files(worktree, {"src/a": "better\n"})
    process = project.send_hook_event(
        "SubagentStop", agent_id="a1", cwd=worktree, stop_hook_active=True
    )
    assert classify_outcome(process) != "block"
    assert "still fail" not in process.stdout


@pytest.mark.parametrize("command", [LINT, "no-such-program"])
def test_block_on_any_blocks_for_every_failure_in_every_turn(failing_project, command):
    failing_project.update_policy("stop", checks=[{"run": command}], block_on="any", max_blocks=2)
    assert failing_project.run_cli("check").returncode == 2
    failing_project.start_first_turn()
    with failing_project.agent_call():
        write_files(failing_project.root, {"NOTES.md": "1"})
    assert failing_project.run_stop_loop() == "block block notice"
    failing_project.submit_prompt()
    assert "may be older" not in json.loads(failing_project.send_stop().stderr)["request"]


@pytest.mark.parametrize(
    ("disabled_checks", "expected_failures"),
    [([LINT], ["false"]), ([f" {LINT} ", "false"], []), (["removed"], [LINT, "false"])],
)
def test_disabled_checks_are_skipped(failing_project, disabled_checks, expected_failures):
    failing_project.update_policy("stop", checks=[{"run": LINT}, {"run": "false"}])
    local_policy = {"stop": {"disabled_checks": disabled_checks}}
    write_files(failing_project.root, {".claude/hookkit.local.json": json.dumps(local_policy)})
    failing_project.start_first_turn()
    with failing_project.agent_call():
        write_files(failing_project.root, {"NOTES.md": "1"})
    for process in (failing_project.send_stop(), failing_project.run_cli("check")):
        results = json.loads(process.stderr)["results"] if process.returncode else []
        assert [result["command"] for result in results] == expected_failures


def test_doctor_warns_of_a_disabled_check_that_does_not_exist(project):
    local_policy = {"stop": {"disabled_checks": ["removed", LINT]}}
    write_files(project.root, {".claude/hookkit.local.json": json.dumps(local_policy)})
    output = project.run_cli("doctor").stdout
    assert output.count("stop.disabled_checks") == 1
    assert '"removed" is not the "run" of any check' in output
