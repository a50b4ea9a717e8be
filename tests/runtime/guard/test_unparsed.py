"""Unparsed text yields "ask" only if it contains a word that a rule guards."""

import pytest

from hookkit.guard.path_resolver import PathResolver
from hookkit.guard.rules.rule_set import RuleSet
from hookkit.guard.unparsed import find_guarded_word
from hookkit.policy.loading import Policy

RULES = [
    {"id": "program", "program": "deploy"},
    {"id": "flag", "flag": "--unsafe"},
    {"id": "variable", "env": "STAGE=prod"},
    {"id": "read", "read": ["~/private", "a.txt", "my_key", "plain"]},
    {"id": "write", "write": "b.txt"},
    {"id": "delete", "delete": "./data"},
    {"id": "off", "action": "off", "any": [{"program": "retired"}, {"flag": "--retired"}]},
]


@pytest.fixture(scope="module")
def policy(copy_project):
    project = copy_project(guards="rm_rf")
    project.update_policy("guards", rules=[{"reason": "No.", **rule} for rule in RULES])
    return Policy(str(project.root))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a zip (bin/deploy", "bin/deploy"),
        ("REMOVE-ITEM (", "REMOVE-ITEM"),
        ("make --unsafe=1 (", "--unsafe"),
        ("STAGE=$(", "STAGE"),
        ("cat '~/private", "~/private"),
        ("cat 'a.txt", "a.txt"),
        ("cat 'my_key", "my_key"),
        ("tee 'b.txt", "b.txt"),
        ("( ./data -delete", "./data"),
        ("( ./data", None),
        ("echo 'plain c.txt a/private", None),
        ("retired --retired (", None),
    ],
)
def test_guarded_word_is_found_in_unparsed_text(policy, text, expected):
    resolver = PathResolver(policy.project, policy.project, {"HOME": "/home/example"})
    assert find_guarded_word([text], RuleSet(policy), resolver) == expected
