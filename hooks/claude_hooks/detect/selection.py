"""Classify the candidates, drop the unusable and redundant ones, and scope the rest."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..check import Check
from .classifier import BUNDLER, PNPM, PROTECTIVE_VARIABLES, UV, get_worst_effect, trace_command
from .programs import Effect, Step
from .project import Candidate, Project

_LOCK_FILES = {UV: "uv.lock", PNPM: "pnpm-lock.yaml", BUNDLER: "Gemfile.lock"}
_DOCUMENTATION_EXCLUSIONS = ("!*.{md,mdx,rst,adoc}", "!README*")


class TracedCandidate(NamedTuple):
    project: Project
    candidate: Candidate
    steps: list[Step]
    effect: Effect | None

    def list_linters(self) -> set[tuple[Project, str]]:
        return {(step.project, step.linter) for step in self.steps if step.linter}

    def is_dispatcher(self) -> bool:
        """Whether it is a root script that only starts the linters of a workspace's members."""
        linted = {project for project, _ in self.list_linters()}
        is_script = bool(self.candidate.members) and self.candidate.kind != "test"
        return is_script and bool(linted) and self.project not in linted


def select_candidates(candidates: Iterable[tuple[Project, Candidate]]) -> list[TracedCandidate]:
    traced = [_trace_candidate(*pair) for pair in candidates]
    usable = [item for item in traced if _is_usable(item)]
    selected: list[TracedCandidate] = []
    for item in usable:
        if item.is_dispatcher() and any(_includes_member(item, other) for other in usable):
            continue  # The members' own checks run only for the package that has changed.
        if not any(_makes_redundant(previous, item) for previous in selected):
            selected.append(item)
    return selected


def _trace_candidate(project: Project, candidate: Candidate) -> TracedCandidate:
    """Add the environment variables that keep its runners from changing a lock file."""
    steps = trace_command(candidate.run, project)
    names = {step.variable for step in steps}
    effects = {step.effect for step in steps}
    if effects & {Effect.UNKNOWN, Effect.HOOKS}:  # Unread code can call any runner.
        names |= {name for name, file in _LOCK_FILES.items() if project.inherits_file(file)}
    assignments = (f"{k}={v} " for k, v in PROTECTIVE_VARIABLES.items() if k in names)
    prefix = "".join(assignment for assignment in assignments if assignment not in candidate.run)
    run = candidate.run
    if prefix:  # An assignment applies to one command only.
        run = re.sub(r"(^|(?:&&|\|\|?|;) +)(?!printf )", lambda match: match[0] + prefix, run)
        steps = trace_command(run, project)
    effect = get_worst_effect(steps)
    if candidate.kind == "test" and effect in (None, Effect.UNKNOWN):
        is_linter_only = not effect and any(step.linter for step in steps)
        effect = None if is_linter_only else Effect.TEST
    return TracedCandidate(project, candidate._replace(run=run), steps, effect)


def _is_usable(traced: TracedCandidate) -> bool:
    is_placeholder = not any(step.effect or step.linter for step in traced.steps)
    return not is_placeholder and traced.effect not in (Effect.NON_TERMINATING, Effect.LOCK_FILE)


def _includes_member(outer: TracedCandidate, inner: TracedCandidate) -> bool:
    is_member = outer.project.has_member(inner.project, outer.candidate.members)
    return is_member and _has_same_kind(outer, inner)


def _has_same_kind(first: TracedCandidate, second: TracedCandidate) -> bool:
    is_same_language = first.candidate.language in (None, second.candidate.language)
    return is_same_language and first.candidate.kind == second.candidate.kind


def _makes_redundant(previous: TracedCandidate, current: TracedCandidate) -> bool:
    if previous.effect and not current.effect:
        return False
    if not current.effect and current.list_linters() <= previous.list_linters():
        return True
    # A recipe's name does not say which linters it runs, so only `test` is matched by kind.
    if previous.candidate.language is None and not previous.effect:
        return False
    is_duplicate = previous.project == current.project and _has_same_kind(previous, current)
    return is_duplicate or _includes_member(previous, current)


def build_check(traced: TracedCandidate, projects: Sequence[Project]) -> Check:
    project, candidate = traced.project, traced.candidate
    if candidate.when:
        when = [_anchor_pattern(project, pattern) for pattern in candidate.when]
    else:
        when = _list_language_patterns(traced, projects)
    when += [f"!{_anchor_pattern(project, pattern)}" for pattern in candidate.excluded]
    return Check(candidate.run, _get_relative_path(project), tuple(dict.fromkeys(when)))


def _list_language_patterns(traced: TracedCandidate, projects: Sequence[Project]) -> list[str]:
    project = traced.project
    scopes = [(step.project, step.language) for step in traced.steps if step.language]
    if traced.candidate.language:
        scopes.insert(0, (project, traced.candidate.language))
    elif traced.effect:
        nested = [other for other in projects if project in other.list_ancestors()]
        languages = [language for other in nested for language in other.list_languages()]
        if not languages:
            return [_anchor_pattern(project, "**"), *_DOCUMENTATION_EXCLUSIONS]
        scopes = [(project, language) for language in languages] + scopes
    patterns = []
    for scope, language in scopes:
        is_covered = any((ancestor, language) in scopes for ancestor in scope.list_ancestors()[1:])
        if not is_covered:
            anchor = scope if scope.directory.is_relative_to(project.repo) else project
            patterns += [_anchor_pattern(anchor, f"**/{name}") for name in language.value]
    return patterns


def _get_relative_path(project: Project) -> str:
    return "/".join(project.directory.relative_to(project.repo).parts)


def _anchor_pattern(project: Project, pattern: str) -> str:
    """Convert a pattern relative to `project` into one relative to the repo's root."""
    path = _get_relative_path(project)
    return f"{path}/{pattern.removeprefix('./')}" if path else pattern.removeprefix("**/")
