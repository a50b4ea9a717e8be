"""Real formatters on text: line ranges, stdin behavior, and custom formatters' temporary copies."""

import json
import resource
import signal
import subprocess
import time

import pytest

from hookkit.formatting.invocation import FormatterError
from hookkit.formatting.tools.custom import CustomFormatter
from support import PYTHON, require_tools, run_process, snapshot_directory, write_files
from support.formatting import run_formatter

SYMBOLS = "é ✔ ⚠ \u200b 👨\u200d👩"
PY = 'a="é"\nb=2\nc=3\n'


@pytest.mark.parametrize(
    ("tool", "name", "before", "after"),
    [
        ("ruff", "a.py", PY, 'a="é"\nb = 2\nc=3\n'),
        ("black", "a.py", PY, 'a="é"\nb = 2\nc=3\n'),
        ("stylua", "a.lua", PY, 'a="é"\nb = 2\nc=3\n'),
        ("clang-format", "a.c", "int  a;\nint  b;\nint  c;\n", "int  a;\nint b;\nint  c;\n"),
        (
            "clang-format",
            "a.c",
            "#include <c>\n#include  <b>\n#include <a>\n",
            "#include <c>\n#include <b>\n#include <a>\n",
        ),
    ],
)
def test_line_range_restricts_formatting(tmp_path, tool, name, before, after):
    write_files(tmp_path, {".clang-format": "{}"})
    assert run_formatter(tool, tmp_path, name, before, lines=(2, 2)) == after


@pytest.mark.parametrize(
    ("tool", "name", "before", "after"),
    [
        ("biome", "a.js", 'a( "@")', 'a("@");\n'),
        ("prettier", "a.js", 'a( "@")', 'a("@");\n'),
        ("oxfmt", "a.js", 'a( "@")', 'a("@");\n'),
        ("dart", "a.dart", 'var  a = "@";', 'var a = "@";\n'),
        ("terraform", "a.tfvars", 'a="@"\n', 'a = "@"\n'),
        ("taplo", "a.toml", 'a="@"\n', 'a = "@"\n'),
        ("ruff", "a.pyi", "def a():...\n\n\n\ndef b():...\n", "def a(): ...\ndef b(): ...\n"),
        ("black", "a.pyi", "class A:...\n\n\nclass B:...\n", "class A: ...\nclass B: ...\n"),
        ("prettier", "a.svelte", "<p  >@</p>\n", "<p  >@</p>\n"),
        (
            "biome",
            "a.vue",
            "<script>\na( )\n</script>\n<p>@</p>\n",
            "<script>\na();\n</script>\n<p>@</p>\n",
        ),
        ("biome", "a.astro", "---\na( )\n---\n<p>@</p>\n", "---\na();\n---\n<p>@</p>\n"),
    ],
)
def test_file_name_selects_language_and_no_file_is_modified(tmp_path, tool, name, before, after):
    write_files(tmp_path, {name: "{ ( other text"})
    original_files = snapshot_directory(tmp_path)
    result = run_formatter(tool, tmp_path, name, before.replace("@", SYMBOLS))
    assert result == after.replace("@", SYMBOLS)
    assert snapshot_directory(tmp_path) == original_files


def test_notebook_does_not_support_line_ranges(tmp_path):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": ["a=1"]}
    cells = [{**cell, "execution_count": None}]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    result = json.loads(run_formatter("ruff", tmp_path, "a.ipynb", notebook))
    assert result["cells"][0]["source"] == ["a = 1"]
    assert run_formatter("ruff", tmp_path, "a.ipynb", notebook, lines=(1, 1)) == notebook


@pytest.mark.parametrize("sdk", ["^3.4.0", "^3.8.0"])
def test_dart_stdin_result_matches_direct_run(tmp_path, sdk):
    require_tools("dart")
    source = f"void main() {{ call({'a' * 20}, {'b' * 20}); }}\n"
    pubspec = f"name: a\nenvironment:\n  sdk: {sdk}\n"
    options = "formatter:\n  page_width: 40\n"
    write_files(tmp_path, {"pubspec.yaml": pubspec, "x/analysis_options.yaml": options})
    write_files(tmp_path, {"x/a.dart": source})
    assert run_process("dart", "pub", "get", "--offline", cwd=tmp_path).returncode == 0
    actual = run_formatter("dart", tmp_path, "x/a.dart", source)
    assert run_process("dart", "format", ".", cwd=tmp_path).returncode == 0
    assert actual == (tmp_path / "x/a.dart").read_text() != source


