"""The runtime on a Windows Python, without git, in a path with cmd metacharacters."""

import json
import re
import secrets
import shutil

import pytest

from support import write_files
from support.backport import backport_runtime
from support.windows import IS_WINDOWS, WindowsHost, WindowsProject, to_windows_path

pytestmark = pytest.mark.windows

SPECIAL_FILE_NAMES = ["a&b.txt", "100%OS%.txt", "up^down.txt", "it's [é] (1).txt"]
TOKEN = "h7Kq92mZx41LpW8v"
RECORD_ARGUMENTS_SCRIPT = "import json, sys\njson.dump(sys.argv[1:], open('arguments.json', 'w'))\n"
UPPERCASE_SCRIPT = (
    "import sys\ntext = open(sys.argv[1]).read()\nopen(sys.argv[1], 'w').write(text.upper())\n"
)
COMPILE_SCRIPT = """
import sys
sys.modules["hookkit"] = type(sys)("hookkit")
sys.modules["hookkit"].__path__ = ["."]
from hookkit import launch
importer = launch.BundleImporter(".")
sys.meta_path.insert(0, importer)
for name in importer._read_sources():
    importer.get_code(name)
importer.save_cache("")
"""
NPM_SHIM = """@ECHO off
GOTO start
:find_dp0
SET dp0=%~dp0
EXIT /b
:start
SETLOCAL
CALL :find_dp0
SET "_prog=python"
endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\\..\\..\\upper.py" %*
"""


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    return WindowsHost(tmp_path_factory.mktemp("profile"))


@pytest.fixture(scope="module")
def compiled_root(copy_project, windows):
    """A project with the bytecode of every module, so that no test compiles under Wine."""
    project = copy_project(
        guards="work git secrets system", formatters="ruff", stop_commands="exit 0"
    )
    if not IS_WINDOWS:
        backport_runtime(project.runtime)
    process = windows.run(windows.python, "-I", "-S", "-c", COMPILE_SCRIPT, cwd=project.runtime)
    assert process.returncode == 0, process.stderr
    (project.runtime / "__pycache__/python.path").unlink(missing_ok=True)
    return project.root


@pytest.fixture
def project(compiled_root, tmp_path, windows):
    # Project state is keyed by path and stored in a Windows profile that outlives the test run.
    root = tmp_path / secrets.token_hex(4) / "R&D it's ^é"
    return WindowsProject(shutil.copytree(compiled_root, root), windows)


@pytest.fixture(params=["cmd", "bash"])
def shell_environment(request, windows):
    return {
        "CLAUDE_CODE_GIT_BASH_PATH": to_windows_path(windows.bash)
        if request.param == "bash"
        else ""
    }


def evaluate_read(project, path):
    return project.evaluate_tool_call("Read", {"file_path": to_windows_path(path)})[0]


def test_guard_parses_paths_with_backslashes(project):
    write_files(project.root, {".env": f"TOKEN={TOKEN}\n", "src/a.py": "x = 1\n"})
    assert evaluate_read(project, project.root / ".env") == "deny"
    assert evaluate_read(project, project.root / "src/a.py") == "allow"
    assert project.evaluate_command(f'cat "{to_windows_path(project.root / ".ENV")}"') == "deny"
    assert project.evaluate_command("Get-Content .\\.env", tool="PowerShell") == "deny"
    assert project.evaluate_command("Remove-Item -Recurse -Force C:\\", tool="PowerShell") == "deny"
    assert project.evaluate_command("ls src") == "allow"


def test_credentials_are_guarded_and_masked(project, windows):
    write_files(
        windows.app_data, {"GitHub CLI/hosts.yml": f"github.com:\n  oauth_token: {TOKEN}\n"}
    )
    write_files(
        project.root, {"_netrc": f"machine example.com login me password {TOKEN[::-1]}\r\n"}
    )
    assert evaluate_read(project, windows.app_data / "GitHub CLI/hosts.yml") == "deny"
    assert evaluate_read(project, project.root / "_netrc") == "deny"
    call = {"tool_name": "Bash", "tool_input": {"command": "python app.py"}}
    output = {"stdout": f"got {TOKEN} and {TOKEN[::-1]}\r\n", "stderr": ""}
    response = project.send_hook_event("PostToolUse", tool_response=output, **call).stdout
    assert response.count("[hidden: ") >= 2
    assert TOKEN not in response and TOKEN[::-1] not in response


