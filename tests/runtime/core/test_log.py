"""The shared log."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookkit.core.log import LOG_PATH, MAX_BYTES, MAX_VALUE_LENGTH, append_record
from support import write_files

LINE_PATTERN = re.compile(r'\d{4}-\d\d-\d\dT[\d:]{8}Z( \w+=([\w.,:/+@-]+|"([^"\\]|\\.)*"))+')


def test_each_hook_writes_one_line_without_secrets(create_project):
    checks = "A=hunter2 true; false --password hunter2; echo swordfish; A='a swordfish b' echo"
    project = create_project(guards="rm_rf", formatters="auto", stop_commands=checks)
    project.start_session()
    project.evaluate_command("TOKEN=hunter2 rm -rf hunter2")
    project.evaluate_tool_call("Write", {"file_path": "/a", "content": "hunter2"})
    project.report_edit("a.txt")
    project.send_stop()
    lines = project.log_file.read_text().splitlines()
    assert [bool(LINE_PATTERN.fullmatch(line)) for line in lines] == [True] * 5
    assert (
        "event=PreToolUse tool=Bash verdict=deny rule=rm_rf.recursive-force duration_ms="
        in lines[1]
    )
    assert "failed=false" in lines[4]
    assert re.search(r'checks="true=\d+,false=\d+,echo=\d+,check=\d+"', lines[4])
    assert "swordfish" not in project.log_file.read_text()
    assert "hunter2" not in project.log_file.read_text()
    assert project.log_file.stat().st_mode & 0o777 == 0o600


def test_payloads_are_logged_in_full_and_cannot_inject_lines(create_project):
    project = create_project(guards="rm_rf", log="payloads")
    command = "echo '\n2027-01-01T00:00:00Z verdict=deny \x1b[2J\u2028\x85' " + "a" * 100_000
    project.evaluate_command(command, session_id="a\nb \x1b")
    [line] = project.log_file.read_text().splitlines()
    assert line.isascii() and line.isprintable()
    [entry] = json.loads(project.run_cli("log", "--json").stdout)["entries"]
    assert json.loads(entry["payload"])["tool_input"]["command"] == command
    assert (entry["verdict"], entry["session"]) == ("allow", "a\nb \x1b")


def test_disabled_log_creates_no_file(create_project):
    project = create_project(guards="rm_rf", log="off")
    assert project.evaluate_command("rm -rf a") == "deny"
    assert not project.log_file.exists()


def test_concurrent_hooks_lose_no_lines_during_rotation(create_project):
    project = create_project(guards="rm_rf")
    project.log_file.write_text("x" * (MAX_BYTES - 1000) + "\n")
    with ThreadPoolExecutor(50) as pool:
        verdicts = list(pool.map(project.evaluate_command, ["ls", "rm -rf a"] * 25))
    assert verdicts == ["allow", "deny"] * 25
    padding, *lines = "".join(
        f.read_text() for f in sorted(project.log_file.parent.glob("hooks.log*"))[::-1]
    ).splitlines()
    assert padding.startswith("xxx")
    assert [bool(LINE_PATTERN.fullmatch(line)) for line in lines] == [True] * 50
    assert project.log_file.stat().st_size < 10_000


def test_a_log_that_cannot_be_written_changes_no_verdict(create_project):
    project = create_project(guards="rm_rf")
    write_files(project.root, {"precious": "kept"})
    project.log_file.symlink_to("../../precious")
    assert [project.evaluate_command(command) for command in ("ls", "rm -rf a")] == [
        "allow",
        "deny",
    ]
    assert (project.root / "precious").read_text() == "kept"


@pytest.fixture
def log_file(tmp_path):
    (tmp_path / LOG_PATH).parent.mkdir(parents=True)
    return tmp_path / LOG_PATH


def test_values_are_truncated_and_quoted_and_empty_values_omitted(tmp_path, log_file):
    append_record(str(tmp_path), {"a": "x" * (MAX_VALUE_LENGTH + 1), "b": "", "c": "y z"}, b"")
    append_record(str(tmp_path), {}, b" {\xff}\n")
    entries = [line.partition(" ")[2] for line in log_file.read_text().splitlines()]
    assert entries == [f'a={"x" * MAX_VALUE_LENGTH} c="y z"', 'payload="{\\ufffd}"']


@pytest.mark.parametrize("mode", [0o644, 0o640, 0o601])
def test_log_mode_is_restricted_to_owner(tmp_path, log_file, mode):
    log_file.touch()
    log_file.chmod(mode)
    append_record(str(tmp_path), {"a": "b"}, b"")
    assert log_file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("size", "sizes"),
    [
        (MAX_BYTES - 1, [MAX_BYTES + 24]),
        (MAX_BYTES, [25, MAX_BYTES]),
        (MAX_BYTES + 1, [25, MAX_BYTES + 1]),
    ],
)
def test_log_rotates_only_at_size_limit(tmp_path, log_file, size, sizes):
    log_file.write_bytes(b"x" * size)
    append_record(str(tmp_path), {"a": "b"}, b"")
    assert [file.stat().st_size for file in sorted(log_file.parent.iterdir())] == sizes


def test_symlink_at_log_path_is_not_followed(tmp_path, log_file):
    log_file.symlink_to(tmp_path / "elsewhere")
    append_record(str(tmp_path), {"a": "b"}, b"")
    assert not (tmp_path / "elsewhere").exists()
