"""Tokenize bash words: quoting, variables, substitutions and here-documents."""

from hookkit.shell.syntax.nodes import (
    Quoted,
    Redirect,
    Substitution,
    Variable,
    check_depth,
)
lazy from hookkit.shell.syntax.compound_nodes import Unparsed
lazy from hookkit.shell.syntax.nodes import Node, Word, WordPart
lazy from hookkit.shell.syntax.printing import decode_escapes

COMPOUND_KEYWORDS = frozenset("if for foreach repeat select while until case { [[".split())
METACHARACTERS = frozenset(" \t\n;&|()<>")
_QUOTING_CHARS = frozenset("\\'\"$`")
_LITERAL_DELIMITERS = METACHARACTERS | _QUOTING_CHARS
_NAME_CHARS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
# `lstrip` searches these from the left, so the most frequent come first.
_LITERAL_OR_SPACE = " -./" + "".join(sorted(_NAME_CHARS, reverse=True)) + ":,"
_SPECIAL_NAMES = frozenset("@*#?$!-0123456789")
_DEFAULT_OPERATORS = (":-", ":=", ":+", ":?", "-", "=", "+", "?")
_EDIT_OPERATORS = ("%%", "%", "##", "#", "^^", "^", ",,", ",", ":")
_REPLACE_OPERATORS = ("//", "/#", "/%", "/")


class ParseError(Exception):
    """The text at the current position is not valid bash."""


