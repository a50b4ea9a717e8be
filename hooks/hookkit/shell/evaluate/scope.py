"""The shell's abstract state at a point in the source: variables, directory and filesystem.

After a branch, a variable may have one of several values. After a command, the shell is on one of
two execution paths, success or failure, and each has its own state.
"""

from hookkit.core import globs, paths
from hookkit.core.paths import UNKNOWN
from hookkit.shell.syntax.nodes import MAX_VARIABLES
lazy from hookkit.core.errors import LimitError

type Value = tuple[str, ...]  # An array. A scalar has one item, and an unset variable has none.
# The possible values, whether it is exported, and the level of the shell that set it.
type Binding = tuple[tuple[Value, ...], bool, int]

# The working directory and the options are stored as variables, under names no script can assign.
CWD = "."
EXIT_ON_ERROR = "set -e"
EXPORT_ALL = "set -a"
READ_ONLY = "readonly "  # Followed by a variable's name.
ON = ("on",)

UNKNOWN_VALUE = (UNKNOWN,)
_MAX_VALUES = 16
_UNBOUND: Binding = ((UNKNOWN_VALUE,), False, 0)


class ShellState:
    """The state of one execution path. It is immutable, so branches share it without copying."""

    __slots__ = ("assumptions", "directories", "missing_paths", "reachable", "variables")

    def __init__(
        self,
        variables: dict[str, Binding],
        directories: tuple[str, ...],
        missing_paths: tuple[str, ...],
        reachable: bool,
        assumptions: tuple[object, ...] = (),
    ) -> None:
        self.variables = variables
        self.directories = directories  # Created or tested for by the command line.
        self.missing_paths = missing_paths  # Files that a test has shown not to exist.
        # Unreachable code is still checked against the rules, but does not affect later code.
        self.reachable = reachable
        self.assumptions = assumptions  # A token for each unproven condition that the path needs.

    def copy(self) -> ShellState:
        return ShellState(
            self.variables, self.directories, self.missing_paths, self.reachable, self.assumptions
        )

    def with_variables(self, variables: dict[str, Binding]) -> ShellState:
        state = self.copy()
        state.variables = variables
        return state

    def with_binding(self, name: str, binding: Binding) -> ShellState:
        if len(self.variables) > MAX_VARIABLES:
            raise LimitError(f"it sets more than the limit of {MAX_VARIABLES:,} variables")
        return self.with_variables({**self.variables, name: binding})

    def with_directory(self, path: str) -> ShellState:
        state = self.copy()
        state.directories = (*self.directories[-99:], path)
        return state

    def with_missing_path(self, path: str) -> ShellState:
        if UNKNOWN in path:
            return self
        state = self.copy()
        state.missing_paths = (*self.missing_paths[-19:], path)
        return state

    def with_assumption(self) -> ShellState:
        """The assumption lasts until this path joins one that does not need it."""
        state = self.copy()
        state.assumptions = (*self.assumptions[-19:], object())
        return state

    def as_unreachable(self) -> ShellState:
        state = self.copy()
        state.reachable = False
        return state

    def merge(self, other: ShellState) -> ShellState:
        """Return the state at the join of this execution path and `other`."""
        if self is other:
            return self
        if self.reachable != other.reachable:
            return self if self.reachable else other
        variables = self.variables
        if variables is not other.variables:
            variables = {**variables, **other.variables}
            for name in variables:
                left = self.variables.get(name, _UNBOUND)
                right = other.variables.get(name, _UNBOUND)
                if left is not right:
                    variables[name] = merge_bindings(left, right)
        return ShellState(
            variables,
            _intersect_tuples(self.directories, other.directories),
            _intersect_tuples(self.missing_paths, other.missing_paths),
            self.reachable,
            _intersect_tuples(self.assumptions, other.assumptions),
        )


def _intersect_tuples[T](first: tuple[T, ...], second: tuple[T, ...]) -> tuple[T, ...]:
    return first if first is second else tuple(filter(set(second).__contains__, first))


def merge_bindings(first: Binding, second: Binding) -> Binding:
    values = tuple(dict.fromkeys(first[0] + second[0]))
    if len(values) > _MAX_VALUES:
        values = (*values[: _MAX_VALUES - 1], UNKNOWN_VALUE)
    return values, first[1] or second[1], max(first[2], second[2])


class JumpStates:
    """The states that jumped to one target, by `exit`, `return`, `break` or `continue`."""

    def __init__(self) -> None:
        self.succeeded: list[ShellState] = []
        self.failed: list[ShellState] = []


