"""Collect what one git command discards of the user's work."""

from hookkit.core.paths import UNKNOWN
from hookkit.data_loss.git.repository_view import find_view
from hookkit.storage.store import MAX_FILE_BYTES
lazy from hookkit.data_loss.git.repository_view import RepositoryView
lazy from hookkit.shell.programs.arguments import Arguments


class Assessment:
    def __init__(self) -> None:
        self.files: dict[str, int] = {}  # Sizes by absolute path.
        self.refs: dict[str, str] = {}  # Labels by full ref name or commit id.
        self.has_backup = True
        self.is_unknown = False

    def add_path(self, view: RepositoryView, path: str) -> None:
        """Record that everything at or below `path` is removed or overwritten."""
        view.work.call.targets.add(path)
        for file_path, version in view.list_versions(path).items():
            if not view.is_saved(file_path, version):
                self.files[file_path] = version.size
                self.has_backup &= view.has_checkpoint and version.size <= MAX_FILE_BYTES

    def add_tracked_files(self, view: RepositoryView, names: set[str], resets_index: bool) -> None:
        """Record that the files get the content of the index, or of a commit if `resets_index`."""
        repository = view.repository
        for name in (name for name in names if name in repository.unwatched):
            if "h" in view.index_tags.get(name, ""):  # Git spares a skip-worktree file.
                self.add_path(view, f"{view.root}/{name}")
        for name in (name for name in names if name in repository.changes):
            if name not in repository.submodules:
                if resets_index or "C" in view.index_tags.get(name, ""):
                    self.add_path(view, f"{view.root}/{name}")
                if resets_index:
                    self.add_staged_blob(view, name)

    def add_staged_blob(self, view: RepositoryView, name: str) -> None:
        """Record the loss of the content of `name` that only the index has."""
        path = f"{view.root}/{name}"
        in_head, in_index = view.repository.changes.get(name, (None, None))
        if not in_index or in_index == in_head or path in self.files:
            return
        is_staged_only = "C" in view.index_tags.get(name, "")
        if is_staged_only and view.is_user_blob(name, in_index[1]):
            size = int(view.repo.run_git("cat-file", "-s", in_index[1]) or 0)
            if size and in_index[1] not in view.saved_blobs:
                self.files[path] = size
                self.has_backup &= view.has_checkpoint

    def add_ref(self, view: RepositoryView, ref: str, label: str) -> None:
        self.refs[ref] = label
        self.has_backup &= view.has_checkpoint


class GitCommand:
    """A command in a known repository, and its assessment."""

    def __init__(self, args: Arguments, view: RepositoryView, follows_switch: bool) -> None:
        self.args, self.view, self.repo = args, view, view.repo
        self.operands = args.operands[args.depth :]
        self.has_unknown_operand = UNKNOWN in "".join(self.operands)
        # After an earlier `checkout` or `switch` in the line, the current branch is unknown.
        self.current_branch = "" if follows_switch else view.repository.branch
        self.assessment = Assessment()

    def build_pathspecs(self, words: list[str]) -> list[str]:
        return self.repo.build_pathspecs(self.args, words)

    def get_option_value(self, options: str) -> str:
        """`-C` and `-c` are also options of git itself, before the subcommand."""
        own_options = " ".join(filter(self.args.has_option, options.split()))
        return "".join(self.args.get_option_values(own_options)[-1:])

    def find_views(self, directories: list[str]) -> list[RepositoryView]:
        return [view for path in directories if (view := find_view(self.view.work, path, "", ""))]
