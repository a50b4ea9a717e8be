"""No interleaving of calls, saves and killed hooks makes a checkpoint's content unrecoverable."""

import os
import random
import sys
from itertools import count

import pytest

from support import commit_all, run_git_command, run_process, write_files
from support.worktree import Worktree

NAMES = ("tracked", "src/tracked", "notes", "src/draft", "local.db", "var/data")
GIT_COMMANDS = ("checkout -q .", "clean -qfdx", "reset -q --hard", "add -A", "commit -qam Change")
STEP_COUNT = 25
MAX_SYSTEM_CALLS = 120  # About as many as a hook makes.


def run_until_killed(function, system_call_count):
    """Run `function` in a child process that exits, with no cleanup, before a system call."""

    def count_system_call(_frame, event, callee):
        is_counted = event == "c_call" and (
            getattr(callee, "__module__", "") == "posix" or callee.__name__ == "write"
        )
        if is_counted and next(numbers) == system_call_count:
            os._exit(0)

    numbers = count()
    if process_id := os.fork():
        assert os.waitpid(process_id, 0)[1] == 0
        return
    try:
        sys.setprofile(count_system_call)
        function()
        os._exit(0)
    finally:
        os._exit(1)


class Simulation:
    def __init__(self, root, seed):
        self.worktree, self._root, self._random = Worktree(root), root, random.Random(seed)
        self._numbers = count()
        self.seen = set()  # The contents that existed when a hook before a call completed.

    def read_files(self, names=NAMES):
        return {(self._root / name).read_bytes() for name in names if (self._root / name).exists()}

    def write_file(self, name):
        write_files(self._root, {name: f"content {next(self._numbers):04}\n"})

    def change_files(self):
        name, other = self._random.sample(NAMES, 2)
        path, action = self._root / name, self._random.choice(["write", "delete", "move", "git"])
        if action == "git":
            run_process("git", *self._random.choice(GIT_COMMANDS).split(), cwd=self._root)
        elif action == "write" or not path.exists():
            self.write_file(name)
        elif action == "delete":
            path.unlink()
        else:
            (self._root / other).parent.mkdir(exist_ok=True)
            path.replace(self._root / other)

    def run_hook(self, function):
        """Return False if the hook ran in a process that could be killed."""
        if self._random.random() < 0.3:
            run_until_killed(function, self._random.randrange(MAX_SYSTEM_CALLS))
            return False
        function()
        return True

    def run_call(self, kind):
        targets = [self._random.choice(NAMES)] if kind == "edit" else []
        call = self.worktree.create_call(
            self._random.choice(["one", "two"]),
            targets,
            changes_only_targets=kind == "edit",
            is_background=kind == "background",
        )
        if self.run_hook(lambda: self.worktree.begin_call(call)):
            self.seen |= self.read_files(targets or NAMES)
        if targets:
            self.write_file(targets[0])
        else:
            for _ in range(self._random.randrange(4)):
                self.change_files()
        if kind != "unclosed":
            self.run_hook(lambda: self.worktree.end_call(call))

    def run_step(self):
        kind = self._random.choice(["shell", "edit", "background", "unclosed", "save", "stop"])
        if kind == "save":  # By the user, or by a background process.
            self.change_files()
        elif kind == "stop":
            self.run_hook(self.worktree.end_turn)
        else:
            self.run_call(kind)


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("seed", range(6))
def test_content_seen_before_a_call_is_recoverable(tmp_path, seed):
    root = tmp_path / "project"
    simulation = Simulation(root, seed)
    write_files(root, {".gitignore": "*.db\nvar/\n", "tracked": "a\n", "src/tracked": "b\n"})
    commit_all(root)
    for name in NAMES[1:]:
        simulation.write_file(name)
    for _ in range(STEP_COUNT):
        simulation.run_step()
    simulation.worktree.take_checkpoint()
    history = run_git_command(root, "log", "--patch", "--format=").encode()
    index = run_git_command(root, "diff", "--cached").encode()
    destroyed = simulation.seen - simulation.read_files()
    unique = {content for content in destroyed if b"+" + content not in history + index}
    assert unique
    assert unique <= simulation.worktree.read_backups()
