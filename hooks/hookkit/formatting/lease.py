"""Linux file leases, which block other processes' open() until the file is closed."""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`.
import sys
lazy import fcntl
lazy from io import FileIO


def is_request_denied(file: FileIO, is_exclusive: bool) -> bool:
    """Request a read lease, or a write lease if `is_exclusive`. Return True on a conflict."""
    if sys.platform == "linux":
        try:
            # The kernel signals a lease break. The default SIGIO would terminate this process.
            fcntl.fcntl(file, fcntl.F_SETSIG, _signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK if is_exclusive else fcntl.F_RDLCK)
        except BlockingIOError:
            return True
        except OSError:
            pass  # Another user owns the file, or its filesystem does not support leases.
    return False
