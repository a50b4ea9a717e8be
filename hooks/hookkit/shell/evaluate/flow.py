"""Track success and failure states through lists, conditionals, pipelines and subshells."""

lazy from collections.abc import Callable

from hookkit.core.paths import UNKNOWN
from hookkit.shell.evaluate.scope import EXIT_ON_ERROR, JumpStates, Scope
from hookkit.shell.evaluate.streams import Streams
from hookkit.shell.syntax.nodes import (
    MAX_COMMANDS,
    MAX_LENGTH,
    AndOr,
    Pipeline,
    Sequence,
    SimpleCommand,
)
lazy from hookkit.core.errors import LimitError
lazy from hookkit.shell.evaluate.command import Command
lazy from hookkit.shell.syntax.compound_nodes import (
    CaseNode,
    For,
    Function,
    If,
    Not,
    Unparsed,
    While,
)
lazy from hookkit.shell.syntax.nodes import Node, Substitution


class FlowWalker:
    """Walks every branch of a syntax tree. ShellEvaluator adds the effects of simple commands.

    Each walk method returns the simulated stdout, and stores its outcomes in `scope`.
    """

    def __init__(self, environment: dict[str, str]) -> None:
        self.scope = Scope(environment)
        self.streams = Streams(self.scope)
        self.commands: list[Command] = []
        # The code that runs when the shell exits, each with the `via` of its `trap` command.
        self.traps: list[tuple[tuple[str, ...], str]] = []
        self.in_condition = False  # `set -e` ignores a failure whose status is being tested.
        self.iteration_count = 1  # How many times the enclosing loops evaluate the current code.
        self.expanded_size = 0
        self.has_expanded_secret_name = False
        self._step_count = 0
        # The last result of `run_alternatives`, and the separate outputs that it combines.
        self._last_alternatives: tuple[str, list[str]] = ("", [""])

    def _walk_simple(self, node: SimpleCommand, stdin: str) -> str:
        raise NotImplementedError

    def _walk_other(self, node: While | For | Function | Unparsed, stdin: str) -> str:
        raise NotImplementedError

    def _run_traps(self, inherited_count: int) -> None:
        raise NotImplementedError

    def walk(self, node: Node, stdin: str) -> str:
        self._step_count += 1
        if self._step_count > 4 * MAX_COMMANDS:
            raise LimitError(f"it contains more than the limit of {MAX_COMMANDS:,} commands")
        scope = self.scope
        scope.discard_status()
        if isinstance(node, SimpleCommand):
            output = self._walk_simple(node, stdin)
            if scope.failed and not self.in_condition and scope.is_enabled(EXIT_ON_ERROR):
                scope.exits.failed.append(scope.failed)
                scope.failed = scope.failed.as_unreachable()
            return output
        if isinstance(node, Sequence):
            return join_outputs([self.walk(statement, stdin) for statement in node.statements])
        if isinstance(node, AndOr):
            return self._walk_and_or(node, stdin)
        if isinstance(node, Pipeline):
            for stage in node.stages:
                stdin = self._walk_subshell(stage, stdin)
            if len(node.stages) > 1:
                scope.discard_status()  # With `pipefail`, any stage may decide the status.
            return stdin
        if isinstance(node, Not):
            output = self.walk_condition(node.body, stdin)
            scope.set_outcomes(*reversed(scope.get_outcomes()))
            return output
        if isinstance(node, If):
            return self._walk_if(node, stdin)
        if isinstance(node, CaseNode):
            return self.run_alternatives(node.branches, lambda b: self._walk_case(node, b, stdin))
        return self._walk_other(node, stdin)

    def walk_condition(self, node: Node, stdin: str) -> str:
        """Walk a command whose status is tested."""
        outer, self.in_condition = self.in_condition, True
        output = self.walk(node, stdin)
        self.in_condition = outer
        return output

    def _walk_and_or(self, node: AndOr, stdin: str) -> str:
        scope = self.scope
        outputs = [self.walk_condition(node.first, stdin)]
        for count, (operator, command) in enumerate(node.rest, 1):
            walk_operand = self.walk if count == len(node.rest) else self.walk_condition
            succeeded, failed = scope.get_outcomes()
            if operator == "&&":
                scope.set_outcomes(succeeded)
                outputs.append(walk_operand(command, stdin))
                scope.set_outcomes(scope.state, failed.merge(scope.failed or scope.state))
            else:
                scope.set_outcomes(failed)
                scope.after_failure = failed
                output = walk_operand(command, stdin)
                outputs.append(mark_uncertain([output]))
                scope.set_outcomes(succeeded.merge(scope.state), scope.failed or scope.state)
        return join_outputs(outputs)

    def _walk_case(self, node: CaseNode, branch: Node, stdin: str) -> str:
        if node.has_patterns and len(node.branches) > 1:
            self.scope.set_outcomes(self.scope.state.with_assumption())
        return self.walk(branch, stdin)

    def _walk_if(self, node: If, stdin: str) -> str:
        scope, end_states = self.scope, JumpStates()
        condition_outputs, outputs = [], []
        for condition, body in node.branches:
            condition_outputs.append(self.walk_condition(condition, stdin))
            succeeded, failed = scope.get_outcomes()
            scope.set_outcomes(succeeded)
            outputs.append(self.walk(body, stdin))
            end_states.succeeded.append(scope.state)
            end_states.failed.append(scope.failed or scope.state)
            scope.set_outcomes(failed)
        outputs.append(self.walk(node.else_body, stdin))
        scope.merge_jumps(end_states)
        return join_outputs([*condition_outputs, mark_uncertain(outputs)])

    def run_alternatives[T](self, alternatives: list[T], callback: Callable[[T], str]) -> str:
        """Run `callback` for each alternative from the same state, and merge the end states."""
        scope, end_states, outputs = self.scope, JumpStates(), []
        start = scope.save_state()
        for alternative in alternatives:
            scope.set_outcomes(start)
            outputs.append(callback(alternative))
            end_states.succeeded.append(scope.state)
            end_states.failed.append(scope.failed or scope.state)
        scope.set_outcomes(end_states.succeeded[0], end_states.failed[0])
        scope.merge_jumps(end_states)
        distinct = list(dict.fromkeys(outputs))
        self._last_alternatives = (
            distinct[0] if len(distinct) == 1 else mark_uncertain(distinct),
            distinct,
        )
        return self._last_alternatives[0]

    def evaluate_substitution(self, part: Substitution, stdin: str) -> list[str]:
        """Return the possible expansions of `$(...)` or `<(...)`."""
        saved_state = self.scope.save_state()
        if self.scope.is_enabled(EXIT_ON_ERROR):
            self.scope.set_values(EXIT_ON_ERROR, ())  # A bash substitution does not inherit it.
        output = self.run_in_subshell(lambda: self.walk(part.body, stdin))
        self.scope.restore_state(saved_state)
        self.scope.discard_status()
        if part.as_file:
            return [self.streams.create_pipe_file(output)]
        combined, separate = self._last_alternatives
        return [text.rstrip("\n") for text in (separate if output == combined else [output])]

    def _walk_subshell(self, node: Node, stdin: str) -> str:
        saved_state = self.scope.save_state()
        output = self.run_in_subshell(lambda: self.walk(node, stdin))
        self.scope.restore_state(saved_state)
        return output

    def run_in_subshell(self, callback: Callable[[], str]) -> str:
        """Run `callback`, containing any `exit`, `return` or `break`, then run its traps."""
        scope, inherited_traps = self.scope, len(self.traps)
        outer = scope.exits, scope.returns, scope.loops, scope.shadowed_bindings
        scope.exits, scope.loops = JumpStates(), []
        scope.returns = [scope.exits] if scope.returns else []
        scope.shadowed_bindings = [dict(shadowed) for shadowed in scope.shadowed_bindings]
        output = callback()
        scope.merge_jumps(scope.exits)
        self._run_traps(inherited_traps)
        scope.exits, scope.returns, scope.loops, scope.shadowed_bindings = outer
        return output


def mark_uncertain(outputs: list[str]) -> str:
    """Join the outputs of branches that may not run, after an UNKNOWN marker line."""
    return join_outputs([UNKNOWN + "\n", *outputs]) if any(outputs) else ""


def join_outputs(outputs: list[str]) -> str:
    """Join `outputs`. Text past MAX_LENGTH is never evaluated as code, so it is truncated."""
    size = 0
    for count, output in enumerate(outputs, 1):
        size += len(output)
        if size > MAX_LENGTH:
            return "".join(outputs[:count])[: MAX_LENGTH + 1]
    return "".join(outputs)
