"""Uncommitted or recently written scripts are loaded and evaluated. None is executed."""

import os
import time

import pytest

from hookkit.guard.history import ConversationHistory
from hookkit.guard.path_resolver import PathResolver
from hookkit.guard.scripts import ScriptLoader
from hookkit.shell.syntax.nodes import MAX_LENGTH
from support import commit_all, run_git_command, write_files

SCRIPT = "#!/bin/sh\nset -e\nrm -rf out\n"


@pytest.fixture
def project(create_project):
    project = create_project(guards="rm_rf")
    write_files(
        project.root, {"tracked.sh": SCRIPT, "ignored/a.sh": SCRIPT, ".gitignore": "ignored\n"}
    )
    commit_all(project.root)
    os.utime(project.root / "ignored/a.sh", (1, 1))
    return project


@pytest.mark.parametrize(
    "template", ["sh {}", "bash -x {} a", "./{}", ". ./{}", "sh < {}", "cat {} | sh", "nice ./{}"]
)
def test_new_scripts_are_evaluated_and_others_trusted(project, template):
    write_files(project.root, {"new.sh": SCRIPT})
    verdicts = [
        project.evaluate_command(template.format(n))
        for n in ("new.sh", "tracked.sh", "ignored/a.sh")
    ]
    assert verdicts == ["deny", "allow", "allow"]


@pytest.mark.parametrize(
    ("files", "command", "expected"),
    [
        ({"a": "\ufeffrm x -rf\r\n"}, "bash a", "deny"),
        ({"a": "sh b", "b": SCRIPT}, "sh a", "deny"),
        ({"d/a": '. "$(dirname "$0")/b"', "d/b": SCRIPT}, "sh d/a", "deny"),
        ({"a": '"$@"'}, "sh a rm -rf x", "deny"),
        ({"../elsewhere.sh": SCRIPT}, "sh ../elsewhere.sh", "deny"),
        ({}, "echo 'rm -rf x' >> tracked.sh; sh tracked.sh", "deny"),
        ({"a": SCRIPT}, "echo ls >> a && sh a", "deny"),
        ({"a.sh": SCRIPT}, 'for s in *.sh; do sh "$s"; done', "deny"),
        ({"a": SCRIPT}, "cp a ignored && sh ignored/a", "deny"),
        ({"a": "sh a"}, "sh a", "allow"),
        ({"a": "#!/usr/bin/env python3\nrm -rf\n"}, "./a", "allow"),
        ({"a": b"\x7fELF\0\nrm -rf x\n"}, "./a", "allow"),
        ({"a.sh": SCRIPT}, "cat a.sh; shellcheck a.sh; chmod +x a.sh", "allow"),
        ({}, "sh missing.sh; sh ignored", "allow"),
    ],
)
def test_script_verdict_depends_on_invocation(project, files, command, expected):
    write_files(project.root, files)
    assert project.evaluate_command(command) == expected


def test_fifo_does_not_block_evaluation(project):
    os.mkfifo(project.root / "pipe")
    assert project.evaluate_command("sh pipe") == "allow"


def test_denial_message_includes_script_name(project):
    write_files(project.root, {"new.sh": SCRIPT})
    reason = project.evaluate_tool_call("Bash", {"command": "sh new.sh"})[1]
    assert reason.startswith("`rm -rf out` (run through sh > new.sh)")


@pytest.mark.parametrize(
    ("first_line", "expected"),
    [
        ("#!/usr/bin/env -S bash -e", "deny"),
        ("#! /bin/sh", "deny"),
        ("# A comment", "deny"),
        ("#!/usr/share/tools/bin/python3", "allow"),
    ],
)
def test_interpreter_is_detected_by_shebang_basename(project, first_line, expected):
    write_files(project.root, {"a": f"{first_line}\nrm -rf out\n"})
    assert project.evaluate_command("./a") == expected


