"""Custom rules: argument matching, action precedence and full validation."""

import pytest

from hookkit.core.errors import PolicyError
from hookkit.guard.rules.rule_set import load_validated_rules
from hookkit.policy.loading import Policy
from support import replace_in_file


@pytest.fixture
def project(create_project):
    return create_project(guards="rm_rf")


@pytest.mark.parametrize("program", [{}, {"program": "tool"}])
def test_args_condition_does_not_match_program_name(project, program):
    project.update_policy("guards", rules=[{"id": "a", "reason": "b", "args": "tool", **program}])
    assert [project.evaluate_command(command) for command in ("tool tool", "tool a")] == [
        "deny",
        "allow",
    ]


def test_most_severe_action_determines_verdict(project):
    actions = ("warn", "ask", "deny")
    rules = [{"id": a, "reason": "No.", "program": a, "action": a} for a in actions]
    project.update_policy("guards", rules=rules)
    assert [project.evaluate_command(command) for command in ("warn; ask", "ask; deny")] == [
        "ask",
        "deny",
    ]


def test_full_validation_rejects_invalid_regex_in_unused_rule(project):
    project.update_policy("guards", rules=[{"id": "a", "reason": "b", "program": "c", "text": "("}])
    with pytest.raises(PolicyError, match='the "text" of the rule "a"'):
        load_validated_rules(Policy(str(project.root)))


def test_full_validation_rejects_unknown_key_in_pack(project):
    replace_in_file(project.runtime / "packs/rm_rf.json", '"reason"', '"raeson": "", "reason"')
    with pytest.raises(PolicyError, match='unknown key "raeson"'):
        load_validated_rules(Policy(str(project.root)))
