"""An approximate scanner for Python, JavaScript and similar code: reachable calls and strings."""

import re
from bisect import bisect_left
from collections import Counter

from hookkit.core.errors import LimitError
from hookkit.core.paths import UNKNOWN

_PREFIX = r"(?:\b(?:[fFrRbu]|[rR][fF]|[fF][rR]))?"
_STRING = r"(?P<quote>\"{3}|'{3}|`)(?P<text>(?:\\.|[^\\])*?)(?:(?P=quote)|\\?\Z)"
_SHORT_STRING = r"(?P<mark>[\"'])(?P<line>(?:\\.|[^\\\n])*?)(?P=mark)"
_PYTHON_COMMENT = r"\#[^\n]*"
_OTHER_COMMENT = r"(?:\#(?!\w+[.( ]*=|\w+[.(])|//)[^\n]*|/\*.*?(?:\*/|\Z)"
# In `CallScanner.code`, a string literal is replaced by its index in quotes.
_TERM = re.compile(r'"(\d+)"|(?<![\w$])([A-Za-z_$][\w$]*)')
# A name that is called, has an attribute or is an argument keyword is not a string operand.
_STRING_OPERAND = re.compile(
    r'"(\d+)"|(?<![\w$])(?!await )([A-Za-z_$][\w$]*)(?![\w$]|\s*[(.\["=:])'
)
_ASSIGNMENT = re.compile(r"(?<![\w$])([\w$]+)(?:[ \t]*:[ \t]*[\w\[\]<>]+)?[ \t]*(\+?)=(?![=>])\s*")
_LOOP = re.compile(r"\bfor\s*\(?\s*(?:const |let |var )?([\w$]+) (?:in|of) ")
_CALLBACK_LOOP = re.compile(r"(?<![\w$])([\w$]+)\.(?:forEach|map)\(\s*(?:async\s*)?\(?([\w$]+)")
_FUNCTION = re.compile(
    r"^(?P<indent>[ \t]*)(?:export )?(?:async )?(?:(?:def|function) (?P<name>[\w$]+)"
    r"|(?:const|let) (?P<arrow>[\w$]+) = (?:async )?(?:function\b|\([^()\n]*\)[^=\n]*=>))",
    re.MULTILINE,
)
_ENTRY_POINT_DECORATOR = re.compile(r"@[\w.]*(?:command|callback|main|task)\b")
_ROUTE = re.compile(r"\b(?:app|router|server|fastify)\.(?:get|post|put|patch|delete|all)\(")
_EXPORTS = re.compile(r"\b(?:module\.exports\s*=|export)\s*\{[\w$,\s]*\}")
_IF_OPTION = re.compile(
    r"""^(?P<indent>[ \t]*)(?:el|\} else )?if (?:args\.(?P<name>\w+):|"(?P<a>\d+)" in sys\.argv:"""
    r"""|\(process\.argv\.includes\("(?P<b>\d+)"\)\))""",
    re.MULTILINE,
)
_STRING_METHOD = re.compile(r'(?<=")\s*(?:%|\.format\()|\.(?:split|strip|trim)\(')
_JOIN_CALL = re.compile(r'"\d+"\.join\((?P<python>\w+)\)|(?P<node>\w+)\.join\("\d+"\)')
_APPEND_CALL = r"\b{}\.(?:append|extend|push)\("
_BRACKET_OR_END = re.compile(r"[(\[{}\]),;\n]")
_PLACEHOLDER = re.compile(r"\$?\{([^{}]*)\}")
_MAX_DEPTH, _MAX_VALUES, _MAX_EXPRESSION = 5, 50, 20_000
_MAX_STEPS = 1_000_000


