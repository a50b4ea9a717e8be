"""Parse loops, conditionals, groups and functions. Most command lines have none."""

from hookkit.shell.syntax.compound_nodes import (
    CaseNode,
    For,
    Function,
    If,
    Not,
    While,
    make_expansion_node,
    make_optional,
)
from hookkit.shell.syntax.lexer import COMPOUND_KEYWORDS, ParseError
from hookkit.shell.syntax.nodes import (
    Pipeline,
    Quoted,
    Sequence,
    SimpleCommand,
    Variable,
    check_depth,
)
lazy from hookkit.shell.syntax.nodes import Node, Word
lazy from hookkit.shell.syntax.protocols import ParserProtocol


def parse_compound(parser: ParserProtocol, keyword: str) -> Node:
    if not keyword:
        arithmetic = parser.read_arithmetic()
        if arithmetic:
            return make_expansion_node([arithmetic])
        parser.consume("(")
        return Pipeline([parser.parse_commands_until(")")])
    parser.consume(keyword)
    if keyword == "{":
        return _parse_brace_group(parser)
    if keyword in ("while", "until"):
        condition = parser.parse_command_list()
        return While(condition if keyword == "while" else Not(condition), _parse_loop_body(parser))
    if keyword == "repeat":
        parser.skip_blanks()
        count = parser.read_word()
        parser.skip_blanks()
        parser.consume(";")
        return For("", [[Variable("", True, count)]], _parse_loop_body(parser))
    if keyword in ("for", "foreach", "select"):
        return _parse_for(parser, keyword)
    return {"if": _parse_if, "case": _parse_case, "[[": _parse_test}[keyword](parser)


def _parse_brace_group(parser: ParserProtocol) -> Node:
    body = parser.parse_commands_until("}")
    parser.skip_blanks()
    if not parser.consume_keyword("always"):  # zsh's `{ ... } always { ... }`
        return body
    parser.expect("{")
    return Sequence([body, parser.parse_commands_until("}")])


def _parse_if(parser: ParserProtocol) -> Node:
    branches = [(parser.parse_commands_until("then"), parser.parse_command_list())]
    while parser.consume_keyword("elif"):
        branches.append((parser.parse_commands_until("then"), parser.parse_command_list()))
    else_body = parser.parse_command_list() if parser.consume_keyword("else") else Sequence([])
    parser.expect("fi")
    return If(branches, else_body)


def _parse_loop_body(parser: ParserProtocol) -> Node:
    parser.skip_newlines()
    if parser.consume_keyword("{"):
        return parser.parse_commands_until("}")
    if parser.consume_keyword("do"):
        return parser.parse_commands_until("done")
    parser.depth += 1
    check_depth(parser.depth)
    body = parser.parse_and_or([])  # zsh's short form, as in `for x (a b) command`.
    parser.depth -= 1
    return body


def _parse_for(parser: ParserProtocol, keyword: str) -> Node:
    parser.skip_blanks()
    arithmetic = parser.read_arithmetic()
    name = "" if arithmetic else _get_literal_text(parser.read_word())
    words: list[Word] = [arithmetic or [Variable("@", True)]]
    parser.skip_newlines()
    if parser.consume_keyword("in"):
        words = parser.read_words(multiline=False)
    elif not arithmetic and parser.consume("("):
        words = parser.read_words(multiline=True)
        parser.expect(")")
        parser.skip_blanks()
    parser.consume(";")
    parser.skip_newlines()
    start = parser.pos
    if keyword == "foreach" and parser.peek_keyword() not in ("do", "{"):
        outer, parser.closers = parser.closers, parser.closers | {"end"}
        body = parser.parse_commands_until("end")
        parser.closers = outer
    else:
        body = _parse_loop_body(parser)
    loop = For(name, words, body, parser.text[start : parser.pos])
    # `select` may run its body for any of the words, any number of times.
    return While(make_expansion_node([]), loop) if keyword == "select" else loop


def _parse_case(parser: ParserProtocol) -> Node:
    parser.skip_blanks()
    words = [parser.read_word()]
    branches: list[Node] = []
    has_default = falls_through = False
    parser.expect("in")
    parser.skip_newlines()
    while not parser.consume_keyword("esac"):
        parser.consume("(")
        words += parser.read_words(multiline=False)
        while parser.consume("|"):
            words += parser.read_words(multiline=False)
        has_default = has_default or (words[-1] == ["*"] and type(words[-1][0]) is str)
        parser.expect(")")
        branches.append(parser.parse_command_list())
        if parser.consume(";;&") or parser.consume(";&"):
            falls_through = True
        parser.consume(";;")
        parser.skip_newlines()
    subject = make_expansion_node([word for word in words if word])
    if falls_through:
        return Sequence([subject, *map(make_optional, branches)])
    branches += [] if has_default else [Sequence([])]
    return Sequence([subject, CaseNode(branches, has_patterns=True)])


def _parse_test(parser: ParserProtocol) -> Node:
    """Parse `[[ ... ]]` as the equivalent `test` command."""
    start = parser.pos - 2
    words: list[Word] = [["test"]]
    while not parser.consume_keyword("]]"):
        previous_pos = parser.pos
        if not parser.peek():
            raise ParseError
        if parser.peek(2) in ("&&", "||"):
            words.append(["-a" if parser.peek() == "&" else "-o"])
            parser.pos += 2
        elif word := parser.read_word():
            for part in word:
                if not isinstance(part, str):
                    part.quoted = True  # No word splitting occurs inside `[[ ]]`.
            words.append(word)
        elif parser.pos == previous_pos:
            words += [] if parser.peek().isspace() else [[Quoted(parser.peek())]]
            parser.pos += 1
    return SimpleCommand(words, parser.text[start : parser.pos])


def parse_function(parser: ParserProtocol, name: Word) -> Node:
    parser.skip_blanks()
    start = parser.pos
    if parser.consume("("):
        parser.skip_blanks()
        if not parser.consume(")"):
            parser.pos = start
    parser.skip_newlines()
    if parser.peek_keyword() not in COMPOUND_KEYWORDS and (
        parser.peek() != "(" or parser.peek(2) == "()"
    ):
        raise ParseError
    if name:
        return Function(_get_literal_text(name), parser.parse_command())
    # zsh calls an anonymous function immediately, with the following words as arguments.
    definition = Function("(anonymous)", parser.parse_command())
    call = SimpleCommand([[Quoted(definition.name)], *parser.read_words(multiline=False)])
    return Sequence([definition, call])


def _get_literal_text(word: Word) -> str:
    return "".join(part for part in word if isinstance(part, str))