class Lexer:
    """Base class of the parser, because words and commands are mutually recursive."""

    def __init__(self, text: str, depth: int) -> None:
        self.text, self.pos, self.depth = text, 0, depth
        self.heredocs: list[tuple[Redirect, str, bool]] = []
        self._non_arithmetic_offsets: set[int] = set()

    def parse_script(self) -> Node:
        raise NotImplementedError

    def parse_commands_until(self, closer: str) -> Node:
        raise NotImplementedError

    def peek(self, count: int = 1) -> str:
        return self.text[self.pos : self.pos + count]

    def consume(self, token: str) -> bool:
        matched = self.text.startswith(token, self.pos)
        if matched:
            self.pos += len(token)
        return matched

    def skip_blanks(self) -> None:
        """Skip spaces, line continuations and a comment."""
        while True:
            char = self.text[self.pos : self.pos + 1]
            if char in (" ", "\t"):
                self.pos += 1
            elif char == "#":
                self.pos = self._find_line_end()
            elif char != "\\" or not self.consume("\\\n"):
                return

    def skip_newlines(self) -> None:
        self.skip_blanks()
        while self.consume("\n"):
            pending, self.heredocs = self.heredocs, []
            for heredoc in pending:
                self._read_heredoc_body(*heredoc)
            self.skip_blanks()

    def read_word(self) -> Word:
        """Read the word at the current position. Return [] at an operator."""
        parts: Word = []
        while True:
            literal = self._read_literal(_LITERAL_DELIMITERS)
            if literal and self.text[self.pos : self.pos + 1] in (" ", ";", "\n", ""):
                parts.append(literal)  # Fast path: most words end here.
                return parts
            while self.consume("\\\n"):
                literal += self._read_literal(_LITERAL_DELIMITERS)
            if literal:
                parts.append(literal)
            char = self.peek()
            if char in _QUOTING_CHARS:
                parts += self._read_quote_or_expansion(quoted=False)
            elif self.peek(2) in ("<(", ">("):
                self.pos += 2
                parts.append(Substitution(self._parse_nested(")"), quoted=True, as_file=True))
            elif char == "(" and parts == ["="]:  # zsh's `=(command)` is a file with its output.
                self.pos += 1
                parts = [Substitution(self._parse_nested(")"), quoted=True, as_file=True)]
            elif char == "(" and ("*" in literal or literal.endswith(("?", "+", "@", "!"))):
                self.pos += 1
                parts[-1:] = _apply_glob_qualifier(
                    literal, self._read_until(")", "(", quoted=False)
                )
            else:
                return parts

    def read_literal_words(self) -> list[Word]:
        """Read the following words that contain no special characters, in one step."""
        lookahead = self.text[self.pos : self.pos + 200]
        literal_prefix = lookahead[: len(lookahead) - len(lookahead.lstrip(_LITERAL_OR_SPACE))]
        # The last word may continue with a quote, or be the descriptor of a redirect.
        whole_words = literal_prefix.rpartition(" ")[0].rstrip()
        self.pos += len(whole_words)
        return [[word] for word in whole_words.split()]

    def read_arithmetic(self) -> Word | None:
        """Read `((...))`. Return None if it is absent or is two separate opening parentheses."""
        start = self.pos
        if start not in self._non_arithmetic_offsets and self.consume("(("):
            parts = self._read_until(")", "(", quoted=True)
            if self.consume(")"):
                return [Variable("", True, parts)]
            self._non_arithmetic_offsets.add(start)  # Avoids exponential time in nested retries.
            self.pos = start
        return None

    def _read_literal(self, delimiters: frozenset[str]) -> str:
        text, start, end = self.text, self.pos, len(self.text)
        pos = start
        while pos < end and text[pos] not in delimiters:
            pos += 1
        self.pos = pos
        return text[start:pos]

    def _find_line_end(self) -> int:
        end = self.text.find("\n", self.pos)
        return len(self.text) if end < 0 else end

    def _read_until(self, closer: str, opener: str, quoted: bool) -> Word:
        """Read through `closer`, inside quotes or brackets, where spaces do not end the word."""
        self.depth += 1
        check_depth(self.depth)
        delimiters = _QUOTING_CHARS.union(closer, opener) - {"'" if quoted else ""}
        parts: Word = [Quoted("")] if quoted else []
        level = 0
        while True:
            literal = self._read_literal(delimiters)
            if literal:
                parts.append(Quoted(literal) if quoted else literal)
            char = self.peek()
            if not char:
                raise ParseError
            if char not in (closer, opener):
                parts += self._read_quote_or_expansion(quoted)
                continue
            self.pos += 1
            level += 1 if char == opener else -1
            if level < 0:
                self.depth -= 1
                return parts
            parts.append(Quoted(char))

    def _read_quote_or_expansion(self, quoted: bool, escapable: str = '$`"\\') -> Word:
        char = self.peek()
        self.pos += 1
        if char == "\\":
            escaped = self.peek()
            self.pos += len(escaped)
            if escaped == "\n":
                return []
            return [Quoted(escaped if not quoted or escaped in escapable else char + escaped)]
        if char == "'":
            end = self.text.find("'", self.pos)
            if end < 0:
                raise ParseError
            start, self.pos = self.pos, end + 1
            return [Quoted(self.text[start:end])]
        if char == '"':
            return self._read_until('"', "", quoted=True)
        if char == "`":
            code = self._read_escaped_until("`", '$`\\"' if quoted else "$`\\")
            return [Substitution(type(self)(code, self.depth + 1).parse_script(), quoted)]
        return self._read_dollar_expansion(quoted)

    def _read_escaped_until(self, closer: str, escapable: str) -> str:
        chunks, delimiters = [], frozenset(closer + "\\")
        while True:
            chunks.append(self._read_literal(delimiters))
            if self.consume(closer):
                return "".join(chunks)
            pair = self.peek(2)
            if len(pair) < 2:
                raise ParseError
            chunks.append(pair[1] if pair[1] in escapable else pair)
            self.pos += 2

    def _read_dollar_expansion(self, quoted: bool) -> Word:
        if not quoted and self.consume("'"):
            return [Quoted(decode_escapes(self._read_escaped_until("'", "")).partition("\0")[0])]
        if not quoted and self.peek() == '"':
            return []
        arithmetic = self.read_arithmetic()
        if arithmetic:
            return arithmetic
        if self.consume("("):
            return [Substitution(self._parse_nested(")"), quoted)]
        if self.consume("["):
            return [Variable("", True, self._read_until("]", "[", quoted=True))]
        if self.consume("{ "):
            return [Substitution(self._parse_nested("}"), quoted)]
        if self.consume("{"):
            return [self._read_braced_parameter(quoted)]
        name = self._read_name(braced=False)
        return [Variable(name, quoted) if name else Quoted("$")]

    def _read_name(self, braced: bool) -> str:
        start, first = self.pos, self.peek()
        if first in _SPECIAL_NAMES and not (braced and first.isdigit()):
            self.pos += 1
        else:
            while self.peek() in _NAME_CHARS:
                self.pos += 1
        return self.text[start : self.pos]

    def _read_braced_parameter(self, quoted: bool) -> WordPart:
        """Read the parameter expansion after `${`."""
        if self.consume("("):  # zsh flags. Those that only split or sort preserve the words.
            flags = self._read_until(")", "(", quoted=True)
            if "".join(map(str, flags)).strip("@fzwoOu"):
                return Variable("", quoted, flags + self._read_until("}", "", quoted=False))
            quoted = quoted and not {"f", "z"}.intersection("".join(map(str, flags)))
        while self.peek() in ("=", "~", "^"):  # zsh's splitting and globbing switches.
            quoted = quoted and self.peek() != "="
            self.pos += 1
        if self.peek(2) in ("${", "$("):  # zsh nests expansions.
            inner = self._read_until("}", "", quoted=False)
            return inner[0] if len(inner) == 1 and not quoted else Variable("", quoted, inner)
        variable = Variable(self._read_name(braced=True), quoted)
        if self.consume("["):
            variable.index = self._read_until("]", "[", quoted=False)
        if self.consume("}"):
            return variable
        for operator in _DEFAULT_OPERATORS + _EDIT_OPERATORS + _REPLACE_OPERATORS:
            if self.consume(operator):
                variable.operator = operator
                variable.operand = self._read_until(
                    "}", "", quoted and operator in _DEFAULT_OPERATORS
                )
                if operator in _REPLACE_OPERATORS:
                    variable.operand, variable.replacement = _split_at_slash(variable.operand)
                return variable
        return Variable("", quoted, variable.index + self._read_until("}", "", quoted=False))

    def _parse_nested(self, closer: str) -> Node:
        outer, self.heredocs = self.heredocs, []
        body = self.parse_commands_until(closer)
        self.heredocs = outer + self.heredocs
        return body

    def _read_heredoc_body(self, redirect: Redirect, delimiter: str, expands: bool) -> None:
        lines = []
        while self.pos < len(self.text):
            end = self._find_line_end()
            line = self.text[self.pos : end]
            if redirect.operator == "<<-":
                line = line.lstrip("\t")
            if line.startswith(delimiter + ")") and self.depth > 1:  # Accepted inside `$(`.
                self.pos = end - len(line) + len(delimiter)
                break
            self.pos = min(end + 1, len(self.text))
            if line == delimiter:
                break
            lines.append(line + "\n")
        body = "".join(lines)
        redirect.operator, redirect.target = "<<", [Quoted(body)]
        if expands and ("$" in body or "`" in body or "\\" in body):
            redirect.target = type(self)(body, self.depth + 1).read_heredoc_text()

    def read_heredoc_text(self) -> Word:
        """Read all of the text as the body of an unquoted here-document."""
        parts: Word = []
        delimiters = frozenset("\\$`")
        while True:
            parts.append(Quoted(self._read_literal(delimiters)))
            start = self.pos
            if start >= len(self.text):
                return parts
            try:
                parts += self._read_quote_or_expansion(quoted=True, escapable="$`\\")
            except ParseError:
                return [*parts, Substitution(Unparsed(self.text[start:]), quoted=True)]


def _split_at_slash(word: Word) -> tuple[Word, Word]:
    for index, part in enumerate(word):
        if type(part) is str and "/" in part:
            before, _, after = part.partition("/")
            return [*word[:index], before], [after, *word[index + 1 :]]
    return word, []


def _apply_glob_qualifier(pattern: str, qualifier: Word) -> Word:
    """Interpret `pattern(qualifier)` as a zsh glob qualifier or a bash extended glob."""
    text = qualifier[0] if len(qualifier) == 1 else None
    if "*" not in pattern or type(text) is not str or text.strip("./@-^NDn"):
        return [pattern, Variable("", True, qualifier)]  # Its matches are unknown.
    directory, slash, name = pattern.rpartition("/")
    if "D" in text and name.startswith("*"):  # Hidden files match too.
        return [directory + slash + "{,.}" + name]
    return [pattern]