class CallScanner:
    """`code` is the source without comments and without statically unreachable functions."""

    def __init__(self, text: str, is_python: bool, arguments: list[str]) -> None:
        self.strings: list[str] = []
        self._step_count = 0
        comment = _PYTHON_COMMENT if is_python else _OTHER_COMMENT
        pattern = f"{_PREFIX}(?:{_STRING}|{_SHORT_STRING})|{comment}"
        self.code = re.sub(pattern, self._replace_literal, text, flags=re.DOTALL)
        self._remove_unreachable_code(arguments)
        self._variables = self._index_assignments()
        self._values: dict[tuple[str, int], list[str]] = {}

    def read_expression(self, start: int, terminators: str = ",;\n") -> str:
        """Return the code from `start` to the closing bracket or a top-level terminator."""
        code, depth = self.code, 0
        for match in _BRACKET_OR_END.finditer(code, start, start + _MAX_EXPRESSION):
            depth += (match[0] in "([{") - (match[0] in ")]}")
            offset = match.start()
            self._count_steps(1)
            is_continued = (
                code[offset - 1 : offset] in ("+", "\\")
                or code[offset : offset + 40].lstrip()[:1] == "+"
            )
            if depth < 0 or (not depth and match[0] in terminators and not is_continued):
                return code[start:offset]
        return code[start : start + _MAX_EXPRESSION]

    def evaluate_expression(self, expression: str, position: int, depth: int = 0) -> list[str]:
        """Return the possible string values of `expression`, with UNKNOWN for dynamic parts."""
        expression = expression.strip()
        self._count_steps(len(expression) // 10 + 1)
        if depth > _MAX_DEPTH:
            return [UNKNOWN]
        if re.fullmatch(
            r'[\[(]\s*"\d+"(?:[\s+]*"\d+")*\s*,[\s"\d,+]*[\])]|\[\s*"\d+"\s*\]', expression
        ):
            items = [item for item in expression[1:-1].split(",") if item.strip()]
            return [
                v for item in items for v in self.evaluate_expression(item, position, depth + 1)
            ]
        if joined := _JOIN_CALL.match(expression):
            name = joined["python"] or joined["node"]
            if ";" not in self.restore_strings(joined[0]) and re.search(
                _APPEND_CALL.format(name), self.code
            ):
                return [
                    f"{text} {UNKNOWN}" for text in self._evaluate_variable(name, position, depth)
                ]
        expression, *rest = _STRING_METHOD.split(expression, maxsplit=1)
        if rest and (ending := re.search(r'\+\s*("\d+")[\s)]*\Z', rest[0])):
            expression += " + " + ending[1]
        texts = [""]
        for term in _STRING_OPERAND.finditer(expression):
            if term[1]:
                parts = self._expand_template(self.strings[int(term[1])], position, depth)
            else:
                parts = self._evaluate_variable(term[2], position, depth)
            texts = [(text + part)[:_MAX_EXPRESSION] for text in texts for part in parts][
                :_MAX_VALUES
            ]
        return texts

    def trace_sources(
        self, expression: str, position: int, depth: int = 0
    ) -> list[tuple[str, int]]:
        """Return `expression` and those that its variables derive from, each with its offset."""
        sources = {(expression, position): None}
        self._count_steps(len(expression) // 10 + 1)
        for name in dict.fromkeys(term[2] for term in _TERM.finditer(expression)):
            for offset, source, _ in (
                self._find_assignments(name, position) if depth < _MAX_DEPTH else ()
            ):
                if len(sources) < _MAX_VALUES:
                    sources.update(dict.fromkeys(self.trace_sources(source, offset, depth + 1)))
        return list(sources)

    def restore_strings(self, expression: str) -> str:
        """Return `expression` with its string literals restored."""
        return re.sub(r'"(\d+)"', lambda match: f'"{self.strings[int(match[1])]}"', expression)

    def _replace_literal(self, match: re.Match[str]) -> str:
        if not (match["quote"] or match["mark"]):
            return ""
        text = match["text"] or match["line"] or ""
        self.strings.append(re.sub(r"(?s)\\(.)", lambda e: "\n" if e[1] in "nrt" else e[1], text))
        return f'"{len(self.strings) - 1}"'

    def _expand_template(self, text: str, position: int, depth: int) -> list[str]:
        """Replace each placeholder in `text` with the first value of its variable."""

        def expand_placeholder(match: re.Match[str]) -> str:
            return self._evaluate_variable(match[1], position, depth)[0]

        return [_PLACEHOLDER.sub(expand_placeholder, text.replace("%s", UNKNOWN))]

    def _evaluate_variable(self, name: str, position: int, depth: int) -> list[str]:
        if (name, position) not in self._values:
            texts = [UNKNOWN]
            for offset, source, appends in self._find_assignments(name, position):
                new = [
                    value or UNKNOWN
                    for value in self.evaluate_expression(source, offset, depth + 1)
                ]
                texts = [text + new[0] for text in texts] if appends else new
            self._values[name, position] = texts
        return self._values[name, position]

    def _find_assignments(self, name: str, position: int) -> list[tuple[int, str, bool]]:
        """Return the last assignment before `position` with its appends, or else the next one."""
        assignments = self._variables.get(name, [])
        end = bisect_left(assignments, (position,))
        if not end:
            return [item for item in assignments[:2] if item[0] > position][:1]
        start = end - 1
        while start and assignments[start][2]:
            start -= 1
        self._count_steps(end - start)
        return assignments[start:end]

    def _count_steps(self, steps: int) -> None:
        self._step_count += steps
        if self._step_count > _MAX_STEPS:
            raise LimitError(f"scanning its SQL exceeds the limit of {_MAX_STEPS:,} steps")

    def _index_assignments(self) -> dict[str, list[tuple[int, str, bool]]]:
        code = self.code
        assignments = [
            (match[1], match.start(), self.read_expression(match.end()), bool(match[2]))
            for match in _ASSIGNMENT.finditer(code)
            if code[max(match.start() - 40, 0) : match.start()].rstrip()[-1:] not in ("(", ",")
        ]
        for match in _LOOP.finditer(code):
            assignments.append(
                (
                    match[1],
                    match.start(),
                    self.read_expression(match.end(), "\n").partition(":")[0],
                    False,
                )
            )
        assignments += [
            (match[2], match.start(), match[1], False) for match in _CALLBACK_LOOP.finditer(code)
        ]
        variables: dict[str, list[tuple[int, str, bool]]] = {}
        for name, offset, source, appends in sorted(assignments):
            variables.setdefault(name, []).append((offset, source, appends))
        return variables

    def _remove_unreachable_code(self, arguments: list[str]) -> None:
        self.code = _EXPORTS.sub("", self.code)
        self._remove_spans(
            [
                (r.start(), r.end() + len(self.read_expression(r.end(), "")) + 1)
                for r in _ROUTE.finditer(self.code)
            ]
        )
        options = [word for word in arguments if word.startswith(("-", UNKNOWN))]
        self._remove_spans(
            [
                self._find_block_span(condition)
                for condition in _IF_OPTION.finditer(self.code)
                if self._is_option_absent(condition, options)
            ]
        )
        for _ in range(_MAX_DEPTH):  # A removed function may have been the only caller of another.
            use_counts = Counter(term[2] for term in _TERM.finditer(self.code))
            self._remove_spans(
                [
                    self._find_block_span(f)
                    for f in _FUNCTION.finditer(self.code)
                    if self._is_unused(f, use_counts)
                ]
            )

    def _is_option_absent(self, condition: re.Match[str], options: list[str]) -> bool:
        """Return whether `options` lacks the option an `if` tests. A short option matches any."""
        if condition["name"]:
            option = "--" + condition["name"].replace("_", "-")
            if option not in self.strings:
                return False
        else:
            option = self.strings[int(condition["a"] or condition["b"])]
        return option[:1] == "-" and not any(
            w[:2] != "--" or option.startswith(w.partition("=")[0]) for w in options
        )

    def _is_unused(self, function: re.Match[str], use_counts: Counter[str]) -> bool:
        name = function["name"] or function["arrow"]
        preceding = self.code[max(function.start() - 400, 0) : function.start()].rpartition("\n\n")[
            2
        ]
        is_entry_point = name.startswith("__") or _ENTRY_POINT_DECORATOR.search(preceding)
        return use_counts[name] == 1 and not is_entry_point and name not in self.strings

    def _find_block_span(self, header: re.Match[str]) -> tuple[int, int]:
        """Return the span from `header` to the next line that is not indented further."""
        end = re.compile(rf"\n(?!{header['indent']}[ \t)])(?=[ \t]*\S)").search(
            self.code, header.end()
        )
        return header.start(), end.start() if end else len(self.code)

    def _remove_spans(self, spans: list[tuple[int, int]]) -> None:
        chunks, offset = [], 0
        for start, end in spans:
            chunks.append(self.code[offset:start])
            offset = max(offset, end)
        self.code = "".join(chunks) + self.code[offset:]
