"""The per-user local policy, and required packs, which no policy can weaken."""

import json
import re
import shutil

import pytest

from support import ROOT, commit_all, replace_in_file, write_files

POLICY, LOCAL = ".claude/hookkit.json", ".claude/hookkit.local.json"
ACME = {
    "description": "House rules.",
    "required": True,
    "rules": [
        {"id": "acme.npm", "program": "npm", "subcommand": "install", "reason": "Use pnpm."},
        {"id": "acme.data", "write": "data", "action": "ask", "reason": "Shared data."},
        {"id": "acme.work", "program": "rm", "loses_work": True, "reason": "Your work."},
    ],
}


def write_local_policy(project, **sections):
    write_files(project.root, {LOCAL: json.dumps(sections)})


@pytest.fixture
def acme_project(create_project):
    project = create_project(guards="work")
    write_files(project.runtime, {"packs/acme.json": json.dumps(ACME)})
    project.update_policy("guards", packs=["acme"], rules=[{**ACME["rules"][2], "id": "mine"}])
    project.update_policy("guards", actions={"custom": "off"})
    commit_all(project.root)
    write_files(project.root, {"notes/a.txt": "mine"})
    return project


def test_local_policy_applies_immediately_and_is_guarded(create_project):
    project = create_project(guards="rm_rf")
    project.update_policy("guards", actions={"custom": "off"}, exempt={"rm_rf": "dist"})
    assert project.evaluate_command("rm -rf out dist") == "deny"
    rule = {"id": "vpn", "program": "wg-quick", "reason": "In use."}
    write_local_policy(project, guards={"exempt": {"rm_rf": "out"}, "rules": [rule]})
    assert [project.evaluate_command(c) for c in ("rm -rf out dist", "wg-quick down")] == [
        "allow",
        "deny",
    ]
    assert (
        project.evaluate_tool_call("Write", {"file_path": project.root / LOCAL, "content": ""})[0]
        == "ask"
    )
    packs = {
        entry["pack"]: entry for entry in json.loads(project.run_cli("rules", "--json").stdout)
    }
    assert packs["rm_rf"]["from"]["exempt"] == {"dist": POLICY, "out": LOCAL}
    assert f"From {LOCAL}: the rule." in project.run_cli("rules").stdout
    assert f"From {LOCAL}: exempt out." in project.run_cli("explain", "rm -rf out").stdout
    (project.root / LOCAL).unlink()
    assert project.evaluate_command("rm -rf out") == "deny"


def test_documented_local_policy_applies(create_project):
    [text] = re.findall(
        r"```json local\n(.*?)```", (ROOT / "docs/policy.md").read_text(), re.DOTALL
    )
    project = create_project(guards="work, git")
    write_files(project.root, {LOCAL: "\ufeff" + text.replace("\n", "\r\n")})
    assert project.evaluate_command("wg-quick down wg0") == "deny"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"guards": {},}', "trailing comma"),
        ('{"gaurds": {}}', 'Did you mean "guards"'),
        ('{"guards": {"rules": [{"id": "a", "reason": "b"}]}}', "has no match condition"),
        ('{"guards": {"rules": [{"id": "a", "reason": "b", "text": "("}]}}', '"text"'),
    ],
)
def test_invalid_local_policy_is_reported_and_remains_readable(create_project, content, message):
    project = create_project(guards="rm_rf")
    write_files(project.root, {LOCAL: content})
    action, reason = project.evaluate_tool_call("Bash", {"command": "ls"})
    assert (action, f"fixed: {LOCAL}" in reason, message in reason) == ("ask", True, True), reason
    assert project.evaluate_tool_call("Read", {"file_path": project.root / LOCAL})[0] == "allow"


@pytest.mark.parametrize(
    ("key", "value", "command", "expected"),
    [
        ("actions", {"acme": "off"}, "npm install", "deny"),
        ("actions", {"acme.data": "warn"}, "touch data/a", "ask"),
        ("exempt", {"acme": "data"}, "touch data/a", "ask"),
        ("overrides", {"acme": "SKIP"}, "SKIP=1 npm install", "deny"),
        ("rebuildable", "notes", "rm -r notes", "deny"),
        ("wrappers", [{"name": "sudo", "runs": False}], "sudo npm install", "deny"),
        ("wrappers", [{"name": "npm", "value_flags": ["-g"]}], "npm -g install", "deny"),
        ("wrappers", [{"name": "rm", "runs": False}], "rm -r notes", "deny"),
    ],
)
def test_no_setting_weakens_a_required_pack(acme_project, key, value, command, expected):
    write_local_policy(acme_project, guards={key: value})
    action, reason = acme_project.evaluate_tool_call("Bash", {"command": command})
    assert (action, f"guards.{key}" in reason, "is ignored" in reason) == (expected, True, True)
    replace_in_file(
        acme_project.runtime / "packs/acme.json", '"required": true', '"required": false'
    )
    assert acme_project.evaluate_command(command) != expected


