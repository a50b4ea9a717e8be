"""A project whose hooks run on a Windows Python: this one on Windows, or else one under Wine."""

import os
import platform
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from hookkit.clients.handler_command import extract_arguments

from . import Project, require_tools, run_process, skip_unavailable

IS_WINDOWS = sys.platform == "win32"


def to_windows_path(path):
    """Return `path` as a Windows program sees it."""
    return str(path if IS_WINDOWS else PureWindowsPath("Z:", path))


class WindowsHost:
    """A machine with Python, and with neither git nor bash on its PATH."""

    def __init__(self, home):
        self.home = home
        self.environment = {"HOME": str(home), "CLAUDE_HOOKS_PYTHON": ""}
        if IS_WINDOWS:
            self.python = Path(sys.base_prefix, "python.exe")
            self.bash = Path(os.environ["PROGRAMFILES"], "Git/usr/bin/bash.exe")
            self.environment["PATH"] = rf"{self.python.parent};{os.environ['SYSTEMROOT']}\System32"
            self.environment["APPDATA"] = str(home / "AppData/Roaming")
            self.app_data = home / "AppData/Roaming"
            return
        tools = os.environ.get("HOOKKIT_TEST_WINDOWS")
        if not tools and platform.machine() != "x86_64":
            pytest.skip("Wine runs the Windows Python only on x86-64")
        if not tools:
            skip_unavailable("HOOKKIT_TEST_WINDOWS does not name a directory with a Windows Python")
        require_tools("wine", "wineserver", "flock")
        self.python = Path(tools, "python.exe")
        self.bash = Path(tools, "Library/usr/bin/bash.exe")
        prefix = Path(tools + "-wine")  # Slow to create, so it is reused across runs.
        self.environment.update(WINEPREFIX=str(prefix), WINEDEBUG="-all", LC_ALL="C.UTF-8")
        self.environment["WINEPATH"] = to_windows_path(self.python.parent)
        prefix.mkdir(exist_ok=True)
        # Wine's services would otherwise inherit the first test's pipes and block it.
        null_streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        variables = {**os.environ, **self.environment}
        for command in (["wineserver", "-p30"], ["flock", "-o", prefix, "wine", "wineboot"]):
            subprocess.run(command, env=variables, timeout=300, **null_streams)
        self.app_data = next(prefix.glob("drive_c/users/*/AppData/Roaming"))

    def run(self, *argv, env=None, **options):
        launcher = [] if IS_WINDOWS else ["wine"]
        return run_process(
            *launcher, *argv, env={**self.environment, **(env or {})}, timeout=60, **options
        )


class WindowsProject(Project):
    def __init__(self, root, windows):
        super().__init__(root)
        self.windows = windows

    def build_payload(self, event, **fields):
        return super().build_payload(event, **{"cwd": to_windows_path(self.root), **fields})

    def send_payload(self, event, text, tool="", env=None, prefix=""):
        arguments = extract_arguments(self.get_handler_command(event, tool))
        environment = {"CLAUDE_PROJECT_DIR": to_windows_path(self.root), **(env or {})}
        return self.run_cli(*arguments.split(), env=environment, input=text)

    def run_cli(self, *arguments, **options):
        command = (self.windows.python, "-I", "-S", to_windows_path(self.runtime / "__main__.py"))
        process = self.windows.run(*command, *arguments, cwd=self.root, **options)
        assert "Traceback" not in process.stderr
        return process
