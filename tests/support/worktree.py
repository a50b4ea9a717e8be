"""Take the checkpoints of a real worktree in the test process, as the hooks do."""

from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

from hookkit.checkpoint.calls import Call
from hookkit.checkpoint.checkpointer import Checkpointer
from hookkit.undo.entries import list_entry_names, read_entry
from hookkit.undo.recording import record_diff
from support import run_bash

_call_numbers = count()


class Worktree:
    """Each method that takes a checkpoint uses a new `Checkpointer`, like a new hook process."""

    def __init__(self, root, includes_ignored=True):
        self.root, self._includes_ignored = root, includes_ignored

    def create_checkpointer(self, conversation_id="one"):
        policy = SimpleNamespace(
            project=str(self.root),
            guards=SimpleNamespace(rebuildable=[], packs=[]),
            load_cached=lambda _name, _files, build: build(),
        )
        checkpointer = Checkpointer(policy, conversation_id, self._includes_ignored)
        checkpointer.listeners.append(lambda diff: record_diff(checkpointer.store, diff, set()))
        return checkpointer

    def take_checkpoint(self):
        checkpointer = self.create_checkpointer()
        return checkpointer.take_checkpoint(checkpointer.find_root(str(self.root)))

    def end_turn(self):
        self.take_checkpoint()
        self.create_checkpointer().close_calls(keeps_background=True)

    def create_call(self, conversation_id="one", targets=(), **fields):
        call = Call(conversation_id, "", str(next(_call_numbers)), "Bash")
        call.roots = [self.create_checkpointer().find_root(str(self.root))]
        call.targets = {f"{self.root}/{name}" for name in targets}
        vars(call).update(fields)
        return call

    def begin_call(self, call):
        checkpointer = self.create_checkpointer(call.conversation_id)
        state = checkpointer.get_checkpoint(call.roots[0], call)
        checkpointer.begin_call(call)
        return state

    def end_call(self, call):
        return self.create_checkpointer(call.conversation_id).end_call(call)

    @contextmanager
    def agent_call(self, **fields):
        """Yield a list that has the call's diffs after the block."""
        call, diffs = self.create_call(**fields), []
        self.begin_call(call)
        yield diffs
        diffs += self.end_call(call)

    def run_as_user(self, line):
        run_bash(line, self.root)

    def run_as_agent(self, line, **fields):
        with self.agent_call(**fields) as diffs:
            run_bash(line, self.root)
        return {change.name: change for diff in diffs for change in diff.changes}

    def get_owner(self, name):
        """Return "user", "agent", or "nobody" for a file whose deletion would lose no work."""
        version = self.take_checkpoint().get_version(name)
        if not (version and version.is_user_work("")):
            return "nobody"
        return "user" if version.is_user_work("one") else "agent"

    def read_backups(self):
        """Return the content of each file version in the store's entries."""
        store = self.create_checkpointer().store
        entries = [read_entry(store, name) for name in list_entry_names(store)]
        content_ids = {item.content_id for entry in entries for item in entry.items}
        return {store.read_object(content_id) for content_id in content_ids if content_id}
