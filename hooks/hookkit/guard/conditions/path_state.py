"""The conditions `exists` and `committed`: whether a path exists before the call."""

lazy from collections.abc import Callable

from hookkit.core import git, paths
from hookkit.guard.effects.model import CHANGE, EDIT_IN_PLACE
lazy from hookkit.guard.context import EvaluationContext, Matches
lazy from hookkit.guard.effects.model import FileEffect
lazy from hookkit.shell.evaluate.command import Command


def evaluate_condition(
    expected: dict[str, bool],
    context: EvaluationContext,
    command: Command | None,
    effects: list[FileEffect],
) -> Matches:
    for key, value in expected.items():
        predicate = _is_committed if key == "committed" else paths.exists
        effects = [e for e in effects if value in _test_paths(e, predicate, context)]
    return effects or None


def _test_paths(
    effect: FileEffect, predicate: Callable[[str], bool], context: EvaluationContext
) -> set[bool]:
    """Return the results of `predicate` on the paths. A glob may yield both True and False."""
    if paths.UNKNOWN in effect.raw_path:  # As in `rm "$old"`, or `> "$(date +%s).sql"`.
        return {effect.operation.removes or effect.operation is EDIT_IN_PLACE}
    resolved = context.resolver.resolve_paths(effect)
    # `mkdir -p` does not modify an existing directory.
    return {
        predicate(p) for p in resolved if not (effect.operation is CHANGE and paths.is_directory(p))
    }


def _is_committed(path: str) -> bool:
    worktree_root = git.find_worktree_root(path)
    relative_path = worktree_root and paths.get_relative_path(path, worktree_root)
    return (
        bool(worktree_root)
        and git.run_git(worktree_root or "", "cat-file", "-e", f"HEAD:{relative_path}") is not None
    )
