"""The builtins that change the shell's working directory or control flow."""

from hookkit.core import globs, paths
from hookkit.core.paths import UNKNOWN, Pattern
from hookkit.shell.evaluate.command import CD_BUILTINS, JUMP_BUILTINS, VARIABLE_BUILTINS
from hookkit.shell.evaluate.scope import CWD, UNKNOWN_VALUE, directory_exists
lazy from hookkit.shell.evaluate.command import Command
lazy from hookkit.shell.evaluate.conditions import evaluate_test
lazy from hookkit.shell.evaluate.scope import Scope
lazy from hookkit.shell.evaluate.variables import set_variables

_DIRECTORY_STACK = "pushd stack"


def run_builtin(command: Command, scope: Scope) -> None:
    name = command.name
    if name in CD_BUILTINS:
        _change_directory(command, scope)
    elif name in ("true", ":"):
        scope.failed = scope.state.as_unreachable()
    elif name == "false":
        scope.set_outcomes(scope.state.as_unreachable(), scope.state)
    elif name in JUMP_BUILTINS:
        _run_jump(command, scope)
    elif name in VARIABLE_BUILTINS:
        set_variables(command, scope)
    else:
        scope.set_outcomes(*evaluate_test(command, scope))


def _change_directory(command: Command, scope: Scope) -> None:
    previous_state, operands = scope.state, command.args.operands
    target = operands[0] if operands else ""
    stacks = scope.get_values(_DIRECTORY_STACK)
    if command.name == "popd":
        targets = [stack[-1] for stack in stacks]
        scope.set_values(
            _DIRECTORY_STACK, *dict.fromkeys(stack[:-1] or UNKNOWN_VALUE for stack in stacks)
        )
    elif target == "-" or not operands:
        targets = ["".join(value) for value in scope.get_values("OLDPWD" if target else "HOME")]
    else:
        targets = [target]
    if command.name == "pushd":
        scope.set_values(_DIRECTORY_STACK, *((*stack[-100:], command.cwd) for stack in stacks))
    directories = [paths.normalize_path(paths.join(command.cwd, path)) for path in targets]
    scope.set_values("OLDPWD", (command.cwd,))
    scope.set_values(
        CWD,
        *[(directory,) if len(directory) < 1000 else UNKNOWN_VALUE for directory in directories],
    )
    if isinstance(target, Pattern):
        directories = [
            path for path in globs.expand_glob(directories[0]) if paths.is_directory(path)
        ][:1] or directories
    if all(
        directory == command.cwd or directory_exists(directory, previous_state, scope)
        for directory in directories
    ):
        scope.failed = previous_state.as_unreachable()
    else:
        if len(directories) == 1 and UNKNOWN not in directories[0]:
            scope.state = scope.state.with_directory(directories[0])
        scope.failed = previous_state


def _run_jump(command: Command, scope: Scope) -> None:
    """End the current execution path and record its state at the jump target."""
    name, state = command.name, scope.state
    argument = "".join(command.words[1:2])[:9]
    may_succeed = may_fail = True
    if name in ("break", "continue"):
        if not scope.loops:
            return
        count = int(argument) if argument.isdecimal() else 1
        breaks, continues = scope.loops[-min(max(count, 1), len(scope.loops))]
        jumps = breaks if name == "break" else continues
    elif name == "return" and not scope.returns:
        return  # Outside a function or script it is an error, and execution continues.
    else:
        jumps = scope.exits if name == "exit" else scope.returns[-1]
        if argument.isdecimal():
            may_succeed = int(argument) == 0
            may_fail = not may_succeed
        elif not argument and state is scope.after_failure:  # As in `cd build || return`.
            may_succeed = False
    if may_succeed:
        jumps.succeeded.append(state)
    if may_fail:
        jumps.failed.append(state)
    scope.set_outcomes(state.as_unreachable())
