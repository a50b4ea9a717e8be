"""A modified runtime is reported, and the command that restores it is allowed."""

import json

import pytest

from support import ROOT, commit_all, parse_decision, run_git_command, run_process, write_files

RUNTIME = ".claude/hooks/hookkit"


@pytest.fixture
def project(create_project):
    project = create_project(guards="rm_rf, git")
    commit_all(project.root)
    assert project.evaluate_command("rm -rf a") == "deny"  # Builds the caches.
    return project


def replace_word(project, word, pathspec="."):
    """Run a repo-wide replacement, and return the runtime files that it changed."""
    script = f"git grep -l {word} -- '{pathspec}' | tee /dev/stderr | xargs sed -i s/{word}/zz/g"
    process = run_process("sh", "-c", script, cwd=project.root)
    assert process.returncode == 0, process.stderr
    names = [name for name in process.stderr.split() if name.startswith(RUNTIME + "/")]
    assert names
    return [name.removeprefix(RUNTIME + "/") for name in names]


def send_command(project, command):
    env = {"CLAUDE_HOOKS_PYTHON": ""}  # The launcher must select the interpreter.
    arguments = {"command": command}
    return project.send_hook_event("PreToolUse", env=env, tool_name="Bash", tool_input=arguments)


def restore_runtime(project, names):
    """Check that calls are blocked with `names`, then run the command that the message gives."""
    blocked = send_command(project, "ls")
    assert blocked.returncode == 2
    assert [name for name in names if name not in blocked.stderr] == []
    assert project.send_hook_event("UserPromptSubmit").returncode == 1
    command = blocked.stderr.splitlines()[-1].replace(" TEMPLATE ", f" {ROOT} ")
    assert send_command(project, command + "; rm -rf a").returncode == 2
    assert parse_decision(send_command(project, command))[0] == "allow"
    restored = run_process("sh", "-c", command, cwd=project.root)
    assert restored.returncode == 0, restored.stderr
    assert [project.evaluate_command(text) for text in ("ls", "rm -rf a")] == ["allow", "deny"]
    return command


@pytest.mark.parametrize(
    ("word", "pathspec"),
    [
        ("deny", "."),
        ("Request", "."),
        ("shell", "."),  # Also a file name in lock.json.
        ("recursive", "*/packs/*"),
        ("import", "."),  # This and the next also break __main__.py.
        ("path", "."),
    ],
)
def test_replacement_is_reported_and_restored_from_git(project, word, pathspec):
    assert restore_runtime(project, replace_word(project, word, pathspec)).startswith("git ")
    assert run_git_command(project.root, "status", "--porcelain", RUNTIME) == ""


def test_staged_replacement_is_restored_from_head(project):
    names = replace_word(project, "deny")
    run_git_command(project.root, "add", "-A")
    assert "--source=HEAD" in restore_runtime(project, names)


def test_invalid_lock_is_restored(project):
    write_files(project.runtime, {"lock.json": "<<<<<<< HEAD"})
    restore_runtime(project, ["lock.json"])


def test_uncommitted_runtime_is_generated_again(project):
    names = replace_word(project, "deny")
    run_process("rm", "-rf", ".git", cwd=project.root)
    run_git_command(project.root, "init", "-q")
    assert "cookiecutter" in restore_runtime(project, names)


def test_command_line_warns_and_does_not_cache_modified_rules(project):
    names = replace_word(project, "recursive", "*/packs/*")
    assert names[0] in project.run_cli("explain", "rm -rf a").stderr
    restore_runtime(project, names)


def test_line_endings_json_formatting_and_user_packs_are_not_modifications(project):
    for file in [*project.runtime.rglob("*.json"), *project.runtime.glob("*.py*t")]:
        if file.suffix == ".json":
            file.write_text(json.dumps(json.loads(file.read_text()), indent=7, sort_keys=True))
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    write_files(project.runtime, {"packs/own.json": '{"rules": []}', "README.md": "Edited"})
    assert [project.evaluate_command(text) for text in ("ls", "rm -rf a")] == ["allow", "deny"]
