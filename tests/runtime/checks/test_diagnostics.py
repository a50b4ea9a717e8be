"""Tests that detect new failures and missing programs in the output of real tools."""

import json
import time
from pathlib import Path

import pytest

from hookkit.checks.diagnostics import has_new_diagnostics, parse_diagnostics
from hookkit.checks.environment import CheckEnvironment
from hookkit.checks.missing_programs import find_missing_program
from hookkit.checks.runner import CheckRun, execute_runs
from hookkit.policy.sections import StopSettings
from support import require_tools, write_files

CAPTURED_OUTPUT = json.loads(Path(__file__).with_name("captured_output.json").read_bytes())


def run_failing_check(directory, command, files):
    write_files(directory, files)
    [check] = StopSettings({"checks": [{"run": command}]}).checks
    run = CheckRun(check, CheckEnvironment(str(directory), str(directory)), [])
    execute_runs([run], False, lambda _: False, time.monotonic() + 120)
    assert run.exit_code
    return run


def build_test_suite_cases(file, header, test_template):
    def build_suite(padding="", **values):
        tests = (
            test_template.replace("NAME", name).replace("GOT", actual)
            for name, actual in values.items()
        )
        return {file: header + padding + "".join(tests)}

    return {
        "base": build_suite(old="2"),
        "same": build_suite("\n" * 120, fine="1", old="2", good="1"),
        "second": build_suite(old="2", two="2"),
        "other": build_suite(old="3"),
    }


def build_source_cases(suffix, invalid_source, valid_source):
    first_file, second_file = "a" + suffix, "b" + suffix
    return {
        "base": {first_file: invalid_source},
        "same": {first_file: valid_source * 12 + invalid_source, second_file: valid_source},
        "second": {first_file: invalid_source, second_file: invalid_source},
        "other": {first_file: valid_source, second_file: invalid_source},
    }


def assert_only_new_failures_are_detected(diagnostics):
    assert not has_new_diagnostics(diagnostics["same"], diagnostics["base"])
    assert not has_new_diagnostics(diagnostics["base"], diagnostics["same"])
    assert not has_new_diagnostics(diagnostics["base"], diagnostics["second"])
    assert has_new_diagnostics(diagnostics["second"], diagnostics["base"])
    assert has_new_diagnostics(diagnostics["other"], diagnostics["base"])


PYTEST = build_test_suite_cases("test_a.py", "", "def test_NAME():\n    assert GOT == 1\n")
UNITTEST = build_test_suite_cases(
    "test_a.py",
    "import unittest\nclass T(unittest.TestCase):\n",
    "  def test_NAME(self):\n    'A docstring.'\n    self.assertEqual(GOT, 1)\n",
)
NODE = build_test_suite_cases(
    "a.test.js",
    "const {test} = require('node:test'), assert = require('assert');\n",
    "test('NAME', () => {\n  assert.equal(GOT, 1);\n});\n",
)
CASES_BY_COMMAND = {
    "pytest": PYTEST,
    "pytest -v": PYTEST,
    "python3 -m unittest -v": UNITTEST,
    "node --test --test-reporter=tap": NODE,
    "node --test --test-reporter=spec": NODE,
    "ruff check .": build_source_cases(".py", "print(name)\n", "x = 1\n"),
    "mypy --cache-dir=../cache .": build_source_cases(".py", "name: int = ''\n", "x = 1\n"),
    "black --check .": build_source_cases(".py", "name  = 1\n", "x = 1\n"),
    "prettier --check .": build_source_cases(".js", "f( );\n", "g();\n"),
    "biome check .": build_source_cases(".js", "debugger;\nf( );\n", "g();\n"),
}


@pytest.mark.parametrize("command", CASES_BY_COMMAND)
def test_new_failures_are_detected_in_real_tool_output(tmp_path, monkeypatch, command):
    require_tools(command.split()[0])
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    runs = {
        case: run_failing_check(tmp_path / case, command, files)
        for case, files in CASES_BY_COMMAND[command].items()
    }
    assert_only_new_failures_are_detected(
        {case: run.get_diagnostics() for case, run in runs.items()}
    )


