"""The notices of a loss reach the user and the model in the real clients."""

import re

import pytest

from support import client_runners, commit_all, require_tools, run_bash, write_files
from support.other_clients import build_tool_call, create_client_project

MAKEFILE = "clean:\n\trm -f *.db\nbroken:\n\trm -f *.csv\n\tfalse\n"
USER_FILES = {"dev.db": "the user's orders\n", "sales.csv": "the user's totals\n"}


def assert_notices_restore_files(project, received):
    for name, text in zip(USER_FILES, received):
        assert f"{name} (deleted)" in text
        run_bash(re.search(rf"To restore: (.*?{name})", text)[1], project.root)
        assert (project.root / name).read_text() == USER_FILES[name]


def test_loss_is_reported_after_successful_and_failing_command(create_project, run_session):
    require_tools("make")
    project = create_project(guards="work git infra")
    write_files(project.root, {"Makefile": MAKEFILE})
    commit_all(project.root)
    write_files(project.root, USER_FILES)
    steps = [("Bash", {"command": f"make {target}"}) for target in ("clean", "broken")]
    result = run_session(project, *steps, "done")
    for name in USER_FILES:
        assert f"work of yours: {name} (deleted)" in result["output"]
    assert_notices_restore_files(project, result["received"])


def test_skill_commands_are_guarded_and_their_losses_reported(create_project, run_session):
    require_tools("make")
    project = create_project(guards="work git infra")
    skill = "---\nname: tidy\ndescription: Tidy\n---\n!`rm sales.csv`\n\n!`make clean`\n"
    write_files(project.root, {"Makefile": MAKEFILE, ".claude/skills/tidy/SKILL.md": skill})
    commit_all(project.root)
    write_files(project.root, USER_FILES)
    result = run_session(project, ("Skill", {"skill": "tidy"}), "done")
    assert "(rule work.delete)" in result["received"][0]
    assert (project.root / "sales.csv").exists()
    assert "work of yours: dev.db (deleted)" in result["output"]


@pytest.mark.parametrize(
    ("client", "tool", "key"),
    [
        ("codex", "exec_command", "cmd"),
        ("copilot", "bash", "command"),
        ("gemini", "run_shell_command", "command"),
    ],
)
def test_loss_is_reported_in_other_client(tmp_path, client, tool, key):
    require_tools("make")
    project = create_client_project(tmp_path, "claude" if client == "copilot" else client)
    write_files(project.root, {"Makefile": MAKEFILE, **USER_FILES})
    extra = {"description": "make"} if client == "copilot" else {}
    steps = [build_tool_call(tool, **{key: f"make {t}"}, **extra) for t in ("clean", "broken")]
    result = getattr(client_runners, f"run_{client}")(project.root, [*steps, "done"])
    assert_notices_restore_files(project, result["received"])
