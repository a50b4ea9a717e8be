"""Windows path formats, as unit tests that need no Windows Python."""

import pytest

from hookkit.clients.claude import read_tool_call
from hookkit.core import paths
from hookkit.events.evaluation import evaluate_tool_call
from hookkit.guard.rules.rule_set import RuleSet
from hookkit.policy.loading import Policy
from support import ALL_PACKS


@pytest.fixture(autouse=True)
def simulate_windows(monkeypatch):
    monkeypatch.setattr(paths, "WINDOWS", True)
    monkeypatch.setattr(paths, "IGNORES_CASE", True)
    monkeypatch.setattr(paths, "resolve_path", paths.normalize_path)


@pytest.mark.parametrize("raw_path", [r"C:\a b\c", "c:/a b/c", "/c/a b/c", r"\\?\C:\a b\c"])
def test_path_variants_normalize_to_one_form(raw_path):
    assert paths.to_posix_path(raw_path) == "/c/a b/c"
    assert paths.to_native_path(paths.to_posix_path(raw_path)) == "c:/a b/c"


@pytest.mark.parametrize(
    ("tool", "text", "expected"),
    [
        ("Read", r"C:\Work\App\.ENV", "deny"),
        ("Read", r"C:\Users\me\.aws\credentials", "deny"),
        ("Read", r"C:\Work\App\src\env.ts", "allow"),
        ("Edit", r"c:\work\app\.claude\Settings.json", "ask"),
        ("Bash", "rm -r /c/work/app", "deny"),
        ("Bash", r"rm -r 'C:\Work\App\dist'", "allow"),
        ("Bash", "rm -r C:/Users/me/AppData/Local/Temp/a", "allow"),
        ("Bash", "rm -r D:/data", "ask"),
        ("PowerShell", "Remove-Item -Recurse C:\\", "deny"),
        ("PowerShell", r"Remove-Item -Recurse .\.BUILD\pio", "deny"),
    ],
)
def test_rules_match_windows_paths(get_shared_project, tool, text, expected):
    policy = Policy(str(get_shared_project(ALL_PACKS).root))
    rules, policy.project = RuleSet(Policy(policy.project)), r"C:\Work\App"
    environ = {"HOME": r"C:\Users\me", "TEMP": r"C:\Users\me\AppData\Local\Temp"}
    call = read_tool_call(tool, {"command": text, "file_path": text})
    assert evaluate_tool_call(policy, rules, call, policy.project, environ).action == expected
