"""Describe the checks that are off by default, with the commands that add or drop them."""

import shlex
from collections.abc import Iterator

from .check import Check, split_checks
from .check_edits import find_suggestions, identify_check
from .detect import SuggestedCheck, find_side_effect
from .plan import Plan


def describe_check(check: Check) -> str:
    return check.run + (f" (in {check.cwd})" if check.cwd else "")


def describe_suggestion(suggestion: SuggestedCheck) -> str:
    return f"{describe_check(suggestion.check)} is off: {suggestion.reason}"


def list_advice(plan: Plan, update_command: str) -> Iterator[tuple[str, list[str]]]:
    """Yield labels with their lines. `update_command` updates the repo and takes `key=value`."""
    if plan.is_update and not plan.features:
        return
    if suggestions := find_suggestions(plan.repo.root, plan.active_checks):
        # Without hooks there is no lock, so the command has to repeat the other answers.
        answers = {} if plan.features else plan.answers.to_text()
        answers["stop_commands"] = "+suggested" if plan.features else "none; +suggested"
        arguments = shlex.join(f"{key}={value}" for key, value in answers.items())
        lines = [*map(describe_suggestion, suggestions), "To add the suggested checks, run:"]
        yield "Suggested", [*lines, f"{update_command} {arguments}"]
    for check in _find_saved_checks(plan):
        if reason := find_side_effect(check.run, plan.repo.root / check.cwd):
            argument = shlex.quote(f"stop_commands=-{check.to_text()}")
            finding = f"{describe_check(check)} stays on, but would be off by default: {reason}"
            yield "Saved", [finding, "To drop it, run:", f"{update_command} {argument}"]


def _find_saved_checks(plan: Plan) -> list[Check]:
    """Return the checks of the saved answer that are still in the answer and in the policy."""
    saved = map(identify_check, split_checks(plan.saved_answers.get("stop_commands", "")))
    remaining = set(map(identify_check, plan.answers.stop_commands)) & set(plan.active_checks)
    return [check for check in dict.fromkeys(saved) if check in remaining]
