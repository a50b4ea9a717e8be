"""A fault at any write leaves the repo unchanged, and the next run completes a killed one."""

import itertools
import os
import shutil
import sys
from functools import cache

import pytest

from claude_hooks import STAGED, install, rendering
from claude_hooks.answers import Answers
from claude_hooks.plan import Plan
from claude_hooks.repo import Repo
from claude_hooks.template import Template, read_staged
from support import ROOT, snapshot_directory, write_files

TEMPLATE = Template(ROOT)
STAGED_FILES = read_staged(ROOT / STAGED)
WRITE_EVENTS = ("os.rename", "os.remove", "os.mkdir", "os.chmod")
NEW_ANSWERS = {"guards": "none", "formatters": "auto", "stop_commands": "a", "log": "off"}
KILLED, FAILED, CLEANUP_FAILED = 9, 8, 7


@cache
def render_template(**raw_answers):
    answers = Answers.parse(raw_answers, TEMPLATE)
    return {**STAGED_FILES, **rendering.render_files(TEMPLATE, answers)}, answers


def build_plan(root, overrides):
    repo = Repo(root)
    raw_answers = {**TEMPLATE.defaults, **repo.read_saved_answers(), **overrides}
    return Plan(TEMPLATE, *render_template(**raw_answers), repo)


def apply_with_fault(plan, fault_index, kill):
    """Apply in a child process, since an audit hook cannot be removed. Return its exit code."""
    write_counter = itertools.count()

    def inject_fault(event, arguments):
        is_write = event in WRITE_EVENTS or (event == "open" and arguments[2] & os.O_WRONLY)
        if is_write and next(write_counter) == fault_index:
            if kill:
                os._exit(KILLED)
            raise OSError("injected")

    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    exit_code = 1
    try:
        sys.addaudithook(inject_fault)
        install.apply_plan(plan)
        exit_code = 0 if next(write_counter) <= fault_index else CLEANUP_FAILED
    except OSError:
        exit_code = FAILED
    finally:
        os._exit(exit_code)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("kill", [False, True], ids=["failure", "kill"])
@pytest.mark.parametrize("installed", [False, True], ids=["first run", "update"])
def test_fault_at_any_write_is_rolled_back_or_recovered(tmp_path, installed, kill):
    original, repo = tmp_path / "original", tmp_path / "repo"
    write_files(original, {".claude/settings.json": '{"model": "a"}'})
    if installed:
        install.apply_plan(build_plan(original, {"guards": "git", "formatters": "none"}))
    install.apply_plan(build_plan(shutil.copytree(original, repo), NEW_ANSWERS))
    before, expected, fault_count = snapshot_directory(original), snapshot_directory(repo), 0
    shutil.rmtree(repo)
    plan = build_plan(shutil.copytree(original, repo), NEW_ANSWERS)
    for fault_index in itertools.count():
        exit_code = apply_with_fault(plan, fault_index, kill)
        if exit_code == 0:
            break
        fault_count += exit_code != CLEANUP_FAILED
        if exit_code == FAILED:
            assert snapshot_directory(repo) == before
            continue
        if exit_code == KILLED:
            has_started = Repo(repo).read_saved_answers() == NEW_ANSWERS
            install.apply_plan(build_plan(repo, {} if has_started else NEW_ANSWERS))
            assert snapshot_directory(repo) == expected
        else:
            assert exit_code == CLEANUP_FAILED
        shutil.rmtree(repo)
        shutil.copytree(original, repo)
    assert fault_count > len(plan.changes) > 0
