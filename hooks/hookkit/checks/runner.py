"""Run checks sequentially or in parallel, with per-check timeouts and one overall deadline."""

import time
lazy from collections.abc import Callable

from hookkit.checks import files
from hookkit.core import process
lazy from hookkit.checks.diagnostics import Diagnostics, parse_diagnostics
lazy from hookkit.checks.environment import CheckEnvironment
lazy from hookkit.policy.sections import Check

TIMEOUT_EXIT_CODE = 124
MAX_OUTPUT_BYTES = 500_000  # For each of the head and tail of each stream.
_POLL_INTERVAL_SECONDS = 0.002
_EMPTY_COMMAND = "echo empty command >&2; exit 1"  # It fails, as in blocc.


class CheckRun:
    """One execution of a check in one worktree, and its result."""

    def __init__(
        self, check: Check, environment: CheckEnvironment, selected_files: list[str]
    ) -> None:
        self.check = check
        self.environment = environment
        self.files = selected_files  # For `{files}`.
        self.exit_code: int | None = None  # Stays None if another run's failure cancels it.
        self._script = files.build_script(check) if check.command.strip() else _EMPTY_COMMAND
        self._diagnostics: Diagnostics | None = None
        self.reset()

    def reset(self) -> None:
        """Discard the result, so that the run can be started again."""
        self._previous_diagnostics = self.get_diagnostics()
        self.exit_code = self._diagnostics = None
        self.stdout = self.stderr = self.error = ""
        self.elapsed_seconds = 0.0
        self._batches = files.split_into_batches(
            self.files, self.environment.get_directory(self.check.cwd)
        ) or [[]]
        self._first_failure_code = 0

    def is_repeated(self) -> bool:
        """Return whether the diagnostics equal those from before `reset`."""
        return self.get_diagnostics() == self._previous_diagnostics

    def start(self) -> None:
        self._start_time = time.monotonic()
        self._start_batch()

    def _start_batch(self) -> None:
        batch = self._batches.pop(0)
        self._child = self.environment.start_process(
            self._script, self.check.cwd, batch, MAX_OUTPUT_BYTES
        )

    def poll(self, deadline: float) -> bool:
        """Return whether the run has finished."""
        self.elapsed_seconds = time.monotonic() - self._start_time
        timeout = min(self.check.timeout, deadline - self._start_time)
        if not self._child.has_exited() and self.elapsed_seconds < timeout:
            return False
        child = self._child.wait(0)
        if child.exit_code != 0:
            self._first_failure_code = (
                self._first_failure_code or child.exit_code or TIMEOUT_EXIT_CODE
            )
            self.stdout += child.stdout.get_text()
            self.stderr += child.stderr.get_text()
        if child.exit_code is None:
            self.error = f"timed out after {timeout:.3g} s"
        elif self._batches:
            self._start_batch()
            return False
        self.exit_code = self._first_failure_code
        return True

    def kill(self) -> None:
        self._child.wait(0)

    def get_diagnostics(self) -> Diagnostics:
        """Return the diagnostics, which are empty for a pass."""
        if self.exit_code and self._diagnostics is None:
            output = f"{self.stdout}\n{self.stderr}"
            roots = self.environment.root, self.environment.project
            self._diagnostics = parse_diagnostics(output, self.exit_code, *roots)
        return self._diagnostics or {}


def execute_runs(
    runs: list[CheckRun], parallel: bool, should_cancel: Callable[[CheckRun], bool], deadline: float
) -> None:
    """Cancel the other runs when `should_cancel(run)` is true. `deadline` is monotonic time."""
    process.kill_children_on_signal()
    pending = list(runs)
    running: list[CheckRun] = []
    while pending or running:
        while pending and (parallel or not running):
            run = pending.pop(0)
            if time.monotonic() >= deadline:
                run.exit_code, run.error = (
                    TIMEOUT_EXIT_CODE,
                    "not run: the deadline for all checks passed",
                )
            else:
                run.start()
                running.append(run)
        time.sleep(_POLL_INTERVAL_SECONDS)
        for run in [run for run in running if run.poll(deadline)]:
            running.remove(run)
            if should_cancel(run):
                for other_run in running:
                    other_run.kill()
                return
