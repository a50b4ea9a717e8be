"""Restore an SQLite database, whose content also depends on its sidecar files and connections."""

import sqlite3
from contextlib import closing

from hookkit.checkpoint import sqlite
from hookkit.checkpoint.scanner import is_sqlite_file
from hookkit.core import paths
from hookkit.core.errors import HookkitError

_LOCK_TIMEOUT_SECONDS = 5


def is_database(path: str) -> bool:
    return paths.get_file_type(path) == paths.FILE and is_sqlite_file(path)


def has_pending_writes(path: str) -> bool:
    return sqlite.has_pending_writes(path) and is_database(path)


def list_sidecars(path: str) -> list[str]:
    """Return the existing files that SQLite would apply to a database at `path`."""
    return [path + suffix for suffix in ("-wal", "-shm", "-journal") if paths.exists(path + suffix)]


def overwrite_database(source_path: str, path: str) -> bool:
    """Copy a database in one transaction, so that open connections to `path` see the result.

    Return False if SQLite cannot write to `path`, as when it is missing or corrupt.
    """

    def check_status(status: int, _remaining: int, _total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise HookkitError("another program has locked the database. Stop it, and run undo")

    if not is_database(path):
        return False
    try:
        with (
            sqlite.open_read_only(source_path) as source,
            closing(
                sqlite3.connect(paths.to_native_path(path), timeout=_LOCK_TIMEOUT_SECONDS)
            ) as target,
        ):
            source.backup(target, progress=check_status)
    except sqlite3.Error:
        return False
    return True
