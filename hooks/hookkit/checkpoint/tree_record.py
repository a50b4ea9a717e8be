"""One conversation's state for one worktree. Like the conversation record, it is a cache."""

from hookkit.checkpoint.snapshot import Snapshot, build_snapshot
from hookkit.checkpoint.state import WorktreeState
from hookkit.core import git
from hookkit.storage.store import compute_object_id
lazy from hookkit.checkpoint.conversation import Conversation

_SAVED_FIELDS = ("baseline_time_ns", "journal_time_ns", "dirty_before_turn", "reformatted")


class WorktreeRecord:
    """Changes are relative to a baseline, which is set at the start of a turn and at each stop."""

    def __init__(self, conversation: Conversation, directory: str) -> None:
        self.conversation = conversation
        # The project directory in the worktree that contains `directory`.
        self.root = git.find_project_directory(conversation.project, directory)
        self.key = "." + compute_object_id(ascii(self.root).encode())[:12]
        self.stem = conversation.stem + self.key  # The path prefix of its files.
        self.baseline: Snapshot | None = None
        self.baseline_time_ns = 0
        self.journal_time_ns = 0  # Of the journal's last record at the baseline.
        self.state = WorktreeState(self.root)  # The latest checkpoint.
        self.latest: Snapshot | None = None  # The view of `state`.
        self.dirty_before_turn: dict[str, str] = {}  # The user's own changes, by path.
        self.reformatted: dict[str, str] = {}  # Each file's content before a stop formatted it.

    @staticmethod
    def load(conversation: Conversation, directory: str) -> WorktreeRecord:
        record = WorktreeRecord(conversation, directory)
        saved = conversation.records.load(record.stem + ".tree") if conversation.id else None
        if isinstance(saved, dict) and tuple(saved) == (*_SAVED_FIELDS, "baseline"):
            vars(record).update(saved, baseline=saved["baseline"] and Snapshot(**saved["baseline"]))
        return record

    def set_state(self, state: WorktreeState) -> None:
        self.state, self.latest = state, build_snapshot(state)

    def save_baseline(self) -> bool:
        """Make `state` the baseline. Return False if the record cannot be written."""
        self.baseline, self.baseline_time_ns = self.latest, self.state.scan_time_ns
        self.journal_time_ns = self.state.journal[-1][0] if self.state.journal else 0
        record = {name: getattr(self, name) for name in _SAVED_FIELDS}
        record["baseline"] = self.baseline and vars(self.baseline)
        return self.conversation.records.save(self.stem + ".tree", record)