def test_symbol_substitution_by_older_biome_is_rejected(tmp_path):
    write_files(tmp_path, {"biome.json": '{"files": {"ignore": ["out"]}}'})
    assert run_formatter("biome", tmp_path, "a.js", 'a( "é")', program="biome-1") == 'a("é");\n'
    assert run_formatter("biome", tmp_path, "out/a.js", "a( )", program="biome-1") == "a( )"
    with pytest.raises(FormatterError, match="non-ASCII"):
        run_formatter("biome", tmp_path, "a.js", f'a("{SYMBOLS}")', program="biome-1")


def create_script_formatter(text, reads_stdin=False):
    return CustomFormatter("ours", ["sh", "-c", text, "sh", "{file}"], reads_stdin)


def test_custom_formatter_finds_config_from_temporary_copy(tmp_path):
    write_files(tmp_path, {"x/ruff.toml": 'format.quote-style = "single"', "x/a.py": "on disk"})
    original_files = snapshot_directory(tmp_path)
    ruff = CustomFormatter("ours", ["ruff", "format", "--no-cache"], False)
    assert run_formatter(ruff, tmp_path, "x/a.py", 'a="b"\n') == "a = 'b'\n"
    assert (
        run_formatter(create_script_formatter('basename "$1" >"$1"'), tmp_path, "x/a.py", "b\n")
        == "a.py\n"
    )
    assert (
        run_formatter(create_script_formatter('echo "$1"', True), tmp_path, "x/a.py", "b\n")
        == f"{tmp_path}/x/a.py\n"
    )
    assert snapshot_directory(tmp_path) == original_files


@pytest.mark.parametrize(
    ("formatter", "message"),
    [
        (create_script_formatter(': >"$1"'), "was empty"),
        (create_script_formatter('printf "one tw" >"$1"'), "truncated"),
        (create_script_formatter('rm "$1"'), "working copy failed"),
        (
            create_script_formatter('echo "bad $1" >&2; exit 3'),
            r"exit 3\nbad (?!.*hookkit-copy).*/a\.txt",
        ),
        (create_script_formatter("kill -KILL $$"), "exit 137"),
        (create_script_formatter("true", True), "was empty"),
        (create_script_formatter("head -n 1", True), "truncated"),
    ],
)
def test_invalid_result_raises_error(tmp_path, formatter, message):
    with pytest.raises(FormatterError, match=message):
        run_formatter(formatter, tmp_path, "a.txt", "one two\n" * 9)
    assert snapshot_directory(tmp_path) == {}


def test_full_disk_raises_error_although_formatter_succeeds(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, limits[1]))  # Simulates a full disk.
    try:
        with pytest.raises(FormatterError, match="working copy failed"):
            run_formatter(
                create_script_formatter('seq 99999 >"$1"; true'), tmp_path, "a.txt", "a\n"
            )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert snapshot_directory(tmp_path) == {}


def test_timeout_raises_error(tmp_path):
    with pytest.raises(FormatterError, match="timed out"):
        run_formatter(create_script_formatter("sleep 60"), tmp_path, "a.txt", "a\n", timeout=0.1)
    assert snapshot_directory(tmp_path) == {}


def test_sigterm_removes_temporary_copy(create_project):
    project = create_project(formatters="auto")
    slow = {"name": "slow", "files": "*.txt", "run": ["sh", "-c", "touch started; sleep 60"]}
    project.update_policy("format", custom=[slow])
    write_files(project.root, {"x/a.txt": "a\n"})
    payload = {
        "hook_event_name": "PostToolUse",
        "session_id": "s",
        "cwd": str(project.root),
        "tool_name": "Write",
        "tool_input": {"file_path": str(project.root / "x/a.txt")},
    }
    command = [PYTHON, str(project.runtime), "hook", "after"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as hook:
        hook.stdin.write(json.dumps(payload).encode())
        hook.stdin.close()
        while not (project.root / "started").exists():
            assert hook.poll() is None
            time.sleep(0.01)
        assert len(list((project.root / "x").iterdir())) == 2
        hook.send_signal(signal.SIGTERM)
    assert snapshot_directory(project.root / "x") == {"a.txt": b"a\n"}
