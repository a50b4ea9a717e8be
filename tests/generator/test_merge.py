"""Properties of the merges, over arbitrary settings and policies."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from claude_hooks import STAGED, jsontext
from claude_hooks.merge import merge_policy
from hookkit.clients.claude_settings import is_hookkit_handler, iter_registrations
from hookkit.clients.handler_command import build_conditional_command
from hookkit.clients.settings_merge import merge_settings
from support import ROOT

TEMPLATE_HOOKS = json.loads((ROOT / STAGED / "settings.json").read_text())["hooks"]
HOOKKIT_HANDLERS = [groups[0]["hooks"][0] for groups in TEMPLATE_HOOKS.values()]
for hookkit_handler in HOOKKIT_HANDLERS:
    hookkit_handler["command"] = build_conditional_command(
        hookkit_handler["command"].removeprefix("hookkit "), "settings.json"
    )
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)
HANDLERS = st.sampled_from(HOOKKIT_HANDLERS) | st.fixed_dictionaries(
    {"type": st.just("command"), "command": st.text(max_size=5) | st.just("hookkit check a")},
    optional={"extra": VALUES},
)
GROUPS = st.fixed_dictionaries(
    {"hooks": st.lists(HANDLERS, max_size=3)},
    optional={"matcher": st.sampled_from(["", "Bash", "Edit|Write|MultiEdit"])},
)
HOOKS = st.dictionaries(
    st.sampled_from([*TEMPLATE_HOOKS, "Notification"]), st.lists(GROUPS, max_size=3)
)
OTHER_SETTINGS = st.dictionaries(st.text(max_size=4), VALUES, max_size=3)
SETTINGS = st.builds(
    lambda a, hooks, b: {**a, **hooks, **b},
    OTHER_SETTINGS,
    st.fixed_dictionaries({}, optional={"hooks": HOOKS}),
    OTHER_SETTINGS,
)


def serialize_user_settings(value):
    handlers = [
        (event, group.get("matcher"), handler)
        for event, groups in value.get("hooks", {}).items()
        for group in groups
        for handler in group["hooks"]
        if not is_hookkit_handler(handler)
    ]
    return json.dumps([handlers, {key: item for key, item in value.items() if key != "hooks"}])


@settings(max_examples=500)
@given(SETTINGS, st.sets(st.sampled_from(list(TEMPLATE_HOOKS))), st.sampled_from([None, 2, "\t"]))
def test_settings_merge_is_idempotent_and_preserves_user_settings(before, events, indent):
    selected_groups = {
        event: TEMPLATE_HOOKS[event][0] for event in TEMPLATE_HOOKS if event in events
    }

    def merge_content(content):
        value = merge_settings(jsontext.load("settings", content), selected_groups)
        return jsontext.update_content(content, value, jsontext.Style("  ", 80))

    merged = merge_content(json.dumps(before, indent=indent).encode())
    after = json.loads(merged)
    assert merge_content(merged) == merged
    assert serialize_user_settings(after) == serialize_user_settings(before)
    expected = [
        (e, group.get("matcher", ""), group["hooks"][0]) for e, group in selected_groups.items()
    ]
    actual = [
        (handler.event, handler.matcher, handler.handler) for handler in iter_registrations(after)
    ]
    assert sorted(actual, key=str) == sorted(expected, key=str)


PACKS = st.lists(st.sampled_from("abcde"), unique=True)


@given(PACKS, PACKS, PACKS)
def test_list_merge_applies_additions_and_removals_from_both_sides(base, local, new):
    merged, conflicts = merge_policy(*({"packs": packs} for packs in (base, local, new)))
    expected = (set(local) & set(new)) | ({*local, *new} - set(base))
    assert (sorted(merged["packs"]), conflicts) == (sorted(expected), [])