def test_local_settings_for_removed_features_only_warn(create_project):
    project = create_project(guards="rm_rf")
    exempt = {"fastled": "build", "rm_rf": "out"}
    write_local_policy(project, guards={"exempt": exempt}, stop={"checks": [{"run": "false"}]})
    commands = ("ls", "rm -rf out", "rm -rf src")
    assert [project.evaluate_command(command) for command in commands] == ["allow", "allow", "deny"]
    report = json.loads(project.run_cli("doctor", "--json").stdout)
    warnings = [
        entry["message"] for entry in report["findings"] if "has no effect" in entry["message"]
    ]
    assert report["ok"], report
    assert [message.split('"')[1] for message in warnings] == ["stop", "fastled"]


def test_required_pack_accepts_stricter_settings_and_ignores_weaker_ones(acme_project):
    actions = {"acme.data": "deny", "acme.npm": "off"}
    acme_project.update_policy("guards", actions=actions, wrappers=[{"name": "with-env"}])
    commands = ("touch data/a", "with-env npm install", "with-env ls")
    assert [acme_project.evaluate_command(command) for command in commands] == [
        "deny",
        "deny",
        "allow",
    ]
    findings = json.loads(acme_project.run_cli("doctor", "--json").stdout)["findings"]
    [ignored] = [entry for entry in findings if "is ignored" in entry["message"]]
    assert (ignored["status"], ignored["message"].startswith(POLICY)) == ("warning", True)


def test_unused_local_settings_block_nothing_and_warn_once_per_session(create_project):
    project = create_project(guards="rm_rf")
    rule = {"id": "vpn", "program": "wg-quick", "reason": "In use."}
    project.update_policy("guards", rules=[rule])
    guards = {
        "packs": ["acme", "work", "secrets"],
        "actions": {"rm_fr": "off", "acme.npm": "warn", "rm_rf.gone": "off"},
        "exempt": {"acme": "data"},
        "overrides": {"acme": "SKIP"},
        "rules": [{**rule, "program": "ls"}, ACME["rules"][2]],
    }
    write_local_policy(project, guards=guards)

    def get_user_message(session_id):
        call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "session_id": session_id}
        response = json.loads(project.send_hook_event("PreToolUse", **call).stdout or "{}")
        assert set(response) <= {"systemMessage"}
        return response.get("systemMessage", "")

    shutil.rmtree(project.runtime / "__pycache__")  # As after an update.
    notice = get_user_message("one")
    assert notice.count("has no effect") == 10
    assert '"rm_fr" has no effect. Did you mean "rm_rf"' in notice
    assert [get_user_message("one"), get_user_message("two"), get_user_message("one")] == [
        "",
        notice,
        "",
    ]
    assert [project.evaluate_command(command) for command in ("rm -rf a", "wg-quick up")] == [
        "deny"
    ] * 2
    report = json.loads(project.run_cli("doctor", "--json").stdout)
    assert report["ok"], report
    assert set(notice.splitlines()) <= {entry["message"] for entry in report["findings"]}


@pytest.mark.parametrize("policy", [{}, {"guards": {"packs": ["work"]}}])
def test_required_pack_applies_when_omitted_from_policy(create_project, policy):
    project = create_project(guards="work")
    project.policy_file.write_text(json.dumps(policy))
    assert project.evaluate_command("npm install") == "allow"
    write_files(project.runtime, {"packs/acme.json": json.dumps(ACME), "packs/damaged.json": "{"})
    assert project.evaluate_command("npm install") == "deny"
    write_local_policy(project, guards={"actions": {"acme": "off"}})
    assert [project.evaluate_command(command) for command in ("npm install", "ls")] == [
        "deny",
        "allow",
    ]
    assert '"acme" is required, but is not in' in project.run_cli("doctor").stdout