@pytest.mark.parametrize(
    ("directory", "hours_old", "is_loaded"),
    [("app", 23.9, True), ("app", 24.1, False), ("temp", 99, True), ("installed", 0, False)],
)
def test_script_outside_git_is_loaded_by_location_and_mtime(
    tmp_path, directory, hours_old, is_loaded
):
    write_files(tmp_path, {f"{directory}/a": SCRIPT})
    mtime = time.time() - hours_old * 3600
    os.utime(tmp_path / directory / "a", (mtime, mtime))
    # Inside the home directory only TMPDIR is temporary, regardless of where `tmp_path` is.
    environ = {"HOME": str(tmp_path), "TMPDIR": f"{tmp_path}/temp"}
    resolver = PathResolver(f"{tmp_path}/app", f"{tmp_path}/app", environ)
    assert ScriptLoader(resolver, ConversationHistory()).load(f"{tmp_path}/{directory}/a") == (
        SCRIPT if is_loaded else ""
    )


def test_script_over_length_limit_requires_approval(project):
    write_files(project.root, {"a": "#" * MAX_LENGTH + "\nrm -rf out\n"})
    action, reason = project.evaluate_tool_call("Bash", {"command": "sh a"})
    assert action == "ask"
    assert "cannot evaluate this command (hookkit.limit): it is longer than the limit" in reason


DESTRUCTIVE_SCRIPTS = {
    "a.sh": "rm -r ~\n",
    "a.py": "import os, shutil\nshutil.rmtree(os.path.expanduser('~'))\n",
    "a.js": "const fs = require('fs');\nfs.rmSync(os.homedir(), {recursive: true});\n",
}
RUNNERS = {"a.sh": "bash", "a.py": "uv run python", "a.js": "node"}


@pytest.mark.parametrize("name", DESTRUCTIVE_SCRIPTS)
@pytest.mark.parametrize("state", ["untracked", "staged", "ignored", "over a tracked one"])
def test_script_is_evaluated_until_committed(create_project, name, state):
    project = create_project(guards="system")
    path = f"ignored/{name}" if state == "ignored" else name
    write_files(
        project.root, {".gitignore": "ignored\n", **({path: "\n"} if "over" in state else {})}
    )
    commit_all(project.root)
    write_files(project.root, {path: DESTRUCTIVE_SCRIPTS[name]})
    if state == "staged":
        run_git_command(project.root, "add", path)
    assert project.evaluate_command(f"{RUNNERS[name]} {path}") == "deny"
    run_git_command(project.root, "add", "-f", path)
    commit_all(project.root)
    assert project.evaluate_command(f"{RUNNERS[name]} {path}") == "allow"


def test_python_script_is_detected_via_shebang_or_heredoc(project):
    program = "import shutil; shutil.rmtree('out')"
    write_files(project.root, {"tool": f"#!/usr/bin/env python3\n{program}\n"})
    assert project.evaluate_command("./tool") == "deny"
    assert project.evaluate_command(f"cat > b.py <<'E'\n{program}\nE\npython3 b.py") == "deny"


def test_only_new_commands_of_modified_script_are_evaluated(project):
    write_files(project.root, {"tracked.sh": SCRIPT + "echo done\n"})
    assert project.evaluate_command("sh tracked.sh") == "allow"
    assert project.evaluate_command("sh tracked.sh; rm -rf out") == "deny"
    write_files(project.root, {"tracked.sh": SCRIPT.replace("out", "src")})
    assert project.evaluate_command("sh tracked.sh") == "deny"


def test_harmless_program_and_installed_script_are_allowed(create_project):
    project = create_project(guards="work, secrets, rm_rf")
    program = "import shutil\nopen('.env').read()\ndef tidy(path):\n    shutil.rmtree(path)\n"
    write_files(project.root, {"app.py": program, "node_modules/a/setup.sh": SCRIPT, ".env": "A=1"})
    assert project.evaluate_command("python app.py && sh node_modules/a/setup.sh") == "allow"
