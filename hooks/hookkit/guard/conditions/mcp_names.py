"""Match a rule's `tool` against an MCP tool whose name the client has normalized."""

lazy from collections.abc import Sequence

from hookkit.core.globs import match_glob

_NORMALIZATION_TABLE = str.maketrans("-.", "__")


def may_match_tool(pattern: str, names: Sequence[tuple[str, str]]) -> bool:
    """`names` has (server, tool) pairs. Without a server, only the exact tool name matches."""
    normalized = pattern if "[" in pattern else pattern.translate(_NORMALIZATION_TABLE)
    return any(
        match_glob(normalized, f"mcp__{server}__{tool}".translate(_NORMALIZATION_TABLE))
        if server
        else normalized.startswith("mcp__")
        and normalized.endswith(f"__{tool}".translate(_NORMALIZATION_TABLE))
        for server, tool in names
    )
