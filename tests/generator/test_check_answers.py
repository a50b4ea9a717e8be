"""Suggested checks, saved checks that are off by default, and replay files."""

import json
import shlex
import shutil

import pytest

from claude_hooks import GenerationError, cli
from claude_hooks.check import Check, split_checks
from claude_hooks.check_edits import apply_edits, parse_edits
from claude_hooks.detect import detect_checks
from support import (
    Project,
    build_generator_environment,
    copy_template,
    regenerate_project,
    run_cookiecutter,
    run_process,
    snapshot_directory,
    write_files,
)

PYTHON_PACKAGE = {
    "api/pyproject.toml": "[project]\nname = 'api'\n[tool.ruff]\n[tool.pytest.ini_options]\n",
    "api/tests/test_a.py": "",
}
GO_MODULE = {"go.mod": "module a\n", "a.go": "package a\n", "a_test.go": "package a\n"}
ALL_ANSWERS = {
    "project_slug": "app",
    "guards": ["git", "infra"],
    "formatters": "none",
    "stop_commands": "a {{.ID}}; b",
    "log": "off",
    "agents": "claude, codex",
}


def read_checks(root):
    entries = Project(root).read_policy().get("stop", {}).get("checks", [])
    return [
        Check(entry["run"], entry.get("cwd", ""), (*entry.get("when", ()),)) for entry in entries
    ]


def create_repo(root, files):
    """Return the repo's enabled checks and its suggestions, of which it must have both."""
    write_files(root, files)
    enabled, suggestions = detect_checks(root)
    assert enabled and suggestions
    return enabled, suggestions


def find_commands(output, program):
    return [line.strip() for line in output.splitlines() if line.strip().startswith(f"{program} ")]


def run_printed_command(command, cwd):
    result = run_process("bash", "-c", command, cwd=cwd, env=build_generator_environment())
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_summary_lists_suggestions_and_printed_command_adds_them(tmp_path):
    repo = tmp_path / "my repo"
    enabled, suggestions = create_repo(repo, PYTHON_PACKAGE)
    output = regenerate_project(repo).stdout
    assert read_checks(repo) == enabled
    for check, reason in suggestions:
        assert f"{check.run} (in api) is off: {reason}" in output
    [command] = find_commands(output, "cookiecutter")
    assert not find_commands(run_printed_command(command, tmp_path), "cookiecutter")
    expected = enabled + [suggestion.check for suggestion in suggestions]
    assert all(check.cwd and check.when for check in expected)
    assert read_checks(repo) == expected
    before = snapshot_directory(repo)
    for answers in ([], ["stop_commands=+suggested"]):
        assert regenerate_project(repo, *answers).returncode == 0
        assert snapshot_directory(repo) == before


def test_prompt_lists_suggestions_and_accepts_suggested_keyword(tmp_path):
    enabled, suggestions = create_repo(tmp_path, PYTHON_PACKAGE)
    result = run_cookiecutter(tmp_path, "-f", input=".\n\n\n+sugested\n+suggested\n\n\n")
    assert 'did you mean "+suggested"' in result.stderr
    assert suggestions[0].reason in result.stdout.partition("[4/6]")[0]
    assert read_checks(tmp_path) == enabled + [suggestion.check for suggestion in suggestions]


def test_apply_adds_suggestions_per_repo_and_prints_removal_commands(tmp_path, capsys):
    repos = {tmp_path / "a": PYTHON_PACKAGE, tmp_path / "b": GO_MODULE}
    detections = {root: create_repo(root, files) for root, files in repos.items()}
    assert cli.main(["apply", *map(str, repos), "stop_commands=+suggested"]) == 0
    for root, (enabled, suggestions) in detections.items():
        assert read_checks(root) == enabled + [suggestion.check for suggestion in suggestions]
    capsys.readouterr()
    assert cli.main(["apply", *map(str, repos)]) == 0
    for command in find_commands(capsys.readouterr().out, "claude-hooks"):
        assert cli.main(shlex.split(command)[1:]) == 0
    for root, (enabled, _) in detections.items():
        assert read_checks(root) == enabled


