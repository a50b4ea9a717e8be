"""Transfer backups from another location or from format 1, whose files format 2 reads unchanged.

A source is deleted only after all of it is transferred, so an interrupted migration resumes.
"""

import contextlib
import os
import shutil

from hookkit.core import paths
from hookkit.storage.directories import make_directory
from hookkit.storage.location import (
    FALLBACK_NAME,
    MARKER_NAME,
    StoreLocation,
    find_main_worktree,
    read_path,
)
from hookkit.storage.lock import FileLock


def migrate_stores(location: StoreLocation, obsolete_directories: list[str]) -> None:
    """Bring in the store that the marker names, and `obsolete_directories`. Raise OSError."""
    destination = paths.to_native_path(location.directory)
    with FileLock(f"{destination.rpartition('/')[0]}/migration.lock"):
        if location.previous_directory not in ("", location.directory):
            _follow_repository(location, destination)
        make_directory(destination)
        location.register()
        for directory in map(paths.to_native_path, obsolete_directories):
            for source in (directory, f"{directory}/{FALLBACK_NAME}"):
                _copy_backups(source, destination)
            shutil.rmtree(directory, ignore_errors=True)
            with contextlib.suppress(OSError):
                os.rmdir(os.path.dirname(directory))
        # The next eviction is then due, and measures the new size.
        with contextlib.suppress(FileNotFoundError):
            os.remove(f"{os.path.dirname(destination)}/tidied")


def _follow_repository(location: StoreLocation, destination: str) -> None:
    """Move the previous store, or copy it if its repository is still at the previous path."""
    source = paths.to_native_path(location.previous_directory)
    git_directory = find_main_worktree(location.previous_root)[1]
    is_copy = location.previous_root != location.root and (
        read_path(f"{git_directory}/{MARKER_NAME}") == location.previous_directory
    )
    if not is_copy:
        with contextlib.suppress(OSError):  # The destination exists, or is on another filesystem.
            os.rename(source, destination)
            shutil.rmtree(f"{destination}/calls")  # They name the previous location.
    _copy_backups(source, destination)
    if not is_copy:
        shutil.rmtree(source, ignore_errors=True)


def _copy_backups(source: str, destination: str) -> None:
    """Objects precede the entries that reference them. The other files are caches."""
    for subdirectory in ("contents", "entries"):
        if not os.path.isdir(f"{source}/{subdirectory}"):
            continue
        make_directory(f"{destination}/{subdirectory}")
        for name in os.listdir(f"{source}/{subdirectory}"):
            target = f"{destination}/{subdirectory}/{name.removesuffix('.evicted')}"
            if not (name.endswith(".tmp") or os.path.exists(target)):
                with contextlib.suppress(FileNotFoundError):  # It was just evicted.
                    _link_or_copy(f"{source}/{subdirectory}/{name}", target)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, f"{target}.tmp")
        os.replace(f"{target}.tmp", target)
