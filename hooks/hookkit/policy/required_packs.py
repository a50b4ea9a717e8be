"""Enable required packs, even if `guards.packs` omits them."""

from hookkit.core import fastjson, system
lazy from hookkit.core.fastjson import Json


def is_required(pack: object) -> bool:
    return isinstance(pack, dict) and pack.get("required") is True


def list_required_packs(directory: str) -> list[str]:
    """Return the names of the required packs in `directory`."""
    try:
        files = sorted(system.calls.listdir(directory))
    except OSError:
        return []
    names = [file.removesuffix(".json") for file in files if file.endswith(".json")]
    return [name for name in names if _is_required_pack_file(f"{directory}/{name}.json")]


def _is_required_pack_file(path: str) -> bool:
    try:
        return is_required(fastjson.load(path))
    except OSError, ValueError:
        return False  # If the pack is enabled, loading its rules reports the error.


def enable_required_packs(policy: Json, required: list[str]) -> tuple[Json, list[str]]:
    """Return `policy` with the missing `required` packs added, and the names of those packs."""
    guards = policy.get("guards", {})
    enabled = guards.get("packs", [])
    dropped = [name for name in required if name not in enabled]
    if not dropped:
        return policy, []
    return {**policy, "guards": {**guards, "packs": [*enabled, *dropped]}}, dropped
