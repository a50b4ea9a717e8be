"""A rule's examples detect an incorrect rule."""

from hookkit.cli.guard.examples import find_failing_examples
from hookkit.policy.loading import Policy


def test_failing_examples_are_reported_for_disabled_rule(create_project):
    project = create_project(guards="rm_rf")
    examples = {
        "files": {"a.cfg": "token", "b.cfg": "plain"},
        "block": ["cat a.cfg", "cat b.cfg", "rm -rf x"],
        "allow": ["ls", "head a.cfg"],
    }
    rule = {"id": "ours", "reason": "No.", "read": "*.cfg", "containing": "token"}
    rule_without_examples = {"id": "bare", "reason": "No.", "program": "npm"}
    rules = [{**rule, "examples": examples}, rule_without_examples]
    project.update_policy("guards", rules=rules, actions={"ours": "off"}, exempt={"ours": ["*"]})
    assert find_failing_examples(Policy(str(project.root))) == [
        'the rule "ours" does not block `cat b.cfg`',
        'the rule "ours" does not block `rm -rf x`',
        'the rule "ours" does not allow `head a.cfg`',
    ]
