"""Distinguish an uninstalled program from a failure that the agent could have caused."""

import re
from collections.abc import Iterable

from hookkit.checks.runner import CheckRun
from hookkit.core import paths

_NOT_FOUND_EXIT_CODE = 127
_SHELL_MESSAGES = (
    r"(?m)(?:^|\s)([^\s:]+): (?:command )?not found$",
    r"(?m)^(?:make(?:\[\d+\])?|(?:\S*/)?(?:bash|env)(?:: line \d+)?): "
    r"\W??([\w./-]+)\W?: No such file",
)
# These have no distinct exit code, so they match only at the end of stderr.
_LAUNCHER_MESSAGES = (
    r"python[\d.]*(?:\.exe)?: No module named ([\w.]+)\Z",
    r"python[\d.]*(?:\.exe)?: Error while finding module .*No module named '([\w.]+)'\)\Z",
    r"'([^'\n]+)' is not recognized as an internal or external command,\s+operable .*\Z",
    r"Failed to spawn: `?([^`\n]+)`?\n.*No such file.*\Z",
    r"error: no such command: `([^`]+)`(?:\s+help: .*)*\Z",
)
_MAX_FILES_READ = 200


def find_missing_program(run: CheckRun, changed_files: Iterable[str]) -> str:
    """Return the program's name, or "" if `run` failed otherwise or the agent may be the cause."""
    names = _parse_not_found_names(run)
    files = sorted(changed_files) if names else []
    for name in names:
        program = name.rpartition("/")[2]
        module = "/" + program.replace(".", "/")
        suffixes = ("/" + program, module + ".py", module + "/__main__.py", module + "/__init__.py")
        if any(path.endswith(suffixes) for path in files):  # The agent deleted it.
            return ""
        # If a script or task calls it, the name may be a typo in a file that the agent changed.
        if name not in re.split(r"""[\s;&|()'"]+""", run.check.command) and (
            len(files) > _MAX_FILES_READ
            or any(program in paths.read_text_prefix(path) for path in files)
        ):
            return ""
    return names[0] if names else ""


def _parse_not_found_names(run: CheckRun) -> list[str]:
    output = f"{run.stdout[-2000:]}\n{run.stderr[-2000:]}"
    if run.exit_code == _NOT_FOUND_EXIT_CODE or re.search(
        rf"(?m)^make.*\] Error {_NOT_FOUND_EXIT_CODE}$", output
    ):
        return [name for pattern in _SHELL_MESSAGES for name in re.findall(pattern, output)]
    stderr_tail = re.sub(r"(?m)^make(?:\[\d+\])?: .*", "", run.stderr[-2000:]).strip()
    return [name for pattern in _LAUNCHER_MESSAGES for name in re.findall(pattern, stderr_tail)]
