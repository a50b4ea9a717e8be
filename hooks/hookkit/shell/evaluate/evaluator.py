"""Record every command that a command line could run, through functions, scripts and shells."""

lazy from collections.abc import Callable

from hookkit.core import globs, paths
from hookkit.core.paths import UNKNOWN, Pattern
from hookkit.shell.evaluate.command import DIRECTORY_PROGRAMS, DOWNLOAD, STATEFUL_BUILTINS, Command
from hookkit.shell.evaluate.expand import Expander
from hookkit.shell.evaluate.flow import FlowWalker, join_outputs
from hookkit.shell.evaluate.scope import CWD, EXIT_ON_ERROR, ON, UNKNOWN_VALUE, JumpStates
from hookkit.shell.programs.arguments import ProgramTable
from hookkit.shell.syntax.nodes import MAX_COMMANDS, MAX_LENGTH, SimpleCommand, check_depth
from hookkit.shell.syntax.parser import DECLARATION_BUILTINS, parse_bash
lazy from hookkit.core.errors import LimitError
lazy from hookkit.shell.evaluate.builtins import run_builtin
lazy from hookkit.shell.evaluate.conditions import narrow_empty_variables
lazy from hookkit.shell.evaluate.directories import track_directories
lazy from hookkit.shell.evaluate.loops import evaluate_for, evaluate_while
lazy from hookkit.shell.evaluate.scope import Value
lazy from hookkit.shell.evaluate.variables import declare_variables, restore_shadowed_variables
lazy from hookkit.shell.evaluate.wrappers import run_inner_command
lazy from hookkit.shell.programs.catalog import CustomSpecLookup
lazy from hookkit.shell.syntax import powershell
lazy from hookkit.shell.syntax.compound_nodes import For, Function, Unparsed, While


