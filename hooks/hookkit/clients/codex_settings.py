"""How Codex registers hooks, and which settings prevent it from running them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hookkit.clients.claude_settings import (
    AFTER_EVENT,
    GUARD_EVENT,
    START_EVENTS,
    get_group_handlers,
)
from hookkit.clients.client_settings import ClientSettings, SettingsReport, create_disabled_problem
from hookkit.core import toml
from hookkit.core.problem import Problem
from hookkit.policy import schema

_CONFIG = ".codex/config.toml"
_HANDLER_SCHEMA = {
    "type": "object",
    "properties": {"type": {"type": "string"}, "timeout": {"type": "integer"}},
    "required": ["type"],
}
_GROUPS_SCHEMA = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {"hooks": {"type": "array", "items": _HANDLER_SCHEMA}},
    },
}
_SCHEMA = {
    "type": "object",
    "properties": {
        "description": {"type": "string"},
        "hooks": {"type": "object", "additionalProperties": _GROUPS_SCHEMA},
    },
    "additionalProperties": False,
}
_EVENTS = {
    "before_tool": (GUARD_EVENT,),
    "after_tool": (AFTER_EVENT,),
    "start": START_EVENTS,
    "stop": ("Stop",),
}


class CodexSettings(ClientSettings):
    name = "codex"
    file = ".codex/hooks.json"
    template = "codex-settings.json"
    guard_event = GUARD_EVENT
    events = _EVENTS
    trust_instructions = (
        "start codex, trust the project, then approve each hook in /hooks (again if an update "
        "changes one). Until then Codex skips them in silence"
    )
    guarded_tools = ("Bash", "apply_patch")
    searches_upwards = True  # Codex loads hooks in subdirectories too, and passes no root path.

    def iter_fatal_errors(self, settings: Any) -> Iterator[str]:
        """Codex ignores whole file if it has an unknown top-level key or a malformed handler."""
        if errors := list(schema.list_validation_errors(settings, _SCHEMA, {})):
            yield from errors
            return
        for event, groups in settings.get("hooks", {}).items():
            for index, group in enumerate(groups):
                for position, handler in enumerate(get_group_handlers(group)):
                    if handler["type"] == "command" and not isinstance(handler.get("command"), str):
                        yield (
                            f'hooks.{event}[{index}].hooks[{position}]: "command" must be a string.'
                        )

    def inspect_settings(self, project: str) -> SettingsReport:
        report = SettingsReport()
        report.note = f"No errors found. Each person must {self.trust_instructions}."
        self.read_settings(project, self.file, report)
        config_directory = Path(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"))
        user_config = str(config_directory / "config.toml")
        report.problems += _find_disabled_problems(project, user_config)
        if config_directory.is_dir() and (
            cause := self._find_trust_problem(Path(project).resolve(), user_config)
        ):
            report.problems.append(self.create_trust_warning(cause))
        return report

    def _find_trust_problem(self, root: Path, config: str) -> str:
        """Only Codex can verify that an approval's hash still matches its handler."""
        projects = toml.read_table(config, "projects") or {}
        levels = (_get_table(projects, str(f)).get("trust_level") for f in (root, *root.parents))
        if next(filter(None, levels), "") != "trusted":
            return "Codex does not trust this project"
        states = toml.read_table(config, "hooks", "state") or {}
        hook_states = [
            _get_table(states, key) for key in states if key.startswith(str(root / self.file))
        ]
        if any(state.get("enabled") is False for state in hook_states):
            return f"a hook of {self.file} is turned off in /hooks"
        if not any(state.get("trusted_hash") for state in hook_states):
            return f"no hook of {self.file} is approved"
        return ""


def _find_disabled_problems(project: str, user_config: str) -> list[Problem]:
    for name in (_CONFIG, user_config):  # The first file that has the key wins.
        features = toml.read_table(os.path.join(project, name), "features") or {}
        for key in ("hooks", "codex_hooks"):
            if key in features:
                return [] if features[key] else [create_disabled_problem(name, f"features.{key}")]
    return []


def _get_table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}
