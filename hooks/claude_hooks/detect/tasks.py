"""Candidates from the recipes of a task runner."""

import re
from collections.abc import Sequence

from .project import KINDS_BY_NAME, Candidate, Project
from .recipes import READERS
lazy from .classifier import get_worst_effect, trace_command
lazy from .programs import Effect

_READ_ONLY_SUBSTITUTIONS = {
    r"(\bprettier\b[^&|;]*) (--write|-w)(?!\S)": r"\1 --check",
    r" --(fix|write|unsafe|unsafe-fixes|apply|apply-unsafe|exit-non-zero-on-fix)(?![^\s;])": "",
    r"\bruff check\b": "ruff check --no-fix --no-fix-only",
    r"\b(ruff format|black|isort)(?!\S)(?![^&|;]*--(check|diff))": r"\1 --check",
}


def find_candidates(project: Project) -> list[Candidate]:
    candidates = []
    for runner, read_recipes in READERS.items():
        recipes = read_recipes(project)
        for name, kind in KINDS_BY_NAME.items():
            if name in recipes:
                run = remove_fixing_flags(f"{runner} {name}", recipes[name], project)
                candidates.append(Candidate(run, kind, members=("*",) if kind == "test" else ()))
    return candidates


def remove_fixing_flags(run: str, commands: Sequence[str], project: Project) -> str:
    """Return the read-only form of `commands` if `run` only writes through flags, else `run`."""

    def get_effect(line: str) -> Effect | None:
        return get_worst_effect(step for step in trace_command(line, project) if not step.variable)

    line = " && ".join(command for command in commands if not command.startswith("#"))
    if get_effect(run) is not Effect.WRITE or re.search(r"\bcd |[#\n]", line):
        return run
    for pattern, replacement in _READ_ONLY_SUBSTITUTIONS.items():
        line = re.sub(pattern, replacement, line)
    return run if get_effect(line) else line.strip()
