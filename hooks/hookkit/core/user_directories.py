"""Locate the user's directories from the environment, without importing `os`."""

from hookkit.core import paths, system


def get_state_directory() -> str:
    environ = system.environ
    base = environ.get("XDG_STATE_HOME") or (paths.WINDOWS and environ.get("LOCALAPPDATA"))
    directory = environ.get("HOOKKIT_STATE_DIR", "").strip().removeprefix("~/")
    directory = directory or f"{base or '.local/state'}/hookkit"
    return paths.resolve_path(paths.join(get_home_directory(), directory))


def get_home_directory() -> str:
    """`paths.get_home_directory` imports `os`, so it serves only if the variable is not set."""
    home = system.environ.get("USERPROFILE" if paths.WINDOWS else "HOME")
    return paths.to_posix_path(home) if home else paths.get_home_directory()
