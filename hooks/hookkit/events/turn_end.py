"""At a stop: format what the agent changed in each worktree, and run the checks there."""

import time

from hookkit.checkpoint.changes import collect_changes
from hookkit.checkpoint.tree_record import WorktreeRecord
from hookkit.checkpoint.visits import VisitLog
from hookkit.core import paths
from hookkit.core.errors import describe_error
from hookkit.events.outcome import Outcome
from hookkit.events.report_masking import ReportMasker
lazy from hookkit.checkpoint.changes import Changes
lazy from hookkit.checkpoint.conversation import Conversation
lazy from hookkit.checks.evaluator import CheckEvaluator
lazy from hookkit.events.checkpoints import CheckpointSession
lazy from hookkit.events.request import Request
lazy from hookkit.events.stop_checks import build_outcome, describe_side_effects
lazy from hookkit.formatting.turn import format_changes
lazy from hookkit.policy.loading import Policy

_MAX_ERRORS_SHOWN = 3


class StopHandler:
    def __init__(
        self,
        policy: Policy,
        request: Request,
        session: CheckpointSession,
        conversation: Conversation,
    ) -> None:
        self._policy, self._request, self._conversation = policy, request, conversation
        self._session, self._checkpointer = session, session.checkpointer
        self._visits = VisitLog(conversation.store, conversation.id).read_visits()
        self._deadline = time.monotonic() + policy.stop.deadline
        self._formatted_count = 0
        self._errors: list[str] = []

    def process_worktrees(self) -> Outcome:
        policy, is_subagent = self._policy, bool(self._request.subagent_id)
        records = [WorktreeRecord.load(self._conversation, root) for root in self._list_roots()]
        if not records:
            return Outcome("skipped")
        evaluators = [evaluator for r in records if (evaluator := self._process_worktree(r))]
        masker = ReportMasker(policy.project, records[0].root, "secrets" in policy.features)
        outcome = Outcome("skipped")
        if evaluators:
            outcome = build_outcome(evaluators, policy.stop, records[0].root, masker, is_subagent)
        outcome.details["formatted"] = str(self._formatted_count or "")
        notices = [
            outcome.user_message,
            *(notice for e in evaluators for notice in describe_side_effects(e, self._session)),
            *map(masker.mask_formatter_error, self._errors[:_MAX_ERRORS_SHOWN]),
        ]
        outcome.user_message = "\n".join(filter(None, [*notices, masker.failure]))
        return outcome

    def _list_roots(self) -> list[str]:
        """The current worktree is first. One that a subagent shares waits for the main stop."""
        conversation, root = self._conversation, self._session.root
        if subagent_id := self._request.subagent_id:
            main_root = self._checkpointer.find_root(self._policy.project)
            is_exclusive = subagent_id in root or self._visits.get(root, set()) <= {subagent_id}
            is_separate = root not in (conversation.initial_worktree, main_root)
            return [root] if is_exclusive and is_separate else []
        conversation.add_worktrees([root, *self._visits])
        return list(dict.fromkeys([root, *filter(paths.is_directory, conversation.worktrees)]))

    def _process_worktree(self, record: WorktreeRecord) -> CheckEvaluator | None:
        policy, request, conversation = self._policy, self._request, self._conversation
        root = self._checkpointer.find_root(record.root)
        record.set_state(self._checkpointer.get_checkpoint(root))
        is_new = conversation.initial_worktree not in ("", root) and not record.baseline_time_ns
        if is_new and root not in self._visits:  # The agent has entered it, and made no call.
            record.save_baseline()
        has_background = conversation.has_background_command or request.has_background_command
        changes = collect_changes(record, root in self._visits, has_background)
        if "formatting" in policy.features and not request.is_planning:
            self._format_changes(record, changes)
        evaluator = None
        if "checks" in policy.features:
            policy.require_feature("checks")
            evaluator = CheckEvaluator(
                policy.stop, record, self._checkpointer, not request.is_planning
            )
            evaluator.state_store.record_changes(changes)
            evaluator.run_checks(request.was_blocked, self._deadline)
        record.save_baseline()
        return evaluator

    def _format_changes(self, record: WorktreeRecord, changes: Changes) -> None:
        """Catches every exception, so that a formatter failure cannot prevent the checks."""
        try:
            self._policy.require_feature("formatting")
            if result := format_changes(self._policy, record, changes, self._checkpointer):
                self._formatted_count += len(result.changed)
                self._errors += result.errors
        except Exception as error:
            self._errors.append(
                f"hookkit did not format this turn's changes: {describe_error(error)}"
            )
