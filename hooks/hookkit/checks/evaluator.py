"""Run the checks that are due at a stop, and determine whether their failures block it."""

import time
lazy from collections.abc import Callable

from hookkit.checks import files
from hookkit.checks.state import CheckStateStore
lazy from hookkit.checkpoint.checkpointer import Checkpointer
lazy from hookkit.checkpoint.diff import Diff
lazy from hookkit.checkpoint.tree_record import WorktreeRecord
lazy from hookkit.checks.baseline import find_missing_ignored_paths, run_baseline
lazy from hookkit.checks.diagnostics import has_new_diagnostics, merge_diagnostics
lazy from hookkit.checks.environment import CheckEnvironment
lazy from hookkit.checks.missing_programs import find_missing_program
lazy from hookkit.checks.runner import CheckRun, execute_runs
lazy from hookkit.policy.sections import Check, StopSettings
lazy from hookkit.storage.store import compute_object_id

_MAX_CACHED_PASSES = 500
_MAX_RERUNS = 2  # One fixer's output can be another's input.


class CheckEvaluator:
    """Evaluates one worktree at one stop. `run_checks` stores the results in its attributes."""

    def __init__(
        self,
        settings: StopSettings,
        worktree: WorktreeRecord,
        checkpointer: Checkpointer,
        may_block: bool,
    ) -> None:
        self.worktree, self._checkpointer = worktree, checkpointer
        self.diffs: list[Diff] = []  # What changed while the checks ran.
        self.state_store = CheckStateStore(worktree, settings.checks)
        self.runs: list[CheckRun] = []
        self.blocking_checks: list[CheckRun] = []
        # Blocking runs not known to have passed before.
        self.possibly_preexisting: list[CheckRun] = []
        self.failing_checks: list[Check] = []  # Failing, but not blocking.
        self.missing_programs: list[tuple[Check, str]] = []  # Each is reported only once.
        # Checks that also fail without the agent's changes, with the missing ignored paths.
        self.unverifiable: dict[Check, list[str]] = {}
        self._settings, self._may_block = settings, may_block
        self._blocks_on_any = settings.block_on == "any"
        self._deadline = 0.0
        self._keys: dict[Check, str] = {}

    def run_checks(self, was_blocked: bool, deadline: float) -> None:
        state_store, self._deadline = self.state_store, deadline
        state_store.block_count = state_store.block_count if was_blocked else 0
        self._may_block &= state_store.block_count < self._settings.max_blocks
        for check, state in state_store.states.items():
            is_due = state.is_due or (self._blocks_on_any and state.is_failing)
            if (is_due or check.always) and (run := self._prepare_run(check)):
                self.runs.append(run)
        if self.runs:
            self._run_and_record(self.runs)
        if state_store.ambiguous_files and not self.blocking_checks:
            self._run_on_ambiguous_files()
        state_store.block_count += bool(self.blocking_checks)
        # If `block_count` cannot be saved, further blocks would be unbounded.
        if not state_store.save() and was_blocked:
            self.blocking_checks, self.possibly_preexisting = [], []
        blocking_checks = [run.check for run in self.blocking_checks]
        self.failing_checks = [
            c for c, s in state_store.states.items() if s.is_failing and c not in blocking_checks
        ]

    def end_turn(self) -> None:
        for state in self.state_store.states.values():
            state.may_block = False
        self.state_store.ambiguous_files = set()
        self.state_store.save()

    def _run_on_ambiguous_files(self) -> None:
        """Check the ambiguous files, which were excluded from the runs that could block."""
        runs = []
        for check, state in self.state_store.states.items():
            if files.has_files_placeholder(check) and state.may_block and not state.is_failing:
                state.may_block = False
                if run := self._prepare_run(check):
                    runs.append(run)
        if runs:
            self._run_and_record(runs)
            self.runs += runs

    def _prepare_run(self, check: Check) -> CheckRun | None:
        """Return a run, or None if `check` has no files or has already passed on this content."""
        worktree, state_store = self.worktree, self.state_store
        selected_files = []
        if files.has_files_placeholder(check):
            # A file with an ambiguous author can cause a notice, but never a block.
            ambiguous_files = (
                set() if state_store.states[check].may_block else state_store.ambiguous_files
            )
            selected_files = files.select_files(
                check, worktree.root, self._get_changed_files() | ambiguous_files
            )
        self._keys[check] = self._compute_key(check)
        has_passed = (
            not check.always
            and self._compute_pass_token(check, selected_files) in state_store.pass_tokens
        )
        if has_passed or (files.has_files_placeholder(check) and not selected_files):
            self._record_pass(check, selected_files)
            return None
        conversation = worktree.conversation
        environment = CheckEnvironment(
            conversation.project, worktree.root, conversation.environment_files
        )
        return CheckRun(check, environment, selected_files)

    def _get_changed_files(self) -> set[str]:
        """Return the changed files. With no record of a start, include all uncommitted ones."""
        state, changed = self.worktree.state, self.state_store.changed_files
        if not (self.state_store.is_recorded or self.worktree.conversation.start_time_ns):
            changed.update(f"{state.root}/{name}" for name in state.versions.keys() - state.ignored)
        return changed

    def _compute_pass_token(self, check: Check, selected_files: list[str]) -> str:
        """Include HEAD in the token unless `check.when` is set, since a check may depend on it."""
        head = self.worktree.latest.head if self.worktree.latest and not check.when else ""
        key = self._keys[check]
        return key and compute_object_id(ascii([key, head, selected_files]).encode())

    def _run_until_stable(self, runs: list[CheckRun]) -> None:
        """Rerun a failed check if its input changed meanwhile: a fixer exits 1 after fixing."""

        def should_cancel(run: CheckRun) -> bool:  # A preexisting failure must not hide a new one.
            return self._settings.fail_fast and self._is_blocking(run)

        pending = runs
        for rerun_count in range(_MAX_RERUNS + 1):
            changed_paths = self._execute_as_call(pending, should_cancel)
            failed = [run for run in runs if run.exit_code and not (run.error or run.is_repeated())]
            stale = [run for run in failed if self._has_input_changed(run.check, changed_paths)]
            if not stale or rerun_count == _MAX_RERUNS or time.monotonic() >= self._deadline:
                return
            # With `fail_fast`, the stale failure has cancelled the runs that have no exit code.
            pending = [run for run in runs if run in stale or run.exit_code is None]
            for run in pending:
                self._keys[run.check] = self._compute_key(run.check)
                run.reset()

    def _execute_as_call(
        self, runs: list[CheckRun], should_cancel: Callable[[CheckRun], bool]
    ) -> list[str]:
        """Execute `runs` between two checkpoints, and return the paths that changed."""
        checkpointer, root = self._checkpointer, self.worktree.state.root
        call = checkpointer.create_own_call("check", root)
        checkpointer.begin_call(call)
        try:
            execute_runs(runs, self._settings.parallel, should_cancel, self._deadline)
        finally:
            diffs = checkpointer.end_call(call)
        self.diffs += diffs
        self.worktree.set_state(checkpointer.get_checkpoint(root))
        return [f"{root}/{change.name}" for diff in diffs for change in diff.changes]

    def _compute_key(self, check: Check) -> str:
        return self.state_store.result_cache.compute_key(
            check, self.worktree.latest, self.state_store.hidden_edits
        )

    def _has_input_changed(self, check: Check, changed_paths: list[str]) -> bool:
        if key := self._keys[check]:
            return key != self._compute_key(check)
        # Outside a git repository, there is no content key.
        return bool(files.select_files(check, self.worktree.root, changed_paths))

    def _run_and_record(self, runs: list[CheckRun]) -> None:
        state_store = self.state_store
        self._run_until_stable(runs)
        for run in (run for run in runs if run.exit_code is not None):
            key = self._keys[run.check]
            is_input_unchanged = key == self._compute_key(run.check)
            if not run.exit_code:
                self._record_pass(run.check, run.files)
            elif not self._blocks_on_any and (program := self._find_missing_program(run)):
                self._record_missing_program(run.check, program)
                continue
            else:
                self._record_failure(run)
            if not is_input_unchanged:
                state_store.states[run.check].is_due = True
                continue
            if key and not run.exit_code:
                state_store.pass_tokens = [
                    *state_store.pass_tokens[-_MAX_CACHED_PASSES:],
                    self._compute_pass_token(run.check, run.files),
                ]
            if not run.files and not run.error:
                state_store.result_cache.save_result(key, run.get_diagnostics())

    def _was_passing(self, run: CheckRun) -> bool:
        state = self.state_store.states[run.check]
        return state.was_passing or bool(run.files and state.passing_files >= set(run.files))

    def _find_missing_program(self, run: CheckRun) -> str:
        return find_missing_program(run, self.state_store.changed_files)

    def _is_blocking(self, run: CheckRun) -> bool:
        if not (run.exit_code and self._may_block):
            return False
        return self._blocks_on_any or (self._is_new_failure(run) and not self._is_unverifiable(run))

    def _is_new_failure(self, run: CheckRun) -> bool:
        state = self.state_store.states[run.check]
        if not state.may_block or self._find_missing_program(run):
            return False
        key = "" if run.check.always else self._keys[run.check]
        is_unchanged = key and key == state.failed_key
        return self._was_passing(run) or (
            not is_unchanged and has_new_diagnostics(run.get_diagnostics(), state.seen_diagnostics)
        )

    def _is_unverifiable(self, run: CheckRun) -> bool:
        """Whether the worktree lacks ignored paths and the baseline has these diagnostics."""
        state = self.state_store.states[run.check]
        if self._was_passing(run) or not (
            missing_paths := find_missing_ignored_paths(self.worktree)
        ):
            return False
        if state.baseline is None:
            state.baseline = run_baseline(run, self.worktree, self._deadline)
        if has_new_diagnostics(run.get_diagnostics(), state.baseline):
            return False
        self.unverifiable[run.check] = missing_paths
        return True

    def _record_pass(self, check: Check, selected_files: list[str]) -> None:
        state = self.state_store.states[check]
        state.is_due = state.is_failing = False
        state.failed_key = ""
        state.passing_files.update(selected_files)
        if not files.has_files_placeholder(check):
            state.was_passing, state.seen_diagnostics = True, {}

    def _record_missing_program(self, check: Check, program: str) -> None:
        state = self.state_store.states[check]
        if program != state.missing_program:
            self.missing_programs.append((check, program))
        state.is_due, state.is_failing, state.missing_program = False, False, program

    def _record_failure(self, run: CheckRun) -> None:
        state = self.state_store.states[run.check]
        # After a block, rerun even if git shows no change, since the fix may be an installation.
        state.is_due = self._is_blocking(run)
        if state.is_due:
            self.blocking_checks.append(run)
            if not (self._blocks_on_any or self._was_passing(run)):
                self.possibly_preexisting.append(run)
        elif state.baseline and self._is_unverifiable(run):
            state.is_failing = False
            return
        state.is_failing, state.failed_key = True, self._keys[run.check]
        state.seen_diagnostics = merge_diagnostics(state.seen_diagnostics, run.get_diagnostics())
