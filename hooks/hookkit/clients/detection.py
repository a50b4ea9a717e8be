"""Find the adapter for a client other than Claude Code."""

from hookkit.core import system
from hookkit.core.errors import HookkitError, suggest_choice
lazy from hookkit.clients.adapter import Adapter
lazy from hookkit.clients.codex import Codex
lazy from hookkit.clients.copilot import Copilot
lazy from hookkit.clients.cursor import Cursor
lazy from hookkit.clients.gemini import Gemini
lazy from hookkit.clients.vscode import VsCode
lazy from hookkit.core.fastjson import Json


def create_adapter(client: str) -> Adapter:
    """Create the adapter for `client`, which has its own settings file and is named in argv."""
    try:
        if client == "codex":
            return Codex()
        if client == "gemini":
            return Gemini()
    except ImportError:
        raise HookkitError(f'hookkit was generated without "{client}" in `agents`.') from None
    raise HookkitError(
        f'hookkit has no client "{client}". {suggest_choice(client, ["codex", "gemini"])}'
    )


def detect_adapter(payload: Json) -> Adapter:
    """Check `payload` first, since a client inherits the environment of a parent client."""
    if "cursor_version" in payload:
        return Cursor()
    if system.environ.get("COPILOT_CLI") and "tool_use_id" not in payload:
        return Copilot()
    return VsCode()
