"""Merge the `rebuildable` lists of the enabled packs with the policy's own."""

from hookkit.policy.loading import RUNTIME
lazy from hookkit.core.errors import PolicyError
lazy from hookkit.policy.loading import Policy
lazy from hookkit.policy.required_packs import is_required


def load_rebuildable_settings(policy: Policy) -> dict[str, list[str]]:
    """Return the lists `always`, `if_ignored` and `markers`."""
    files = [f"{RUNTIME}/packs/{name}.json" for name in policy.guards.packs]
    return policy.load_cached("rebuildable", files, lambda: _merge_lists(policy, files))


def _merge_lists(policy: Policy, files: list[str]) -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {"always": [], "if_ignored": [], "markers": []}
    patterns = policy.guards.rebuildable
    for file in files:
        try:
            pack = policy.read_pack(file)
        except PolicyError:
            continue  # The guard reports it, and the checkpoints must go on.
        for kind, added in pack.get("rebuildable", {}).items():
            settings[kind] += added
        conditions = [each for rule in pack["rules"] for each in (rule, *rule.get("any", ()))]
        if is_required(pack) and any(each.get("loses_work") for each in conditions):
            # The policy may then only narrow what is rebuildable.
            patterns = [pattern for pattern in patterns if pattern.startswith("!")]
    settings["always"] += patterns
    return settings
