"""On Linux, atomically replace an open file, so that its readers retain the old content."""

import ctypes
import fcntl
import os
import stat
import sys
import tempfile
from io import FileIO

from hookkit.formatting import lease

assert sys.platform == "linux"

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def replace_by_exchange(old: FileIO, path: str, new: bytes) -> bool:
    """The caller must have a read lease on `old`, and must have compared its content."""
    status = os.fstat(old.fileno())
    if status.st_nlink != 1:
        return False  # Other hard links would retain the old content.
    directory, name = os.path.split(path)
    descriptor, temporary_path = tempfile.mkstemp(".hookkit", f".{name[:50]}.", directory)
    with FileIO(descriptor, "r+") as temporary_file:
        try:
            while new:
                new = new[temporary_file.write(new) :]
            os.fchown(descriptor, status.st_uid, status.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
            for attribute in os.listxattr(old.fileno()):
                os.setxattr(descriptor, attribute, os.getxattr(old.fileno(), attribute))
            os.fsync(descriptor)
            is_ready = not lease.is_request_denied(temporary_file, is_exclusive=True)
            swapped = (
                is_ready and _is_lease_intact(old, path) and _exchange_paths(temporary_path, path)
            )
        except OSError:
            os.remove(temporary_path)
            raise
        if not swapped or _is_lease_intact(old, temporary_path):
            os.remove(temporary_path)
            return swapped
        # A concurrent write occurred, so swap back. If a second writer has opened the temporary
        # file, do not delete it.
        if _exchange_paths(temporary_path, path) and _is_lease_intact(
            temporary_file, temporary_path
        ):
            os.remove(temporary_path)
        return False


def _is_lease_intact(file: FileIO, path: str) -> bool:
    """Whether `path` still refers to `file`, and no writer is waiting on its lease."""
    is_same = os.path.samestat(os.fstat(file.fileno()), os.stat(path))
    return is_same and fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_UNLCK


def _exchange_paths(first_path: str, second_path: str) -> bool:
    """Return False if the C library or the filesystem does not support RENAME_EXCHANGE."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    arguments = (
        _AT_FDCWD,
        os.fsencode(first_path),
        _AT_FDCWD,
        os.fsencode(second_path),
        _RENAME_EXCHANGE,
    )
    return rename is not None and bool(rename(*arguments) == 0)
