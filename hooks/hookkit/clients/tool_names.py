"""Determine whether a rule's `tool` names a tool whose calls reach the guard."""

import re
from collections.abc import Iterator, Sequence

from hookkit.clients.claude import SHELL_LANGUAGES
from hookkit.clients.claude_settings import OTHER_CLIENTS_TOOLS, Registration
from hookkit.core.globs import is_glob, match_glob
from hookkit.policy.loading import POLICY, Policy
from hookkit.policy.sections import to_list


def find_unreachable_rules(policy: Policy, guards: Sequence[Registration]) -> Iterator[str]:
    """Yield a message for each rule in `policy` that names only tools the guard never receives."""
    for rule in policy.guards.rules if guards else ():
        name_lists = [to_list({**rule, **case}.get("tool", "*")) for case in rule.get("any", [{}])]
        names = [name for name_list in name_lists for name in name_list]
        if any(_is_tool_guarded(name, guard) for name in names for guard in guards):
            continue
        if names[0] in SHELL_LANGUAGES:
            reason = f'{names[0]} is a shell. Use "program" in place of "tool".'
        else:
            reason = (
                f'the guard is sent no tool "{names[0]}". Write an MCP tool as mcp__SERVER__TOOL. '
                "For any other, use the client's own permission rules."
            )
        yield f'{POLICY}: guards.rules: the rule "{rule["id"]}" can never match: {reason}'


def _is_tool_guarded(pattern: str, guard: Registration) -> bool:
    # Rules use Claude Code's tool names, and OTHER_CLIENTS_TOOLS would match any typo.
    guard = Registration(guard.event, guard.matcher.replace(OTHER_CLIENTS_TOOLS, ""), guard.handler)
    if not is_glob(pattern):
        return pattern not in SHELL_LANGUAGES and guard.matches(pattern)
    prefix = re.split(r"[*?[]", pattern)[0]
    if ("mcp__".startswith(prefix) or prefix.startswith("mcp__")) and guard.matches("mcp__a__b"):
        return True
    listed = [name for name in re.findall(r"\w+", guard.matcher) if name not in SHELL_LANGUAGES]
    return guard.matches(prefix + "x") or any(match_glob(pattern, name) for name in listed)
