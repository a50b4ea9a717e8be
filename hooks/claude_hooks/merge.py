"""Combine the policy that the template generates with the one that the user has edited."""

from collections import Counter
from typing import Any

Json = dict[str, Any]
_ABSENT: Any = object()


def merge_policy(base: Json, local: Json, new: Json) -> tuple[Json, list[str]]:
    """Merge the user's policy (`local`) with the previous (`base`) and `new` generated policies.

    If both changed a value, the local one wins. The key paths of those conflicts are also returned.
    """
    conflicts: list[str] = []
    return _merge_values(base, local, new, "", conflicts), conflicts


def _merge_values(base: Any, local: Any, new: Any, key_path: str, conflicts: list[str]) -> Any:
    if local == base:
        return new
    if new in (base, local):
        return local
    types = {type(side) for side in (base, local, new) if side is not _ABSENT}
    # A list item is retained or removed whole, since a check with only some fields is invalid.
    is_removed_item = key_path.endswith("]") and _ABSENT in (local, new)
    if types not in ({dict}, {list}) or is_removed_item:
        conflicts.append(key_path.lstrip("."))
        return local
    lists = [side for side in (base, local, new) if isinstance(side, list)]
    duplicate_names = {
        name
        for side in lists
        for name, count in Counter(map(_get_item_name, side)).items()
        if count > 1
    }
    sides = [_index_members(side, duplicate_names) for side in (base, local, new)]
    merged = {}
    for key in _merge_order(*sides) if types == {list} else {**sides[1], **sides[2]}:
        child_path = f"{key_path}.{key}" if types == {dict} else f"{key_path}[{key[0]}]"
        base_value, local_value, new_value = (side.get(key, _ABSENT) for side in sides)
        if (
            value := _merge_values(base_value, local_value, new_value, child_path, conflicts)
        ) is not _ABSENT:
            merged[key] = value
    if not merged and _ABSENT in (local, new):
        return _ABSENT
    return merged if types == {dict} else list(merged.values())


def _merge_order(base: dict[Any, Any], local: dict[Any, Any], new: dict[Any, Any]) -> list[Any]:
    """Return a merged list's key order: that of `new`, unless the user has reordered the items."""
    reordered = [key for key in local if key in base] != [key for key in base if key in local]
    primary, secondary = (local, new) if reordered else (new, local)
    order, index = list(primary), 0
    # A key that only `secondary` has is inserted after its predecessor there.
    for key in secondary:
        if key not in primary:
            order.insert(index, key)
        index = order.index(key) + 1
    return order


def _get_item_name(item: Any) -> str:
    fields = item if isinstance(item, dict) else {}
    return str(fields.get("id") or fields.get("name") or fields.get("run") or item)


def _index_members(side: Any, duplicate_names: set[str]) -> dict[Any, Any]:
    """Return an object's members, or a list's items keyed by name so that moved items match."""
    if not isinstance(side, list):
        return {} if side is _ABSENT else dict(side)
    seen: Counter[str] = Counter()
    members = {}
    for item in side:
        name = _get_item_name(item)
        if name in duplicate_names and isinstance(item, dict) and item.get("cwd"):
            name += f" in {item['cwd']}"  # A monorepo runs one command in several directories.
        seen[name] += 1
        members[name, seen[name]] = item
    return members
