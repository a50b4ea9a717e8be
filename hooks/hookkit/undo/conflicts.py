"""Find the steps of an undo that would overwrite or remove what the user wrote later."""

import os
from collections.abc import Iterator
from itertools import takewhile

from hookkit.core import paths
from hookkit.undo.comparison import WorktreeComparator, compute_content_id
from hookkit.undo.entries import ABSENT, Entry
from hookkit.undo.history import History, Version


def find_conflict(
    version: Version, history: History, comparator: WorktreeComparator, is_whole_turn: bool
) -> str:
    """Return why restoring `version` needs `--force`, or "" if it replaces only the agent's."""
    entry, item = version
    if item.is_ref:
        return ""
    if is_whole_turn and entry.trigger != "call" and paths.exists(item.name):
        return "it changed beside a background or unfinished call, so the change may be yours"
    for path in _iter_files(comparator.find_blocking_path(item.name) or item.name):
        if item.result_id == ABSENT and not is_whole_turn and _is_changed_since(path, entry):
            return "it was created again after it was deleted"
        if _has_user_change(path, entry, history):
            return "it has later changes that are not the agent's"
        if is_whole_turn and any(
            later.trigger == "call" and later.conversation_id != entry.conversation_id
            for later, _ in _list_versions_since(path, entry, history)
        ):
            return "it has later changes from another conversation"
    return ""


def _iter_files(path: str) -> Iterator[str]:
    if paths.is_real_directory(path):
        for name in paths.list_names(path):
            yield from _iter_files(f"{path}/{name}")
    elif paths.exists(path):
        yield path


def _list_versions_since(path: str, entry: Entry, history: History) -> list[Version]:
    versions = takewhile(lambda v: v.entry.name >= entry.name, history.get_versions(path))
    return [version for version in versions if not version.item.is_staged]


def _has_user_change(path: str, entry: Entry, history: History) -> bool:
    """Each later version, and the file on disk, must be the result of a call or of an undo."""
    later = _list_versions_since(path, entry, history)
    result_ids = {item.result_id for _, item in later}
    for later_entry, item in later:
        if later_entry is entry or later_entry.trigger in ("undo", "precaution"):
            continue
        is_foreign = (item.content_id or item.git_id) not in result_ids
        if later_entry.trigger != "call" or (is_foreign and (item.is_user_authored or item.git_id)):
            return True
    if not _is_changed_since(path, later[0].entry if later else entry):
        return False
    is_readable = paths.is_link(path) or (paths.is_file(path) and os.access(path, os.R_OK))
    return not (later and is_readable) or (
        compute_content_id(paths.to_native_path(path)) != later[0].item.result_id
    )


def _is_changed_since(path: str, entry: Entry) -> bool:
    """A file that is moved into place keeps its mtime, but not its ctime."""
    status = os.lstat(paths.to_native_path(path))
    return max(status.st_ctime_ns, status.st_mtime_ns) > entry.end_time_ns
