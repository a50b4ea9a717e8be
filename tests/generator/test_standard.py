"""A team's standard with no fork: signed answers, packs from files, and required packs."""

import json
import re

import pytest

from claude_hooks import GenerationError, cli
from claude_hooks.repo import Repo
from claude_hooks.resolution import resolve_answers
from claude_hooks.template import Template
from support import (
    ROOT,
    Project,
    commit_all,
    regenerate_project,
    run_cookiecutter,
    run_git_command,
    snapshot_directory,
    write_files,
)

[ACME] = re.findall(r"```json pack\n(.*?)```", (ROOT / "docs/teams.md").read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def pack_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ("acme.json", "my packs/acme.json", "rm-rf.json", "custom.json", "a.b.json")
    write_files(tmp_path, dict.fromkeys(names, ACME))
    write_files(tmp_path, {"empty.json": "", "typo.json": ACME.replace('"reason"', '"reson"')})


def run_apply(capsys, *arguments):
    exit_code = cli.main(["apply", *map(str, arguments)])
    return exit_code, capsys.readouterr().out


@pytest.mark.parametrize(
    ("key", "answer", "expected"),
    [
        ("guards", "+RM-RF, -infra,-system", "work, git, secrets, rm_rf"),
        ("guards", "+git -fastled -gone", "work, git, secrets, system, infra"),
        ("guards", "-work -git -secrets -system -infra", "none"),
        ("guards", "-infra +./my packs/acme.json -system", "work, git, secrets, acme"),
        ("guards", "git acme.json", "git, acme"),
        ("formatters", "+ruff", "auto, ruff"),
        ("agents", "+gemini,-claude", "gemini"),
    ],
)
def test_signed_names_modify_default_without_saved_answer(tmp_path, key, answer, expected):
    assert (
        resolve_answers({key: answer}, Template(ROOT), Repo(tmp_path)).answers.to_text()[key]
        == expected
    )


@pytest.mark.parametrize(
    ("key", "answer", "message"),
    [
        ("guards", "git,+infra", "mixes signed and unsigned names"),
        ("guards", "+git,-git", "both added and removed"),
        ("guards", "+ git", "a name must follow"),
        ("guards", "-rm_fr", 'Did you mean "rm_rf"'),
        ("guards", "+acme", "not offered"),
        ("guards", "+./missing.json", "cannot read .*missing.json"),
        ("guards", "+./rm-rf.json", "is built in"),
        ("guards", "+./custom.json", "is built in"),
        ("guards", "+./a.b.json", "Rename the file"),
        ("guards", "+./empty.json", "is empty"),
        ("guards", "+./typo.json", r'typo.json: rules\[0\]: unknown key "reson"'),
        ("formatters", "-nothing", "not offered"),
        ("agents", "-claude", "at least one"),
    ],
)
def test_invalid_answers_are_rejected(tmp_path, key, answer, message):
    with pytest.raises(GenerationError, match=message):
        resolve_answers({key: answer}, Template(ROOT), Repo(tmp_path))


def test_signed_answer_applies_to_repos_with_different_packs(create_project, capsys):
    first, second = create_project("a", guards="rm_rf"), create_project("b", guards="git")
    command = ("a", "b", "guards=+./acme.json,-rm_rf")
    assert run_apply(capsys, *command)[0] == 0
    assert first.read_policy()["guards"]["packs"] == ["acme"]
    assert second.read_policy()["guards"]["packs"] == ["git", "acme"]
    assert run_apply(capsys, *command, "--check")[0] == 0


def test_added_pack_is_preserved_replaced_and_removed(create_project, tmp_path, capsys):
    project = create_project("app", guards="rm_rf", log="off")
    before = snapshot_directory(project.root)
    write_files(tmp_path, {"acme.json": "\ufeff" + ACME.replace("\n", "\r\n")})
    result = run_cookiecutter(
        tmp_path, "-f", "--no-input", "project_slug=app", "guards=+./acme.json"
    )
    assert result.returncode == 0, result.stderr
    assert (project.runtime / "packs/acme.json").read_bytes() == ACME.encode()
    assert str(tmp_path) not in (project.runtime / "lock.json").read_text()
    (tmp_path / "acme.json").unlink()
    assert regenerate_project(project.root, "guards=+fastled").returncode == 0
    assert (project.evaluate_command("npm i"), project.evaluate_command("bun i")) == (
        "deny",
        "allow",
    )
    write_files(tmp_path, {"acme.json": ACME.replace('"yarn"', '"yarn", "bun"')})
    assert run_apply(capsys, "app", "guards=+acme.json")[0] == 0
    assert project.evaluate_command("bun i") == "deny"
    write_files(project.runtime, {"packs/acme.json": ACME})
    assert "acme.json is edited by hand" in run_apply(capsys, "app")[1]
    assert run_apply(capsys, "app", "guards=+acme.json")[0] == 1
    (project.runtime / "packs/acme.json").unlink()
    assert "acme.json is missing" in run_apply(capsys, "app")[1]
    for _ in range(2):
        assert run_apply(capsys, "app", "guards=-acme,-fastled")[0] == 0
        assert snapshot_directory(project.root) == before


def test_all_examples_of_added_pack_are_verified(create_project, tmp_path, capsys):
    project = create_project("app", guards="rm_rf")
    before, pack = snapshot_directory(project.root), json.loads(ACME)
    pack["rules"][0]["examples"]["block"].append("bun install")
    write_files(tmp_path, {"acme.json": json.dumps(pack)})
    exit_code, output = run_apply(capsys, "app", "guards=+./acme.json")
    assert (exit_code, snapshot_directory(project.root)) == (1, before)
    assert 'the rule "acme.pnpm" does not block `bun install`' in output


def test_removed_required_pack_fails_check_and_is_restored(create_project, tmp_path, capsys):
    project = create_project("app", guards="rm_rf")
    write_files(tmp_path, {"acme.json": json.dumps({**json.loads(ACME), "required": True})})
    assert run_apply(capsys, "app", "guards=+./acme.json")[0] == 0
    project.update_policy("guards", packs=[])
    doctor = project.run_cli("doctor")
    assert (doctor.returncode, '"acme" is required' in doctor.stdout) == (1, True)
    exit_code, output = run_apply(capsys, "app", "--check")
    assert (exit_code, '"acme" is required' in output) == (1, True)
    assert run_apply(capsys, "app")[0] == 0
    assert project.read_policy()["guards"]["packs"] == ["acme"]


def test_local_policy_is_ignored_by_git_and_skipped_by_updates(create_project, tmp_path):
    commit_all(create_project("app", guards="rm_rf").root)
    run_git_command(tmp_path, "clone", "-q", "app", "clone")
    clone = Project(tmp_path / "clone")
    write_files(clone.root, {".claude/hookkit.local.json": "{broken"})
    assert regenerate_project(clone.root).returncode == 0
    assert run_git_command(clone.root, "status", "--porcelain") == ""
    assert regenerate_project(clone.root, "guards=none").returncode == 0
    assert "local" not in run_git_command(clone.root, "status", "--porcelain", "-uall")


def test_only_built_in_packs_are_marked_generated(create_project, capsys):
    project = create_project("app", guards="rm_rf")
    assert run_apply(capsys, "app", "guards=+./acme.json")[0] == 0
    run_git_command(project.root, "init", "-q")
    for attribute in ("linguist-generated", "gitlab-generated"):
        output = run_git_command(
            project.runtime, "check-attr", attribute, "packs/acme.json", "packs/rm_rf.json"
        )
        assert [line.split()[-1] for line in output.splitlines()] == ["unset", "set"]


def test_registered_handlers_are_updated_and_removed_with_hooks(create_project, capsys):
    project = create_project("app", guards="rm_rf")
    local_settings = project.root / ".claude/settings.local.json"
    local_settings.write_text('{"model": "mine"}')
    assert project.run_cli("register").returncode == 0
    registered_settings = local_settings.read_text()
    assert "Stop" not in registered_settings
    assert run_apply(capsys, "app", "stop_commands=true")[0] == 0
    assert "Stop" in json.loads(local_settings.read_text())["hooks"]
    assert "Run `register` again" not in project.run_cli("doctor").stdout
    local_settings.write_text(registered_settings)
    assert "Run `register` again" in project.run_cli("doctor").stdout
    local_settings.write_text("{broken")
    assert run_apply(capsys, "app")[0] == 0
    local_settings.write_text(registered_settings)
    assert run_apply(capsys, "app", "guards=none", "stop_commands=none")[0] == 0
    assert json.loads(local_settings.read_text()) == {"model": "mine"}
