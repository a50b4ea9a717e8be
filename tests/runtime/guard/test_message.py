"""The message that reports a finding to the model and the user."""

import pytest

from hookkit.core.paths import UNKNOWN
from hookkit.guard.message import format_short_line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f" a\n\tb\x1b {UNKNOWN}/c", "a b \u2026/c"),
        ("a" * 200, "a" * 200),
        ("a" * 201, "a" * 200 + "\u2026"),
        ("a" + " " * 500 + "b", "a b"),
    ],
)
def test_subject_is_truncated_to_one_printable_line(text, expected):
    assert format_short_line(text) == expected


@pytest.mark.parametrize(
    ("action", "predicate"),
    [("deny", "is forbidden"), ("ask", "needs your approval"), ("warn", "is discouraged")],
)
def test_only_denied_command_message_says_nothing_ran(create_project, action, predicate):
    project = create_project(guards="rm_rf")
    rule = {"id": "ours", "reason": "No.", "read": "notes", "action": action}
    project.update_policy("guards", rules=[rule])
    suffix = "\nNo part of the command line ran." if action == "deny" else ""
    shell_message = project.evaluate_tool_call("Bash", {"command": "cat notes"})[1]
    tool_message = project.evaluate_tool_call("Read", {"file_path": "/notes"})[1]
    assert shell_message.endswith(f"`cat notes` {predicate} (rule ours). No.{suffix}")
    assert tool_message.endswith(f"Access to /notes {predicate} (rule ours). No.")
