"""The optimizations for long command lines do not change any verdict."""

import pytest

from hookkit.core import paths
from hookkit.events.evaluation import evaluate_tool_call
from hookkit.events.request import ToolCall
from hookkit.guard import engine
from hookkit.guard.effects import model
from hookkit.guard.path_resolver import PathResolver
from hookkit.guard.rules.rule_set import RuleSet
from hookkit.policy.loading import Policy
from support import write_files


def test_prefilter_does_not_change_findings(create_project, monkeypatch):
    project = str(create_project(guards="secrets,system,fastled").root)
    policy = Policy(project)
    rules = RuleSet(policy)
    commands = [
        c for r in rules.by_id.values() for c in r.get_examples("block") + r.get_examples("allow")
    ]
    commands += ["cp -r ~/.aws /tmp/a", "chmod -R 700 .claude", "cp a b > .claude/hookkit.json"]

    def collect_rule_ids(threshold):
        monkeypatch.setattr(engine, "PREFILTER_THRESHOLD", threshold)
        verdicts = (
            evaluate_tool_call(policy, rules, ToolCall(command=c), project) for c in commands
        )
        return [[finding.rule.id for finding in verdict.findings] for verdict in verdicts]

    expected = collect_rule_ids(10**9)
    assert sum(map(bool, expected)) > 50
    assert collect_rule_ids(0) == expected


@pytest.mark.parametrize("name", ["plain", "missing", "link", "link/a", "link/..", "."])
def test_path_resolves_identically_with_cached_parent(tmp_path, name):
    write_files(tmp_path, {"plain": "", "deep/target/a": ""})
    (tmp_path / "link").symlink_to("deep/target")
    resolver, path = PathResolver(str(tmp_path), str(tmp_path), {}), f"{tmp_path}/{name}"
    resolver.resolve_path(path.rpartition("/")[0])
    assert resolver.resolve_path(path) == str((tmp_path / name).resolve())


@pytest.mark.parametrize(("directory", "raw_path"), [("/app", "/srv"), ("/", "srv")])
def test_root_entry_is_not_queried_as_network_path(monkeypatch, directory, raw_path):
    queried_paths = []
    monkeypatch.setattr(paths, "get_file_type", queried_paths.append)
    assert PathResolver("/app", directory, {}).resolve_paths(
        model.FileEffect(model.READ, directory, raw_path)
    ) == ["/srv"]
    assert set(queried_paths) == {"/", "/srv"}
