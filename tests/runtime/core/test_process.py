"""Running real programs: exit codes, output and timeouts."""

import os
import time

import pytest

from hookkit.core import process
from support import write_files


def run_shell(script, directory, timeout=30, stdin=b""):
    return process.run_process(["sh", "-c", script], str(directory), timeout, stdin)


def test_child_receives_cwd_and_stdin_and_has_separate_streams(tmp_path):
    child = run_shell("cat; pwd -P >&2; exit 3", tmp_path, stdin=b"caf\xc3\xa9 \xff")
    assert child.exit_code == 3
    assert child.stdout.get_text() == "caf\u00e9 \ufffd"
    assert child.stderr.get_text() == f"{tmp_path.resolve()}\n"


def test_arguments_are_never_parsed_by_a_shell(tmp_path):
    child = process.run_process(["printf", "<%s>", "a b", "$HOME", "*", ""], str(tmp_path), 30)
    assert child.stdout.get_text() == "<a b><$HOME><*><>"


def test_stdin_larger_than_pipe_buffer_does_not_block(tmp_path):
    data = bytes(range(256)) * 4096
    assert run_shell("cat", tmp_path, stdin=data).stdout.get_bytes() == data
    assert run_shell("true", tmp_path, stdin=data).exit_code == 0


def test_termination_by_signal_has_shell_exit_code(tmp_path):
    assert run_shell("kill -TERM $$", tmp_path).exit_code == 143


@pytest.mark.parametrize("timeout", [0.01, 0, -1])
def test_timed_out_child_is_killed_and_has_no_exit_code(tmp_path, timeout):
    child = run_shell("exec sleep 30", tmp_path, timeout)
    assert child.exit_code is None
    for _ in range(500):
        if child.has_exited():
            break
        time.sleep(0.01)
    assert (child.has_exited(), child.exit_code) == (True, None)


def test_running_child_is_not_reported_as_exited(tmp_path):
    os.mkfifo(tmp_path / "gate")
    child = process.ChildProcess(["cat", "gate"], str(tmp_path))
    exited_early = child.has_exited()
    (tmp_path / "gate").write_text("go")
    assert (exited_early, child.wait(30).exit_code, child.has_exited()) == (False, 0, True)


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        ([b"ab"], b"ab"),
        ([b"abcdef"], b"abcdef"),
        ([b"abcdefg"], b"abc\n[1 bytes omitted]\nefg"),
        ([b"ab", b"cd", b"efghi", b"jk"], b"abc\n[5 bytes omitted]\nijk"),
    ],
)
def test_truncated_output_retains_head_and_tail(chunks, expected):
    output = process.OutputBuffer(max_bytes=3)
    for chunk in chunks:
        output.add(chunk)
    assert output.get_bytes() == expected


def test_executable_lookup_searches_directories_before_path(tmp_path, monkeypatch):
    write_files(
        tmp_path, dict.fromkeys(["own/tool", "path/tool", "plain/tool", "directory/tool/a"], "")
    )
    for name in ("own/tool", "path/tool"):
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"own:{tmp_path}/path")  # A relative entry is never trusted.
    unusable = [f"{tmp_path}/plain", f"{tmp_path}/directory"]
    assert process.find_program("tool", [f"{tmp_path}/own"]) == f"{tmp_path}/own/tool"
    assert process.find_program("tool", unusable) == f"{tmp_path}/path/tool"
    assert process.find_program("other", []) is None
    assert process.build_shell_argv("a", ["b"]) == ["sh", "-c", "a", "sh", "b"]


def test_output_written_shortly_after_exit_is_captured(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "_PIPE_CLOSE_TIMEOUT_SECONDS", 30)
    assert run_shell("(sleep 0.05; echo late) &", tmp_path).stdout.get_text() == "late\n"
