"""Which checks run at a stop, in which worktree, and that blocking terminates."""

import json
import os
from pathlib import Path

import pytest

from hookkit.storage.store import Store
from support import Project, commit_all, run_git_command, write_files

RECORD_RUN = "echo >> ../runs"


class RecordingProject(Project):
    def stop_runs_check(self, **fields):
        """Send one Stop event and return whether the check ran."""
        (self.root.parent / "runs").unlink(missing_ok=True)
        self.send_stop(**fields)
        return (self.root.parent / "runs").exists()


@pytest.fixture
def project(create_project):
    project = RecordingProject(create_project(stop_commands=RECORD_RUN).root)
    write_files(project.root, {"src/a": "1", "src/b": "1", "docs/a": "1", ".gitignore": "*.log\n"})
    commit_all(project.root)
    write_files(project.root, {"src/a": "dirty before the start"})
    return project


def get_store_directory(project):
    return Path(Store(str(project.root)).directory)


def edit_preserving_size_and_mtime(root):
    before = os.stat(root / "src/a")
    write_files(root, {"src/a": "dirty before the START"})
    os.utime(root / "src/a", ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "a second edit": edit_preserving_size_and_mtime,
    "an untracked file": lambda root: write_files(root, {"new/a \n\u00e9": ""}),
    "a deletion": lambda root: (root / "src/b").unlink(),
    "a revert": lambda root: write_files(root, {"src/a": "1"}),
    "a mode": lambda root: (root / "src/b").chmod(0o755),
    "a database": lambda root: (root / "a.db").write_bytes(b"SQLite format 3".ljust(512, b"\0")),
    "a link": lambda root: (root / "link").symlink_to("missing"),
    "a commit": lambda root: (write_files(root, {"src/b": "2"}), commit_all(root)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_runs_the_checks_once(project, change):
    project.start_session()
    assert not project.stop_runs_check()
    with project.agent_call():
        CHANGES[change](project.root)
    assert [project.stop_runs_check(), project.stop_runs_check()] == [True, False]


def test_identical_content_staging_and_ignored_files_skip_checks(project):
    project.start_session()
    with project.agent_call():
        write_files(
            project.root, {"src/a": "dirty before the start", "src/b": "1", "a.log": "ignored"}
        )
        run_git_command(project.root, "add", "-A")
    assert not project.stop_runs_check()


def test_content_that_passed_before_is_not_checked_again(project):
    project.start_session()
    for content, expected in (("2", True), ("3", True), ("2", False)):
        with project.agent_call():
            write_files(project.root, {"src/b": content})
        assert project.stop_runs_check() == expected


def test_submodule_changes_trigger_checks(project, tmp_path):
    write_files(tmp_path, {"library/src/a": "1"})
    commit_all(tmp_path / "library")
    run_git_command(project.root, "submodule", "add", "-q", tmp_path / "library", "lib")
    project.update_policy("stop", checks=[{"run": RECORD_RUN, "when": "lib/src/**"}])
    commit_all(project.root)
    project.start_session()
    assert not project.stop_runs_check()
    for content in ("2", "3"):
        with project.agent_call():
            write_files(project.root, {"lib/src/a": content})
        assert [project.stop_runs_check(), project.stop_runs_check()] == [True, False]


def test_when_limits_check_to_matching_changes(project):
    project.update_policy("stop", checks=[{"run": RECORD_RUN, "when": ["{src,lib}/**"]}])
    project.start_session()
    with project.agent_call():
        write_files(project.root, {"docs/a": "2"})
    assert not project.stop_runs_check()
    with project.agent_call():
        write_files(project.root, {"src/b": "2"})
        commit_all(project.root)
    assert project.stop_runs_check()
    with project.agent_call():
        write_files(project.root, {"docs/a": "3"})
    assert not project.stop_runs_check()
    project.update_policy("stop", checks=[{"run": RECORD_RUN + " # edited", "when": ["other/**"]}])
    assert project.stop_runs_check()


def test_always_runs_check_at_every_stop(project):
    project.update_policy("stop", checks=[{"run": RECORD_RUN, "always": True}])
    project.start_session()
    assert [project.stop_runs_check(), project.stop_runs_check()] == [True, True]


@pytest.mark.parametrize("source", ["resume", "compact"])
def test_earlier_changes_persist_across_resume_and_compact(project, source):
    project.start_session()
    with project.agent_call():
        write_files(project.root, {"src/b": "2"})
    project.start_session(source)
    assert project.stop_runs_check()
    project.start_session(source, session_id="unrecorded")
    assert project.stop_runs_check(session_id="unrecorded")


def test_checks_run_when_state_is_corrupt_or_outside_git(project, create_project):
    project.start_session()
    [state_file] = get_store_directory(project).glob("conversations/*.checks")
    state_file.write_text("{damaged")
    assert project.stop_runs_check()
    outside_git = RecordingProject(create_project("plain", stop_commands=RECORD_RUN).root)
    outside_git.start_session()
    assert [outside_git.stop_runs_check(), outside_git.stop_runs_check()] == [True, True]


def test_project_ignored_by_parent_repository_is_treated_as_outside_git(create_project, tmp_path):
    project = RecordingProject(create_project(stop_commands=RECORD_RUN).root)
    write_files(tmp_path, {".gitignore": "*\n"})
    commit_all(tmp_path)
    project.start_session()
    assert project.stop_runs_check()


def test_git_index_is_not_modified(project):
    # `git status` with default options would now rewrite the index.
    os.utime(project.root / "src/b", (1, 1))
    before = (project.root / ".git/index").read_bytes()
    project.start_session()
    project.send_stop()
    assert (project.root / ".git/index").read_bytes() == before


def test_a_failure_is_rechecked_until_the_limit_and_again_next_turn(project):
    project.update_policy("stop", checks=[{"run": "grep -q 1 src/b"}], max_blocks=2)
    assert project.run_cli("check").returncode == 0
    project.start_session()
    for content in ("2", "3"):
        with project.agent_call():
            write_files(project.root, {"src/b": content})
        stops = [project.send_stop(is_retry=is_retry) for is_retry in (False, True, True, True)]
        assert [process.returncode for process in stops] == [2, 2, 0, 0]
        assert "still fail: `grep -q 1 src/b`" in json.loads(stops[2].stdout)["systemMessage"]


def test_blocking_terminates_when_state_is_unwritable(project):
    project.update_policy("stop", checks=[{"run": "false"}])
    write_files(get_store_directory(project), {"conversations": "a file, not a directory"})
    assert [project.send_stop(is_retry=is_retry).returncode for is_retry in (False, True)] == [2, 0]


def test_state_is_per_conversation_and_old_state_is_evicted(project):
    project.start_session(session_id="../old")
    [old_record] = get_store_directory(project).glob("conversations/*.record")
    os.utime(old_record, (1, 1))
    project.start_session()
    with project.agent_call():
        write_files(project.root, {"src/b": "2"})
    project.start_session(session_id="two")
    assert [project.stop_runs_check(session_id="two"), project.stop_runs_check()] == [False, True]
    assert not old_record.exists()


def test_old_versions_are_deleted_from_a_store_without_undo(project):
    project.start_session()
    store = Store(str(project.root))
    old_id, current_id = store.add_object(b"old"), store.add_object(b"dirty before the start")
    for path in get_store_directory(project).glob("contents/*"):
        os.utime(path, (1, 1))
    project.start_session(session_id="two")
    assert store.read_object(old_id) is None
    assert store.read_object(current_id) == b"dirty before the start"


def test_checked_worktree_is_selected_by_cwd(project, tmp_path):
    project.update_policy("stop", checks=[{"run": "pwd; false", "cwd": "src"}])
    run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
    write_files(project.root, {"clone/a": ""})
    commit_all(project.root / "clone")
    root_by_cwd = {
        project.root / "docs": project.root,
        project.root / "clone": project.root,
        tmp_path: project.root,
        tmp_path / "deleted": project.root,
        tmp_path / "side/docs": tmp_path / "side",
    }
    for cwd, expected_root in root_by_cwd.items():
        [result] = json.loads(project.send_stop(cwd=cwd, session_id=cwd).stderr)["results"]
        assert result["stdout"] == str(expected_root / "src")


def test_nested_worktree_does_not_trigger_main_checkout_checks(project):
    project.start_session()
    with project.agent_call():
        run_git_command(project.root, "worktree", "add", "-q", ".claude/worktrees/side")
    assert not project.stop_runs_check()


def test_check_result_is_not_cached_when_files_change_during_run(project):
    project.update_policy("stop", checks=[{"run": f"{RECORD_RUN}; echo good > src/b"}])
    project.start_session()
    for _ in range(2):
        with project.agent_call():
            write_files(project.root, {"src/b": "bad"})
        assert project.stop_runs_check()


def test_when_applies_in_worktree_and_across_first_commit(create_project, tmp_path):
    project = RecordingProject(create_project(stop_commands=RECORD_RUN).root)
    project.update_policy("stop", checks=[{"run": RECORD_RUN, "when": "web"}])
    run_git_command(project.root, "init", "-q")
    project.start_session()
    with project.agent_call():
        commit_all(project.root)
        run_git_command(project.root, "worktree", "add", "-q", tmp_path / "side")
    assert [project.stop_runs_check(), project.stop_runs_check(cwd=tmp_path / "side")] == [
        False,
        False,
    ]
    with project.agent_call(cwd=tmp_path / "side"):
        write_files(tmp_path / "side", {"web/a": ""})
    assert project.stop_runs_check(cwd=tmp_path / "side")