class Scope:
    """The current state, and the enclosing functions and loops."""

    def __init__(self, environment: dict[str, str]) -> None:
        variables: dict[str, Binding] = {
            name: (((value,),), True, 0) for name, value in environment.items()
        }
        self.state = ShellState(variables, (), (), True)  # If the last command succeeded.
        self.failed: ShellState | None = None  # If it failed, when that differs from `state`.
        self.after_failure: ShellState | None = None  # The initial state of the latest `||` branch.
        self.level = 0  # The shell nesting depth. A child shell sees only exported variables.
        self.removed_paths: set[str] = set()  # Paths that may have been deleted or moved.
        self.unknown_names: set[str] = set()  # Variables that were assigned an unknown value.
        self.exits = JumpStates()
        self.returns: list[JumpStates] = []  # For each active function or script, innermost last.
        # The breaks and continues of each loop.
        self.loops: list[tuple[JumpStates, JumpStates]] = []
        # For each active function, the outer bindings that its local variables shadow.
        self.shadowed_bindings: list[dict[str, Binding]] = []

    def get_binding(self, name: str) -> Binding:
        binding = self.state.variables.get(name, _UNBOUND)
        return binding if binding[1] or binding[2] == self.level else _UNBOUND

    def set_binding(self, name: str, binding: Binding) -> None:
        self.state = self.state.with_binding(name, binding)
        if self.failed:
            self.failed = self.failed.with_binding(name, binding)

    def get_values(self, name: str) -> tuple[Value, ...]:
        return self.get_binding(name)[0]

    def set_values(self, name: str, *values: Value, export: bool = False) -> None:
        if any(UNKNOWN in value for value in values):
            self.unknown_names.add(name)
        self.set_binding(name, (values, export or self.get_binding(name)[1], self.level))

    def narrow_variable(self, name: str, value: Value) -> None:
        """Restrict the variable `name` to `value`, one of its possible values."""
        self.set_binding(name, ((value,), *self.get_binding(name)[1:]))

    def assign_variable(self, name: str, *values: Value) -> None:
        """Set a variable as a script does, which is subject to `readonly` and `set -a`."""
        if not self.is_enabled(READ_ONLY + name):
            self.set_values(name, *values, export=ON in self.get_values(EXPORT_ALL))

    def is_enabled(self, option: str) -> bool:
        """Return whether `option` is enabled on every execution path."""
        return self.get_values(option) == (ON,)

    def get_exported_value(self, name: str) -> str | None:
        """Return a possible value of `name` in a child process's environment."""
        values, is_exported, _ = self.get_binding(name)
        return (
            next((v[0] for v in values if v and v != UNKNOWN_VALUE), None) if is_exported else None
        )

    def get_outcomes(self) -> tuple[ShellState, ShellState]:
        """Return the states for success and for failure of the last command."""
        return self.state, self.failed or self.state

    def set_outcomes(self, succeeded: ShellState, failed: ShellState | None = None) -> None:
        self.state, self.failed = succeeded, None if failed is succeeded else failed

    def discard_status(self) -> None:
        """Merge the success and failure states of the last command, as `;` does."""
        if self.failed:
            self.state, self.failed = self.failed.merge(self.state), None

    def merge_jumps(self, jumps: JumpStates) -> None:
        """Merge the states in `jumps` into the current success and failure states."""
        succeeded, failed = self.get_outcomes()
        for state in jumps.succeeded:
            succeeded = succeeded.merge(state)
        for state in jumps.failed:
            failed = failed.merge(state)
        self.set_outcomes(succeeded, failed)

    def save_state(self) -> ShellState:
        """Return the state to restore when a child process exits."""
        self.discard_status()
        return self.state

    def restore_state(self, saved_state: ShellState) -> None:
        """Restore `saved_state` after a child process. Only filesystem facts persist."""
        if self.state is saved_state and not self.failed:
            return
        succeeded, failed = self.get_outcomes()
        can_end = succeeded.reachable or failed.reachable
        self.set_outcomes(
            *(
                end.with_variables(saved_state.variables) if can_end else saved_state
                for end in (succeeded, failed)
            )
        )


def directory_exists(path: str, state: ShellState, scope: Scope) -> bool:
    """Return whether the directory `path` is certain to exist in `state`."""
    if any(paths.get_relative_path(directory, path) is not None for directory in state.directories):
        return True
    if UNKNOWN in path or any(is_within(path, removed) for removed in scope.removed_paths):
        return False
    return paths.is_directory(path)


def is_within(path: str, pattern: str) -> bool:
    """Return whether `pattern` matches `path` or one of its ancestors."""
    return globs.match_path_prefix(pattern.split("/"), path.split("/"))