def test_printed_removal_commands_remove_their_checks(tmp_path):
    template = copy_template(tmp_path / "template")
    shutil.make_archive(template, "zip", tmp_path, template.name)
    repo = tmp_path / "repo"
    write_files(repo, {"web app/a": ""})
    answer = "mypy; pytest -k 'a; {{b}}'; do (npm test) in 'web app' when *.js; npm test"
    assert "Saved:" not in regenerate_project(repo, f"stop_commands={answer}").stdout
    entries = Project(repo).read_policy()["stop"]["checks"]
    entries[1]["timeout"] = 5
    Project(repo).update_policy("stop", checks=entries)
    output = regenerate_project(repo, template="../template.zip").stdout
    expected = split_checks(answer)
    assert read_checks(repo) == expected
    for command in find_commands(output, "cookiecutter"):
        assert "conflicts" not in run_printed_command(command, tmp_path)
        del expected[1]
        assert read_checks(repo) == expected
    assert expected == [Check("mypy")]


def test_removing_last_check_removes_stop_section(tmp_path):
    regenerate_project(tmp_path, "stop_commands=pytest")
    assert "your edits" not in regenerate_project(tmp_path, "stop_commands=-pytest").stdout
    assert "stop" not in Project(tmp_path).read_policy()


@pytest.mark.parametrize(
    ("answer", "expected", "note_count"),
    [
        ("+c; -a", "do (b) in web when *.js; c", 0),
        ("-do (b) in web", "a", 0),
        ("-b", "a; do (b) in web when *.js", 1),
        ("+a; + Suggested", "a; do (b) in web when *.js", 1),
        ("c --fix; +d", "c --fix; d", 0),
        ("none; +d", "d", 0),
        ("", "none", 0),
    ],
)
def test_signed_items_modify_saved_checks(tmp_path, answer, expected, note_count):
    edits = parse_edits(answer)
    saved = split_checks("a; do (b) in web when *.js")
    edited = apply_edits(edits, saved if edits.replacement is None else edits.replacement, tmp_path)
    assert (edited.checks, len(edited.notes)) == (split_checks(expected), note_count)


@pytest.mark.parametrize("answer", ["+", "-none", "--a", "suggested", "+suggested, a", "+a; -a"])
def test_invalid_signed_items_are_rejected(answer):
    with pytest.raises(GenerationError, match="stop_commands: "):
        parse_edits(answer)


@pytest.mark.parametrize("answer", ["", "+suggested", "pytest -x"])
def test_replay_detects_checks_in_the_target_repo(tmp_path, answer):
    env = {"HOME": str(tmp_path / "home")}
    create_repo(tmp_path / "a", PYTHON_PACKAGE)
    enabled, suggestions = create_repo(tmp_path / "b", GO_MODULE)
    run_cookiecutter(tmp_path / "a", "-f", input=f".\n\n\n{answer}\n\n\n", env=env)
    result = run_cookiecutter(tmp_path / "b", "-f", "--replay", env=env)
    assert result.returncode == 0, result.stderr
    expected = {
        "": enabled,
        "+suggested": enabled + [suggestion.check for suggestion in suggestions],
    }
    assert read_checks(tmp_path / "b") == expected.get(answer, [Check(answer)])


@pytest.mark.parametrize("omitted_key", [None, "project_slug", "stop_commands"])
def test_replay_file_prompts_only_for_omitted_answers(tmp_path, omitted_key):
    answers = {key: value for key, value in ALL_ANSWERS.items() if key != omitted_key}
    write_files(tmp_path, {"answers.json": json.dumps({"cookiecutter": answers})})
    stdin_text = f"{ALL_ANSWERS[omitted_key]}\n" if omitted_key else ""
    result = run_cookiecutter(tmp_path, "--replay-file", "answers.json", input=stdin_text)
    assert result.returncode == 0, result.stderr
    policy = Project(tmp_path / "app").read_policy()
    assert (policy["guards"]["packs"], policy["log"]) == (["git", "infra"], "off")
    assert read_checks(tmp_path / "app") == [Check("a {{.ID}}"), Check("b")]
    assert (tmp_path / "app/.codex/hooks.json").exists()
