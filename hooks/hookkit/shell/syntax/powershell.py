"""Parse PowerShell into the same syntax tree as bash."""

import re

from hookkit.shell.syntax.cmdlets import COMMA, translate_cmdlet, translate_method
from hookkit.shell.syntax.compound_nodes import Unparsed, make_expansion_node, make_optional
from hookkit.shell.syntax.nodes import (
    AndOr,
    Assignment,
    Pipeline,
    Quoted,
    Redirect,
    Sequence,
    SimpleCommand,
    Substitution,
    Variable,
    check_depth,
)
lazy from hookkit.shell.syntax.nodes import Node, Word

_BLANKS = re.compile(r"(?:[ \t\r,]|`\r?\n|<#.*?#>|#[^\n]*)*", re.DOTALL)
_SEPARATOR = re.compile(r"[;\n]")
_AND_OR = re.compile(r"(&&|\|\|)\s*")
_REDIRECT = re.compile(r"([1-6*]?)(>>?)(&\d)?")
_ASSIGNMENT = re.compile(r"(?:\[[\w.]+\])?\$\{?(env:)?(\w+)\}?\s*\+?=(?!=)", re.IGNORECASE)
_HERE_STRING = re.compile(r"@(['\"])\r?\n(.*?)\r?\n\1@", re.DOTALL)
_SINGLE_QUOTED = re.compile(r"'((?:[^']|'')*)'")
_VARIABLE = re.compile(r"\$(?:\{(?:env:)?([^{}]+)\}|(?:env:)?(\w+))", re.IGNORECASE)
_BARE_WORD = re.compile(r"[^\s,;|&(){}'\"`$>]+")
_STRING_LITERAL = re.compile(r'[^"`$]+')
_METHOD = re.compile(r"\[(?:System\.)?IO\.((?:File|Directory)\]::\w+)\(", re.IGNORECASE)
_KEYWORDS = {"if", "elseif", "else", "foreach", "for", "while", "do", "switch", "try", "catch"}
_KEYWORDS |= {"finally", "function", "param"}
_VARIABLE_ALIASES = {"USERPROFILE": "HOME"}


class _ParseError(Exception):
    pass


def parse_powershell(text: str, depth: int) -> Node:
    parser = _Parser(text.replace("\u2013", "-"), depth)
    nodes: list[Node] = []
    try:
        parser.parse_statements("", nodes)
    except _ParseError:
        nodes.append(Unparsed(text[parser.statement_start :]))
    return Sequence(nodes)


