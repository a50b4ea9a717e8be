"""Parse the YAML subset that pre-commit's files use. All scalars are returned as strings."""

_WHITESPACE = (" ", "\t", "\n", "")  # The empty string is the end of the text.
_ESCAPES = {"n": "\n", "t": "\t", "\n": ""}
_HEX_DIGITS = {"x": 2, "u": 4, "U": 8}


def loads(text: str) -> object:
    """Parse `text`. Raise a ValueError with the line number if it cannot be parsed."""
    return _Parser(text).parse_document()


class _Parser:
    """`parent_column` is the column of the key or dash that a value belongs to."""

    def __init__(self, text: str) -> None:
        lines = text.split("\n")
        self._text = "\n".join("" if line.split()[:1] == ["---"] else line for line in lines) + "\n"
        self._offset = 0
        self._anchors: dict[str, object] = {}

    def parse_document(self) -> object:
        value = self._parse_node(-1)
        if self._skip_whitespace() and self._text[self._offset :].strip() != "...":
            raise self._build_error()
        return value

    def _build_error(self) -> ValueError:
        line = self._text.count("\n", 0, self._offset) + 1
        return ValueError(f"line {line} cannot be read as YAML")

    def _peek(self, lookahead: int = 0) -> str:
        return self._text[self._offset + lookahead : self._offset + lookahead + 1]

    def _get_column(self) -> int:
        return self._offset - self._text.rfind("\n", 0, self._offset) - 1

    def _is_at_indicator(self, indicator: str) -> bool:
        return self._peek() == indicator and self._peek(1) in _WHITESPACE

    def _skip_whitespace(self) -> str:
        """Skip whitespace and comments, and return the next character."""
        while (character := self._peek()) and character in " \t\n#":
            self._offset = (
                self._text.index("\n", self._offset) if character == "#" else self._offset + 1
            )
        return character

    def _read_word(self) -> str:
        start = self._offset
        while self._peek() not in (*_WHITESPACE, ",", "]", "}"):
            self._offset += 1
        return self._text[start : self._offset]

    def _parse_node(
        self, parent_column: int, in_flow: bool = False, after_key: bool = False
    ) -> object:
        first = self._skip_whitespace()
        # A list may start in the column of its key.
        is_list = (
            self._is_at_indicator("-")
            and self._get_column() + after_key > parent_column
            and not in_flow
        )
        if is_list:
            return self._parse_sequence()
        if not first or (self._get_column() <= parent_column and not in_flow):
            return ""
        if first in "&!":
            name = self._read_word()
            value = self._anchors[name[1:]] = self._parse_node(parent_column, in_flow, after_key)
            return value
        if first == "*":
            if (name := self._read_word()[1:]) not in self._anchors:
                raise self._build_error()
            return self._anchors[name]
        if first in "[{":
            return self._parse_flow()
        if first in "|>":
            return self._parse_block_scalar(parent_column)
        start, text = self._offset, self._parse_scalar(in_flow)
        if not in_flow and self._is_at_indicator(":"):
            self._offset = start
            return self._parse_mapping()
        while (
            first not in "'\""
            and not in_flow
            and self._skip_whitespace()
            and self._get_column() > parent_column
        ):
            if not (continuation := self._parse_scalar(in_flow)):
                raise self._build_error()
            text += " " + continuation
        return text

    def _parse_sequence(self) -> list[object]:
        column, items = self._get_column(), []
        while (
            self._skip_whitespace() and self._get_column() == column and self._is_at_indicator("-")
        ):
            self._offset += 1
            items.append(self._parse_node(column))
        return items

    def _parse_mapping(self) -> dict[str, object]:
        column, members = self._get_column(), {}
        while self._skip_whitespace() and self._get_column() == column and self._peek() != ".":
            key = self._parse_scalar(in_flow=False)
            if not self._is_at_indicator(":"):
                raise self._build_error()
            self._offset += 1
            members[key] = self._parse_node(column, after_key=True)
        return _apply_merge_key(members)

    def _parse_flow(self) -> object:
        terminator = "]" if self._peek() == "[" else "}"
        self._offset += 1
        items, members = [], {}
        while self._skip_whitespace() != terminator:
            items.append(self._parse_node(-1, in_flow=True))
            if self._skip_whitespace() == ":":
                self._offset += 1
                members[str(items[-1])] = self._parse_node(-1, in_flow=True)
            if self._skip_whitespace() == ",":
                self._offset += 1
            elif self._peek() != terminator:
                raise self._build_error()
        self._offset += 1
        return items if terminator == "]" else _apply_merge_key(members)

    def _parse_scalar(self, in_flow: bool) -> str:
        if self._peek() in ("'", '"'):
            return self._parse_quoted()
        start, terminators = self._offset, "\n,]}" if in_flow else "\n"
        while not (self._peek() in terminators or self._is_at_indicator(":")):
            if self._peek() == "#" and self._peek(-1) in _WHITESPACE:
                break
            self._offset += 1
        return self._text[start : self._offset].strip()

    def _parse_quoted(self) -> str:
        quote, text = self._peek(), ""
        self._offset += 1
        while character := self._peek():
            self._offset += 1
            if character == quote == "'" == self._peek():
                self._offset += 1
            elif character == quote:
                while self._peek() == " ":
                    self._offset += 1
                return text
            elif character == "\\" and quote == '"':
                character = self._parse_escape()
            elif character == "\n":
                text, character = text.rstrip(" "), " "
            text += character
            if self._peek(-1) == "\n":
                while self._peek() == " ":
                    self._offset += 1
        raise self._build_error()

    def _parse_escape(self) -> str:
        letter = self._peek()
        digits = self._text[self._offset + 1 : self._offset + 1 + _HEX_DIGITS.get(letter, 0)]
        self._offset += 1 + len(digits)
        return chr(int(digits, 16)) if digits else _ESCAPES.get(letter, letter)

    def _parse_block_scalar(self, parent_column: int) -> str:
        header, lines, indent = self._read_word(), [], 0
        self._offset = self._text.index("\n", self._offset) + 1
        while self._peek():
            line = self._text[self._offset : self._text.index("\n", self._offset)]
            if line.strip():
                line_indent = len(line) - len(line.lstrip(" "))
                indent = indent or line_indent
                if line_indent <= parent_column or line_indent < indent:
                    break
            lines.append(line[indent:])
            self._offset += len(line) + 1
        text = lines[0] if lines else ""
        for previous_line, line in zip(lines, lines[1:]):
            folds = (
                header[0] == ">"
                and previous_line[:1] not in _WHITESPACE
                and line[:1] not in _WHITESPACE
            )
            text += (" " if folds else "\n") + line
        return text.rstrip("\n") + ("" if "-" in header else "\n")


def _apply_merge_key(members: dict[str, object]) -> dict[str, object]:
    """Merge the mappings under the `<<` key into `members` as defaults."""
    inherited = members.pop("<<", [])
    for base in inherited if isinstance(inherited, list) else [inherited]:
        if isinstance(base, dict):
            members = {**base, **members}
    return members
