"""The entry point of data loss protection. A call with no file effect imports no other module."""

lazy from collections.abc import Callable

lazy from hookkit.checkpoint.calls import Call
lazy from hookkit.checkpoint.checkpointer import Checkpointer
lazy from hookkit.core.errors import LimitError
lazy from hookkit.data_loss.protection import DataLossGuard
lazy from hookkit.data_loss.user_work import UserWork
lazy from hookkit.guard.engine import Evaluation


def prevent_data_loss(
    evaluation: Evaluation,
    get_pending: Callable[[], tuple[Checkpointer, Call]],
    removes_worktree: bool,
) -> None:
    """Add the `loses_work` findings to `evaluation.verdict`, and the targets to the call."""
    may_lose_work = evaluation.is_complete and any(
        (command and command.name == "git") or any(effect.operation.changes for effect in effects)
        for command, effects in evaluation.steps
    )
    try:
        if removes_worktree:
            DataLossGuard(evaluation, UserWork(*get_pending())).evaluate_worktree_removal()
        elif may_lose_work:
            DataLossGuard(evaluation, UserWork(*get_pending())).evaluate_call()
    except (LimitError, RecursionError) as error:
        evaluation.report_limit(error)
