"""`hookkit check`: run checks manually, or from a hook command written for blocc."""

import argparse
import os
import sys
import time
from contextlib import suppress

from hookkit.checkpoint.checkpointer import Checkpointer
from hookkit.checkpoint.conversation import Conversation
from hookkit.checkpoint.snapshot import Snapshot, build_snapshot
from hookkit.checks import files
from hookkit.checks.environment import CheckEnvironment
from hookkit.checks.missing_programs import find_missing_program
from hookkit.checks.results import ResultCache
from hookkit.checks.runner import CheckRun, execute_runs
from hookkit.core import fastjson, git, paths, system
from hookkit.core.errors import HookkitError
from hookkit.events.report_masking import ReportMasker
from hookkit.policy.loading import LOCK, Policy, is_installed
from hookkit.policy.sections import StopSettings
from hookkit.storage.store import MAX_FILE_BYTES, compute_object_id
lazy from hookkit.checks.report import build_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("commands", nargs="*", metavar="COMMAND", help="default: the policy's checks")
    add("-p", "--parallel", action="store_true", default=None, help="run them in parallel")
    add("-m", "--message", help="replaces 'N command(s) failed'")
    add("-s", "--stdout", action="store_true", default=None, help="report stdout too")
    add("-n", "--no-stderr", dest="stderr", action="store_false", default=None, help="omit stderr")
    add("-o", "--stdout-filter", metavar="COMMAND", help="pipe stdout through this")
    add("-e", "--stderr-filter", metavar="COMMAND", help="pipe stderr through this")
    add("--fail-fast", action="store_true", default=None, help="end at the first failure")
    add("-v", "--version", action="store_true", help="print the version")


def run_command(options: argparse.Namespace, project: str) -> int:
    if options.version:
        print("hookkit", fastjson.load(f"{project}/{LOCK}")["template_version"])
        return 0
    if options.commands:
        settings = StopSettings({"checks": [{"run": command} for command in options.commands]})
        settings.stdout = False  # As in blocc.
        root = paths.to_posix_path(os.getcwd())
    else:
        settings, root = Policy(project).stop, git.find_project_directory(project, os.getcwd())
    for name, value in vars(options).items():  # An option overrides the setting of the same name.
        if hasattr(settings, name) and value not in (None, ""):
            setattr(settings, name, value)
    if not settings.all_checks:
        raise HookkitError("the policy has no stop.checks, and no command was given.")
    conversation = Conversation(project, "check")
    runs = _create_runs(settings, root, conversation)

    def should_abort(check_run: CheckRun) -> bool:
        if settings.fail_fast:
            return bool(check_run.exit_code)
        # As in blocc, exit code 2 skips later commands but lets running ones finish.
        return check_run.exit_code == 2 and bool(options.commands) and not settings.parallel

    results = ResultCache(conversation.records, root)
    before = None if options.commands else _take_snapshot(project, root)
    execute_runs(runs, settings.parallel, should_abort, time.monotonic() + settings.deadline)
    after = before and _take_snapshot(project, root)
    # Cache results, so the next conversation can identify existing failures.
    for check_run in runs:
        has_result = (
            check_run.exit_code is not None
            and not check_run.error
            and not find_missing_program(check_run, ())
        )
        key = results.compute_key(check_run.check, before)
        if has_result and key == results.compute_key(check_run.check, after):
            results.save_result(key, check_run.get_diagnostics())
    failed = [check_run for check_run in runs if check_run.exit_code]
    if not failed and not options.json:
        return 0
    mask = ReportMasker(project, root, _is_masking_enabled(project))
    text = build_report(failed, settings, root, conversation, mask)
    if not options.json:
        print(text, file=sys.stderr)
    # If stdout is empty, the client ignores exit code 2 when stderr contains "no such file".
    print(text if options.json else f"{len(failed)} of {len(runs)} failed")
    return 2 if failed else 0


def _take_snapshot(project: str, root: str) -> Snapshot | None:
    """A dry run: a saved checkpoint would make the author of the enclosing call uncertain."""
    checkpointer = Checkpointer(Policy(project), "", includes_ignored=False, is_dry_run=True)
    state = checkpointer.take_checkpoint(checkpointer.find_root(root))
    for name in state.versions.keys() - state.ignored if state.repositories else ():
        version, path = state.get_version(name), paths.to_native_path(f"{state.root}/{name}")
        if not version or version.content_id or version.size > MAX_FILE_BYTES:
            continue
        with suppress(OSError):
            is_link = version.mode >> 12 == paths.LINK
            content = os.fsencode(os.readlink(path)) if is_link else system.read_bytes(path)
            version.content_id = compute_object_id(content)
            state.versions[name] = version.to_fields()
    return build_snapshot(state)


def _create_runs(settings: StopSettings, root: str, conversation: Conversation) -> list[CheckRun]:
    """In a manual run, `{files}` expands to every matching file."""
    environment, runs = CheckEnvironment(conversation.project, root), []
    for check in settings.checks:
        if not files.has_files_placeholder(check):
            runs.append(CheckRun(check, environment, []))
        elif selected_files := files.select_files(check, root, files.list_project_files(root)):
            runs.append(CheckRun(check, environment, selected_files))
    return runs


def _is_masking_enabled(project: str) -> bool:
    try:
        return "secrets" in Policy(project).features
    except HookkitError:  # Commands passed as arguments also run without a valid policy.
        return is_installed(project, "secrets")
