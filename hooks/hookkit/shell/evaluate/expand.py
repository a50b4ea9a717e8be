"""Expand a command's words as bash would, as far as they can be determined statically."""

lazy from collections.abc import Callable

from hookkit.core.globs import is_glob
from hookkit.core.paths import UNKNOWN, Pattern, get_home_directory
from hookkit.shell.evaluate.command import TRACED, Command
from hookkit.shell.evaluate.scope import CWD, UNKNOWN_VALUE
from hookkit.shell.syntax.nodes import MAX_EXPANDED, Quoted, Substitution, Variable
lazy from hookkit.core.errors import LimitError
lazy from hookkit.shell.evaluate import parameters
lazy from hookkit.shell.evaluate.flow import FlowWalker
lazy from hookkit.shell.evaluate.scope import Value
lazy from hookkit.shell.syntax import braces
lazy from hookkit.shell.syntax.nodes import SimpleCommand, Word

_MAX_COMBINATIONS = 64
_SECRET_HINTS = (
    *("KEY", "TOKEN", "SECRET", "PASS", "_PWD", "_PW", "_PAT", "CRED", "AUTH", "PRIVATE", "SALT"),
    *("URL", "URI", "DSN", "CONN", "WEBHOOK", "JWT", "COOKIE", "SESSION", "PROXY"),
)
_WORD_COST = 20  # The fixed cost of a word, in addition to its length.


