"""Processes that add numbered lines to a file, each with a different save strategy."""

import fcntl
import os
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

KINDS = ("append", "held descriptor", "rewrite", "rename")


@contextmanager
def run_writers(path, kinds, seed):
    """Run writers during the block. Afterwards the yielded list has each added variable's name."""
    writers = [
        subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, path, kind, f"w{seed}_{number}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for number, kind in enumerate(kinds)
    ]
    names = []
    try:
        for writer in writers:
            writer.stdout.readline()
        yield names
    finally:
        for writer in writers:
            names += writer.communicate("stop")[0].split()
    assert not any(writer.returncode for writer in writers)


def _save_lines(path, kind, lines, delay):
    if kind == "rename":
        temporary_path = Path(f"{path}.draft")
        temporary_path.write_bytes(path.read_bytes() + b"".join(lines))
        temporary_path.replace(path)
    elif kind == "rewrite":
        path.write_bytes(path.read_bytes() + b"".join(lines))
    else:
        with open(path, "ab", buffering=0) as file:
            for line in lines:
                if kind == "held descriptor":
                    delay()
                file.write(line)


def _write_until_stopped(path, kind, prefix):
    rng, names = random.Random(prefix), []
    os.set_blocking(0, False)
    print(flush=True)
    while sys.stdin.buffer.raw.read(1) is None:
        added = [f"{prefix}_{len(names) + offset}" for offset in range(rng.randint(1, 3))]
        lines = [f"{name}{' ' * rng.choice([0, 3])}=1\n".encode() for name in added]
        # The lock prevents lost updates between writers. The formatter does not acquire it.
        with open(f"{path}.turn", "w") as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX)
            _save_lines(path, kind, lines, lambda: time.sleep(rng.random() / 500))
        names += added
        time.sleep(rng.choice([0, 0.001, 0.005, 0.05]) * rng.random())
    print(*names)


if __name__ == "__main__":
    _write_until_stopped(Path(sys.argv[1]), *sys.argv[2:])
