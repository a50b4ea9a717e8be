"""A temporary copy of a file, for a formatter that can only format in place."""

import atexit
import os

from hookkit.core import paths, system

_PROBE_SIZE = 1 << 16


class TemporaryCopy:
    """Has the file's name, in a new sibling directory, so that the same config applies."""

    def __init__(self, original: str, content: bytes) -> None:
        parent, _, name = original.rpartition("/")
        self._directory = f"{parent}/hookkit-copy-{os.urandom(6).hex()}"
        self._content = content
        self.path = f"{self._directory}/{name}"

    def __enter__(self) -> TemporaryCopy:
        # A signal exits the main thread, and other threads then never exit their `with` blocks.
        atexit.register(self._remove_directory)
        try:
            os.mkdir(paths.to_native_path(self._directory), 0o700)
            _create_file(self.path, self._content)
        except BaseException:
            self._remove_directory()
            raise
        return self

    def __exit__(self, *_error: object) -> None:
        self._remove_directory()

    def read(self) -> bytes:
        """Also probe for free space: some tools exit 0 when a full disk truncates their output."""
        content = system.read_bytes(paths.to_native_path(self.path))
        if content != self._content:
            _create_file(f"{self._directory}/{os.urandom(6).hex()}", os.urandom(_PROBE_SIZE))
        return content

    def _remove_directory(self) -> None:
        # shutil would do this too, but takes longer to import than some formatters take to run.
        try:
            _remove_tree(paths.to_native_path(self._directory))
        except FileNotFoundError:
            pass  # It was never created, or is already deleted.


def _create_file(path: str, content: bytes) -> None:
    with open(paths.to_native_path(path), "xb") as file:
        file.write(content)


def _remove_tree(directory: str) -> None:
    for entry in list(os.scandir(directory)):
        if entry.is_dir(follow_symlinks=False):
            _remove_tree(entry.path)
        else:
            os.unlink(entry.path)
    os.rmdir(directory)
