"""Parse each client's format for MCP tool names. Rules use the format mcp__SERVER__TOOL."""

from hookkit.core.fastjson import collect_strings
from hookkit.events.request import ToolCall


def parse_prefixed_name(name: str, arguments: object) -> ToolCall | None:
    """Return None if `name` has no MCP prefix."""
    if name.startswith("mcp__"):
        return parse_joined_name(name[5:], "__", arguments)
    if name.lower().startswith("mcp_"):
        return parse_joined_name(name[4:], "_", arguments)
    if name.lower().startswith("mcp:"):  # Cursor does not name the server.
        return _create_call([("", name[4:])], arguments)
    return None


def parse_joined_name(name: str, separator: str, arguments: object) -> ToolCall:
    """Server and tool names may both contain `separator`, so every split is a candidate."""
    parts = name.split(separator)
    splits = [(separator.join(parts[:n]), separator.join(parts[n:])) for n in range(1, len(parts))]
    if "_" in parts[-1]:  # A tool's name seldom mixes two separators.
        splits.reverse()
    return _create_call(splits or [("", name)], arguments)


def _create_call(names: list[tuple[str, str]], arguments: object) -> ToolCall:
    call = ToolCall("mcp__{}__{}".format(*names[0]))
    call.possible_names, call.argument_texts = names, collect_strings(arguments)
    return call
