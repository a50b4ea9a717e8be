"""Detect file changes and read creation times from stat results."""

import sys
lazy from collections.abc import Callable
lazy from os import stat_result
lazy from typing import Any

from hookkit.core import paths
from hookkit.core.system import calls

INODE_BITS = 0xFFFFFFFF
_STABLE_AGE_NS, _COARSE_STABLE_AGE_NS = 20_000_000, 3 * 10**9
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_statx: list[Callable[[bytes], bytes]] = []  # Loaded on first use.


def get_signature(status: stat_result) -> int:
    """Return a number that changes whenever the file does. Its low bits are the inode's."""
    digest = hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return digest << 32 | status.st_ino & INODE_BITS


def is_timestamp_stable(status: stat_result, timestamp_ns: int) -> bool:
    """Whether any write after `timestamp_ns` is guaranteed to change the file's signature."""
    change_time_ns = status.st_mtime_ns if paths.WINDOWS else status.st_ctime_ns
    min_age_ns = _STABLE_AGE_NS if change_time_ns % 10**9 else _COARSE_STABLE_AGE_NS
    return timestamp_ns - change_time_ns >= min_age_ns


def stat_file(path: str) -> stat_result | None:
    try:
        return calls.lstat(paths.to_native_path(path))
    except OSError, ValueError:
        return None


def get_path_signature(path: str) -> int:
    """Return the signature of `path`, or 0 if it is missing."""
    status = stat_file(path)
    return get_signature(status) if status else 0


def get_birth_time_ns(path: str, status: stat_result) -> int | None:
    """Return the file's creation time, or None if the filesystem does not record it."""
    if birth_time := getattr(status, "st_birthtime", None):
        return int(birth_time * 1e9)
    if paths.WINDOWS:
        return status.st_ctime_ns
    try:
        if not _statx:
            _statx.append(_load_statx())
        buffer = _statx[0](path.encode(errors="surrogateescape"))
    except ImportError, OSError:
        return None
    mask, seconds, nanoseconds = (
        int.from_bytes(field, sys.byteorder) for field in (buffer[:4], buffer[80:88], buffer[88:92])
    )
    return seconds * 10**9 + nanoseconds if mask & _STATX_BTIME and seconds else None


def _load_statx() -> Callable[[bytes], bytes]:
    """Python has no `statx`. This uses `_ctypes` directly, as `ctypes` is slow to import."""
    ffi: Any = __import__("_ctypes")
    integer: Any = type("Integer", (ffi._SimpleCData,), {"_type_": "i"})
    character: Any = type("Character", (ffi._SimpleCData,), {"_type_": "c"})
    fields = {"_flags_": ffi.FUNCFLAG_CDECL, "_restype_": integer}
    function = type("Function", (ffi.CFuncPtr,), fields)(ffi.dlsym(ffi.dlopen(None), "statx"))

    def call_statx(path: bytes) -> bytes:
        buffer = (character * 256)()  # Remains zeroed if the call fails.
        function(_AT_FDCWD, path, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, buffer)
        return bytes(buffer)

    return call_statx
