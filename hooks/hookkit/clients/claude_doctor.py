"""Run `claude doctor` to find invalid settings. Its validation is more complete than hookkit's."""

import re
from pathlib import Path

from hookkit.core import process
from hookkit.core.problem import Problem

_TIMEOUT_SECONDS = 30
_OFFLINE_ENVIRONMENT = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "NO_COLOR": "1"}
_FIX = "Correct it. Until then the client ignores that entry, or the whole file."


def find_invalid_settings(project: str) -> list[Problem] | None:
    """Return None if the client is not installed or prints no report."""
    if not (program := process.find_program("claude", [])):
        return None
    child = process.ChildProcess(
        [program, "doctor"], project, environment=_OFFLINE_ENVIRONMENT
    ).wait(_TIMEOUT_SECONDS)
    report = child.stdout.get_text().replace("\r\n", "\n")
    if child.exit_code != 0 or "Claude Code doctor" not in report:
        return None
    section = report.partition("\nInvalid settings\n")[2].partition("\n\n")[0]
    return [
        Problem(
            f"`claude doctor` rejects {entry}",
            _FIX,
            is_warning=not _is_project_entry(project, entry),
        )
        for entry in re.findall(r"(?m)^- (.*)", section)
    ]


def _is_project_entry(project: str, entry: str) -> bool:
    return entry.startswith(str(Path(project).resolve() / ".claude"))
