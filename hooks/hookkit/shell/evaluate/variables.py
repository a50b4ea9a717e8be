"""The builtins that declare and set variables, and the scope of local ones."""

from hookkit.shell.evaluate.scope import (
    EXIT_ON_ERROR,
    EXPORT_ALL,
    ON,
    READ_ONLY,
    UNKNOWN_VALUE,
    merge_bindings,
)
lazy from hookkit.shell.evaluate.command import Command
lazy from hookkit.shell.evaluate.scope import Scope

_OPTION_LETTERS = {"e": EXIT_ON_ERROR, "a": EXPORT_ALL}
_OPTION_NAMES = {"errexit": EXIT_ON_ERROR, "allexport": EXPORT_ALL}


def declare_variables(command: Command, scope: Scope) -> None:
    """Simulate `export`, `declare`, `typeset`, `local` or `readonly`."""
    builtin, words = command.name, command.words[1:]
    flags = "".join(word[1:] for word in words if word.startswith("-"))
    names = [word.partition("=")[0] for word in words if not word.startswith(("-", "+"))]
    for word in words:
        name, equals, value = word.partition("=")
        if equals:  # A quoted assignment, as in `export "A=1"`.
            command.assignments[name] = (value,)
    if "p" in flags or (builtin == "local" and not scope.shadowed_bindings):
        return
    exports = builtin == "export" or "x" in flags
    unexports = "+x" in words or (builtin == "export" and "n" in flags)
    is_local = builtin not in ("export", "readonly") and not {"g", "f", "F"}.intersection(flags)
    for name in dict.fromkeys([*names, *command.assignments]):
        variable = name + "()" if "f" in flags else name
        if (
            "g" in flags
            and name in command.assignments
            and _set_shadowed_global(name, command, scope)
        ):
            continue
        if is_local and scope.shadowed_bindings and not scope.is_enabled(READ_ONLY + name):
            _make_local(name, scope)
        if name in command.assignments:
            is_reference = "n" in flags and builtin != "export"
            scope.assign_variable(
                name, UNKNOWN_VALUE if is_reference else command.assignments[name]
            )
        if exports or unexports:
            scope.set_binding(variable, (scope.get_values(variable), not unexports, scope.level))
        if builtin == "readonly" or "r" in flags:
            scope.set_values(READ_ONLY + variable, ON)


def _get_local_marker(name: str, scope: Scope) -> str:
    """Return the option that is enabled on paths where the current function made `name` local."""
    return f"local {len(scope.shadowed_bindings)} {name}"


def _make_local(name: str, scope: Scope) -> None:
    if scope.is_enabled(_get_local_marker(name, scope)):
        return
    shadowed, outer = scope.shadowed_bindings[-1], scope.get_binding(name)
    shadowed[name] = merge_bindings(shadowed.get(name, outer), outer)
    scope.set_values(_get_local_marker(name, scope), ON)
    scope.set_values(name, ())


def _set_shadowed_global(name: str, command: Command, scope: Scope) -> bool:
    """Simulate `declare -g` if a local variable shadows the global. Return whether one does."""
    for shadowed in scope.shadowed_bindings:
        if name in shadowed:
            assigned = ((command.assignments[name],), False, scope.level)
            shadowed[name] = merge_bindings(shadowed[name], assigned)
            return True
    return False


def restore_shadowed_variables(scope: Scope) -> None:
    """Restore the bindings that the returning function's local variables shadowed."""
    outcomes = []
    for state in scope.get_outcomes():
        scope.set_outcomes(state)
        for name, outer in scope.shadowed_bindings[-1].items():
            marker = _get_local_marker(name, scope)
            if scope.is_enabled(marker):
                scope.set_binding(name, outer)
                scope.set_values(READ_ONLY + name, ())
            elif ON in scope.get_values(marker):  # It was made local on some paths only.
                scope.set_binding(name, merge_bindings(outer, scope.get_binding(name)))
            scope.set_values(marker, ())
        outcomes.append(scope.state)
    scope.set_outcomes(*outcomes)
    scope.shadowed_bindings.pop()


def set_variables(command: Command, scope: Scope) -> None:
    """Simulate `set`, `shift`, `unset`, or a builtin such as `read`."""
    name, args = command.name, command.args
    if name == "set":
        _run_set(command.words[1:], scope)
    elif name == "shift":
        count = "".join(args.operands)[:9] or "1"
        values = [
            value[int(count) :] if count.isdecimal() and value != UNKNOWN_VALUE else value
            for value in scope.get_values("@")
        ]
        if scope.loops or not count.isdecimal():  # The total shift count is unknown.
            values.append(UNKNOWN_VALUE)
        scope.set_values("@", *dict.fromkeys(values))
    elif name == "unset":
        for word in args.operands:
            if not scope.is_enabled(READ_ONLY + word):
                scope.set_binding(
                    word + "()" if args.has_flag(["-f"]) else word, (((),), False, scope.level)
                )
    else:
        lines = [(line.strip(),) for line in command.stdin.splitlines()[:100]]
        known_values = lines if name == "read" and len(args.operands) == 1 else []
        for word in args.operands + [value for _, value in args.values]:
            if word.isidentifier():
                scope.assign_variable(word, *dict.fromkeys([*known_values, UNKNOWN_VALUE]))


def _run_set(words: list[str], scope: Scope) -> None:
    """Apply the options of `set`, and the positional arguments after them."""
    rest = list(words)
    while rest and rest[0].startswith(("-", "+")):
        word = rest.pop(0)
        if word == "--":
            scope.set_values("@", tuple(rest))
            return
        options = [_OPTION_LETTERS.get(letter) for letter in word[1:]]
        if "o" in word and rest:
            options.append(_OPTION_NAMES.get(rest.pop(0)))
        for option in filter(None, options):
            scope.set_values(option, ON if word[0] == "-" else ())
    if rest:
        scope.set_values("@", tuple(rest))
