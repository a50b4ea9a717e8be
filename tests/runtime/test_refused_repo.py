"""In a repository that git rejects as another user's, hooks run but never execute its config."""

import os

import pytest

from support import (
    commit_all,
    is_blocking,
    require_tools,
    run_git_command,
    run_process,
    write_files,
)

UNFORMATTED = "x  =  1\n"
SCRIPT = "git push --force origin main\nrm -rf ~\n"


@pytest.fixture
def project(create_project, monkeypatch, tmp_path):
    require_tools("ruff")
    project = create_project(
        guards="work git system", formatters="ruff", stop_commands="test ! -e broken"
    )
    files = {".gitignore": "out/\n", ".gitattributes": "* filter=trap\n", "kept.py": "x = 1\n"}
    write_files(project.root, {**files, "release.sh": SCRIPT, "inner/file": "one\n"})
    commit_all(project.root / "inner")
    commit_all(project.root)
    write_files(project.root, {"notes.txt": "The user's work.\n", "inner/file": "two\n"})
    sentinel = tmp_path / "config-ran"
    for repo in (project.root, project.root / "inner"):
        run_git_command(repo, "config", "core.fsmonitor", f"touch '{sentinel}'; false")
        run_git_command(repo, "config", "filter.trap.clean", f"touch '{sentinel}'; cat")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    if os.geteuid() == 0:
        assert run_process("chown", "-R", "12345", project.root).returncode == 0
    else:
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in run_process("git", "status", cwd=project.root).stderr
    project.start_session()
    yield project
    assert not sentinel.exists()


def test_guard_detects_committed_content(project):
    assert project.evaluate_command("sh release.sh") == "allow"
    assert project.evaluate_command("rm kept.py") == "allow"
    assert is_blocking(project.evaluate_command("rm notes.txt"))
    assert is_blocking(project.evaluate_command("git -c safe.directory='*' clean -fd"))
    write_files(project.root, {"release.sh": SCRIPT + "rm -rf /\n"})
    assert project.evaluate_command("sh release.sh") == "deny"


def test_only_files_that_git_does_not_ignore_are_formatted(project):
    write_files(project.root, {"out/built.py": UNFORMATTED, "new.py": UNFORMATTED})
    project.report_edit("out/built.py")
    project.report_edit("new.py")
    assert (project.root / "out/built.py").read_text() == UNFORMATTED
    assert (project.root / "new.py").read_text() == "x = 1\n"


def test_checks_still_run(project):
    with project.agent_call():
        write_files(project.root, {"broken": "yes\n"})
    process = project.send_stop()
    assert process.returncode == 2
    assert "test ! -e broken" in process.stderr


def test_doctor_suggests_safe_directory(project):
    process = project.run_cli("doctor")
    assert process.returncode == 1
    assert f'safe.directory "{project.root}"' in process.stdout
