"""Infer the shell state after `test`, `[ ]` and `[[ ]]` succeed, and after they fail."""

from hookkit.core import paths
from hookkit.core.globs import expand_glob, is_glob
from hookkit.core.paths import UNKNOWN, Pattern
from hookkit.shell.evaluate.scope import UNKNOWN_VALUE, directory_exists
from hookkit.shell.syntax.nodes import Variable, check_depth
lazy from hookkit.shell.evaluate.command import Command
lazy from hookkit.shell.evaluate.scope import Scope, ShellState
lazy from hookkit.shell.syntax.nodes import SimpleCommand

type Outcomes = tuple[ShellState, ShellState]  # If the expression is true, and if it is false.

_COMPARISONS = frozenset("= == != =~ < > -eq -ne -lt -le -gt -ge -nt -ot -ef".split())
_FILE_TESTS = frozenset("-e -f -s -d -r -w -x -L -h".split())


class ConditionEvaluator:
    """Evaluates the expression of one test command.

    Strings are compared, and file types looked up, only if `is_prediction` is set, because both
    can change in ways that the evaluator does not track, such as in a sourced file.
    """

    def __init__(self, command: Command, scope: Scope, is_prediction: bool = False) -> None:
        self._words = command.words[1:-1] if command.name == "[" else command.words[1:]
        self._cwd, self._scope, self._is_prediction = command.cwd, scope, is_prediction
        self._index = 0

    def evaluate(self) -> Outcomes:
        start = self._scope.save_state()
        result = self._evaluate_or(start, depth=0)
        return result if self._index == len(self._words) else (start, start)  # It is malformed.

    def _consume_operator(self, operator: str) -> bool:
        """Consume `operator`. The last word is never an operator, except for `)`."""
        is_last = self._index + 1 >= len(self._words)
        matched = self._words[self._index : self._index + 1] == [operator]
        if not matched or (is_last and operator != ")"):
            return False
        self._index += 1
        return True

    def _evaluate_or(self, state: ShellState, depth: int) -> Outcomes:
        true_state, false_state = self._evaluate_and(state, depth)
        while self._consume_operator("-o"):
            right_true, false_state = self._evaluate_and(false_state, depth)
            true_state = true_state.merge(right_true)
        return true_state, false_state

    def _evaluate_and(self, state: ShellState, depth: int) -> Outcomes:
        true_state, false_state = self._evaluate_term(state, depth)
        while self._consume_operator("-a"):
            true_state, right_false = self._evaluate_term(true_state, depth)
            false_state = false_state.merge(right_false)
        return true_state, false_state

    def _evaluate_term(self, state: ShellState, depth: int) -> Outcomes:
        check_depth(depth)
        lookahead = self._words[self._index : self._index + 3]
        if len(lookahead) == 3 and lookahead[1] in _COMPARISONS:
            self._index += 3
            return self._evaluate_comparison(state, *lookahead)
        if self._consume_operator("!"):
            true_state, false_state = self._evaluate_term(state, depth + 1)
            return false_state, true_state
        if self._consume_operator("("):
            inner_outcomes = self._evaluate_or(state, depth + 1)
            return inner_outcomes if self._consume_operator(")") else (state, state)
        if len(lookahead) > 1 and len(lookahead[0]) == 2 and lookahead[0].startswith("-"):
            self._index += 2
            return self._evaluate_unary(state, lookahead[0], lookahead[1])
        self._index += len(lookahead[:1])
        return self._evaluate_unary(state, "-n", "".join(lookahead[:1]))

    def _evaluate_comparison(
        self, state: ShellState, left: str, operator: str, right: str
    ) -> Outcomes:
        if operator not in ("=", "==", "!=") or UNKNOWN in left + right or is_glob(right):
            return state, state
        return self._get_constant_outcomes(state, (left == right) != (operator == "!="))

    def _evaluate_unary(self, state: ShellState, operator: str, operand: str) -> Outcomes:
        if operator in ("-n", "-z") and UNKNOWN not in operand:
            return self._get_constant_outcomes(state, bool(operand) == (operator == "-n"))
        if operator not in _FILE_TESTS:
            return state, state
        if not operand:
            return self._get_constant_outcomes(state, False)
        path = paths.normalize_path(paths.join(self._cwd, operand))
        if self._is_prediction and operator in ("-e", "-f", "-d") and UNKNOWN not in path:
            matches = expand_glob(path) if isinstance(operand, Pattern) else [path]
            return self._get_constant_outcomes(state, _predict_file_test(operator, matches))
        if operator in ("-d", "-e") and directory_exists(path, state, self._scope):
            return state, state.as_unreachable()
        if operator == "-d":
            return state.with_directory(path), state
        return state, state.with_missing_path(path) if operator in ("-e", "-f", "-s") else state

    def _get_constant_outcomes(self, state: ShellState, is_true: bool) -> Outcomes:
        if not self._is_prediction:
            return state, state
        return (state, state.as_unreachable()) if is_true else (state.as_unreachable(), state)


def _predict_file_test(operator: str, matches: list[str]) -> bool:
    """For a loop over a glob, return the result that selects the files among its `matches`."""
    if operator == "-d":
        return bool(matches) and all(map(paths.is_directory, matches))
    return any(map(paths.is_file if operator == "-f" else paths.exists, matches))


def evaluate_test(command: Command, scope: Scope) -> Outcomes:
    """An outcome is an assumption, unless the opposite one is predicted to be unreachable."""
    if_true, if_false = ConditionEvaluator(command, scope).evaluate()
    predicted_true, predicted_false = ConditionEvaluator(command, scope, True).evaluate()
    return (
        if_true.with_assumption() if predicted_false.reachable else if_true,
        if_false.with_assumption() if predicted_true.reachable else if_false,
    )


def narrow_empty_variables(node: SimpleCommand, command: Command, scope: Scope) -> None:
    """Make a tested variable unknown on a path that is unreachable while it is empty.

    This prevents `d=; [ -n "$d" ] && rm -r "$d"/*` from being evaluated as `rm -r /*`.
    """
    names = [
        "@" if part.name.isdigit() else part.name
        for word in node.words
        for part in word
        if isinstance(part, Variable)
    ]
    empty_names = [name for name in names if not any(map(any, scope.get_values(name)))]
    if not empty_names:
        return
    outcomes = scope.get_outcomes()
    outcomes_if_empty = ConditionEvaluator(command, scope, is_prediction=True).evaluate()
    results = []
    for state, state_if_empty in zip(outcomes, outcomes_if_empty):
        scope.set_outcomes(state)
        for name in [] if state_if_empty.reachable else empty_names:
            scope.narrow_variable(name, UNKNOWN_VALUE)
        results.append(scope.state)
    scope.set_outcomes(*results)
