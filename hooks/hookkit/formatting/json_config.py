"""Read the JSONC config files of Biome and dprint, and package.json."""

lazy from typing import Any

from hookkit.core import fastjson, paths
from hookkit.formatting import ignores


def load_layers(config: str) -> list[dict[str, Any]]:
    """Return the settings of the local files that `config` extends, and then its own."""
    settings, directory = load_settings(config), config.rpartition("/")[0]
    extended = settings.get("extends")
    names = ignores.filter_strings([extended] if isinstance(extended, str) else extended)
    return [*(load_settings(f"{directory}/{name}") for name in names), settings]


def get_section(settings: dict[str, Any], name: str) -> dict[str, Any]:
    section = settings.get(name)
    return section if isinstance(section, dict) else {}


def load_settings(config: str) -> dict[str, Any]:
    """Return {} if `config` is missing or invalid. The formatter reports the error itself."""
    try:
        settings = fastjson.loads(_convert_jsonc(paths.read_text_prefix(config) or "{}").encode())
    except ValueError:
        return {}
    return settings if isinstance(settings, dict) else {}


def _convert_jsonc(text: str) -> str:
    """Convert JSONC to JSON by removing comments and trailing commas."""
    tokens: list[str] = []
    index = 0
    while index < len(text):
        end = index + 1
        if text.startswith(("//", "/*"), index):
            terminator = "\n" if text[end] == "/" else "*/"
            end = (text + terminator).index(terminator, index + 2) + len(terminator)
        elif text[index] == '"':
            while end < len(text) and text[end] != '"':
                end += 2 if text[end] == "\\" else 1
            end += 1
            tokens.append(text[index:end])
        elif text[index] in "]}" and tokens[-1:] == [","]:
            tokens[-1] = text[index]
        elif not text[index].isspace():
            tokens.append(text[index])
        index = end
    return "".join(tokens)