class Expander:
    """Expands the words of one command.

    After a branch a variable may have several values, so a command has one expansion for each
    combination of values. Its substitutions are evaluated only once.
    """

    def __init__(self, flow: FlowWalker, stdin: str) -> None:
        self._flow, self._scope, self._stdin = flow, flow.scope, stdin
        self._outputs: dict[int, list[str]] = {}  # The possible outputs by substitution id.
        self._value_counts: dict[str, int] = {}  # For each variable that has several values.
        self._value_indexes: dict[str, int] = {}  # The value that this expansion uses.
        self._assigned: dict[str, Value] = {}  # The command's own assignments so far.
        self.selected_values: dict[str, Value] = {}  # The values used for the latest command.

    def expand_combinations[T](self, build: Callable[[], T]) -> list[T]:
        """Call `build` once for each combination of the variables' possible values."""
        first = build()
        if not self._value_counts:
            return [first]
        combinations: list[dict[str, int]] = [{}]
        for name, size in self._value_counts.items():
            if len(combinations) * size > _MAX_COMBINATIONS:
                # Too many combinations, so only use each value at least once.
                indexes = range(max(self._value_counts.values()))
                combinations = [dict.fromkeys(self._value_counts, index) for index in indexes]
                break
            combinations = [{**c, name: index} for c in combinations for index in range(size)]
        expansions = [first]
        for self._value_indexes in combinations[1:]:
            expansions.append(build())
        return expansions

    def expand_command(self, node: SimpleCommand, via: tuple[str, ...]) -> Command:
        self._assigned, self.selected_values = {}, {}
        words = self.expand_words(node.words)
        if words and words[0] == UNKNOWN and _may_be_prefix(node.words[0]):
            words = self._strip_optional_prefix(words)
        command = Command(words, self._get_value(CWD)[0], node.source, via)
        command.stdin = self._stdin
        for redirect in node.redirects:
            self._apply_redirect(command, redirect.descriptor, redirect.operator, redirect.target)
        self._assigned = command.assignments
        for assignment in node.assignments:
            previous = self._get_value(assignment.name) if assignment.appends else ()
            if assignment.is_array:
                previous = previous if len(previous) < 1000 else (*previous[:500], *previous[-499:])
                value = (*previous, *self.expand_words(assignment.words))
            else:
                value = ("".join(previous[:1]) + self.expand_text(assignment.words[0]),)
            command.assignments[assignment.name] = value
        command.follows_secret_name = self._flow.has_expanded_secret_name
        return command

    def _strip_optional_prefix(self, words: list[str]) -> list[str]:
        """In `$SUDO rm x` the variable may be empty or a wrapper, so also expand to `rm x`."""
        rest = words[next((index for index, word in enumerate(words) if word != UNKNOWN), 0) :]
        is_data_file = "/" in rest[0] and "bin/" not in rest[0]  # As in `$EDITOR ./notes`.
        if rest[0].startswith(("-", UNKNOWN)) or is_data_file:
            return words
        return list(self._select_value("the prefix?", (tuple(words), tuple(rest))))

    def _apply_redirect(
        self, command: Command, descriptor: str, operator: str, target: Word
    ) -> None:
        if operator.startswith("<<"):
            command.stdin = self.expand_text(target) + "\n" * (operator == "<<<")
            return
        for file in self.expand_words([target]):
            if operator[-1] == "&" and (file.rstrip("-").isdigit() or file == "-"):
                continue
            redirect = ("<" if "<" in operator else ">>" if ">>" in operator else ">", file)
            command.redirects.append(redirect)
            if redirect[0] == "<":
                command.stdin = self._flow.streams.get_content(command.cwd, file)
            elif descriptor in ("", "1"):
                command.stdout = redirect

    def expand_text(self, word: Word) -> str:
        """Expand with no splitting, as in an assignment or a here-document."""
        parts = self._expand_tilde(word)
        text = "".join(p if isinstance(p, str) else " ".join(self._expand_part(p)) for p in parts)
        self._add_expanded_size(len(text) // 10)
        return text

    def expand_words(self, words: list[Word]) -> list[str]:
        """Expand words into arguments: braces, `~`, variables, substitutions and splitting."""
        fields: list[str] = []
        for word in words:
            first = word[0]
            if len(word) == 1 and type(first) is str and "{" not in first and "~" not in first:
                fields.append(Pattern(first) if is_glob(first) else first)
            elif any(type(part) is str and "{" in part.replace("{}", "") for part in word):
                for variant in braces.expand_braces(word):
                    fields += self._expand_word(variant)
            else:
                fields += self._expand_word(word)
        self._add_expanded_size(sum(map(len, fields)) + _WORD_COST * (len(fields) + 1))
        return fields

    def _expand_word(self, word: Word) -> list[str]:
        fields: list[list[str]] = [[]]
        for part in self._expand_tilde(word):
            if isinstance(part, str):
                fields[-1].append(_mark_glob(part) if type(part) is str else part)
            elif part.quoted:
                values = self._expand_part(part)
                if not values and fields[-1] == [""]:  # "$@" with no arguments yields no word.
                    fields[-1] = []
                fields[-1] += values[:1]
                fields += [[value] for value in values[1:]]
            else:
                text = " ".join(self._expand_part(part))
                segments = [[_mark_glob(segment)] for segment in text.split()]
                if segments and not text[0].isspace():
                    fields[-1] += segments.pop(0)
                fields += [*segments, []] if text[-1:].isspace() else segments
        return [
            Pattern("".join(field)) if Pattern in map(type, field) else "".join(field)
            for field in fields
            if field
        ]

    def _expand_tilde(self, word: Word) -> Word:
        first = word[0] if word else None
        if type(first) is not str:
            return word
        name, equals, path = first.partition("=")
        prefix, path = (name + equals, path) if equals and name.isidentifier() else ("", first)
        user, slash, rest = path.partition("/")
        if not user.startswith("~") or (not slash and len(word) > 1 and word[1] != "/"):
            return word
        variable = {"~": "HOME", "~+": "PWD", "~-": "OLDPWD"}.get(user)
        directory = Variable(variable, True) if variable else _get_user_home(user[1:])
        return [prefix, directory, slash + rest, *word[1:]]

    def _expand_part(self, part: Variable | Substitution) -> Value:
        if isinstance(part, Substitution):
            if id(part) not in self._outputs:
                self._outputs[id(part)] = self._flow.evaluate_substitution(part, self._stdin)
            outputs = tuple((text,) for text in self._outputs[id(part)])
            return (
                outputs[0] if len(outputs) == 1 else self._select_value(f"$({id(part)})", outputs)
            )
        is_default = part.operator[-1:] in ("-", "=", "+", "?")
        operand = (
            self.expand_text(part.operand) if part.operand and (is_default or not part.name) else ""
        )
        index = self.expand_text(part.index) if part.index else "0"
        if part.name in ("@", "*") or (part.name.isdigit() and part.name != "0"):
            value = self._get_value("@")
            index = part.name if part.name in "@*" else str(int(part.name[:9]) - 1)
        else:
            value = self._get_value(CWD if part.name == "PWD" else part.name)
            name = part.name.upper().removesuffix("PATH")
            if value == UNKNOWN_VALUE and any(hint in name for hint in _SECRET_HINTS):
                self._flow.has_expanded_secret_name = True
        if index == "*":
            value = (" ".join(value),)
        elif index != "@" and value != UNKNOWN_VALUE:
            value = value[int(index[:9]) :][:1] if index.isdecimal() else UNKNOWN_VALUE
        if is_default:
            value = self._apply_default_operator(part, value, operand)
        elif part.operator:
            value = self._apply_edit_operator(
                part, value or (() if index == "@" else ("",)), index == "@"
            )
        self._add_expanded_size(sum(map(len, value)) // 10)
        return value or (() if index == "@" else ("",))

    def _apply_edit_operator(self, part: Variable, value: Value, is_array: bool) -> Value:
        """Apply an operator such as that of `${x%.*}` or `${x/a/b}`."""
        if part.operator != ":" and TRACED in "".join(value):
            return value  # A trimmed secret is still a secret, unlike a slice of it.
        replacement = self.expand_text(part.replacement)
        if part.operator == ":" and is_array:
            return parameters.slice_array(value, self.expand_text(part.operand), part.name == "@")
        segments = [
            (segment, isinstance(segment, Quoted))
            if isinstance(segment, str)
            else (" ".join(self._expand_part(segment)), segment.quoted)
            for segment in part.operand
        ]
        return tuple(
            parameters.apply_operator(item, part.operator, segments, replacement) for item in value
        )

    def _apply_default_operator(self, part: Variable, value: Value, operand: str) -> Value:
        """Apply an operator such as that of `${x:-y}`. An unknown `x` may be set or unset."""
        if value == UNKNOWN_VALUE:
            value = self._select_value(part.name + "?", ((), value))
        is_set = any(value) if part.operator[0] == ":" else bool(value)
        if part.operator[-1] == "+":
            return (operand,) if is_set else ("",)
        if is_set or part.operator[-1] == "?":
            return value if is_set else UNKNOWN_VALUE
        if part.operator[-1] == "=":
            self.selected_values[part.name] = (operand,)
            self._scope.set_values(
                part.name, *dict.fromkeys((*self._scope.get_values(part.name), (operand,)))
            )
        return (operand,)

    def _get_value(self, name: str) -> Value:
        if name in self._assigned:
            return self._assigned[name]
        values = self._scope.get_values(name) if name else (UNKNOWN_VALUE,)
        if len(values) == 1:
            return values[0]
        self.selected_values[name] = self._select_value(name, values)
        return self.selected_values[name]

    def _select_value(self, name: str, values: tuple[Value, ...]) -> Value:
        self._value_counts[name] = len(values)
        return values[self._value_indexes.get(name, 0) % len(values)]

    def _add_expanded_size(self, size: int) -> None:
        self._flow.expanded_size += size
        if self._flow.expanded_size > MAX_EXPANDED:
            raise LimitError(f"it expands to more than the limit of {MAX_EXPANDED:,} characters")


def _mark_glob(text: str) -> str:
    return Pattern(text) if is_glob(text) else text


def _get_user_home(user: str) -> Quoted:
    return Quoted(get_home_directory(user) if user.isascii() and user.isprintable() else UNKNOWN)


def _may_be_prefix(word: Word) -> bool:
    """Return whether `word` is an expansion that can yield zero or several words."""
    parts = [part for part in word if part != ""]
    if len(parts) != 1 or isinstance(parts[0], str):
        return False
    return not parts[0].quoted or (isinstance(parts[0], Variable) and parts[0].index == ["@"])
