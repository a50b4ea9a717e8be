"""Ruff and mypy, as CI runs them, cover the runtime."""

import pytest

from support import ROOT, copy_template, require_tools, run_process, write_files


@pytest.mark.parametrize("command", ["ruff check .", "ruff format --check .", "mypy"])
def test_linter_reports_error_in_runtime(tmp_path, command):
    require_tools(command.split()[0])
    write_files(copy_template(tmp_path), {"benchmarks/__init__.py": ""})
    write_files(tmp_path, {"hooks/hookkit/shell/faulty.py": "import os\ndef f( a ): pass\n"})
    process = run_process(*command.split(), cwd=tmp_path)
    assert process.returncode == 1
    assert "faulty.py" in process.stdout


def test_ci_workflow_passes_actionlint():
    require_tools("actionlint")
    process = run_process("actionlint", ROOT / ".github/workflows/tests.yml")
    assert (process.returncode, process.stdout) == (0, "")
