"""Merge a user's local policy into the team's. Both have passed schema validation."""

from hookkit.policy.sections import to_list
lazy from hookkit.core.fastjson import Json

_PATTERN_LISTS = ("exempt", "exclude", "rebuildable")  # In these, a string is a one-item list.


def merge_policies(shared: Json, local: Json, parent_key: str = "") -> Json:
    """Objects are merged, lists are extended, and any other value is replaced."""
    merged = dict(shared)
    for key, value in local.items():
        if isinstance(value, dict):
            merged[key] = merge_policies(shared.get(key, {}), value, key)
        elif key in _PATTERN_LISTS or parent_key in _PATTERN_LISTS:
            merged[key] = to_list(shared.get(key, [])) + to_list(value)
        # The first formatter that matches a file is used.
        elif key == "custom" and parent_key == "format":
            merged[key] = value + shared.get(key, [])
        elif isinstance(value, list):
            shared_items = shared.get(key, [])
            merged[key] = shared_items + [item for item in value if item not in shared_items]
        else:
            merged[key] = value
    return merged
