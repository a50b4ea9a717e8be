"""The runtime stays out of searches, spell checks and published packages."""

import json

import pytest

from claude_hooks import packaging
from support import commit_all, regenerate_project, require_tools, run_process, write_files

RUNTIME = ".claude/hooks/hookkit"
CRATE = '[package]\nname = "a"\nversion = "1.0.0"\nedition = "2021"\n'
HATCH = '[build-system]\nbuild-backend = "hatchling.build"\n'


def read_output_lines(directory, *command):
    require_tools(command[0])
    process = run_process(*command, cwd=directory)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout.splitlines()


def test_runtime_is_hidden_from_grep_glob_and_typos(create_project):
    root = create_project(guards="git").root
    write_files(root, {"app.py": "import os\n"})
    commit_all(root)
    assert read_output_lines(root, "rg", "--hidden", "-g", "!.git", "-l", "import", ".") == [
        "./app.py"
    ]
    # Claude Code's Glob tool reads no ignore file.
    files = read_output_lines(root, "rg", "--files", "--hidden", "--no-ignore", "-g", "**/*.py")
    assert sorted(files) == [f"{RUNTIME}/__main__.py", f"{RUNTIME}/launch.py", "app.py"]
    files = read_output_lines(root, "typos", "--hidden", "--files")
    assert "./.claude/hookkit.json" in files
    assert [name for name in files if RUNTIME + "/" in name] == []


@pytest.mark.parametrize("fields", [{}, {"files": [".claude"]}])
def test_npm_package_has_runtime_only_if_it_lists_the_directory(tmp_path, fields):
    write_files(tmp_path, {"package.json": json.dumps({"name": "a", "version": "1.0.0", **fields})})
    assert regenerate_project(tmp_path, "stop_commands=").returncode == 0
    output = read_output_lines(tmp_path, "npm", "pack", "--dry-run", "--json", "--offline")
    packed = {name for name in "".join(output).split('"') if name.startswith(RUNTIME + "/")}
    lock = json.loads((tmp_path / RUNTIME / "lock.json").read_bytes())
    all_files = {f"{RUNTIME}/{name}" for name in (*lock["files"], "lock.json")}
    assert packed == (all_files if fields else set())


def test_summary_line_excludes_directory_from_crate(tmp_path):
    write_files(tmp_path, {"Cargo.toml": CRATE, "src/lib.rs": ""})
    output = regenerate_project(tmp_path, "stop_commands=").stdout
    [line] = [line for line in output.splitlines() if "Packaging:" in line]
    commit_all(tmp_path)
    command = ("cargo", "package", "--list", "--allow-dirty", "--offline")
    assert f"{RUNTIME}/launch.py" in read_output_lines(tmp_path, *command)
    write_files(tmp_path, {"Cargo.toml": CRATE + line.partition("Cargo.toml: ")[2]})
    assert [name for name in read_output_lines(tmp_path, *command) if ".claude" in name] == []
    assert list(packaging.suggest_exclusions(tmp_path)) == []


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Cargo.toml", CRATE + "publish = false", []),
        ("Cargo.toml", "[workspace", []),
        ("pyproject.toml", HATCH, ['exclude = [".claude"]']),
        ("pyproject.toml", HATCH + '[tool.hatch.build.targets.sdist]\ninclude = ["a"]', []),
        ("pyproject.toml", '[build-system]\nrequires = ["setuptools-scm"]', ["prune .claude"]),
        ("pyproject.toml", '[build-system]\nrequires = ["setuptools"]', []),
    ],
)
def test_exclusion_is_suggested_only_when_required(tmp_path, name, text, expected):
    write_files(tmp_path, {name: text})
    assert [line.partition(": ")[2] for line in packaging.suggest_exclusions(tmp_path)] == expected
