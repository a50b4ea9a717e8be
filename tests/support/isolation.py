"""Run a program in a new network namespace and, optionally, a new mount namespace."""

import json
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

from support import run_process, skip_unavailable


def get_unshare_prefix(mounts=False):
    """Return the `unshare` command prefix. Call `skip_unavailable` if it does not work."""
    words = ("unshare", "-n" if os.geteuid() == 0 else "-rn", *(["-m"] if mounts else []))
    if not _can_unshare(words):
        skip_unavailable(f"no {'mount' if mounts else 'network'} namespace can be created")
    return words


@cache
def _can_unshare(words):
    with tempfile.TemporaryDirectory() as directory:
        probe_command = ("mount", "-t", "tmpfs", "none", directory) if "-m" in words else ("true",)
        return bool(shutil.which("unshare")) and run_process(*words, *probe_command).returncode == 0


def run_session(kind, job):
    """Run a session from `offline/`, where a client can reach only loopback. Return its result."""
    program = Path(__file__).with_name("offline")
    process = run_process(
        *get_unshare_prefix(), sys.executable, "-I", program, kind, input=json.dumps(job)
    )
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)
