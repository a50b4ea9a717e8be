"""The hook and `explain` resolve formatters identically, and import only the required ones."""

import json
import re
import sys

import pytest

from hookkit.formatting import registry
from support import RUNTIME_SOURCE, commit_all, run_git_command, run_process, write_files


def test_explain_matches_hook_in_worktree(create_project, tmp_path):
    project = create_project(formatters="auto")
    project.update_policy(
        "format", custom=[{"name": "ours", "files": "*.txt", "run": ["tidy-text"]}]
    )
    commit_all(project.root)
    worktree = tmp_path.resolve() / "worktree"
    run_git_command(project.root, "worktree", "add", "-q", worktree)
    file = worktree / "a.txt"
    file.write_text("untidy\n")

    def explain_formatter():
        return json.loads(project.run_cli("explain", "--json", "--file", file).stdout)["formatter"]

    assert explain_formatter() == {"name": "ours", "note": "skipped: not installed"}
    # Only the main checkout has the program, as after `git worktree add`.
    write_files(project.root, {"node_modules/.bin/tidy-text": '#!/bin/sh\npwd > "$1"\n'})
    (project.root / "node_modules/.bin/tidy-text").chmod(0o755)
    project.report_edit(file)
    assert file.read_text() == f"{worktree}\n"
    assert explain_formatter()["note"].startswith(f"run in {worktree};")


@pytest.mark.parametrize(
    ("name", "loaded"),
    [("a.txt", set()), ("a.go", {"gofmt"}), ("a.py", {"black", "ruff", "dprint"})],
)
def test_edit_imports_only_formatters_for_suffix(create_project, name, loaded):
    project = create_project(formatters="auto")
    write_files(project.root, {name: ""})
    payload = project.build_payload(
        "PostToolUse",
        tool_name="Edit",
        tool_input={"file_path": project.root / name},
        tool_response={"originalFile": ""},
    )
    argv = [sys.executable, "-I", "-S", "-v", project.runtime, "hook", "after"]
    env = {"CLAUDE_PROJECT_DIR": str(project.root)}
    process = run_process(*argv, cwd=project.root, env=env, input=payload)
    assert (process.returncode, process.stdout) == (0, "")
    assert set(re.findall(r"import 'hookkit\.formatting\.tools\.(\w+)'", process.stderr)) == loaded


def test_every_formatter_is_registered_under_module_name():
    modules = {path.stem for path in RUNTIME_SOURCE.glob("formatting/tools/[a-z]*.py")} - {"custom"}
    modules.discard("cargo")  # A helper module of rustfmt.
    assert modules == {name.replace("-", "_") for name in registry.SUFFIXES}
    assert [registry.load_formatter(name).name for name in registry.SUFFIXES] == list(
        registry.SUFFIXES
    )
