"""The clients that the `agents` answer offers. A runtime includes only the selected ones' code."""

from collections.abc import Mapping

from hookkit.clients.client_settings import ClientSettings
lazy from hookkit.clients.claude_setup import ClaudeSettings
lazy from hookkit.clients.codex_settings import CodexSettings
lazy from hookkit.clients.gemini_settings import GeminiSettings

DEFAULT = "claude"
NAMES = [DEFAULT, "codex", "gemini"]


def get_client_settings(name: str) -> ClientSettings:
    if name == "codex":
        return CodexSettings()
    if name == "gemini":
        return GeminiSettings()
    return ClaudeSettings()


def get_selected_clients(answers: Mapping[str, str]) -> list[str]:
    """Return the clients named in the manifest's `answers`. Release 1.0.0 had no `agents`."""
    return [name for name in NAMES if name in answers.get("agents", DEFAULT).split(", ")]
