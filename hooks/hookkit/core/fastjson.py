"""JSON through the standard library's C scanner: `import json` would double a hook's time."""

from _json import encode_basestring_ascii, make_scanner
lazy import json
lazy from collections.abc import Callable
lazy from json import JSONDecodeError
lazy from typing import Any

from hookkit.core.system import read_bytes

type Json = dict[str, Any]
type PairsHook = Callable[[list[tuple[str, Any]]], Json]


class _Decoder:
    """The settings that the scanner reads from a json.JSONDecoder."""

    strict = True
    object_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int

    def __init__(self, pairs_hook: PairsHook | None) -> None:
        self.object_pairs_hook = pairs_hook


def loads(data: bytes, pairs_hook: PairsHook | None = None) -> Any:
    """Equivalent to `json.loads`, which is the fallback unless `data` is valid UTF-8 JSON."""
    try:
        text = data.decode().strip(" \t\r\n")
        value, end = make_scanner(_Decoder(pairs_hook))(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except ValueError, StopIteration, SystemError:
        pass  # The scanner raises SystemError for bad JSON if the json module is not loaded.
    return json.loads(data, object_pairs_hook=pairs_hook)


def load(path: str, pairs_hook: PairsHook | None = None) -> Any:
    return loads(read_bytes(path), pairs_hook)


def reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> Json:
    """A pairs hook that raises on a duplicate key, whose first value would be silently lost."""
    members = dict(pairs)
    if len(members) < len(pairs):
        keys = [key for key, _ in pairs]
        duplicate = next(key for key in keys if keys.count(key) > 1)
        raise ValueError(f'the key "{duplicate}" appears twice in one object')
    return members


def dumps(value: str | float | list[Any] | Json | None) -> str:
    """Encode `value` as one line of ASCII."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{dumps(key)}: {dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(dumps, value)) + "]"
    return "null" if value is None else str(value).lower()


def collect_strings(value: object) -> list[str]:
    """Return every string in the JSON `value`, recursively."""
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in collect_strings(item)]
    return [value] if isinstance(value, str) else []


def explain_error(error: ValueError) -> str:
    """Describe a JSON parse error in terms of common editing errors."""
    if isinstance(error, UnicodeError):
        return "it is not UTF-8 text. Save it as UTF-8."
    if not isinstance(error, JSONDecodeError):
        return f"{error}."
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    cause = error.msg.removesuffix(" at")
    if after.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        cause = "a merge-conflict marker"
    elif after.startswith(("//", "/*", "#")):
        cause = "a comment, which JSON does not allow"
    elif "trailing comma" in cause or (before.endswith(",") and after.startswith(("}", "]"))):
        cause = "a trailing comma, which JSON does not allow"
    elif after.startswith(("'", "\u201c", "\u201d")):
        cause = 'a quote that is not a plain "'
    elif not error.doc.strip():
        cause = "the file is empty"
    return f"line {error.lineno}, column {error.colno}: {cause}."
