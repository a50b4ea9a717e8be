"""Claude Code's managed settings, which an administrator sets and which take precedence."""

import sys
from pathlib import Path

_DIRECTORY_BY_PLATFORM = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}
DIRECTORY = Path(_DIRECTORY_BY_PLATFORM.get(sys.platform, "/etc/claude-code"))
DISABLING_KEYS = ("allowManagedHooksOnly", "disableAllHooks")


def list_settings_files(config_directory: str) -> list[str]:
    """List the files in load order. The last is the client's cache of the remote settings."""
    drop_ins = sorted(DIRECTORY.glob("managed-settings.d/[!.]*.json"))
    paths = [
        DIRECTORY / "managed-settings.json",
        *drop_ins,
        Path(config_directory, "remote-settings.json"),
    ]
    return [str(path) for path in paths]