class ShellEvaluator(FlowWalker):
    """Evaluates one tool call. Each evaluation method returns the simulated stdout."""

    def __init__(
        self,
        cwd: str,
        environment: dict[str, str],
        added_specs: CustomSpecLookup,
        watched_variables: list[str],
        load_script: Callable[[str], str],
    ) -> None:
        super().__init__({**environment, CWD: cwd, "IFS": " \t\n"})
        self.unparsed: list[str] = []
        self.via: tuple[str, ...] = ()  # The enclosing wrappers, shells and scripts.
        self._program_table, self._watched_variables, self._load_script = (
            ProgramTable(added_specs),
            watched_variables,
            load_script,
        )
        self._functions: list[Function] = []
        self._called_indexes: set[int] = set()  # Indexes into `_functions`.
        self._in_progress: set[object] = set()  # Functions and scripts, to stop recursion.
        self._parsed_size = 0
        self._next_shell_exits_on_error = False  # As after `bash -e`.

    def evaluate(self, text: str, language: str = "shell") -> None:
        # The client runs `eval LINE && ...`, where bash ignores a `set -e` in LINE.
        self.in_condition = True
        self.run_in_subshell(lambda: self.evaluate_code(text, UNKNOWN, language))
        if any(UNKNOWN in command.name for command in self.commands):
            # An unknown command name may refer to any function, as in `"$1" "$@"`.
            for index, function in enumerate(list(self._functions)):
                if index not in self._called_indexes:
                    self._call_function(index, Command([function.name, UNKNOWN], UNKNOWN, "", ()))
                    self._run_traps(0)

    def evaluate_code(self, text: str, stdin: str, language: str = "shell") -> str:
        """Evaluate `text` as code in the current shell."""
        self._parsed_size += len(text)
        if len(text) > MAX_LENGTH or self._parsed_size > 3 * MAX_LENGTH:
            raise LimitError(f"it is longer than the limit of {MAX_LENGTH:,} characters")
        if language == "powershell":
            return self.walk(powershell.parse_powershell(text, len(self.via)), stdin)
        return self.walk(parse_bash(text, len(self.via)), stdin)

    def evaluate_script(self, cwd: str, file: str, stdin: str, executed: bool = False) -> str:
        """Evaluate a script if it is uncommitted. If `executed`, its shebang is honored."""
        path = paths.normalize_path(paths.join(cwd, file))
        if path in self.streams.written_files:
            return self._evaluate_source(file, self.streams.get_content(cwd, file), stdin, executed)
        matches = globs.expand_glob(path) if isinstance(file, Pattern) else [path]
        texts = [self._load_script(match) for match in matches]
        return join_outputs(
            [self._evaluate_source(file, text, stdin, executed) for text in texts]
            or [UNKNOWN + "\n"]
        )

    def read_uncommitted_file(self, cwd: str, file: str, hints: tuple[str, ...]) -> str:
        """Return an uncommitted file's text. Git runs only if it contains one of `hints`."""
        path = paths.normalize_path(paths.join(cwd, file))
        if path in self.streams.written_files:
            return self.streams.get_content(cwd, file)
        text = paths.read_text_prefix(path, MAX_LENGTH)
        # SQL may be written in any case, and with any spacing.
        search_text = text + " ".join(text.lower().split())
        return self._load_script(path) if any(hint in search_text for hint in hints) else ""

    def _evaluate_source(self, name: str, text: str, stdin: str, executed: bool) -> str:
        first_line = text[:200].partition("\n")[0]
        if executed and first_line.startswith("#!"):
            programs = [word.rpartition("/")[2] for word in first_line[2:].split()]
            if not any(self._program_table.is_shell(program) for program in programs):
                cwd = "".join(self.scope.get_values(CWD)[0])
                for program in programs:
                    if program.startswith(("python", "node")):
                        self.run_command(Command([program, name], cwd, name, self.via))
                text = ""
            elif any(word[0] == "-" and "e" in word for word in first_line.split()[1:]):
                self.scope.set_values(EXIT_ON_ERROR, ON)
        if not text or text in self._in_progress:
            return UNKNOWN + "\n"
        self._in_progress.add(text)
        language = "powershell" if name.endswith(".ps1") else "shell"
        self.scope.returns.append(JumpStates())
        output = self.run_via((*self.via, name), lambda: self.evaluate_code(text, stdin, language))
        self.scope.merge_jumps(self.scope.returns.pop())
        self._in_progress.remove(text)
        return output

    def run_via(self, via: tuple[str, ...], callback: Callable[[], str]) -> str:
        """Run `callback`, recording `via` as the call chain of its commands."""
        check_depth(len(via))
        outer, self.via = self.via, via
        output = callback()
        self.via = outer
        return output

    def run_in_new_shell(self, cwd: str, arguments: list[str], callback: Callable[[], str]) -> str:
        """Run `callback` in a new shell process. `arguments` start with `$0`."""
        saved_state = self.scope.save_state()
        self.scope.level += 1
        if self._next_shell_exits_on_error:
            self.scope.set_values(EXIT_ON_ERROR, ON)
        self._next_shell_exits_on_error = False
        self.scope.set_values(CWD, (cwd,))
        self.scope.set_values("@", tuple(arguments[1:]))
        for name in ("0", "BASH_SOURCE"):
            self.scope.set_values(name, tuple(arguments[:1]) or UNKNOWN_VALUE)
        outer, self.in_condition = self.in_condition, False
        output = self.run_in_subshell(callback)
        self.in_condition = outer
        self.scope.level -= 1
        self.scope.restore_state(saved_state)
        return output

    def _run_traps(self, inherited_count: int) -> None:
        while len(self.traps) > inherited_count:
            self._run_trap(*self.traps.pop())

    def _run_trap(self, via: tuple[str, ...], text: str) -> None:
        self.run_via(via, lambda: self.evaluate_code(text, UNKNOWN))

    def _walk_other(self, node: While | For | Function | Unparsed, stdin: str) -> str:
        if isinstance(node, Function):
            self.scope.set_values(node.name + "()", (str(len(self._functions)),))
            self._functions.append(node)
        elif isinstance(node, Unparsed):
            self.unparsed.append(node.text)
        else:
            if isinstance(node, While):
                return evaluate_while(self, node, stdin)
            return evaluate_for(self, node, stdin)
        return ""

    def _walk_simple(self, node: SimpleCommand, stdin: str) -> str:
        expander = Expander(self, stdin)
        expansions = expander.expand_combinations(
            lambda: (expander.expand_command(node, self.via), expander.selected_values)
        )
        if len(expansions) == 1:
            return self._run_expansion(node, *expansions[0])
        return self.run_alternatives(
            expansions, lambda expansion: self._run_expansion(node, *expansion)
        )

    def _run_expansion(
        self, node: SimpleCommand, command: Command, selected_values: dict[str, Value]
    ) -> str:
        for name, value in selected_values.items():
            self.scope.narrow_variable(name, value)
            if value == UNKNOWN_VALUE and name not in self.scope.unknown_names:
                command.unassigned_variables += (name,)
        output = self.run_command(command)
        if node.body:
            output = self.walk(node.body, command.stdin)
        elif command.name in ("test", "["):
            narrow_empty_variables(node, command, self.scope)
        if not command.stdout:
            return output
        operator, file = command.stdout
        command.output = output
        self.streams.write(command.cwd, file, output, appends=operator == ">>")
        return ""

    def record_command(self, command: Command) -> None:
        """Append `command` to the result, without simulating its effects."""
        if len(self.commands) >= MAX_COMMANDS:
            raise LimitError(f"it contains more than the limit of {MAX_COMMANDS:,} commands")
        # No spec has a path as its key, so `bash install` does not get the spec of `install`.
        spec_name = "./" + command.name if command.is_script else command.name
        command.args = self._program_table.parse_arguments(spec_name, command.words)
        command.missing_paths = self.scope.state.missing_paths
        command.is_conditional = bool(self.scope.state.assumptions)
        variables = self.scope.state.variables
        for name in self._watched_variables:
            if name not in command.assignments and name not in variables:
                continue
            value = "".join(command.assignments[name]) if name in command.assignments else None
            value = self.scope.get_exported_value(name) if value is None else value
            if value is not None:
                command.env[name] = value
        self.commands.append(command)

    def run_command(self, command: Command) -> str:
        """Record `command`, and simulate its effects on the shell and its subcommands."""
        scope = self.scope
        scope.discard_status()
        self.record_command(command)
        if not command.words:
            for name, value in command.assignments.items():
                scope.assign_variable(name, value)
            return command.stdin if command.redirects else ""  # As in `$(<file)`.
        if command.name in DECLARATION_BUILTINS:
            declare_variables(command, scope)
            return ""
        if not command.assignments:
            return self._dispatch_command(command)
        outer = {name: scope.get_binding(name) for name in command.assignments}
        for name, value in command.assignments.items():
            scope.set_values(name, value, export=True)
        output = self._dispatch_command(command)
        for name, binding in outer.items():
            scope.set_binding(name, binding)
        return output

    def _dispatch_command(self, command: Command) -> str:
        first_word = command.words[0]
        functions = (
            self.scope.get_values(first_word + "()")
            if command.via == self.via
            else (UNKNOWN_VALUE,)
        )
        function_indexes = [
            int(value[0]) for value in functions if value and value != UNKNOWN_VALUE
        ]
        if function_indexes:
            if len(function_indexes) == len(functions):  # Then no program of that name runs.
                command.name = first_word + "()"
            if len(function_indexes) == 1:
                return self._call_function(function_indexes[0], command)
            return self.run_alternatives(
                function_indexes, lambda index: self._call_function(index, command)
            )
        if first_word in self.streams.placeholder_paths:
            path = self.streams.placeholder_paths[first_word]
            text = self._load_script(path)
            return self._evaluate_source(path.rpartition("/")[2], text, UNKNOWN, executed=False)
        if first_word == DOWNLOAD:
            command.runs_download = True
        elif command.name in STATEFUL_BUILTINS:
            run_builtin(command, self.scope)
            return ""
        elif command.args.runs_command:
            is_shell = self._program_table.is_shell(command.name)
            self._next_shell_exits_on_error = is_shell and "-e" in command.args.flags
            output = self.run_via(
                (*command.via, command.args.key), lambda: run_inner_command(self, command)
            )
            if command.name not in ("eval", "source", ".", "command", "builtin"):
                self.scope.discard_status()  # A program such as ssh can fail independently.
            return output
        elif "/" in first_word and not command.args.has_spec:
            self.run_in_new_shell(
                command.cwd,
                command.words,
                lambda: self.evaluate_script(command.cwd, first_word, command.stdin, executed=True),
            )
        output = self.streams.simulate_output(command)
        if command.name in DIRECTORY_PROGRAMS:
            self._track_directories(command)
        elif command.name in ("grep", "cmp", "diff"):  # Its status is the result of a test.
            state = self.scope.state
            self.scope.set_outcomes(state.with_assumption(), state.with_assumption())
        elif command.name == "ls" and len(command.args.operands) == 1:  # Fails if it is missing.
            path = paths.normalize_path(paths.join(command.cwd, command.args.operands[0]))
            self.scope.failed = self.scope.state.with_missing_path(path)
        return output

    def _track_directories(self, command: Command) -> None:
        if command.name == "cp" and not command.args.flags:  # It cannot create a directory.
            return
        if command.name != "git" or {"clone", "worktree", "init"}.intersection(command.words):
            track_directories(command, self.scope)

    def _call_function(self, index: int, command: Command) -> str:
        if index in self._in_progress:
            return UNKNOWN + "\n"
        self._in_progress.add(index)
        self._called_indexes.add(index)
        scope, function = self.scope, self._functions[index]
        arguments = scope.get_binding("@")
        scope.set_values("@", tuple(command.words[1:]))
        scope.returns.append(JumpStates())
        scope.shadowed_bindings.append({})
        via = (*command.via, function.name + "()")
        output = self.run_via(via, lambda: self.walk(function.body, command.stdin))
        scope.merge_jumps(scope.returns.pop())
        restore_shadowed_variables(scope)
        scope.set_binding("@", arguments)
        self._in_progress.remove(index)
        return output
