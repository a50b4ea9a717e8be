"""Tests of check execution and reporting, at Stop and through the blocc-compatible CLI."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import PYTHON, commit_all, run_process

FAILING_COMMAND = "echo out; echo err >&2; exit 3"


@pytest.fixture
def project(create_project):
    return create_project(stop_commands="true")


def get_stop_report(project, *checks, **settings):
    checks = [{"run": check} if isinstance(check, str) else check for check in checks]
    project.update_policy("stop", checks=checks, **settings)
    process = project.send_stop()
    assert process.returncode == 2
    assert process.stdout.strip()
    return json.loads(process.stderr)


def wait_for_exit(pid_file):
    status = Path(f"/proc/{pid_file.read_text().strip()}/status")
    for _ in range(500):
        try:
            if "zombie" in status.read_text():
                return True
        except OSError:
            return True
        time.sleep(0.01)
    return False


def test_passing_checks_are_silent(project):
    project.update_policy("stop", checks=[{"run": "echo a && [[ 'a b' == a* ]]"}, {"run": "cat"}])
    process = project.send_stop()
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")


def test_report_omits_passing_checks_and_empty_fields(project):
    report = get_stop_report(project, "exit 2", "true", FAILING_COMMAND)
    assert report["message"] == "2 command(s) failed"
    assert report["results"] == [
        {"command": "exit 2", "exitCode": 2},
        {"command": FAILING_COMMAND, "exitCode": 3, "stderr": "err", "stdout": "out"},
    ]
    assert report["request"].startswith("Fix")


@pytest.mark.parametrize(
    ("settings", "streams"),
    [
        ({"stdout": False}, {"stderr": "err"}),
        ({"stderr": False}, {"stdout": "out"}),
        (
            {"stdout_filter": "tr a-z A-Z", "stderr_filter": "echo a; false"},
            {"stdout": "OUT", "stderr": "err"},
        ),
    ],
)
def test_stream_options_select_and_filter_output(project, settings, streams):
    report = get_stop_report(project, FAILING_COMMAND, message="Mend {{ it }}", **settings)
    assert report["message"] == "Mend {{ it }}"
    assert report["results"] == [{"command": FAILING_COMMAND, "exitCode": 3, **streams}]


@pytest.mark.parametrize("parallel", [False, True])
def test_fail_fast_cancels_remaining_checks(project, parallel):
    report = get_stop_report(
        project, "false", "sleep 600; false", fail_fast=True, parallel=parallel
    )
    assert [result["command"] for result in report["results"]] == ["false"]


def test_parallel_checks_run_concurrently_and_report_in_order(project):
    waiting_check = {"run": "until test -e b; do sleep 0.01; done; exit 4", "timeout": 20}
    report = get_stop_report(project, waiting_check, "touch b; exit 5", parallel=True)
    assert [result["exitCode"] for result in report["results"]] == [4, 5]


def test_timeout_fails_check_and_kills_process_group(project):
    check = {"run": "echo begun; sleep 600 & echo $! > pid; wait", "timeout": 0.5}
    [result] = get_stop_report(project, check)["results"]
    assert (result["exitCode"], result["error"]) == (124, "timed out after 0.5 s")
    assert result["stdout"] == "begun"
    assert wait_for_exit(project.root / "pid")


def test_deadline_covers_all_checks_and_is_below_handler_timeout(project):
    results = get_stop_report(project, "sleep 600", "true", deadline=0.5)["results"]
    assert [result["error"].split()[0] for result in results] == ["timed", "not"]
    schema = json.loads((project.runtime / "policy.schema.json").read_text())
    [group] = json.loads(project.settings_file.read_text())["hooks"]["Stop"]
    max_deadline = schema["properties"]["stop"]["properties"]["deadline"]["maximum"]
    assert max_deadline + 60 < group["hooks"][0]["timeout"]


def test_sigterm_kills_process_group(project):
    project.update_policy("stop", checks=[{"run": "sleep 600 & echo $! > a; mv a pid; wait"}])
    env = {**os.environ, "CLAUDE_PROJECT_DIR": str(project.root)}
    command = ["sh", "-c", project.get_handler_command("Stop")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=env, text=True) as hook:
        hook.stdin.write(project.build_payload("Stop"))
        hook.stdin.close()
        while not (project.root / "pid").exists() and hook.poll() is None:
            time.sleep(0.01)
        hook.send_signal(signal.SIGTERM)
    assert wait_for_exit(project.root / "pid")


def test_child_with_open_pipe_does_not_hang_hook(project):
    [result] = get_stop_report(project, "sleep 600 & echo $! > pid; echo said; false")["results"]
    os.kill(int((project.root / "pid").read_text()), signal.SIGKILL)
    assert (result["exitCode"], result["stdout"]) == (1, "said")


def test_control_sequences_are_stripped_from_output(project):
    raw_output = r"\033[31mred\033[0m\r\n10%%\r100%%\nold\n\033[1A\033[2Knew \377\033]0;title\007\n"
    [result] = get_stop_report(project, f"printf '{raw_output}'; false")["results"]
    assert result["stdout"] == "red\n100%\nnew \ufffd"


def test_report_is_truncated_and_references_full_output_file(project):
    commit_all(project.root)
    project.update_policy(
        "stop", checks=[{"run": f"seq 50000; seq {n}000 >&2; false"} for n in (1, 2, 3)]
    )
    text = project.send_stop().stderr
    report = json.loads(text)
    assert 6000 < len(text.strip()) <= 8000
    for result in report["results"]:
        assert result["stdout"].startswith("1\n2\n")
        assert result["stdout"].endswith("49999\n50000")
    assert "\n25000\n" in Path(report["fullOutput"]).read_text()
    assert project.root not in Path(report["fullOutput"]).parents


def test_memory_and_disk_usage_are_bounded_for_large_output(project):
    project.update_policy("stop", checks=[{"run": "yes a line | head -c 1000000000; false"}])
    measurement_script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1], shell=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    env = {"CLAUDE_PROJECT_DIR": str(project.root)}
    process = run_process(
        PYTHON,
        "-c",
        measurement_script,
        project.get_handler_command("Stop"),
        env=env,
        input=project.build_payload("Stop"),
    )
    assert int(process.stdout.split()[-1]) < 50_000
    assert os.path.getsize(json.loads(process.stderr)["fullOutput"]) < 2_100_000


@pytest.mark.parametrize(
    ("arguments", "results"),
    [
        ([FAILING_COMMAND, "true"], [{"stderr": "err"}]),
        (["-s", FAILING_COMMAND], [{"stderr": "err", "stdout": "out"}]),
        (["-n", FAILING_COMMAND, "--stdout", "-o", "tr o O"], [{"stdout": "Out"}]),
        (["-p", "--stderr-filter=rev", FAILING_COMMAND, FAILING_COMMAND], [{"stderr": "rre"}] * 2),
    ],
)
def test_check_accepts_blocc_flags(project, arguments, results):
    process = project.run_cli("check", *arguments)
    assert process.returncode == 2
    assert json.loads(process.stderr) == {
        "message": f"{len(results)} command(s) failed",
        "results": [{"command": FAILING_COMMAND, "exitCode": 3, **result} for result in results],
    }


def test_exit_code_2_aborts_cli_commands_but_not_policy_checks(project):
    project.update_policy("stop", checks=[{"run": "exit 2"}, {"run": FAILING_COMMAND}])
    report = json.loads(project.run_cli("check", "-m", "Ours", "exit 2", FAILING_COMMAND).stderr)
    assert report == {"message": "Ours", "results": [{"command": "exit 2", "exitCode": 2}]}
    assert json.loads(project.run_cli("check", "--json").stdout)["results"][1]["stdout"] == "out"


def test_check_is_silent_on_success_and_prints_version(project):
    process = project.run_cli("check")
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")
    lock = json.loads((project.runtime / "lock.json").read_text())
    assert project.run_cli("check", "-v").stdout == f"hookkit {lock['template_version']}\n"


def test_started_commands_finish_and_empty_command_fails_as_in_blocc(project):
    slow_command = "until test -e a; do sleep 0.01; done; sleep 0.2; exit 3"
    process = project.run_cli("check", "-p", "touch a; exit 2", slow_command, " ")
    assert [result["exitCode"] for result in json.loads(process.stderr)["results"]] == [2, 3, 1]
