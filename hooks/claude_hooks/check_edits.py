"""Resolve a `stop_commands` answer that has signed items: `+suggested`, `+CHECK` and `-CHECK`.

No shell command starts with a sign, so a signed item cannot be confused with a command.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
lazy from difflib import get_close_matches

from . import GenerationError
from .check import Check, join_checks, split_checks
from .detect import SuggestedCheck, detect_checks

_SUGGESTED = Check("suggested")


class CheckEdits(NamedTuple):
    replacement: list[Check] | None  # The unsigned items. None keeps the repo's default answer.
    added: list[Check]
    removed: list[Check]


class EditedChecks(NamedTuple):
    checks: list[Check]
    removed: list[Check]
    notes: list[str]  # The signed items that had no effect.


def identify_check(check: Check) -> Check:
    """Return `check` without its `when`. The same command in the same directory is one check."""
    return Check(check.run, check.cwd)


def find_suggestions(root: Path, active: Iterable[Check]) -> list[SuggestedCheck]:
    """Return the suggested checks of the repo at `root` that are not among `active`."""
    identities = set(map(identify_check, active))
    suggested = detect_checks(root).suggested
    return [
        suggestion for suggestion in suggested if identify_check(suggestion.check) not in identities
    ]


def parse_edits(answer: str) -> CheckEdits:
    items = split_checks(answer)
    unsigned = [item for item in items if not item.run.startswith(("+", "-"))]
    added, removed = (
        [_parse_signed_item(item.run) for item in items if item.run.startswith(sign)]
        for sign in "+-"
    )
    if any(item.run.lower() == _SUGGESTED.run for item in unsigned):
        raise GenerationError('stop_commands: "suggested" needs a sign. Did you mean "+suggested"?')
    for check in set(added) & set(removed):
        raise GenerationError(f"stop_commands: `{check.to_text()}` is both added and removed.")
    keeps_default = bool(items) and not unsigned
    replacement = None if keeps_default else split_checks(join_checks(unsigned))
    return CheckEdits(replacement, added, removed)


def _parse_signed_item(item: str) -> Check:
    sign, text = item[0], item[1:].strip()
    checks = split_checks(text)
    if not checks or text.startswith(("+", "-")):
        raise GenerationError(
            f'stop_commands: in "{item}", a check or "suggested" must follow {sign}'
        )
    if text.lower() == _SUGGESTED.run:
        return _SUGGESTED
    if get_close_matches(re.split(r"[\s,]", text.lower())[0], [_SUGGESTED.run], cutoff=0.8):
        raise GenerationError(
            f'stop_commands: did you mean "{sign}suggested" in "{item}"? Separate items with ";".'
        )
    return checks[0]


def apply_edits(edits: CheckEdits, base: list[Check], root: Path) -> EditedChecks:
    """Add to `base`, then remove, so that `+suggested; -CHECK` omits one suggestion."""
    suggested, notes = [], []
    if _SUGGESTED in (*edits.added, *edits.removed):
        suggested = [suggestion.check for suggestion in detect_checks(root).suggested]
        notes += [] if suggested else ["this repo has no suggested checks"]
    checks = list(base)
    for item in edits.added:
        if item == _SUGGESTED:
            existing = set(map(identify_check, checks))
            checks += [check for check in suggested if identify_check(check) not in existing]
        elif item not in checks:
            checks.append(item)
    removed: list[Check] = []
    for item in edits.removed:
        targets = set(map(identify_check, suggested if item == _SUGGESTED else [item]))
        matches = [check for check in checks if identify_check(check) in targets]
        if not matches and item != _SUGGESTED:
            notes.append(f"there is no check `{item.to_text()}` to remove")
        removed += matches
    return EditedChecks([check for check in checks if check not in removed], removed, notes)
