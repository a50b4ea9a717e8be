"""Read a table from another tool's TOML configuration."""

lazy import tomllib
lazy from typing import Any

from hookkit.core import paths

type Table = dict[str, Any]


def read_table(path: str, *keys: str) -> Table | None:
    """Return the table at `keys`, or None if it is absent or the file is missing or invalid."""
    if not paths.is_file(path):
        return None
    try:
        value: object = tomllib.loads(paths.read_text_prefix(path))
    except ValueError, RecursionError:
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else None
