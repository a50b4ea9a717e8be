"""How Gemini CLI registers hooks, and which settings prevent it from running them."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hookkit.clients.claude_settings import Registration, iter_registrations
from hookkit.clients.client_settings import ClientSettings, SettingsReport, create_disabled_problem
from hookkit.core import fastjson, json_comments
from hookkit.policy import schema

_SYSTEM_DIRECTORIES = {
    "darwin": "/Library/Application Support/GeminiCli",
    "win32": "C:/ProgramData/gemini-cli",
}
_START_EVENTS = ("SessionStart", "BeforeAgent")
_EVENTS = {
    "before_tool": ("BeforeTool",),
    "after_tool": ("AfterTool",),
    "start": _START_EVENTS,
    "stop": ("AfterAgent",),
}
_GROUPS_SCHEMA = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {"matcher": {"type": "string"}, "hooks": {"type": "array"}},
    },
}
_SCHEMA = {
    "type": "object",
    "properties": {
        "hooks": {
            "type": "object",
            "properties": {event: _GROUPS_SCHEMA for names in _EVENTS.values() for event in names},
        },
        "security": {"type": "object", "properties": {"folderTrust": {"type": "object"}}},
        "hooksConfig": {
            "type": "object",
            "properties": {"enabled": {"type": "boolean"}, "disabled": {"type": "array"}},
        },
    },
}


class GeminiSettings(ClientSettings):
    name = "gemini"
    file = ".gemini/settings.json"
    template = "gemini-settings.json"
    guard_event = "BeforeTool"
    events = _EVENTS
    trust_instructions = "start gemini in the repo's root, and trust the folder"
    guarded_tools = ("run_shell_command", "read_file", "write_file", "replace", "grep_search")
    allows_comments = True

    def iter_fatal_errors(self, settings: Any) -> Iterator[str]:
        yield from schema.list_validation_errors(settings, _SCHEMA, {})

    def find_disabling_key(self, settings: dict[str, Any]) -> str:
        if settings.get("hooksConfig", {}).get("enabled") is False:
            return "hooksConfig.enabled"
        return (
            "hooksConfig.disabled"
            if _has_disabled_handler(settings, list(iter_registrations(settings)))
            else ""
        )

    def inspect_settings(self, project: str) -> SettingsReport:
        report = SettingsReport()
        report.note = f"No errors found. Each person must {self.trust_instructions}."
        config_directory = Path(
            os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini"
        )
        system_file = _SYSTEM_DIRECTORIES.get(sys.platform, "/etc/gemini-cli") + "/settings.json"
        system_file = os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or system_file
        # The last one wins.
        names = (str(config_directory / "settings.json"), self.file, system_file)
        disabled_by, requires_trust = "", config_directory.is_dir()
        for name, settings in [(name, self.read_settings(project, name, report)) for name in names]:
            if "enabled" in settings.get("hooksConfig", {}):
                disabled_by = "" if settings["hooksConfig"]["enabled"] else name
            if _has_disabled_handler(settings, report.registrations):
                fix = "Remove hookkit's handlers from that list."
                report.problems.append(create_disabled_problem(name, "hooksConfig.disabled", fix))
            if settings.get("security", {}).get("folderTrust", {}).get("enabled") is False:
                requires_trust = False
        if disabled_by:
            report.problems.append(create_disabled_problem(disabled_by, "hooksConfig.enabled"))
        if requires_trust and not _is_trusted(Path(project).resolve(), config_directory):
            report.problems.append(self.create_trust_warning("Gemini does not trust this folder"))
        return report


def _has_disabled_handler(settings: dict[str, Any], registrations: list[Registration]) -> bool:
    disabled = settings.get("hooksConfig", {}).get("disabled", [])
    return any(
        registration.handler.get("name", registration.command) in disabled
        for registration in registrations
    )


def _is_trusted(root: Path, config_directory: Path) -> bool:
    """Among the trust rules that cover `root`, the one with the longest path applies."""
    try:
        text = (config_directory / "trustedFolders.json").read_text(encoding="utf-8")
        rules = fastjson.loads(json_comments.blank_comments(text).encode()).items()
    except OSError, ValueError, AttributeError:
        return False
    for name, level in sorted(rules, key=lambda rule: -len(rule[0])):
        directory = Path(name).parent if level == "TRUST_PARENT" else Path(name)
        if root.is_relative_to(directory.resolve()):
            return level in ("TRUST_FOLDER", "TRUST_PARENT")
    return False
