"""An unrecognised cookiecutter call stack is rejected, since its arguments cannot be checked."""

import shutil
import sys
from pathlib import Path

import cookiecutter
import pytest

from support import ROOT, run_process, snapshot_directory, write_files


@pytest.mark.parametrize(
    "renamed",
    [
        "prompt_for_config",
        "generate_files",
        "run_script_with_context",
        "overwrite_if_exists",
        "accept_hooks",
    ],
)
def test_unrecognised_cookiecutter_call_stack_is_rejected(tmp_path, renamed):
    copy = shutil.copytree(Path(cookiecutter.__file__).parent, tmp_path / "site/cookiecutter")
    for module in copy.glob("*.py"):
        source = module.read_bytes().replace(renamed.encode(), b"another_name")
        option = b"'--" + renamed.replace("_", "-").encode() + b"',"
        module.write_bytes(source.replace(option, option + b" 'another_name',"))
    repo = tmp_path / "repo"
    write_files(repo, {"precious": "kept"})
    argv = [sys.executable, "-m", "cookiecutter", ROOT, "-f", "--no-input", "project_slug=."]
    result = run_process(*argv, cwd=repo, env={"PYTHONPATH": str(copy.parent)})
    assert result.returncode == 1
    assert "does not recognise how cookiecutter was called" in result.stderr
    assert "Traceback" not in result.stderr
    assert snapshot_directory(repo) == {"precious": b"kept"}
