"""An exclusive lock between processes, which the operating system releases if its owner dies."""

import sys

from hookkit.core.system import calls
from hookkit.storage.directories import make_directory

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl


class FileLock:
    """With an empty `path`, or one that cannot be locked, the block runs without the lock."""

    def __init__(self, path: str, is_blocking: bool = True) -> None:
        self._path, self._is_blocking = path, is_blocking
        self._descriptor: int | None = None

    def __enter__(self) -> bool:
        """Return whether the lock was acquired."""
        if not self._path:
            return False
        try:
            make_directory(self._path.rpartition("/")[0])
            self._descriptor = calls.open(self._path, calls.O_RDWR | calls.O_CREAT, 0o600)
            if sys.platform == "win32":
                mode = msvcrt.LK_LOCK if self._is_blocking else msvcrt.LK_NBLCK
                msvcrt.locking(self._descriptor, mode, 1)
            else:
                mode = fcntl.LOCK_EX if self._is_blocking else fcntl.LOCK_EX | fcntl.LOCK_NB
                fcntl.flock(self._descriptor, mode)
        except OSError:
            return False
        return True

    def __exit__(self, *_: object) -> None:
        if self._descriptor is not None:
            calls.close(self._descriptor)
