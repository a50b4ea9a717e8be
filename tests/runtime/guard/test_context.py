"""The evaluation context is immutable, and the guard depends on no optional feature."""

import os
import time

import pytest

from hookkit.guard.context import EvaluationContext
from hookkit.guard.environment import CallEnvironment
from hookkit.guard.history import ConversationHistory
from hookkit.guard.path_resolver import PathResolver
from hookkit.guard.scripts import ScriptLoader, strip_assignments


@pytest.fixture
def resolver(tmp_path):
    (tmp_path / "app").mkdir()
    return PathResolver(f"{tmp_path}/app", f"{tmp_path}/app", {"HOME": str(tmp_path)})


@pytest.mark.parametrize("name", ["text", "commands", "new_attribute"])
def test_context_rejects_assignment(resolver, name):
    environment = CallEnvironment(None, resolver, {}, ConversationHistory, strip_assignments)
    with pytest.raises(AttributeError, match=f"'{name}': EvaluationContext is immutable"):
        setattr(EvaluationContext(environment, text="ls"), name, "")


@pytest.mark.parametrize(("age_hours", "expected"), [(23, "ls\n"), (25, "")])
def test_without_record_script_is_recent_for_one_day(resolver, tmp_path, age_hours, expected):
    script = tmp_path / "app/a.sh"
    script.write_text("ls\n")
    os.utime(script, (time.time() - age_hours * 3600,) * 2)
    assert ScriptLoader(resolver, ConversationHistory()).load(str(script)) == expected


def test_strip_assignments_keeps_commands():
    assert strip_assignments("A=1\n  export B=2\nrm --x=1 a\n") == "rm --x=1 a\n"
