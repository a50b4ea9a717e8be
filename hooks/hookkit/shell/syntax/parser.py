"""Parse bash's grammar, and common zsh extensions, into a syntax tree."""

from hookkit.shell.syntax.lexer import COMPOUND_KEYWORDS, METACHARACTERS, Lexer, ParseError
from hookkit.shell.syntax.nodes import (
    AndOr,
    Assignment,
    Pipeline,
    Redirect,
    Sequence,
    SimpleCommand,
    Variable,
    check_depth,
)
lazy from hookkit.shell.syntax import compound
lazy from hookkit.shell.syntax.compound_nodes import Not, Unparsed
lazy from hookkit.shell.syntax.nodes import Node, Word

DECLARATION_BUILTINS = ("export", "declare", "typeset", "local", "readonly")
_CLOSERS = frozenset(("then", "elif", "else", "fi", "do", "done", "esac", "}"))
_KEYWORDS = (
    _CLOSERS | COMPOUND_KEYWORDS | {"function", "coproc", "time", "!", "in", "]]", "always", "end"}
)
# Longer operators come first. Those that end in `!` are zsh's.
_REDIRECT_OPERATORS = "<<< <<- &>> &>! &>| >>! >>| << >> <& >& <> >| >! &> < >".split()
_REDIRECT_STARTS = frozenset("<>&{0123456789")


def parse_bash(text: str, depth: int = 0) -> Node:
    return Parser(text, depth).parse_script()