def test_handler_command_finds_python_and_caches_its_path(project, windows, tmp_path):
    write_files(project.root, {".env": f"TOKEN={TOKEN}\n"})
    write_files(tmp_path, {"line.sh": project.get_handler_command("PreToolUse", "Bash")})
    payload = project.build_payload(
        "PreToolUse", tool_name="Bash", tool_input={"command": "cat .env"}
    )
    assert project.run_cli("remember-python").returncode == 77
    cached_path = (project.runtime / "__pycache__/python.path").read_text().strip()
    assert cached_path.lower() == to_windows_path(windows.python).replace("\\", "/").lower()
    environment = {"CLAUDE_PROJECT_DIR": to_windows_path(project.root)}
    process = windows.run(windows.bash, "line.sh", cwd=tmp_path, env=environment, input=payload)
    assert process.returncode == 2, process.stderr
    assert "secrets.env" in process.stdout, process.stderr


def test_a_check_blocks_until_it_passes(project, shell_environment):
    # One command, since bash cannot fork under Wine.
    project.update_policy("stop", checks=[{"run": 'python "check it.py"'}])
    project.start_session()
    with project.agent_call():
        write_files(project.root, {"check it.py": "raise SystemExit('one test failed')\n"})
    process = project.send_stop(env=shell_environment)
    assert process.returncode == 2
    assert "one test failed" in process.stderr
    with project.agent_call():
        write_files(project.root, {"check it.py": "open('ran', 'w')\n"})
    assert project.send_stop(is_retry=True, env=shell_environment).returncode == 0
    assert (project.root / "ran").exists()


def test_check_receives_file_names_verbatim(project, shell_environment):
    write_files(
        project.root,
        {"record.py": RECORD_ARGUMENTS_SCRIPT, **dict.fromkeys(SPECIAL_FILE_NAMES, "text\n")},
    )
    project.update_policy("stop", checks=[{"run": "python record.py {files}", "when": ["*.txt"]}])
    process = project.run_cli("check", env=shell_environment)
    assert process.returncode == 0, process.stdout + process.stderr
    assert json.loads((project.root / "arguments.json").read_text()) == sorted(SPECIAL_FILE_NAMES)


def test_checks_run_in_a_repository_without_git(project):
    write_files(project.root, {".git/HEAD": "ref: refs/heads/main\n"})
    project.update_policy("stop", checks=[{"run": "echo it failed\nexit 1"}])
    project.start_session()
    with project.agent_call():
        write_files(project.root, {"a.txt": "text\n"})
    process = project.send_stop()
    assert process.returncode == 2
    assert "it failed" in process.stderr


def test_a_slow_check_times_out(project):
    write_files(project.root, {"slow.py": "import time\ntime.sleep(5)\n"})
    project.update_policy("stop", checks=[{"run": "python slow.py", "timeout": 1}])
    process = project.send_stop()
    assert "timed out after 1 s" in process.stdout + process.stderr


@pytest.mark.parametrize("script", ["@python upper.py %*\n", NPM_SHIM], ids=["plain", "npm"])
def test_cmd_formatter_receives_file_names_verbatim(project, script):
    shim = script.replace("\n", "\r\n")
    write_files(project.root, {"node_modules/.bin/upper.cmd": shim, "upper.py": UPPERCASE_SCRIPT})
    custom = {"name": "upper", "files": ["*.txt"], "run": ["upper", "{file}"]}
    project.update_policy("format", custom=[custom])
    for name in SPECIAL_FILE_NAMES:
        if "%" in name and script != NPM_SHIM and not IS_WINDOWS:
            continue  # Wine's cmd expands a batch file's arguments a second time.
        write_files(project.root, {name: "text\n"})
        call = {
            "tool_name": "Write",
            "tool_input": {"file_path": to_windows_path(project.root / name)},
        }
        process = project.send_hook_event("PostToolUse", tool_response={"type": "create"}, **call)
        assert (project.root / name).read_text() == "TEXT\n", process.stdout + process.stderr


def test_missing_program_has_exit_code_127(project, windows):
    code = COMPILE_SCRIPT + (
        "from hookkit.core import process; "
        "print([process.run_process([n], '.', 9).exit_code for n in ('absent', 'bin/absent.cmd')])"
    )
    process = windows.run(windows.python, "-B", "-c", code, cwd=project.runtime)
    assert process.stdout.strip() == "[127, 127]"


def test_undo_restores_backup(project):
    project.start_session()
    content = b"one\r\ntwo\n\x1athree"
    write_files(project.root, {"docs/a&b.txt": content})
    with project.agent_call():
        shutil.rmtree(project.root / "docs")
    process = project.run_cli("undo", "docs\\a&b.txt")
    assert process.returncode == 0, process.stdout + process.stderr
    assert (project.root / "docs/a&b.txt").read_bytes() == content


def test_doctor_starts_the_handlers(project, windows):
    project.update_policy("guards", packs=["git"])  # Evaluating `rm -r /` is very slow under Wine.
    environment = {
        "CLAUDE_CODE_GIT_BASH_PATH": to_windows_path(windows.bash),
        "CLAUDE_HOOKS_PYTHON": to_windows_path(windows.python),
    }
    report = project.run_cli("doctor", env=environment).stdout
    assert re.search(r"ok +handlers", report), report
