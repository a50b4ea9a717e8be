"""Policy settings, and the reporting of policy errors."""

import json
import os

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookkit.guard.conditions import matching as rule_conditions
from hookkit.policy import schema
from hookkit.policy.features import CONDITION_MODULES
from support import RUNTIME_DATA, write_files

SCHEMA = json.loads((RUNTIME_DATA / "policy.schema.json").read_text())


@pytest.fixture
def project(create_project):
    return create_project(guards="rm_rf, git")


@pytest.mark.parametrize(
    ("conditions", "denied", "allowed"),
    [
        ({"program": ["npm", "yarn"]}, "cd a && sudo yarn add b", "pnpm add npm"),
        ({"program": "npm", "subcommand": "publish"}, "npm --tag a publish", "npm run publish"),
        ({"program": "npm publish"}, "npm publish", "npm test"),
        ({"program": "tool", "subcommand": "db drop"}, "tool --env a db drop", "tool log db drop"),
        ({"program": "./deploy.sh"}, "bash scripts/deploy.sh", "cat deploy.sh"),
        (
            {"program": "manage.py", "subcommand": "flush"},
            "python manage.py flush",
            "./manage.py a",
        ),
        ({"program": "pip", "flag": "--user"}, "python -m pip install --user a", "pip install a"),
        ({"program": "tool", "flag": "-f"}, "tool -vf", "tool --fast"),
        ({"program": "tool", "args": "*prod*"}, "tool --env=prod", "tool --env=dev"),
        ({"program": "tool", "text": "^v\\d+$"}, "tool v12", "tool v1a"),
        ({"program": "tool", "flag": "--env=prod"}, "tool --env prod", "tool --env dev"),
        ({"program": "make", "subcommand": "deploy"}, "make ENV=a deploy", "make test deploy=1"),
        ({"write": "*.{a,b}"}, "touch x.b", "touch x.c"),
        ({"flag": "--unsafe"}, "make --unsafe=1", "echo --unsafe"),
        ({"env": "NODE_ENV=prod*"}, "NODE_ENV=production node a", "NODE_ENV=test node a"),
        ({"read": "private/"}, "head private/a/b", "ls private"),
        ({"write": ["db/**", "!*.md"]}, "sed -i s/a/b/ db/a.sql", "cat db/a.sql > db/a.md"),
        ({"write": "db/migrations"}, "mv db old", "touch db/a"),
    ],
)
def test_custom_rule_denies_only_matching_commands(project, conditions, denied, allowed):
    rule = {"id": "ours", "reason": "We agreed.", "instead": "the other", **conditions}
    project.update_policy("guards", rules=[rule])
    action, reason = project.evaluate_tool_call("Bash", {"command": denied})
    assert action == "deny"
    assert "(rule ours). We agreed.\nUse instead: the other" in reason
    assert project.evaluate_command(allowed) == "allow"


def test_protected_path_applies_to_file_tools(project):
    project.update_policy("guards", rules=[{"id": "a", "reason": "b", "write": "*.lock"}])
    path = {"file_path": str(project.root / "sub/uv.lock")}
    assert [project.evaluate_tool_call(tool, path)[0] for tool in ("Write", "Read")] == [
        "deny",
        "allow",
    ]