class Parser(Lexer):
    closers = _CLOSERS  # The reserved words that end a list of commands.
    _brace_ends_command = False  # zsh accepts `{ command }`, where bash needs a `;`.

    def parse_script(self) -> Node:
        """Parse all of the text. Text that fails to parse becomes an Unparsed node."""
        nodes: list[Node] = []
        self.depth += 1
        check_depth(self.depth)
        depth = self.depth
        while True:
            self.skip_newlines()
            start, heredocs = self.pos, self.heredocs[:]
            if start >= len(self.text):
                return Sequence(nodes)
            chain: list[tuple[str, Node]] = []
            try:
                nodes.append(self._parse_statement(chain))
            except ParseError:
                if self._brace_ends_command or "}" not in self.text[start:]:
                    nodes += [AndOr(chain[0][1], chain[1:])] if chain else []
                    return Sequence([*nodes, Unparsed(self.text[start:])])
                self._brace_ends_command = True  # Retry the statement with zsh's grammar.
                self.pos, self.depth, self.heredocs = start, depth, heredocs

    def parse_commands_until(self, closer: str) -> Node:
        body = self.parse_command_list()
        self.expect(closer)
        return body

    def expect(self, token: str) -> None:
        self.skip_newlines()
        if not self.consume(token):
            raise ParseError

    def peek_keyword(self) -> str:
        """Return the reserved word at the current position, or an empty string."""
        lookahead = self.peek(9)
        for length, char in enumerate(lookahead):
            if char in METACHARACTERS:
                lookahead = lookahead[:length]
                break
        return lookahead if lookahead in _KEYWORDS else ""

    def consume_keyword(self, keyword: str) -> bool:
        return self.peek_keyword() == keyword and self.consume(keyword)

    def parse_command_list(self) -> Node:
        self.depth += 1
        check_depth(self.depth)
        nodes: list[Node] = []
        while True:
            self.skip_newlines()
            if self.peek() in ("", ")", ";") or self.peek_keyword() in self.closers:
                self.depth -= 1
                return Sequence(nodes)
            nodes.append(self._parse_statement([]))

    def _parse_statement(self, chain: list[tuple[str, Node]]) -> Node:
        """Parse `a && b

        c` and its terminator. On error, `chain` has the parsed prefix.
        """
        node = self.parse_and_or(chain)
        if self.consume("&"):
            if self.peek(2) in ("!", "! ", "!;", "!\n") or self.peek() == "|":  # zsh disowns it.
                self.pos += 1
                self.consume(";")
            return Sequence([Pipeline([node]), Sequence([])])  # Its exit status is not awaited.
        if self.peek(2) not in (";;", ";&"):
            self.consume(";")
        return node

    def parse_and_or(self, chain: list[tuple[str, Node]]) -> Node:
        chain.append(("", self._parse_pipeline()))
        while (operator := self.peek(2)) in ("&&", "||"):
            self.pos += 2
            self.skip_newlines()
            chain.append((operator, self._parse_pipeline()))
        return AndOr(chain[0][1], chain[1:]) if len(chain) > 1 else chain[0][1]

    def _parse_pipeline(self) -> Node:
        negated = False
        while self.peek() == "!" and self.consume_keyword("!"):
            negated = not negated
            self.skip_blanks()
        stages = [self.parse_command()]
        while self.peek() == "|" and self.peek(2) != "||":
            self.pos += 2 if self.peek(2) == "|&" else 1
            self.skip_newlines()
            stages.append(self.parse_command())
        node = stages[0] if len(stages) == 1 else Pipeline(stages)
        return Not(node) if negated else node

    def parse_command(self) -> Node:
        keyword = self._skip_prefixes()
        if keyword == "function" or self.peek(2) == "()":
            self.consume(keyword)
            self.skip_blanks()
            return compound.parse_function(
                self, [] if self.peek_keyword() == "{" else self.read_word()
            )
        if keyword in _CLOSERS:
            raise ParseError
        if keyword not in COMPOUND_KEYWORDS and self.peek() != "(":
            return self._parse_simple_command()
        body = compound.parse_compound(self, keyword)
        outer = SimpleCommand([])
        self.skip_blanks()
        start = self.pos
        while self._parse_redirect(outer):
            self.skip_blanks()
        outer.body, outer.source = body, self.text[start : self.pos]
        return outer if outer.redirects else body

    def _skip_prefixes(self) -> str:
        """Skip `!`, `time` and `coproc`, which do not affect which commands run."""
        while True:
            keyword, start = self.peek_keyword(), self.pos
            if keyword not in ("!", "time", "coproc"):
                return keyword
            self.consume(keyword)
            self.skip_blanks()
            if keyword == "time" and not self.consume("-p ") and self.peek() == "-":
                self.pos = start  # The external `time` program, with its own options.
                return ""
            self.skip_blanks()
            if keyword == "coproc" and not self.peek_keyword():
                start = self.pos
                name = self.text[start : start + 80].partition(" ")[0]
                self.pos += len(name)
                self.skip_blanks()
                if not (name.isidentifier() and self.peek() in ("{", "(")):
                    self.pos = start

    def read_words(self, multiline: bool) -> list[Word]:
        words: list[Word] = []
        while True:
            (self.skip_newlines if multiline else self.skip_blanks)()
            word = self.read_word()
            if not word:
                return words
            words.append(word)

    def _parse_simple_command(self) -> Node:
        start = self.pos
        node, end = SimpleCommand(self.read_literal_words()), self.pos
        while True:
            self.skip_blanks()
            lookahead = self.peek(2)
            if lookahead in ("&&", "||", "") or (
                self._brace_ends_command and self.peek_keyword() == "}"
            ):
                break
            if not (lookahead[0] in _REDIRECT_STARTS and self._parse_redirect(node)):
                word = self.read_word()
                if not word:
                    break
                allows_assignment = not node.words or node.words[0][0] in DECLARATION_BUILTINS
                if not (allows_assignment and self._parse_assignment(node, word)):
                    node.words.append(word)
            end = self.pos
        if self.peek() == "(":
            if len(node.words) != 1 or not self.peek(40)[1:].lstrip().startswith(")"):
                raise ParseError
            return compound.parse_function(self, node.words[0])
        if end == start:
            raise ParseError
        node.source = self.text[start:end]
        return node

    def _parse_assignment(self, node: SimpleCommand, word: Word) -> bool:
        first = word[0]
        if type(first) is not str:
            return False
        target, equals, value = first.partition("=")
        name, bracket, _ = target.removesuffix("+").partition("[")
        if not name.isidentifier():
            return False
        words: list[Word]
        if bracket:  # One element changes, so the array's value becomes unknown.
            if not any(type(part) is str and "]=" in part.replace("+", "") for part in word):
                return False
            words, is_array = [[Variable("", True, word)]], False
        elif not equals:
            return False
        elif is_array := not value and len(word) == 1 and self.consume("("):
            words = self.read_words(multiline=True)
            self.expect(")")
        else:
            words = [[value, *word[1:]]]
        node.assignments.append(Assignment(name, words, target.endswith("+"), is_array))
        return True

    def _parse_redirect(self, node: SimpleCommand) -> bool:
        start = self.pos
        lookahead = self.peek(40)
        if "<" not in lookahead and ">" not in lookahead:
            return False
        descriptor = lookahead[: len(lookahead) - len(lookahead.lstrip("0123456789"))]
        if lookahead[:1] == "{" and lookahead[1:].partition("}")[0].isidentifier():
            descriptor = lookahead[: lookahead.find("}") + 1]
        lookahead = lookahead[len(descriptor) :]
        operator = next((o for o in _REDIRECT_OPERATORS if lookahead.startswith(o)), "")
        if not operator or lookahead[:2] in ("<(", ">(") or (descriptor and operator[0] == "&"):
            return False
        self.pos = start + len(descriptor) + len(operator)
        self.skip_blanks()
        start = self.pos
        redirect = Redirect(descriptor, operator, self.read_word())
        if not redirect.target:
            raise ParseError
        if operator in ("<<", "<<-"):
            raw = self.text[start : self.pos]
            delimiter = raw.replace("'", "").replace('"', "").replace("\\", "")
            self.heredocs.append((redirect, delimiter, delimiter == raw))
            redirect.target = []
        node.redirects.append(redirect)
        return True
