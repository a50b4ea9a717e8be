"""Merge hookkit's handlers into a client's settings, preserving the user's other settings."""

from typing import Any

from hookkit.clients.claude_settings import get_group_handlers, is_hookkit_handler

Json = dict[str, Any]


def merge_settings(settings: Json, new_groups: dict[str, Json]) -> Json:
    """Replace hookkit's handlers with `new_groups`, by event. Preserve everything else."""
    current_hooks = settings.get("hooks", {})
    hooks = {}
    for event in {**current_hooks, **new_groups}:
        groups = current_hooks.get(event, [])
        if not isinstance(groups, list) or not (groups or event in new_groups):
            hooks[event] = groups
        elif merged := _merge_groups(groups, new_groups.get(event)):
            hooks[event] = merged
    if hooks or settings.get("hooks") == {}:
        return {**settings, "hooks": hooks}
    return {key: value for key, value in settings.items() if key != "hooks"}


def _merge_groups(groups: list[Json], new_group: Json | None) -> list[Json]:
    """Put `new_group`'s handlers at the old ones' position, preserving the user's handlers."""
    merged = []
    for group in groups:
        others = [
            handler for handler in get_group_handlers(group) if not is_hookkit_handler(handler)
        ]
        if len(others) == len(get_group_handlers(group)):
            merged.append(group)
        elif new_group and (not others or group.get("matcher") == new_group.get("matcher")):
            position = next(
                index for index, handler in enumerate(group["hooks"]) if is_hookkit_handler(handler)
            )
            fields = {
                key: value for key, value in group.items() if key != "matcher" or key in new_group
            }
            merged.append(
                {
                    **fields,
                    **new_group,
                    "hooks": others[:position] + new_group["hooks"] + others[position:],
                }
            )
            new_group = None
        elif others:
            merged.append({**group, "hooks": others})
    return [*merged, new_group] if new_group else merged
