"""Detect a repo's Stop checks, and enable only those that are provably read-only."""

from pathlib import Path
from typing import NamedTuple

from ..check import Check
from . import git_hooks, node, python, tasks, toolchains
from .project import Project, find_projects
lazy from .classifier import get_worst_effect, trace_command
lazy from .selection import build_check, select_candidates


class SuggestedCheck(NamedTuple):
    check: Check
    reason: str  # Why it is off by default.


class Detection(NamedTuple):
    enabled: list[Check]
    suggested: list[SuggestedCheck]


def detect_checks(repo: Path) -> Detection:
    """Return the root's checks, then those of each nested project that no earlier one covers."""
    root = Project(repo.resolve(), repo.resolve())
    projects = [root, *find_projects(root.repo)]
    candidates = [
        (project, candidate)
        for project in projects
        for detector in (tasks, node, toolchains, python)
        for candidate in detector.find_candidates(project)
    ]
    candidates += [(root, candidate) for candidate in git_hooks.find_candidates(root)]
    detection = Detection([], [])
    if not candidates:  # Skips the import of the classifier, the largest part of detection.
        return detection
    for traced in select_candidates(candidates):
        check = build_check(traced, projects)
        if traced.effect:
            detection.suggested.append(SuggestedCheck(check, traced.effect.value))
        else:
            detection.enabled.append(check)
    return detection


def find_side_effect(run: str, repo: Path) -> str | None:
    """Return why `run` would be off by default, or None if it is provably read-only.

    `repo` is the command's working directory: the repo's root or a directory inside it.
    """
    directory = repo.resolve()
    roots = (
        ancestor for ancestor in (directory, *directory.parents) if (ancestor / ".git").exists()
    )
    effect = get_worst_effect(trace_command(run, Project(next(roots, directory), directory)))
    return effect.value if effect else None
