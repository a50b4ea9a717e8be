"""Write a formatter's result to a file, unless another process has changed the file.

After a rename, a process that is opening the file or has it open would write to an unlinked inode.
So the file is written in place under a Linux lease: the kernel grants it only while no other
process has the file open, and blocks their open() until it is released, so the write is atomic to
them. The mode, owner, attributes and links are preserved, and no temporary file needs cleanup.
Without lease support, the same steps run with the smallest possible race window.
"""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`.
import errno
import os
import sys
import time
lazy from io import FileIO

from hookkit.core import paths
from hookkit.formatting import lease
lazy from hookkit.formatting.rename_exchange import replace_by_exchange

if sys.platform != "win32":
    import fcntl


_MAX_ATTEMPTS = 10
_RETRY_DELAY_SECONDS = 0.002  # Most programs close the file within this time.
_TERMINATION_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT")


def replace_if_unchanged(path: str, expected: bytes, new: bytes) -> bool:
    """Return False if another process changed or deleted the file, or has it open for writing.

    After an OSError the file is unchanged. Only the main thread may call this.
    """
    path = paths.to_native_path(path)
    try:
        for _ in range(_MAX_ATTEMPTS):
            with open(path, "r+b", buffering=0) as file:
                if not lease.is_request_denied(file, is_exclusive=True) and _try_lock(file):
                    return _replace_in_place(file, path, expected, new)
            # The jitter prevents two hooks from colliding repeatedly.
            time.sleep(_RETRY_DELAY_SECONDS + time.monotonic_ns() % 1000 / 1e6)
        return sys.platform == "linux" and _replace_open_file(path, expected, new)
    except FileNotFoundError:
        return False


def _replace_open_file(path: str, expected: bytes, new: bytes) -> bool:
    """A pager or a running script has the file open, and must not read partly changed content."""
    with open(path, "rb", buffering=0) as file, _DeferredSignals():
        if lease.is_request_denied(file, is_exclusive=False) or not _try_lock(file):
            return False
        return file.read() == expected and replace_by_exchange(file, path, new)


def _try_lock(file: FileIO) -> bool:
    if sys.platform != "win32":
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError:
            pass  # The filesystem does not support locks.
    return True


def _replace_in_place(file: FileIO, path: str, expected: bytes, new: bytes) -> bool:
    size = max(len(expected), len(new))
    _require_free_space(file, path, size)
    with _DeferredSignals():
        if file.read() != expected:
            return False
        try:
            # Extend the file first, because that step can fail with ENOSPC. Padding with newlines
            # leaves an equivalent file even after a SIGKILL between two steps.
            _write_bytes(file, len(expected), b"\n" * (size - len(expected)))
            _write_bytes(file, 0, new.ljust(size, b"\n"))
        except OSError:
            file.truncate(len(expected))
            file.seek(0)
            if file.read() != expected:
                _write_bytes(file, 0, expected)
            raise
        if os.fstat(file.fileno()).st_size == size:  # Without a lease, a writer may have appended.
            file.truncate(len(new))
    # A save by rename ignores the lease. It takes precedence, because we wrote to the old inode.
    return os.path.samestat(os.fstat(file.fileno()), os.stat(path))


def _require_free_space(file: FileIO, path: str, size: int) -> None:
    """On a copy-on-write filesystem, both overwriting and rolling back need free space."""
    if sys.platform != "win32":
        statistics = os.fstatvfs(file.fileno())
        if statistics.f_blocks and statistics.f_bavail * statistics.f_frsize < 2 * size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)


def _write_bytes(file: FileIO, offset: int, content: bytes) -> None:
    file.seek(offset)
    while content:
        content = content[file.write(content) :]


class _DeferredSignals:
    """Defers signals until the block exits. A mask would not work: any thread may receive them."""

    def __enter__(self) -> None:
        self._received: list[int] = []
        numbers = [
            getattr(_signal, name) for name in _TERMINATION_SIGNALS if hasattr(_signal, name)
        ]
        self._handlers = {number: _signal.signal(number, self._record_signal) for number in numbers}

    def _record_signal(self, number: int, _frame: object) -> None:
        self._received.append(number)

    def __exit__(self, *_error: object) -> None:
        for number, handler in self._handlers.items():
            _signal.signal(number, handler)
        for number in self._received:
            _signal.raise_signal(number)
