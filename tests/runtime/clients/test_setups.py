"""`doctor` inspects each client's settings, and the guard protects them."""

import json
import os

import pytest

from hookkit.clients import claude_managed, registry
from hookkit.clients.claude_settings import Registration
from support import PYTHON, client, isolation, run_process, write_files


@pytest.fixture
def project(create_project):
    return create_project(guards="git", agents="claude,codex,gemini")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", "")  # Prevents running an installed client.
    monkeypatch.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", str(tmp_path / "managed/gemini.json"))
    monkeypatch.setattr(claude_managed, "DIRECTORY", tmp_path / "managed")
    for name in ("CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


def get_problem_text(name, project):
    return " ".join(
        p.message
        for p in registry.get_client_settings(name).inspect_settings(str(project.root)).problems
    )


@pytest.mark.parametrize(
    ("name", "file", "text", "expected"),
    [
        ("claude", "../managed/managed-settings.json", '{"disableAllHooks": true}', "disableAll"),
        (
            "claude",
            "../managed/managed-settings.d/a.json",
            '{"allowManagedHooksOnly": true}',
            "allowManagedHooksOnly turns",
        ),
        ("codex", ".codex/config.toml", "features.hooks = false", "features.hooks turns"),
        ("codex", ".codex/config.toml", "", "does not trust"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "enabled turns"),
        (
            "gemini",
            ".gemini/settings.json",
            '{"hooksConfig": {"disabled": ["hookkit-guard"]}} // Off.',
            "disabled turns",
        ),
        ("gemini", ".gemini/trustedFolders.json", "{}", "does not trust"),
    ],
)
def test_settings_that_disable_hooks_are_reported(project, home, name, file, text, expected):
    assert get_problem_text(name, project) == ""
    home.mkdir()
    write_files(home, {file: text})
    assert expected in get_problem_text(name, project)


def test_trusting_project_clears_warnings(project, home):
    root = project.root.resolve()
    trusted = f'[projects."{root}"]\ntrust_level = "trusted"\n'
    write_files(home, {".codex/config.toml": trusted})
    assert "is approved" in get_problem_text("codex", project)
    approved = f'[hooks.state."{root}/.codex/hooks.json:pre_tool_use:0:0"]\ntrusted_hash = "a"\n'
    trust_rules = json.dumps({str(root.parent): "TRUST_FOLDER"})
    write_files(
        home, {".codex/config.toml": trusted + approved, ".gemini/trustedFolders.json": trust_rules}
    )
    assert get_problem_text("codex", project) == get_problem_text("gemini", project) == ""


def test_doctor_reports_missing_client_settings_file(project):
    (project.root / ".codex/hooks.json").unlink()
    process = project.run_cli("doctor")
    assert (process.returncode, "handler in .codex/hooks.json" in process.stdout) == (1, True)


def test_doctor_reports_what_the_installed_client_rejects(project, run_session, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/claude").symlink_to(client.find_binary())
    env = {"HOME": str(tmp_path / "home"), "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    write_files(project.root, {".claude/settings.local.json": '{"companyAnnouncements": 5}'})
    process = run_process(
        *isolation.get_unshare_prefix(),
        PYTHON,
        project.runtime,
        "doctor",
        cwd=project.root,
        env=env,
    )
    assert (process.returncode, "companyAnnouncements: Expected array" in process.stdout) == (
        1,
        True,
    )


@pytest.mark.parametrize(
    ("matcher", "expected"),
    [("Read,Bash", True), ("Read, Bash", True), ("Read,Edit", False), ("Ba.{1,2}", True)],
)
def test_a_matcher_may_list_names_with_commas(matcher, expected):
    assert Registration("", matcher, {"command": ""}).matches("Bash") is expected


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("echo {} > .codex/hooks.json", "ask"),
        ("echo features.hooks=false >> ~/.codex/config.toml", "ask"),
        ("codex features disable hooks", "ask"),
        ("mv .gemini .off", "ask"),
        ("echo {} > .github/hooks/a.json", "ask"),
        ("echo {} > .cursor/hooks.json", "ask"),
        ("echo {} > ~/.cursor/hooks.json", "ask"),
        ("rm -r .github .cursor", "allow"),
        ("touch .github/workflows/a.yml .gemini/GEMINI.md .cursor/rules/a.md", "allow"),
    ],
)
def test_each_clients_hook_settings_are_protected(get_shared_project, command, verdict):
    assert (
        get_shared_project(guards="git", agents="claude,codex,gemini").evaluate_command(command)
        == verdict
    )
