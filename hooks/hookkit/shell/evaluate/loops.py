"""Evaluate `for`, `while` and `until` loops."""

lazy from collections.abc import Callable

from hookkit.core import globs, paths
from hookkit.core.paths import UNKNOWN, Pattern
from hookkit.shell.evaluate.expand import Expander
from hookkit.shell.evaluate.flow import join_outputs, mark_uncertain
from hookkit.shell.evaluate.scope import CWD, JumpStates
from hookkit.shell.syntax.nodes import Sequence
lazy from hookkit.shell.evaluate.flow import FlowWalker
lazy from hookkit.shell.syntax.compound_nodes import For, While
lazy from hookkit.shell.syntax.nodes import Node

_MAX_ITERATIONS = 1_000  # How many times the body of nested loops may be evaluated.


def evaluate_while(flow: FlowWalker, node: While, stdin: str) -> str:
    scope, breaks = flow.scope, JumpStates()

    def run_iteration() -> str:
        condition_output = flow.walk_condition(node.condition, stdin)
        succeeded, failed = scope.get_outcomes()
        breaks.succeeded.append(failed)
        scope.set_outcomes(succeeded)
        return condition_output + _evaluate_body(flow, node.body, breaks, stdin)

    output = _approximate_loop(flow, run_iteration)
    # Evaluate the condition again, since it may first fail after the last evaluated iteration.
    flow.walk_condition(node.condition, stdin)
    breaks.succeeded.append(scope.get_outcomes()[1])
    scope.set_outcomes(scope.state.as_unreachable())
    return _exit_loop(flow, breaks, output)


def evaluate_for(flow: FlowWalker, node: For, stdin: str) -> str:
    expander = Expander(flow, stdin)
    expansions = expander.expand_combinations(lambda: expander.expand_words(node.words))
    if not node.name and isinstance(node.body, Sequence) and not node.body.statements:
        return ""  # An expansion-only node has no body to evaluate.
    words = [word for expansion in expansions for word in expansion]
    if len(words) > 20:
        # Collapse long numeric loops, so that the body is evaluated once.
        words = list(dict.fromkeys(UNKNOWN if word.isdigit() else word for word in words))
    breaks = JumpStates()
    if _derives_names(node):
        words = [file for word in words for file in _expand_loop_glob(flow, node, word, stdin)]
    is_literal = len(expansions) == 1 and not any(UNKNOWN in w or type(w) is Pattern for w in words)
    if not words or len(words) * flow.iteration_count > _MAX_ITERATIONS:
        output = _evaluate_unbounded_loop(flow, node, words or [UNKNOWN], breaks, stdin)
        return _exit_loop(flow, breaks, mark_uncertain([output]))
    outer, outputs = flow.iteration_count, []
    flow.iteration_count *= len(words)
    for word in words:
        if is_literal:
            flow.scope.assign_variable(node.name, (word,))
            outputs.append(_evaluate_body(flow, node.body, breaks, stdin))
        else:
            outputs.append(_evaluate_unbounded_loop(flow, node, [word], breaks, stdin))
    flow.iteration_count = outer
    return _exit_loop(
        flow, breaks, join_outputs(outputs) if is_literal else mark_uncertain(outputs)
    )


def _evaluate_unbounded_loop(
    flow: FlowWalker, node: For, words: list[str], breaks: JumpStates, stdin: str
) -> str:
    """Evaluate a body that runs any number of times, with any of `words`."""
    flow.scope.assign_variable(node.name, *((word,) for word in words))
    return _approximate_loop(flow, lambda: _evaluate_body(flow, node.body, breaks, stdin))


def _approximate_loop(flow: FlowWalker, run_iteration: Callable[[], str]) -> str:
    """Evaluate one iteration, and a second one if the first changed any variable."""
    scope = flow.scope
    start, outer = scope.save_state(), flow.iteration_count
    flow.iteration_count *= 2
    output = run_iteration()
    scope.set_outcomes(start.merge(scope.state))
    if scope.state.variables != start.variables and flow.iteration_count <= _MAX_ITERATIONS:
        start = scope.state
        run_iteration()
        scope.set_outcomes(start.merge(scope.state))
    flow.iteration_count = outer
    return mark_uncertain([output])


def _evaluate_body(flow: FlowWalker, body: Node, breaks: JumpStates, stdin: str) -> str:
    continues = JumpStates()
    flow.scope.loops.append((breaks, continues))
    output = flow.walk(body, stdin)
    flow.scope.loops.pop()
    flow.scope.merge_jumps(continues)
    flow.scope.discard_status()
    return output


def _exit_loop(flow: FlowWalker, breaks: JumpStates, output: str) -> str:
    flow.scope.merge_jumps(breaks)
    flow.scope.discard_status()
    return output


def _derives_names(node: For) -> bool:
    """Return whether the body derives names from the loop variable, as `${f%.txt}.md` does."""
    hints = [f"${{{node.name}{operator}" for operator in "%#/:^,"] + ["basename", "dirname"]
    return any(hint in node.body_source for hint in hints)


def _expand_loop_glob(flow: FlowWalker, node: For, word: str, stdin: str) -> list[str]:
    """Return the paths that the glob `word` matches, or else `word` itself."""
    scope = flow.scope
    directories = scope.get_values(CWD)
    if not isinstance(word, Pattern) or len(directories) > 1:
        return [word]
    prefix = "" if word.startswith("/") else directories[0][0] + "/"
    matches = sorted(globs.expand_glob(prefix + word.rstrip("/")))
    if word.endswith("/"):
        matches = [path + "/" for path in matches if paths.is_directory(path)]
    if not matches or len(matches) * flow.iteration_count > _MAX_ITERATIONS:
        return [word]
    # Some rules match the glob itself, so the body is evaluated for it too. Commands with an
    # unknown derived name are dropped, since each file's iteration records them in full.
    start, first_index = scope.save_state(), len(flow.commands)
    scope.assign_variable(node.name, (word,))
    _evaluate_body(flow, node.body, JumpStates(), stdin)
    scope.set_outcomes(start)
    flow.commands[first_index:] = [
        command
        for command in flow.commands[first_index:]
        if UNKNOWN not in "".join(command.words + [file for _, file in command.redirects])
    ]
    return [path.removeprefix(prefix) for path in matches]
