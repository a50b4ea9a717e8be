"""Brace expansion: `{a,b}` and `{1..9}`."""

lazy from itertools import product

from hookkit.core.errors import LimitError
from hookkit.shell.syntax.nodes import MAX_BRACE_WORDS, check_depth
lazy from hookkit.shell.syntax.nodes import Word

# A partial word, as segments that each have one or more variants.
type Segments = list[list[Word]]


def expand_braces(word: Word) -> list[Word]:
    groups: list[list[Segments]] = [[[]]]  # The alternatives parsed for each open brace.
    for token in _tokenize_word(word):
        is_unquoted = type(token) is str
        if is_unquoted and token == "{":
            groups.append([[]])
            check_depth(len(groups))
        elif is_unquoted and token == "," and len(groups) > 1:
            groups[-1].append([])
        elif is_unquoted and token == "}" and len(groups) > 1:
            closed = _close_group(groups.pop())
            groups[-1][-1] += closed
        else:
            groups[-1][-1].append([[token]])
    segments = groups[0][0]
    for alternatives in groups[1:]:  # Unclosed braces are literal text.
        for index, alternative in enumerate(alternatives):
            segments += [[["," if index else "{"]], *alternative]
    return _combine_segments(segments)


def _tokenize_word(word: Word) -> Word:
    tokens: Word = []
    for part in word:
        if type(part) is str:
            marked = part.replace("{", "\3{\3").replace(",", "\3,\3").replace("}", "\3}\3")
            tokens += filter(None, marked.split("\3"))
        else:
            tokens.append(part)
    return tokens


def _close_group(alternatives: list[Segments]) -> Segments:
    if len(alternatives) > 1:
        words: list[Word] = []
        for alternative in alternatives:
            words += _combine_segments(alternative)
            _check_count(len(words))
        return [words]
    content = alternatives[0]
    text = content[0][0][0] if len(content) == 1 and len(content[0]) == 1 else None
    sequence = _expand_range(text) if type(text) is str else []
    return [sequence] if sequence else [[["{"]], *content, [["}"]]]


def _expand_range(text: str) -> list[Word]:
    try:
        first, last, *steps = text.split("..", 2)
        step = abs(int(steps[0])) if steps else 1
        is_alphabetic = len(first + last) == 2 and (first + last).isalpha()
        start, end = (ord(first), ord(last)) if is_alphabetic else (int(first), int(last))
    except ValueError, TypeError:
        return []
    step = step or 1
    _check_count(abs(end - start) // step + 1)
    values = range(start, end + 1, step) if start <= end else range(start, end - 1, -step)
    width = len(first) if first.startswith("0") else 0
    return [[chr(value) if is_alphabetic else str(value).zfill(width)] for value in values]


def _combine_segments(segments: Segments) -> list[Word]:
    count = 1
    for segment in segments:
        count *= len(segment)
        _check_count(count)
    _check_count(count * len(segments) // 20)  # Very long words are weighted more heavily.
    return [
        [part for variant in combination for part in variant] for combination in product(*segments)
    ]


def _check_count(count: int) -> None:
    if count > MAX_BRACE_WORDS:
        raise LimitError(f"its brace expansion is over the limit of {MAX_BRACE_WORDS:,} words")
