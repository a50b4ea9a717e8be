"""Extract and replace the strings in a tool's result, preserving its structure."""

lazy from collections.abc import Callable
lazy from typing import Any

lazy from hookkit.core.fastjson import Json


def extract_strings(result: object) -> list[str]:
    texts: list[str] = []

    def collect_string(text: str) -> str:
        texts.append(text)
        return text

    _map_strings(result, collect_string)
    return texts


def replace_strings(result: object, texts: list[str]) -> Any:
    """Preserve the structure of `result`, or the client silently ignores the replacement."""
    remaining = iter(texts)
    return _map_strings(result, lambda _: next(remaining))


def _map_strings(value: object, transform: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return transform(value)
    if isinstance(value, list):
        return [_map_strings(item, transform) for item in value]
    if isinstance(value, dict):
        return {
            k: v if _is_encoded(value, k) else _map_strings(v, transform) for k, v in value.items()
        }
    return value


def _is_encoded(fields: Json, key: str) -> bool:
    """Whether `fields[key]` is encoded binary data, which a marker would corrupt."""
    if key == "data":
        return fields.get("type") in ("image", "audio", "base64")
    return key in ("base64", "blob") or (key == "stdout" and bool(fields.get("isImage")))
