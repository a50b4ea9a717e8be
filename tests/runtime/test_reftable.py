"""The hooks behave identically whether git stores refs in files or in a reftable."""

import pytest

from hookkit.core.git import read_head_reflog
from support import commit_all, require_tools, run_git_command, run_process, write_files


@pytest.fixture(params=["files", "reftable"])
def project(request, create_project, recent_git):
    require_tools("ruff")
    project = create_project(formatters="ruff", stop_commands="test ! -e broken")
    run_git_command(project.root, "init", "-q", "-b", "main", f"--ref-format={request.param}")
    commit_all(project.root)
    return project


def test_a_failure_committed_in_a_new_worktree_blocks(project, tmp_path):
    project.start_session()
    with project.agent_call():
        run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
        write_files(tmp_path / "side", {"broken": ""})
        commit_all(tmp_path / "side")
    assert project.send_stop(cwd=tmp_path / "side").returncode == 2


def test_a_commit_in_an_existing_worktree_runs_the_checks(project, tmp_path):
    project.update_policy("stop", checks=[{"run": "git log -1 --format=%s | grep -v WIP"}])
    run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
    project.start_session(cwd=tmp_path / "side")
    with project.agent_call(cwd=tmp_path / "side"):
        run_git_command(tmp_path / "side", "commit", "-q", "--allow-empty", "-m", "WIP")
    assert project.send_stop(cwd=tmp_path / "side").returncode == 2


def test_the_result_of_a_stash_pop_is_not_formatted(project):
    middle = "".join(f"name_{index} = {index}\n" for index in range(10))
    write_files(project.root, {"a.py": f"first = 1\n{middle}last = 1\n"})
    commit_all(project.root)
    write_files(project.root, {"a.py": f"first  =  2\n{middle}last = 1\n"})
    run_git_command(project.root, "stash", "-q")
    write_files(project.root, {"a.py": f"first = 1\n{middle}last = 2\n"})
    commit_all(project.root)
    project.start_session()
    with project.agent_call():
        run_git_command(project.root, "stash", "pop", "-q")
    assert project.send_stop().returncode == 0
    assert (project.root / "a.py").read_text() == f"first  =  2\n{middle}last = 2\n"


def test_nothing_is_formatted_during_a_cherry_pick(project):
    run_git_command(project.root, "switch", "-q", "-c", "other")
    write_files(project.root, {"conflict": "theirs\n"})
    commit_all(project.root)
    run_git_command(project.root, "switch", "-q", "main")
    write_files(project.root, {"conflict": "ours\n"})
    commit_all(project.root)
    project.start_session()
    with project.agent_call():
        assert run_process("git", "cherry-pick", "other", cwd=project.root).returncode == 1
        write_files(project.root, {"a.py": "x  =  1\n"})
    assert project.send_stop().returncode == 0
    assert (project.root / "a.py").read_text() == "x  =  1\n"


def test_worktree_owned_by_another_user_reports_its_head_and_reflog(project, tmp_path, monkeypatch):
    run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
    commit_all(tmp_path / "side")
    expected = run_git_command(tmp_path / "side", "rev-parse", "HEAD").strip()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert "safe.directory" in run_process("git", "status", cwd=tmp_path / "side").stderr
    assert read_head_reflog(str(tmp_path / "side"))[-1][1] == expected
