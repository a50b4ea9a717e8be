"""Evaluate expansions such as `${x%.*}` and `${x/a/b}`, and `basename`, on known values."""

from hookkit.core.globs import is_glob, match_glob
from hookkit.core.paths import UNKNOWN, Pattern

_MAX_LENGTH = 300  # Matching tries every substring, so longer values are left unknown.


def apply_operator(
    value: str, operator: str, operand: list[tuple[str, bool]], replacement: str
) -> str:
    """Apply `operator` to `value`. `operand` is a list of (text, is_quoted) segments."""
    pattern = "".join(_escape_glob(text) if quoted else text for text, quoted in operand)
    if UNKNOWN in value + pattern or isinstance(value, Pattern) or len(value) > _MAX_LENGTH:
        # A trailing slash is often stripped from a glob, which still matches the same paths.
        if isinstance(value, Pattern) and operator in ("%", "%%") and pattern == "/":
            return Pattern(value.removesuffix("/"))
        return UNKNOWN
    if operator == ":":
        return (
            _slice_string(value, pattern)
            if not pattern[:1].isalpha()
            else _apply_modifiers(value, pattern)
        )
    if operator[0] in "^,":
        count = len(value) if len(operator) == 2 else 1
        changed = value[:count].upper() if operator[0] == "^" else value[:count].lower()
        return UNKNOWN if pattern else changed + value[count:]
    shortest_first = range(len(value) + 1)
    lengths = shortest_first if operator in ("#", "%") else reversed(shortest_first)
    if operator in ("#", "##", "/#"):
        ends = (length for length in lengths if match_glob(pattern, value[:length]))
        return next((replacement + value[end:] for end in ends), value)
    if operator in ("%", "%%", "/%"):
        starts = (len(value) - length for length in lengths)
        return next(
            (value[:index] + replacement for index in starts if match_glob(pattern, value[index:])),
            value,
        )
    return _replace_pattern(value, pattern, replacement, replace_all=operator == "//")


def _escape_glob(text: str) -> str:
    return "".join(f"[{char}]" if char in "*?[" else char for char in text)


def _replace_pattern(value: str, pattern: str, replacement: str, replace_all: bool) -> str:
    if not is_glob(pattern):
        return value.replace(pattern, replacement, -1 if replace_all else 1) if pattern else value
    result, index = "", 0
    while index < len(value):
        end = next(
            (end for end in range(len(value), index, -1) if match_glob(pattern, value[index:end])),
            0,
        )
        if end and not replace_all:
            return result + replacement + value[end:]
        result += replacement if end else value[index]
        index = end or index + 1
    return result


def _parse_slice(text: str, size: int) -> slice | None:
    """Parse `offset` or `offset:length` as a slice. Return None unless they are integers."""
    offset, colon, length = text.partition(":")
    try:
        start, count = int(offset.strip("() ") or 0), int(length) if colon else size
    except ValueError:
        return None
    if start < 0:
        start = size + start if -start <= size else size
    return slice(start, start + count if count >= 0 else count)


def _slice_string(value: str, text: str) -> str:
    bounds = _parse_slice(text, len(value))
    return value[bounds] if bounds else UNKNOWN


def slice_array(items: tuple[str, ...], text: str, is_arguments: bool) -> tuple[str, ...]:
    """Evaluate `${array[@]:1:2}`, or `${@:2}`, where indexing starts at `$0`."""
    indexed_items = (UNKNOWN, *items) if is_arguments else items
    bounds = _parse_slice(text, len(indexed_items))
    return indexed_items[bounds] if bounds and items != (UNKNOWN,) else (UNKNOWN,)


def _apply_modifiers(value: str, modifiers: str) -> str:
    """Apply zsh modifiers, as in `${file:t:r}`."""
    for modifier in modifiers.split(":"):
        directory, slash, name = value.rstrip("/").rpartition("/")
        stem, dot, extension = name.rpartition(".")
        results = {
            "h": directory or ("/" if value.startswith("/") else "."),
            "t": name,
            "r": directory + slash + stem if dot else value,
            "e": extension if dot else "",
            "l": value.lower(),
            "u": value.upper(),
        }
        if modifier not in results:
            return UNKNOWN
        value = results[modifier]
    return value


def simulate_basename(operands: list[str]) -> str:
    """Return the output of `basename PATH [SUFFIX]`."""
    if len(operands) not in (1, 2) or isinstance(operands[0], Pattern):
        return UNKNOWN
    name = operands[0].rstrip("/").rpartition("/")[2] or operands[0][:1]
    suffix = "".join(operands[1:])
    if UNKNOWN in name + suffix:
        return UNKNOWN
    return name if name == suffix else name.removesuffix(suffix)