@pytest.mark.parametrize("command", CAPTURED_OUTPUT)
def test_new_failures_are_detected_in_captured_output(command):
    outputs = CAPTURED_OUTPUT[command].items()
    assert_only_new_failures_are_detected(
        {case: parse_diagnostics(text, 1, "/repo") for case, text in outputs}
    )


@pytest.mark.parametrize(
    ("before", "after", "is_new"),
    [
        ("would reformat src/tmp/a.py", "would reformat src/tmp/b.py", True),
        ("FAILED a.py::test_a[1]", "FAILED a.py::test_a[2]", True),
        ("FAILED a.py::test_a - 3 items", "FAILED a.py::test_b - 3 items", True),
        ("│ Error: Missing argument", "│ Error: Unknown block", True),
        ("a_test.go:9: got 2, want 1", "a_test.go:9: got 3, want 1", True),
        ("a_test.go:9: got 2, want 1", "a_test.go:12: got 2, want 1", False),
        ("E assert 1700000001.5 < 3", "E assert 1700000009.25 < 3", False),
        ("a.py:8: note: See https://a.example", "b.py:3: note: See https://a.example", False),
        ("rootdir: /repo\n/repo/.venv/a.py", "rootdir: /repo/side\n/repo/.venv/a.py", False),
        (".venv/a.py:1: in get", "../../.venv/a.py:1: in get", False),
        ("no file /tmp/tmpab/x", "no file /tmp/tmpcd/x", False),
        ("a.py 10 2 80%", "a.py 10 2 80%\nb.py 4 0 100%", False),
    ],
)
def test_line_normalization_preserves_only_significant_differences(before, after, is_new):
    worktree_diagnostics = parse_diagnostics(after, 1, "/repo/side", "/repo")
    assert (
        has_new_diagnostics(worktree_diagnostics, parse_diagnostics(before, 1, "/repo")) == is_new
    )


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("npm run lint", {"package.json": '{"scripts": {"lint": "ourlint ."}}'}),
        ("make", {"Makefile": "a:\n\tourlint .\n"}),
        ("make", {"Makefile": "a:\n\tourlint . && true\n"}),
        ("make", {"Makefile": "a:\n\tpython3 -m ourlint\n"}),
    ],
)
def test_task_program_is_reported_missing_unless_agent_changed_caller(tmp_path, command, files):
    require_tools(command.split()[0])
    run = run_failing_check(tmp_path, command, files)
    assert find_missing_program(run, [f"{tmp_path}/a.py"]) == "ourlint"
    assert find_missing_program(run, [f"{tmp_path}/{name}" for name in files]) == ""


@pytest.mark.parametrize(
    ("command", "program", "removed"),
    [
        ("./lint.sh", "./lint.sh", "lint.sh"),
        ("env ourlint", "ourlint", "bin/ourlint"),
        ("python3 -m ourlint", "ourlint", "ourlint.py"),
        ("python3 -m ourlint.cli", "ourlint", "ourlint/__init__.py"),
    ],
)
def test_program_is_reported_missing_unless_agent_deleted_it(tmp_path, command, program, removed):
    run = run_failing_check(tmp_path, command, {})
    assert find_missing_program(run, []) == program
    assert find_missing_program(run, [f"{tmp_path}/{removed}"]) == ""


@pytest.mark.parametrize("command", ["ourlint; false", "echo 'user: not found'; false user"])
def test_other_failure_after_not_found_message_is_not_missing_program(tmp_path, command):
    assert find_missing_program(run_failing_check(tmp_path, command, {}), []) == ""


@pytest.mark.parametrize(
    "message",
    [
        "error: Failed to spawn: ourlint\n  cause: No such file or directory (os error 2)\n",
        "error: no such command: `ourlint`\n\nhelp: view all installed commands\n",
    ],
)
def test_missing_program_is_parsed_from_uv_and_cargo_errors(tmp_path, message):
    run = run_failing_check(tmp_path, "cat said >&2; exit 2", {"said": message})
    assert find_missing_program(run, []) == "ourlint"
