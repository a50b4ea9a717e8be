"""Bound the store of a project that has no `undo`, and so no eviction."""

import os
import time
from contextlib import suppress

from hookkit.checkpoint.state import WorktreeState
from hookkit.storage.store import RAW_SUFFIX, Store

_MIN_AGE_SECONDS = 24 * 60 * 60  # A newer object may be the baseline of a running turn.


def delete_unreferenced_objects(store: Store) -> None:
    """Do nothing if the store has entries, from a time when `undo` was installed."""
    if os.path.exists(f"{store.directory}/entries"):
        return
    with suppress(OSError):  # A directory is missing, or another hook is cleaning it.
        referenced: set[str] = set()
        for entry in list(os.scandir(f"{store.directory}/checkpoints")):
            if state := WorktreeState.load(entry.path):
                referenced |= state.list_content_ids()
        for entry in list(os.scandir(f"{store.directory}/contents")):
            is_referenced = entry.name.removesuffix(RAW_SUFFIX) in referenced
            if not is_referenced and time.time() - entry.stat().st_mtime > _MIN_AGE_SECONDS:
                os.remove(entry.path)
