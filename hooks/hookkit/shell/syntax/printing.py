"""The output of `echo` and `printf`, and the backslash escapes that they share with `$'...'`."""

from hookkit.core.paths import UNKNOWN

_ESCAPE_CHARS = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\""))
_HEX_WIDTHS = {"x": 2, "u": 4, "U": 8}


def decode_escapes(text: str) -> str:
    chunks, index = [], 0
    while (backslash_index := text.find("\\", index)) >= 0:
        chunks.append(text[index:backslash_index])
        letter = text[backslash_index + 1 : backslash_index + 2]
        base, start = (
            (16, backslash_index + 2) if letter in _HEX_WIDTHS else (8, backslash_index + 1)
        )
        lookahead = text[start : start + _HEX_WIDTHS.get(letter, 3)]
        digit_count = len(lookahead) - len(
            lookahead.lstrip("01234567" + "89abcdefABCDEF" * (base == 16))
        )
        if digit_count:
            chunks.append(chr(min(int(lookahead[:digit_count], base), 0x10FFFF)))
            index = start + digit_count
        else:
            chunks.append(_ESCAPE_CHARS.get(letter, "\\" + letter))
            index = backslash_index + 2
    return "".join(chunks) + text[index:]


def format_echo(arguments: list[str]) -> str:
    flags, index = "", 0
    while index < len(arguments) and arguments[index].rstrip("neE") == "-" != arguments[index]:
        flags += arguments[index]
        index += 1
    text = " ".join(arguments[index:])
    return (decode_escapes(text) if "e" in flags else text) + ("" if "n" in flags else "\n")


def format_printf(arguments: list[str]) -> str:
    template, *values = (arguments[1:] if arguments[:1] == ["--"] else arguments) or [""]
    first, *fields = decode_escapes(template.replace("\\0", "\n")).replace("%%", "\3").split("%")
    chunks, value_index = [], 0
    while True:
        chunks.append(first)
        for field in fields:
            field = field.lstrip("-+ #.0123456789")
            value = values[value_index] if value_index < len(values) else ""
            value_index += 1
            formatted = {"s": value, "d": value, "b": decode_escapes(value)}.get(field[:1], UNKNOWN)
            chunks.append(formatted + field[1:])
        if not fields or value_index >= len(values):
            return "".join(chunks).replace("\3", "%")
        if value_index * len(template) > 1 << 24:
            return UNKNOWN
