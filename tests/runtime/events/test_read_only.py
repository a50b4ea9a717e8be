"""A command line that needs no checkpoint changes no file when bash runs it."""

import pytest

from hookkit.events.read_only import is_read_only_command, may_leave_process
from support import commit_all, run_process, snapshot_directory, write_files

READING_LINES = [
    "cat a.txt | grep -n '>' 2>&1 | head -1",
    'cd . && ls -la >/dev/null; echo "a > b; rm a.txt"',
    r"echo a \> b \; rm a.txt",
    "echo '$(rm a.txt)' || true",
    "sed -n '1,2p' a.txt\nsort -r a.txt | uniq -c",
    "find . -name '*.txt' -print 2>/dev/null",
    "# it's > b\nls",
    "git -C . branch -a",
    "git log --oneline -- a.txt",
    "echo a \\\n rm a.txt",
]
WRITING_LINES = [
    "echo a >/dev/null >b",
    "echo a 2>&1>b",
    "echo a >&b",
    "echo a &>b",
    "cat <>b",
    'echo "$(rm a.txt)"',
    'echo "`rm a.txt`"',
    r"echo 'a\'; rm a.txt",
    r'echo "a\\"; rm a.txt',
    "echo a # '\nrm a.txt # '",
    "ls\nrm a.txt",
    "# a \\\nrm a.txt",
    "''#; rm a.txt",
    "git branch -v side",
    "ls & rm a.txt",
    "ls |& tee b",
    "sed -n 1p -i a.txt",
    "sed -n '1w b' a.txt",
    "sort -ro b a.txt",
    "sort --out=b a.txt",
    "uniq a.txt b",
    "find a.txt -dele''te",
    r"find a.txt -de\lete",
    "find a.txt -{delete,print}",
    "find a.txt -fprint b",
    "git log --output=b",
    "git grep --open=rm one",
    "git grep -nOrm one",
    "git -c alias.x='!rm a.txt' x",
]


def run_and_compare(directory, line):
    """Return whether `line` changed a file."""
    write_files(directory, {"a.txt": "one\ntwo\n"})
    if line.startswith("git"):
        commit_all(directory)
    before = snapshot_directory(directory)
    run_process("bash", "-c", line, cwd=directory)
    return snapshot_directory(directory) != before


@pytest.mark.parametrize("line", READING_LINES + WRITING_LINES)
def test_classification_matches_bash(tmp_path, line):
    assert run_and_compare(tmp_path, line) == (line in WRITING_LINES)
    assert is_read_only_command(line) == (line in READING_LINES)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("npm run dev >log 2>&1 & sleep 1", True),
        ("(make watch &)", True),
        ("nohup ./server", True),
        ("make && make test 2>&1 |& tail", False),
        ("curl 'localhost/?a=1&b=2' &>log", False),
    ],
)
def test_background_process_is_recognized(line, expected):
    assert may_leave_process(line) == expected
