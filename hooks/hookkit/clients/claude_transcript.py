"""Read the tool calls in Claude Code's transcripts, which are in JSON Lines format."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hookkit.clients.claude import GUARDED_TOOLS, read_tool_call
from hookkit.core.errors import HookkitError
from hookkit.events.request import ToolCall


def get_entry_cwd(entry: dict[str, Any]) -> str:
    return str(entry.get("cwd") or "")


def iter_tool_calls(entry: dict[str, Any]) -> Iterator[ToolCall]:
    """Yield the calls in `entry` that the guard evaluates."""
    return (call for _, call in _iter_calls_with_ids(entry, only_guarded=True))


def find_calls(transcript: str, ids: set[str]) -> dict[str, tuple[ToolCall, str]]:
    """Map each of `ids` to its call and working directory, including calls by subagents."""
    calls_by_id: dict[str, tuple[ToolCall, str]] = {}
    subagents = Path(transcript.removesuffix(".jsonl"), "subagents").rglob("*.jsonl")
    for file in (Path(transcript), *subagents):
        if len(calls_by_id) == len(ids):
            break
        for entry in _read_call_entries(file):
            for call_id, call in _iter_calls_with_ids(entry, only_guarded=False):
                if call_id in ids:
                    calls_by_id[call_id] = call, get_entry_cwd(entry)
    return calls_by_id


def _read_call_entries(file: Path) -> Iterator[dict[str, Any]]:
    if file.exists() and not file.is_file():  # Reading a FIFO could block forever.
        return
    with file.open("rb") as lines:
        for line in lines:
            try:
                entry = json.loads(line) if b'"tool_use"' in line else None
            except ValueError:
                continue  # The client is still writing this line.
            if isinstance(entry, dict):
                yield entry


def _iter_calls_with_ids(
    entry: dict[str, Any], only_guarded: bool
) -> Iterator[tuple[str, ToolCall]]:
    message = entry.get("message")
    blocks = message.get("content") if isinstance(message, dict) else None
    for block in blocks if isinstance(blocks, list) else ():
        is_call = isinstance(block, dict) and isinstance(block.get("input"), dict)
        name = str(block.get("name")) if is_call else ""
        if is_call and (not only_guarded or name in GUARDED_TOOLS or name.startswith("mcp__")):
            try:
                yield str(block.get("id")), read_tool_call(name, block["input"])
            except HookkitError:
                continue  # The call was malformed, so the client rejected it too.
