"""Determine a file's content before the agent changed it."""

import os

from hookkit.checkpoint import snapshot
from hookkit.checkpoint.tree_record import WorktreeRecord
from hookkit.core import git, paths
from hookkit.storage.store import compute_object_id

_MAX_RENAME_CANDIDATES = 200
_MIN_COPY_BYTES = 32  # Shorter files are often equal by chance.


def read_baseline_content(record: WorktreeRecord, path: str) -> bytes | None:
    """Return the content at the turn's start: empty for a new file, None if it is unknown."""
    return _read_baseline_contents(record, [path])[path]


def read_previous_versions(
    record: WorktreeRecord, changed: dict[str, str], deleted: list[str]
) -> dict[str, bytes | None]:
    """Map each path in `changed`, which has current contents, to its content at the turn's start.

    A file is omitted if its content is a copy of preexisting content, or the result of a git merge.
    """
    current = record.latest
    if not current or not changed:
        return {}
    preexisting = _find_preexisting_contents(
        current.worktree_root, list(changed.values()), record.baseline_time_ns
    )
    preexisting.update(record.dirty_before_turn.values())
    authored = [
        path
        for path, content in changed.items()
        if content not in preexisting
        or os.path.getsize(paths.to_native_path(path)) < _MIN_COPY_BYTES
    ]
    previous = _read_baseline_contents(record, authored)
    for path, merged in _read_merge_results(
        current.worktree_root, authored, record.baseline_time_ns
    ).items():
        if compute_object_id(merged) == changed[path].rpartition(":")[2]:
            del previous[path]
        elif previous[path] is not None:
            previous[path] = merged
    new_files = [path for path, content in previous.items() if content == b""]
    if new_files:
        removed = _read_baseline_contents(record, deleted[:_MAX_RENAME_CANDIDATES]).values()
        if None in removed:  # Any new file may be a rename of the unreadable one.
            previous.update(dict.fromkeys(new_files))
        previous.update(
            _find_rename_sources(new_files, [content for content in removed if content])
        )
    return previous


def _read_baseline_contents(record: WorktreeRecord, files: list[str]) -> dict[str, bytes | None]:
    baseline = record.baseline
    results: dict[str, bytes | None] = dict.fromkeys(files, b"")
    queries: dict[str, dict[str, str]] = {}  # Git object names, by worktree and path.
    for path in files:
        worktree_root = git.find_worktree_root(path.rpartition("/")[0])
        if not worktree_root:
            continue
        name = paths.get_relative_path(path, worktree_root) or ""
        if not baseline or baseline.worktree_root != worktree_root:
            queries.setdefault(worktree_root, {})[path] = f":0:{name}"
        elif name not in baseline.contents:
            queries.setdefault(worktree_root, {})[path] = f"{baseline.head}:{name}"
        elif (content := baseline.contents[name][1]) != snapshot.ABSENT:
            results[path] = record.conversation.store.read_object(snapshot.get_blob_id(content))
    for worktree_root, objects in queries.items():
        contents = git.read_objects(worktree_root, list(objects.values()))
        for path, object_name in objects.items():
            results[path] = None if contents is None else contents.get(object_name, b"")
    return results


def _find_preexisting_contents(worktree_root: str, contents: list[str], since_ns: int) -> set[str]:
    """Return the `contents` that were in git before `since_ns`, not just added by `git add`."""
    by_id = {blob: content for content in contents if (blob := snapshot.get_blob_id(content))}
    preexisting = set()
    for git_id in git.filter_existing_objects(worktree_root, list(by_id)):
        loose_path = _get_loose_object_path(worktree_root, git_id)
        if (
            not paths.exists(loose_path)
            or os.stat(paths.to_native_path(loose_path)).st_mtime_ns < since_ns
        ):
            preexisting.add(by_id[git_id])
    return preexisting


def _get_loose_object_path(worktree_root: str, git_id: str) -> str:
    return f"{git.get_common_directory(worktree_root)}/objects/{git_id[:2]}/{git_id[2:]}"


def _read_merge_results(worktree_root: str, files: list[str], since_ns: int) -> dict[str, bytes]:
    """Return `files` as written by a merge after `since_ns`, such as by `git stash pop`."""
    file = f"{git.get_git_directory(worktree_root)}/AUTO_MERGE"
    # The ref has no timestamp, but the tree that the merge wrote has.
    if git.uses_reftable(worktree_root):
        tree_id = (
            git.run_git(worktree_root, "rev-parse", "--verify", "-q", "AUTO_MERGE") or ""
        ).strip()
        file = _get_loose_object_path(worktree_root, tree_id) if tree_id else file
    if not paths.exists(file) or os.stat(paths.to_native_path(file)).st_mtime_ns < since_ns:
        return {}
    names = {f"AUTO_MERGE:{paths.get_relative_path(path, worktree_root)}": path for path in files}
    contents = git.read_objects(worktree_root, list(names)) or {}
    return {names[name]: content for name, content in contents.items()}


def _find_rename_sources(new_files: list[str], removed: list[bytes]) -> dict[str, bytes]:
    """Map each new file that shares most of its lines with a removed file to that content."""
    candidates = [(set(content.splitlines()), content) for content in removed]
    sources = {}
    for path in new_files if candidates else ():
        with open(paths.to_native_path(path), "rb") as file:
            new_lines = set(file.read().splitlines())
        common_count, content = max((len(new_lines & lines), text) for lines, text in candidates)
        if common_count * 2 > len(new_lines):
            sources[path] = content
    return sources