@pytest.mark.parametrize("key", ["git", "git.force-push"])
@pytest.mark.parametrize("action", ["deny", "ask", "warn", "off"])
def test_action_can_be_set_per_pack_or_rule(project, key, action):
    project.update_policy("guards", actions={key: action})
    assert project.evaluate_command("git push -f") == action.replace("off", "allow")
    assert project.evaluate_command("git push -f; rm -rf a") == "deny"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm -rf node_modules web/node_modules/ dist/*", "allow"),
        ("cd web && rm -rf node_modules/.cache", "allow"),
        ("d=dist; rm -rf $d", "allow"),
        ("d=$(mktemp -d); rm -rf $d", "allow"),
        ("rm -rf node_modules src", "deny"),
        ("rm -rf node_modules/../src", "deny"),
        ("rm -rf node_modules/out/", "deny"),
        ("rm -rf node_modules/*/", "deny"),
        ("rm -rf node_modules/out/../a", "deny"),
        ("rm -rf node_modules/$NAME", "deny"),
        ("rm -rf $BASE/node_modules", "deny"),
        ("rm -rf ${D:-dist}", "deny"),
        ("d=src; test -e a && d=dist; rm -rf $d", "deny"),
        ("d=dist; read d; rm -rf $d", "deny"),
        ("d=dist; sh -c 'rm -rf $d/'", "deny"),
        ("cd $X && rm -rf node_modules", "deny"),
        ("cd web && rm -rf dist", "deny"),
        ("rm -rf /usr/lib/node_modules", "deny"),
        ("ls | xargs rm -rf node_modules", "deny"),
        ("rm -rf", "deny"),
    ],
)
def test_exemption_applies_only_when_all_paths_match(project, tmp_path, command, expected):
    project.update_policy("guards", exempt={"rm_rf": ["node_modules", "./dist", "$TMPDIR/tmp.*"]})
    write_files(
        project.root, {"node_modules/a/b": "", "dist/a": "", "src/a": "", "../outside/a": ""}
    )
    os.symlink(tmp_path / "outside", project.root / "node_modules/out")
    assert project.evaluate_command(command) == expected


def test_any_pack_can_have_an_override(project):
    rule = {"id": "ours", "reason": "No.", "program": "npm"}
    project.update_policy("guards", rules=[rule], overrides={"git": "GIT_OK", "custom": "OURS_OK"})
    assert project.evaluate_command("GIT_OK=1 git push -f") == "allow"
    assert project.evaluate_command("GIT_OK=1 npm i") == "deny"
    assert project.evaluate_command("OURS_OK=1 npm i") == "allow"


def test_fastled_pack_rules_are_valid_custom_rules(project):
    pack = json.loads((RUNTIME_DATA / "packs/fastled.json").read_text())
    project.update_policy("guards", rules=pack["rules"], overrides={"custom": pack["override"]})
    assert project.run_cli("doctor").returncode == 0
    assert project.evaluate_command("rm -r .build") == "deny"


def test_declared_wrappers_are_unwrapped(project):
    commands = ("vault-run exec -p a stage rm -rf b", "retry 'rm -rf b'")
    assert [project.evaluate_command(command) for command in commands] == ["allow", "allow"]
    first = {"name": "vault-run exec", "value_flags": ["-p"], "skip": 1}
    project.update_policy("guards", wrappers=[first, {"name": "retry", "shell": True}])
    assert [project.evaluate_command(command) for command in commands] == ["deny", "deny"]


RULE = {"id": "a", "reason": "b", "program": "ls"}


@pytest.mark.parametrize(
    ("guards", "message"),
    [
        ({"rule": []}, 'guards: unknown key "rule". Did you mean "rules"?'),
        ({"rules": [RULE, {**RULE, "progam": "a"}]}, 'rules[1]: unknown key "progam". Did you'),
        ({"rules": [{**RULE, "action": "denny"}]}, 'rules[0].action: "denny" is not valid. Did'),
        ({"rules": [{**RULE, "program": [1]}]}, "program[0]: expected string, found integer"),
        ({"rules": [{"id": "a", "program": "b"}]}, 'the key "reason" is missing'),
        ({"rules": [{"id": "a", "reason": "b"}]}, "has no match condition"),
        ({"rules": [RULE, RULE]}, 'two rules have the id "a"'),
        ({"rules": [{**RULE, "text": "("}]}, 'the "text" of the rule "a"'),
        ({"packs": ["gti"]}, 'Did you mean "git"?'),
        ({"packs": ["infra"]}, "To install it, run the template again"),
        ({"actions": {"git.forcepush": "off"}}, 'Did you mean "git.force-push"?'),
    ],
)
def test_policy_error_is_reported_with_key_path(project, guards, message):
    project.update_policy("guards", **guards)
    action, reason = project.evaluate_tool_call("Bash", {"command": "ls a"})
    assert action == "ask"
    assert message in reason


