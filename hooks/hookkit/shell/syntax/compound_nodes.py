"""The syntax tree nodes that most command lines lack: control flow, functions and errors."""

from hookkit.shell.syntax.nodes import Sequence
lazy from hookkit.shell.syntax.nodes import Node, Word


class Not:
    """`! body`"""

    def __init__(self, body: Node) -> None:
        self.body = body


class If:
    """The `if` and each `elif` are a branch: a condition and its body."""

    def __init__(self, branches: list[tuple[Node, Node]], else_body: Node) -> None:
        self.branches, self.else_body = branches, else_body


class CaseNode:
    """Exactly one of `branches` runs, as in `case`."""

    def __init__(self, branches: list[Node], has_patterns: bool = False) -> None:
        self.branches, self.has_patterns = branches, has_patterns


class While:
    """`while condition; do body; done`. For `until`, the condition is negated."""

    def __init__(self, condition: Node, body: Node) -> None:
        self.condition, self.body = condition, body


class For:
    """`for name in words; do body; done`"""

    def __init__(self, name: str, words: list[Word], body: Node, body_source: str = "") -> None:
        self.name, self.words, self.body, self.body_source = name, words, body, body_source


class Function:
    """The definition `name() body`."""

    def __init__(self, name: str, body: Node) -> None:
        self.name, self.body = name, body


class Unparsed:
    """The remaining source text, starting at the statement that failed to parse."""

    def __init__(self, text: str) -> None:
        self.text = text


def make_optional(node: Node) -> CaseNode:
    return CaseNode([node, Sequence([])])


def make_expansion_node(words: list[Word]) -> For:
    """Return a node that expands `words`, running their substitutions, but runs no command."""
    return For("", words, Sequence([]))
