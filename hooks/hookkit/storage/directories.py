"""Create the store's private directories."""

from hookkit.core.system import calls


def make_directory(directory: str) -> None:
    """Create `directory` and its missing ancestors with mode 0o700."""
    try:
        calls.mkdir(directory, 0o700)
    except FileExistsError:
        pass
    except FileNotFoundError:
        make_directory(directory.rpartition("/")[0])
        make_directory(directory)
