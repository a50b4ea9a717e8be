"""`hookkit undo` in a generated project, together with the hooks' checkpoints."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from support import PYTHON, commit_all, isolation, run_git_command, run_process, write_files


@pytest.fixture
def project(create_project, state_directory):
    project = create_project(guards="work")
    run_git_command(project.root, "init", "-q")
    commit_all(project.root)
    return project


def run_undo(project, *arguments):
    process = project.run_cli("undo", *arguments)
    assert process.returncode == 0, process.stderr
    return process


def test_loss_is_restored_without_closing_hook(project):
    write_files(project.root, {"notes.md": "mine"})
    project.evaluate_command("./program")
    (project.root / "notes.md").unlink()
    assert "notes.md" in run_undo(project).stderr
    assert (project.root / "notes.md").read_text() == "mine"


def test_undo_by_agent_is_neither_a_loss_nor_its_work(project):
    write_files(project.root, {"notes.md": "mine"})
    with project.agent_call():
        (project.root / "notes.md").unlink()
    arguments = []
    for is_restored in (True, False, True):
        with project.agent_call("python3 .claude/hooks/hookkit undo") as reply:
            arguments = run_undo(project, *arguments).stdout.split()[-2:]
        assert ((project.root / "notes.md").exists(), reply) == (is_restored, {})
    with project.agent_call() as reply:
        (project.root / "notes.md").unlink()
    assert "notes.md" in reply["systemMessage"]


def test_read_only_store_restores_missing_files_and_refuses_replacement(project, state_directory):
    write_files(project.root, {"deleted": "1", "replaced": "2"})
    with project.agent_call():
        (project.root / "deleted").unlink()
        write_files(project.root, {"replaced": "other"})
    shell = 'mount --bind -o ro "$0" "$0" && "$@" deleted && "$@" replaced'
    command = ("sh", "-c", shell, state_directory, PYTHON, project.runtime, "undo")
    process = run_process(*isolation.get_unshare_prefix(mounts=True), *command, cwd=project.root)
    assert "outside the sandbox" in process.stderr
    assert [(project.root / name).read_text() for name in ("deleted", "replaced")] == ["1", "other"]
    assert not (project.root / ".git/hookkit").exists()


def connect_database(project):
    connection = sqlite3.connect(project.root / "app.db", isolation_level=None)
    connection.execute("pragma journal_mode = wal")
    return closing(connection)


def test_database_is_restored_while_open(project):
    with connect_database(project) as server:
        server.executescript("create table notes(text); insert into notes values ('mine')")
        server.execute("pragma wal_checkpoint(truncate)")
        with project.agent_call():
            server.executescript("drop table notes; create table other(id)")
        report = run_undo(project, "app.db").stdout
        assert server.execute("select * from notes").fetchall() == [("mine",)]
        run_undo(project, *report.split()[-2:])
        assert server.execute("select name from sqlite_master").fetchall() == [("other",)]


def test_database_is_restored_beside_stale_wal(project):
    with connect_database(project) as server:
        server.executescript("create table notes(text); insert into notes values ('mine')")
        with project.agent_call():
            server.execute("drop table notes")
            (project.root / "app.db").unlink()
        run_undo(project, "app.db")
        query = "print(*__import__('sqlite3').connect('app.db').execute('select * from notes'))"
        assert run_process(PYTHON, "-c", query, cwd=project.root).stdout == "('mine',)\n"


def test_store_is_guarded_and_doctor_names_it(project, state_directory):
    write_files(project.root, {"video.bin": ""})
    os.truncate(project.root / "video.bin", 101 << 20)
    project.evaluate_command("./program")
    assert "hookkit.self" in project.run_cli("explain", f"rm -rf {state_directory}/v2").stdout
    findings = json.loads(project.run_cli("doctor", "--json").stdout)["findings"]
    [message] = [finding["message"] for finding in findings if finding["check"] == "store"]
    assert str(state_directory) in message and "video.bin" in message
