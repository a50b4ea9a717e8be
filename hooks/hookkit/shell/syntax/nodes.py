"""Syntax tree nodes, limited to what determines which commands run, and the parser's limits."""

lazy from hookkit.core.errors import LimitError
lazy from hookkit.shell.syntax.compound_nodes import (
    CaseNode,
    For,
    Function,
    If,
    Not,
    Unparsed,
    While,
)

MAX_LENGTH = 2_000_000
MAX_DEPTH = 50
MAX_BRACE_WORDS = 100_000
MAX_COMMANDS = 100_000
MAX_VARIABLES = 5_000
MAX_EXPANDED = 10 * MAX_LENGTH


type WordPart = str | Variable | Substitution  # A bare str is unquoted text.
type Word = list[WordPart]
type Node = (
    SimpleCommand
    | Sequence
    | AndOr
    | Not
    | Pipeline
    | If
    | CaseNode
    | While
    | For
    | Function
    | Unparsed
)


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise LimitError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")


class Quoted(str):
    """Text that is exempt from glob, brace and tilde expansion."""

    __slots__ = ()


class Variable:
    """`${name[index]<operator>operand}`. An empty `name` means a value that is not evaluated."""

    def __init__(self, name: str, quoted: bool, operand: Word | None = None) -> None:
        self.name = name
        self.quoted = quoted  # A quoted value is not split into words.
        self.index: Word = []
        self.operator = ""  # Such as `:-`, `%%` or `/`.
        self.operand = operand or []
        self.replacement: Word = []  # The `b` of `${name/a/b}`.


class Substitution:
    """`$(body)`, or `<(body)` when `as_file`."""

    def __init__(self, body: Node, quoted: bool, as_file: bool = False) -> None:
        self.body, self.quoted, self.as_file = body, quoted, as_file


class Assignment:
    """`name=word`, `name+=word` when it `appends`, or `name=(words)` when it `is_array`."""

    def __init__(self, name: str, words: list[Word], appends: bool, is_array: bool) -> None:
        self.name, self.words, self.appends, self.is_array = name, words, appends, is_array


class Redirect:
    """A redirect such as `2>target`. A here-document has operator `<<` and its body as `target`."""

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor, self.operator, self.target = descriptor, operator, target


class SimpleCommand:
    """One command, or the redirects around a compound command."""

    def __init__(self, words: list[Word], source: str = "") -> None:
        self.words = words
        self.source = source  # The original source text, for messages.
        self.assignments: list[Assignment] = []
        self.redirects: list[Redirect] = []
        self.body: Node | None = None  # The compound command, as in `{ body; } > log`.


class Sequence:
    """`a; b`"""

    def __init__(self, statements: list[Node]) -> None:
        self.statements = statements


class AndOr:
    """`first && a || b`. Each item of `rest` is an operator and its right-hand command."""

    def __init__(self, first: Node, rest: list[tuple[str, Node]]) -> None:
        self.first, self.rest = first, rest


class Pipeline:
    """`a | b`. Each stage runs in a subshell, so `( a )` is a pipeline of one stage."""

    def __init__(self, stages: list[Node]) -> None:
        self.stages = stages
