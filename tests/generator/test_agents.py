"""The `agents` answer: each selected client's settings file is merged, verified and removed."""

import json

import pytest

from claude_hooks import cli, jsontext
from hookkit.clients.claude_settings import iter_registrations
from hookkit.core import json_comments
from support import Project, regenerate_project, snapshot_directory, write_files

CODEX, GEMINI, CLAUDE = ".codex/hooks.json", ".gemini/settings.json", ".claude/settings.json"
COMMENTED_SETTINGS = """\
// The team's settings.
{
\t// Above a key.
\t"url": "https://example.com/*not*/", // Beside it.
\t"hooks": {
\t\t/* Above an event. */
\t\t"BeforeTool": [
\t\t\t// Above a group.
\t\t\t{ "hooks": [{ "type": "command", "command": "true" }] } // Beside the group.
\t\t]
\t} // Beside the last key.
\t// At the end.
}
"""


def run_apply(root, *answers):
    return cli.main(["apply", str(root), "guards=git", "formatters=none", *answers])


def read_handlers(root, name):
    settings = json.loads(json_comments.blank_comments((root / name).read_text()))
    return {handler.event: handler.handler for handler in iter_registrations(settings)}


def test_default_installs_only_claude_client(get_shared_project):
    project = get_shared_project(guards="git")
    assert [path.name for path in project.root.iterdir()] == [".claude"]
    assert not [*project.runtime.glob("agents/codex*"), *project.runtime.glob("agents/gemini*")]


def test_other_clients_are_added_and_removed(tmp_path):
    result = regenerate_project(tmp_path, "agents=Gemini,codex", "guards=git")
    assert "approve each hook in /hooks" in result.stdout
    assert "commit .claude, .codex, .gemini" in result.stdout
    assert not (tmp_path / CLAUDE).exists()
    guard = read_handlers(tmp_path, CODEX)["PreToolUse"]
    assert ("hook guard codex" in guard["command"], guard["onFailure"]) == (True, "block")
    assert read_handlers(tmp_path, GEMINI)["BeforeTool"]["timeout"] == 30_000
    assert Project(tmp_path).run_cli("doctor").returncode == 0
    before = snapshot_directory(tmp_path)
    assert cli.main(["apply", str(tmp_path)]) == 0
    assert snapshot_directory(tmp_path) == before
    assert run_apply(tmp_path, "agents=claude") == 0
    assert [path.name for path in tmp_path.iterdir()] == [".claude"]
    assert not list(tmp_path.rglob("codex*.py"))


def test_user_settings_text_is_preserved_on_install_and_removal(tmp_path):
    user_files = {
        GEMINI: COMMENTED_SETTINGS.replace("\n", "\r\n"),
        CODEX: '{\n    "description": "Ours"\n}\n',
    }
    write_files(tmp_path, user_files)
    assert run_apply(tmp_path, "agents=codex gemini") == 0
    text = (tmp_path / GEMINI).read_text()
    assert [*json_comments.find_comments(text).values()] == [
        *json_comments.find_comments(COMMENTED_SETTINGS).values()
    ]
    assert "BeforeTool" in read_handlers(tmp_path, GEMINI)
    assert run_apply(tmp_path, "guards=none") == 0
    assert {name: (tmp_path / name).read_bytes().decode() for name in user_files} == user_files


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("// Only this.\n", {"a": 1}, '// Only this.\n{\n  "a": 1\n}\n'),
        ('{"a": {"b": 1 /* Inside. */}}', {}, "{\n  /* Inside. */\n}"),
        ("[1, // One.\n  2]", [1, 3], "[\n  1, // One.\n  3\n]"),
    ],
)
def test_json_update_preserves_comments(before, value, after):
    assert (
        jsontext.update_content(before.encode(), value, jsontext.Style("  ", 80)).decode() == after
    )


@pytest.mark.parametrize(
    ("name", "text", "location"),
    [
        (GEMINI, '/* A\nnote. */ {"a": 1 "b": 2}', "line 2, column 18"),
        (GEMINI, '{"hooks": {"BeforeTool": {}}}', "hooks.BeforeTool"),
        (CODEX, "// A note.\n{}", "a comment"),
        (CODEX, '{"$schema": "a"}', "$schema"),
        (CODEX, '{"hooks": {"Stop": [{"hooks": [{}]}]}}', "hooks.Stop[0].hooks[0]"),
    ],
)
def test_settings_invalid_for_client_are_rejected(tmp_path, capsys, name, text, location):
    write_files(tmp_path, {name: text})
    before = snapshot_directory(tmp_path)
    assert run_apply(tmp_path, "agents=codex,gemini") == 1
    output = capsys.readouterr().out
    assert name in output and location in output
    assert snapshot_directory(tmp_path) == before


def test_unselected_client_settings_are_not_read(tmp_path):
    write_files(tmp_path, {CODEX: "{,"})
    assert run_apply(tmp_path) == 0
    assert (tmp_path / CODEX).read_text() == "{,"


def test_journal_recovery_covers_files_outside_claude_directory(tmp_path):
    write_files(
        tmp_path, {".claude/hookkit-pending/journal.json": json.dumps({CODEX: [None, "{}"]})}
    )
    assert run_apply(tmp_path) == 0
    assert (tmp_path / CODEX).read_text() == "{}"


@pytest.mark.parametrize(("answer", "cause"), [("none", "at least one"), ("codx", "codex")])
def test_invalid_agents_answer_is_rejected(tmp_path, capsys, answer, cause):
    with pytest.raises(SystemExit):
        run_apply(tmp_path, f"agents={answer}")
    assert cause in capsys.readouterr().err