class _Parser:
    def __init__(self, text: str, depth: int) -> None:
        self.text, self.pos, self.depth, self.statement_start = text, 0, depth, 0

    def _consume_pattern(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.pos)
        if match:
            self.pos = match.end()
        return match

    def _consume_token(self, token: str) -> bool:
        matched = self.text.startswith(token, self.pos)
        self.pos += len(token) * matched
        return matched

    def parse_statements(self, closer: str, nodes: list[Node]) -> Node:
        self.depth += 1
        check_depth(self.depth)
        while True:
            self._consume_pattern(_BLANKS)
            if self._consume_token(closer) if closer else self.pos >= len(self.text):
                self.depth -= 1
                return Sequence(nodes)
            if not closer:
                self.statement_start = self.pos
            if not self._consume_pattern(_SEPARATOR):
                nodes.append(self._parse_and_or())

    def _parse_and_or(self) -> Node:
        first, rest = self._parse_statement(), []
        while operator := self._consume_pattern(_AND_OR):
            rest.append((operator[1], self._parse_statement()))
        return AndOr(first, rest) if rest else first

    def _parse_statement(self) -> Node:
        start = self.pos
        assignment = self._consume_pattern(_ASSIGNMENT)
        stages = [self._parse_command()]
        while not self.text.startswith("||", self.pos) and self._consume_token("|"):
            while self._consume_pattern(_BLANKS) and self._consume_token("\n"):
                pass
            stages.append(self._parse_command())
        if self.pos == start:
            raise _ParseError
        node = stages[0] if len(stages) == 1 else Pipeline(stages)
        if not assignment:
            return node
        outer = SimpleCommand([["export"]] if assignment[1] else [], self.text[start : self.pos])
        value: Word = [Substitution(node, quoted=True)]
        outer.assignments.append(Assignment(assignment[2].upper(), [value], False, False))
        return outer

    def _parse_command(self) -> Node:
        self._consume_pattern(_BLANKS)
        start = self.pos
        has_call_operator = self._consume_token("&") or self._consume_token(". ")
        words: list[Word] = []
        redirects = []
        if method := self._consume_pattern(_METHOD):
            while self._consume_pattern(_BLANKS) and (argument := self._read_word()):
                words.append(argument)
            self._consume_token(")")
            words, unused = translate_method(method[1], words)
            return Sequence(
                [make_expansion_node(unused), SimpleCommand(words, self.text[start : self.pos])]
            )
        while blanks := self._consume_pattern(_BLANKS):
            if words and blanks[0].strip() == ",":
                words.append(COMMA)
            redirect = self._consume_pattern(_REDIRECT)
            if redirect and redirect[3]:
                continue
            self._consume_pattern(_BLANKS)
            word = self._read_word()
            if not word:
                break
            if redirect:
                redirects.append(Redirect(redirect[1], redirect[2], word))
            else:
                words.append(word)
        if words[:1] == [["return"]] or words[1:2] == [["="]]:  # `=` occurs in a hash table.
            words = words[1 if words[0] == ["return"] else 2 :]
        first = words[0][0] if words else ""
        if type(first) is str and first.lower() in _KEYWORDS:
            return make_expansion_node(words)
        if words and not has_call_operator and (type(first) is not str or first.isdigit()):
            words = [["echo"], *words]  # An expression writes its value to the pipeline.
        words, unused = translate_cmdlet(words)
        node = SimpleCommand(words, self.text[start : self.pos].strip())
        node.redirects = redirects
        return Sequence([make_expansion_node(unused), node])

    def _read_word(self) -> Word:
        parts: Word = []
        while True:
            if match := self._consume_pattern(_HERE_STRING):
                inner = _Parser(match[2].replace('"', '`"') + '"', self.depth)
                parts += inner._read_string() if match[1] == '"' else [Quoted(match[2])]
            elif match := self._consume_pattern(_SINGLE_QUOTED):
                parts.append(Quoted(match[1].replace("''", "'")))
            elif self._consume_token('"'):
                parts += self._read_string()
            elif self._consume_token("@(") or self._consume_token("("):
                parts.append(Substitution(self.parse_statements(")", []), quoted=False))
            elif self._consume_token("@{") or self._consume_token("{"):
                parts.append(
                    Substitution(make_optional(self.parse_statements("}", [])), quoted=True)
                )
            elif match := self._consume_pattern(_BARE_WORD):
                parts.append(match[0].replace("\\", "/"))
            elif self.text.startswith(("`\n", "`\r"), self.pos) or not self._read_expansion(parts):
                return parts

    def _read_string(self) -> Word:
        parts: Word = [Quoted("")]
        while True:
            if match := self._consume_pattern(_STRING_LITERAL):
                parts.append(Quoted(match[0]))
            elif self._consume_token('""'):
                parts.append(Quoted('"'))
            elif self._consume_token('"'):
                return parts
            elif not self._read_expansion(parts):
                raise _ParseError

    def _read_expansion(self, parts: Word) -> bool:
        if self._consume_token("$("):
            parts.append(Substitution(self.parse_statements(")", []), quoted=True))
        elif match := self._consume_pattern(_VARIABLE):
            name = (match[1] or match[2]).upper()
            is_boolean = name in ("TRUE", "FALSE")
            parts.append(
                Quoted(name) if is_boolean else Variable(_VARIABLE_ALIASES.get(name, name), True)
            )
        elif self._consume_token("`"):
            char = self.text[self.pos : self.pos + 1]
            self.pos += len(char)
            parts.append(Quoted({"n": "\n", "t": "\t"}.get(char, char)))
        elif self._consume_token("$"):
            parts.append(Quoted("$"))
        else:
            return False
        return True
