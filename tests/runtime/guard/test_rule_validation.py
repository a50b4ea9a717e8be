"""A rule that can never match is rejected with its id. Any other rule loads."""

import pytest

from hookkit.core.errors import PolicyError
from hookkit.guard.rules.rule import Rule
from hookkit.guard.rules.validation import validate_satisfiable
from support import regenerate_project, snapshot_directory


def make_rule(conditions):
    return {"id": "ours", "reason": "No.", **conditions}


@pytest.mark.parametrize(
    ("conditions", "reason"),
    [
        ({"tool": "mcp__a__b", "program": "git"}, "applies to shell commands"),
        ({"tool": "Edit", "any": [{"flag": "-f"}, {"via": "sudo"}]}, "applies to shell commands"),
        ({"tool": "mcp__a__b", "write": "src"}, "not known"),
        ({"tool": "Edit", "text": "x"}, 'add "write"'),
        ({"containing": "x"}, "requires a path"),
        ({"tool": "Read", "whole": True}, "requires a path"),
        ({"program": "rm", "exists": True}, "requires a path"),
        ({"write": "a", "exists": False, "containing": "x"}, "has no content"),
        ({"write": "!*.md"}, "negates"),
        ({"program": "rm", "flag": "-f", "unless_flag": "-*"}, "excludes"),
        ({"program": "git", "branch": "main", "unless_branch": "main"}, "excludes"),
        ({"program": "rm", "flag": "rf"}, "dash"),
        ({"program": "psql", "database": "drop"}, "destructive_sql"),
    ],
)
def test_unsatisfiable_rule_is_rejected(conditions, reason):
    with pytest.raises(PolicyError, match=f'"ours" can never match: .*{reason}'):
        validate_satisfiable(Rule("custom", make_rule(conditions)))


def test_rules_satisfiable_in_first_release_still_match(create_project):
    project = create_project(guards="rm_rf")
    conditions_by_command = {
        "one x": {"program": "one", "containing": "y", "whole": True},
        "two -b": {"program": "two", "any": [{"flag": "a"}, {"flag": "-b"}]},
        "three -ab": {"program": "three", "flag": "-a*", "unless_flag": "-a?c"},
        "make release > out.txt": {"write": "out.txt", "text": "release"},
    }
    rules = [
        {**make_rule(conditions), "id": command.split()[0]}
        for command, conditions in conditions_by_command.items()
    ]
    project.update_policy("guards", rules=rules)
    assert {project.evaluate_command(command) for command in conditions_by_command} == {"deny"}


@pytest.mark.parametrize(
    ("conditions", "hint"),
    [
        ({"write": "!*.md"}, 'Put "*" first'),
        ({"program": []}, "rules[0].program"),
        ({"tool": "Bash"}, 'Use "program"'),
        ({"tool": "merge_pull_*"}, "mcp__SERVER__TOOL"),
    ],
)
def test_doctor_and_update_report_invalid_rule_with_hint(create_project, conditions, hint):
    project = create_project(guards="rm_rf")
    project.update_policy("guards", rules=[make_rule(conditions)])
    before = snapshot_directory(project.root)
    update = regenerate_project(project.root)
    assert snapshot_directory(project.root) == before
    for result in (update, project.run_cli("doctor")):
        assert result.returncode != 0
        assert 'rule "ours"' in result.stdout + result.stderr
        assert hint in result.stdout + result.stderr
