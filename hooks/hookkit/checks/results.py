"""Cache each check's result by the content that it ran on, across conversations."""

lazy from collections.abc import Iterable

from hookkit.checkpoint import snapshot
from hookkit.checkpoint.repository import SUBMODULE_MODE
from hookkit.core import git, paths
from hookkit.storage.file_times import get_path_signature
from hookkit.storage.store import compute_object_id
lazy from hookkit.checks.diagnostics import Diagnostics
lazy from hookkit.policy.sections import Check
lazy from hookkit.storage.records import RecordStore


class ResultCache:
    def __init__(self, records: RecordStore, root: str) -> None:
        self._records, self._root = records, root
        self._listings: dict[str, str | None] = {}  # `git ls-tree` output by commit.

    def compute_key(
        self,
        check: Check,
        worktree_snapshot: snapshot.Snapshot | None,
        hidden_edits: Iterable[str] = (),
    ) -> str:
        """Hash `check` and its input files. Committing the files does not change the key.

        `hidden_edits` are edited files that git does not report. The key is empty if the content is
        unknown. It is a sum of per-file hashes, so each commit's subtotal is computed only once.
        """
        total = self._sum_commit_hashes(check, worktree_snapshot) if worktree_snapshot else None
        if not worktree_snapshot or total is None:
            return ""
        for name, (head_content, content) in worktree_snapshot.contents.items():
            path = f"{worktree_snapshot.worktree_root}/{name}"
            total += self._hash_file(check, path, content)
            total -= self._hash_file(check, path, head_content)
        total += sum(
            self._hash_file(check, path, f"edited {get_path_signature(path)}")
            for path in hidden_edits
        )
        return compute_object_id(ascii([check.identity, self._root, total]).encode())

    def _hash_file(self, check: Check, path: str, content: str) -> int:
        is_submodule = content.startswith(SUBMODULE_MODE)
        if content == snapshot.ABSENT or not is_check_input(check, self._root, path, is_submodule):
            return 0
        return int(compute_object_id(f"{path}\0{content}".encode(errors="surrogateescape")), 16)

    def _sum_commit_hashes(self, check: Check, worktree_snapshot: snapshot.Snapshot) -> int | None:
        name = compute_object_id(
            ascii([check.when.patterns, self._root, worktree_snapshot.head]).encode()
        )
        file = f"{self._records.trees_directory}/{name}.sum"
        if isinstance(total := self._records.load(file), int):
            return total
        if worktree_snapshot.head not in self._listings:
            self._listings[worktree_snapshot.head] = git.run_git(
                worktree_snapshot.worktree_root, "ls-tree", "-r", "-z", worktree_snapshot.head
            )
        if (listing := self._listings[worktree_snapshot.head]) is None:
            return None
        total = 0
        for metadata, _, name in (entry.partition("\t") for entry in listing.split("\0")[:-1]):
            content = ":".join(metadata.split()[::2])
            total += self._hash_file(check, f"{worktree_snapshot.worktree_root}/{name}", content)
        self._records.save(file, total)
        return total

    def load_result(self, key: str) -> Diagnostics | None:
        """Return the diagnostics for `key`: empty for a pass, None for a cache miss."""
        result = self._records.load(self._get_result_path(key)) if key else None
        return result if isinstance(result, dict) else None

    def save_result(self, key: str, diagnostics: Diagnostics) -> None:
        if key:
            self._records.save(self._get_result_path(key), diagnostics)

    def _get_result_path(self, key: str) -> str:
        return f"{self._records.trees_directory}/{key}.result"


def is_check_input(check: Check, root: str, path: str, is_submodule: bool = False) -> bool:
    if not check.when:
        return True
    relative = paths.get_relative_path(path, root)
    if relative is None:
        return False
    # A submodule is a single entry, so any pattern that could match inside it counts.
    return check.when.matches_relative_path(relative) or (
        is_submodule and check.when.may_match_descendant(relative)
    )
