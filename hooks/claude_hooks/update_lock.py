"""Allow only one update at a time in a repo.

The lock is an flock on the staging directory. It is released when that directory is removed or the
process exits, so a killed run never leaves a repo locked.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import fcntl

from . import STAGING, GenerationError

_lock_descriptors: dict[Path, int] = {}  # The open staging directory of each repo locked here.


def acquire_lock(root: Path) -> None:
    """Create an empty staging directory in `root` and lock it exclusively."""
    release_lock(root)
    directory = root / STAGING
    if directory.is_symlink():
        directory.unlink()
    directory.mkdir(exist_ok=True)
    if not _try_lock(root):
        raise GenerationError(
            "another update is running in this repo. Run again when it has ended."
        )
    clear_directory(directory)  # A killed run leaves stale files.


def release_lock(root: Path) -> None:
    descriptor = _lock_descriptors.pop(root, None)
    if descriptor is None:
        return
    if descriptor < 0 or _is_current(descriptor, root):
        shutil.rmtree(root / STAGING, ignore_errors=True)
    with suppress(OSError):
        os.close(descriptor)


@contextmanager
def lock_repository(root: Path) -> Iterator[None]:
    acquire_lock(root)
    try:
        yield
    finally:
        release_lock(root)


def clear_directory(directory: Path) -> None:
    for path in directory.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _try_lock(root: Path) -> bool:
    """Lock the staging directory.

    Without flock, `Repo.apply_changes` still rejects a stale plan.
    """
    if sys.platform == "win32":
        _lock_descriptors[root] = -1
        return True
    try:
        descriptor = os.open(root / STAGING, os.O_RDONLY)
    except FileNotFoundError:  # The previous lock owner has just removed it.
        return False
    is_free = True
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        is_free = not isinstance(error, BlockingIOError)
    if is_free and _is_current(descriptor, root):
        _lock_descriptors[root] = descriptor
        return True
    os.close(descriptor)
    return False


def _is_current(descriptor: int, root: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(root / STAGING))
    except FileNotFoundError:
        return False
