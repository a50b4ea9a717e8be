"""An unsupported Python or cookiecutter is rejected before any write, with the remedy."""

import json
import os
import sysconfig

import pytest

from claude_hooks import INSTALL_COMMAND
from support import (
    ROOT,
    run_cookiecutter,
    run_process,
    skip_unavailable,
    snapshot_directory,
    write_files,
)

UPDATE_ARGUMENTS = ("-f", "--no-input", "project_slug=.", "log=off")
SYSTEM_PYTHON = "/usr/bin/python3"


@pytest.fixture(params=["generate", "update"])
def repo(request, create_project, tmp_path):
    return create_project(guards="git").root if request.param == "update" else tmp_path


def test_unsupported_python_is_rejected(repo):
    script = "import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 15))"
    if not os.path.exists(SYSTEM_PYTHON) or run_process(SYSTEM_PYTHON, "-c", script).returncode:
        skip_unavailable(f"{SYSTEM_PYTHON} is not an older Python that runs cookiecutter")
    before = snapshot_directory(repo)
    argv = [SYSTEM_PYTHON, "-m", "cookiecutter", ROOT, *UPDATE_ARGUMENTS]
    result = run_process(*argv, cwd=repo, env={"PYTHONPATH": sysconfig.get_path("purelib")})
    assert "Nothing was written: the template requires Python 3.15" in result.stderr
    assert INSTALL_COMMAND in result.stderr
    assert "Traceback" not in result.stderr
    assert (result.returncode, snapshot_directory(repo)) == (1, before)


@pytest.mark.parametrize(
    ("version", "message"),
    [
        ("2.6.0", f"cookiecutter 2.7 or newer, and this is 2.6.0. Run `{INSTALL_COMMAND}`"),
        ("1.7.3", "needs_cookiecutter_2_7_or_newer"),
    ],
    ids=["2.6.0", "1.7.3"],
)
def test_unsupported_cookiecutter_is_rejected(repo, version, message):
    directory = os.path.join(os.environ.get("HOOKKIT_TEST_COOKIECUTTERS", ""), version)
    if not os.path.isdir(directory):
        skip_unavailable(f"cookiecutter {version} is not installed")
    before = snapshot_directory(repo)
    result = run_cookiecutter(repo, *UPDATE_ARGUMENTS, env={"PYTHONPATH": directory})
    assert message in result.stdout + result.stderr
    assert (result.returncode, snapshot_directory(repo)) == (1, before)


@pytest.mark.parametrize(
    "module", ["hooks.claude_hooks.extension", "needs_cookiecutter_2_1_or_newer"]
)
def test_replay_file_with_released_extension_name_is_accepted(tmp_path, get_shared_project, module):
    answers = {"guards": "git", "formatters": "none", "stop_commands": "none", "log": "off"}
    context = {"project_slug": "a", **answers, "_extensions": [f"{module}.HooksExtension"]}
    write_files(tmp_path, {"replay.json": json.dumps({"cookiecutter": context})})
    result = run_cookiecutter(tmp_path, "--replay-file", tmp_path / "replay.json", input="\n" * 6)
    assert result.returncode == 0, result.stderr
    expected = get_shared_project(**answers).root
    assert snapshot_directory(tmp_path / "a") == snapshot_directory(expected)