def test_settings_for_disabled_pack_are_valid(project):
    project.update_policy("guards", actions={"infra.sql": "deny"})
    assert project.evaluate_command("ls") == "allow"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_policy_loads_with_windows_encodings_and_crlf(project, encoding):
    policy = {"guards": {"rules": [{**RULE, "reason": "Tr\u00e8s mal."}]}}
    text = json.dumps(policy, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    project.policy_file.write_bytes(text.encode(encoding))
    assert "Tr\u00e8s mal." in project.evaluate_tool_call("Bash", {"command": "ls"})[1]


def test_schema_lists_every_rule_condition():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    conditions = {
        *rule_conditions.COMMAND_KEYS,
        *rule_conditions.PATH_KEYS,
        "program",
        "whole",
        "loses_work",
        "tool",
        *CONDITION_MODULES.keys() - {*rule_conditions.KEY_GROUPS, "added_text"},
        *(key for keys in rule_conditions.KEY_GROUPS.values() for key in keys),
        "containing",
    }
    definitions = SCHEMA["definitions"]
    assert set(definitions["conditions"]["properties"]) == conditions
    metadata_keys = {"id", "reason", "instead", "action", "examples", "any"}
    assert set(definitions["rule"]["properties"]) == conditions | metadata_keys


def build_value_strategy(subschema):
    """Return a strategy for values that match `subschema`, with occasional invalid parts."""
    invalid = st.sampled_from([None, True, 0, 1, 2.5, 5000, "", "a", [], ["a"], [""], {}, {"x": 1}])
    if "$ref" in subschema:
        subschema = SCHEMA["definitions"][subschema["$ref"].rpartition("/")[2]]
    if "properties" in subschema:
        members = {
            key: build_value_strategy(value) for key, value in subschema["properties"].items()
        }
        required = {key: st.just("a") for key in subschema.get("required", ())}
        pairs = st.one_of([st.tuples(st.just(key), value) for key, value in members.items()])
        valid = st.builds(
            lambda a, b: {**a, **dict(b)},
            st.fixed_dictionaries(required),
            st.lists(pairs, max_size=2),
        )
    elif "items" in subschema:
        valid = st.lists(build_value_strategy(subschema["items"]), max_size=2)
    else:
        valid = st.sampled_from(subschema.get("enum", ["a", 1, True]))
    return st.one_of(valid, valid, invalid)


@given(build_value_strategy(SCHEMA))
def test_validator_matches_jsonschema(value):
    accepted = not schema.list_validation_errors(value, SCHEMA, SCHEMA["definitions"])
    assert accepted == jsonschema.Draft7Validator(SCHEMA).is_valid(value)


def test_rule_matches_mcp_tool_call(project):
    rule = {"id": "a", "reason": "b", "tool": "mcp__*__deploy", "text": "^prod"}
    project.update_policy("guards", rules=[rule])
    calls = [("deploy", "production"), ("deploy", "staging"), ("status", "production")]
    payloads = [
        project.build_payload(
            "PreToolUse", tool_name=f"mcp__ci__{tool}", tool_input={"to": [{"a": target}]}
        )
        for tool, target in calls
    ]
    assert [project.send_payload("PreToolUse", payload).returncode for payload in payloads] == [
        2,
        0,
        0,
    ]


def test_pack_can_define_program_specs(project):
    rule = {"id": "acme.a", "reason": "b", "program": "acme", "operand": "prod"}
    specs = [{"name": "acme", "value_flags": ["--from"]}, {"name": "acme run", "runs": True}]
    pack = {"description": "Acme.", "rules": [rule], "programs": specs}
    write_files(project.runtime, {"packs/acme.json": json.dumps(pack)})
    project.update_policy("guards", packs=["rm_rf", "acme"])
    commands = ("acme --from prod copy", "acme copy prod", "acme run rm -rf a", "acme rm -rf a")
    assert [project.evaluate_command(command) for command in commands] == [
        "allow",
        "deny",
        "deny",
        "allow",
    ]
