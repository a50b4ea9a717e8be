"""Label checks in the log without their command lines, which can contain credentials."""

from hookkit.checks.runner import CheckRun
from hookkit.policy.sections import Check


def build_log_details(checks: list[Check], runs: list[CheckRun]) -> dict[str, str]:
    """Label each check by its program, adding its position if the name is shared: `make:2`."""
    programs = [_get_program_name(check.command) for check in checks]
    labels = {
        check: program if programs.count(program) == 1 else f"{program}:{position}"
        for position, (check, program) in enumerate(zip(checks, programs), 1)
    }
    completed_runs = [run for run in runs if run.exit_code is not None]
    return {
        "checks": ",".join(
            f"{labels[run.check]}={run.elapsed_seconds * 1000:.0f}" for run in completed_runs
        ),
        "failed": ",".join(labels[run.check] for run in completed_runs if run.exit_code),
    }


def _get_program_name(command: str) -> str:
    if command.startswith("cd "):
        command = command.partition("&&")[2]
    for word in command.split():
        name = word.rpartition("/")[2]
        if "=" not in word and name.replace("-", "").replace(".", "").replace("_", "").isalnum():
            return name
        # The program follows an unquoted assignment. A quoted value may span further words.
        if "=" not in word or not set(word).isdisjoint("'\"\\$`("):
            break
    return "check"
