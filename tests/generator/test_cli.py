"""A team's fork, and the `claude-hooks` command over many repos."""

import json
import os
import re
import sys
import venv

import pytest

from claude_hooks import STAGED, cli
from support import (
    ROOT,
    Project,
    commit_all,
    copy_template,
    regenerate_project,
    replace_in_file,
    run_cookiecutter,
    run_process,
    snapshot_directory,
    write_files,
)


def test_documented_fork_generates_and_updates(tmp_path):
    [pack] = re.findall(r"```json pack\n(.*?)```", (ROOT / "docs/teams.md").read_text(), re.DOTALL)
    fork = copy_template(tmp_path / "fork")
    write_files(fork / STAGED, {"hooks/hookkit/packs/acme.json": pack})
    replace_in_file(
        fork / "cookiecutter.json", '"work, git, secrets, system, infra"', '"git, acme"'
    )
    result = run_cookiecutter(tmp_path, template=fork, input="\n" * 6)
    assert re.search(r"\n +acme +\w+", result.stdout)
    project = Project(tmp_path / "my-project")
    assert [project.evaluate_command(c) for c in ("npm i", "bun i", "rm -rf a")] == [
        "deny",
        "allow",
        "allow",
    ]
    replace_in_file(fork / STAGED / "hooks/hookkit/packs/acme.json", '"yarn"', '"yarn", "bun"')
    assert regenerate_project(project.root, template=fork).returncode == 0
    assert project.evaluate_command("bun i") == "deny"
    replace_in_file(fork / STAGED / "hooks/hookkit/packs/acme.json", '"npm",', "")
    assert "does not block `npm install`" in regenerate_project(project.root, template=fork).stderr


def run_apply(capsys, *arguments):
    exit_code = cli.main(["apply", *map(str, arguments)])
    return exit_code, capsys.readouterr()


def test_apply_continues_after_failure_and_matches_cookiecutter_output(
    tmp_path, capsys, get_shared_project
):
    write_files(tmp_path, {"bad/.claude/settings.json": "{", "a=b/.keep": ""})
    (tmp_path / "a=b/.keep").unlink()
    repos = [tmp_path / name for name in ("bad", "missing", "a=b")]
    exit_code, output = run_apply(capsys, *repos, "guards=infra", "formatters=stylua")
    assert exit_code == 1
    assert "[3/3]" in output.err
    assert re.search(r"bad +failed +.*line 1, column 2", output.out)
    assert output.out.endswith("2 failed, 1 updated\n")
    assert snapshot_directory(tmp_path / "a=b") == snapshot_directory(
        get_shared_project("infra", "stylua", log="decisions").root
    )


def test_dry_run_and_check_write_nothing(create_project, capsys):
    project = create_project(guards="git")
    before = snapshot_directory(project.root)
    exit_code, output = run_apply(capsys, project.root, "--dry-run", "log=off")
    assert (exit_code, '+  "log": "off"' in output.out) == (0, True)
    assert run_apply(capsys, "--check", project.root)[0] == 0
    assert run_apply(capsys, "--check", project.root, "log=off")[0] == 1
    assert snapshot_directory(project.root) == before
    write_files(project.runtime, {"launch.py": "edited"})
    exit_code, output = run_apply(capsys, "--check", project.root)
    assert (exit_code, "launch.py" in output.out) == (1, True)


def test_invalid_answer_aborts_before_any_repo_is_processed(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        run_apply(capsys, tmp_path, "guards=gti")
    assert 'Did you mean "git"?' in capsys.readouterr().err
    assert snapshot_directory(tmp_path) == {}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_works_without_checkout(tmp_path, source):
    template, env = copy_template(tmp_path / "template"), {"HOME": os.environ["REAL_HOME"]}
    commit_all(template)
    package = f"git+file://{template}"
    if source == "wheel":
        build_result = run_process(
            sys.executable, "-m", "build", "--outdir", tmp_path / "dist", template, env=env
        )
        assert build_result.returncode == 0, build_result.stderr
        [package] = (tmp_path / "dist").glob("*.whl")
    venv.create(tmp_path / "venv", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv"]
    install_result = run_process(*pip, "install", "--no-compile", package, env=env)
    assert install_result.returncode == 0, install_result.stderr
    template.rename(tmp_path / "gone")
    write_files(tmp_path / "repo", {"ruff.toml": "", "a.py": ""})
    result = run_process(tmp_path / "venv/bin/claude-hooks", "apply", cwd=tmp_path / "repo")
    assert result.returncode == 0, result.stdout + result.stderr
    assert Project(tmp_path / "repo").evaluate_command("rm -rf ~") == "deny"
    assert json.loads((tmp_path / "repo/.claude/hookkit.json").read_text())["stop"]["checks"]
    assert "already up to date" in regenerate_project(tmp_path / "repo").stdout
