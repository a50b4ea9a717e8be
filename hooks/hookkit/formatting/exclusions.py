"""Find the files that are excluded from formatting by path or by content."""

import os

from hookkit.core import paths
from hookkit.core.git import GitProcess, find_worktree_root
from hookkit.core.patterns import PathPatterns
from hookkit.policy.loading import RUNTIME
lazy from hookkit.formatting.formatter import Formatter
lazy from hookkit.policy.loading import Policy

_DEFAULT_EXCLUDES = [RUNTIME, ".git", "node_modules", "vendor"]
_GENERATED_SUFFIXES = (
    *(".g.dart", ".freezed.dart", ".gr.dart", ".mocks.dart", ".pb.dart", ".pb.go", ".pb.cc"),
    *(".pb.h", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py", ".min.js", ".min.css"),
    *("/package-lock.json", "/npm-shrinkwrap.json", "/pnpm-lock.yaml"),
)
_GENERATED_MARKERS = (
    *("@generated", "file is generated", "file was generated"),
    *(
        f"{prefix}generated {suffix}"
        for prefix in ("auto", "auto-", "automatically ")
        for suffix in ("by", "from", ".")
    ),
)
_CONFLICT_MARKERS = ("<" * 7, ">" * 7, "|" * 7)
_LINE_COMMENTS = ("//", "#", "--")
_BLOCK_COMMENTS = {"/*": "*/", "<!--": "-->", '"""': '"""'}


def find_exclusion_reasons(policy: Policy, root: str, files: list[str]) -> dict[str, str]:
    """Return the exclusion reason, by path, for each of `files` that must not be formatted."""
    excluded = PathPatterns(_DEFAULT_EXCLUDES + policy.format.exclude.patterns)
    reasons = {}
    for path in files:
        if excluded.matches_relative_path(paths.get_relative_path(path, root) or ""):
            reasons[path] = "excluded"
        elif path.endswith(_GENERATED_SUFFIXES) or _has_generated_header(path):
            reasons[path] = "generated"
    files_by_worktree: dict[str, list[str]] = {}
    # A nested clone has its own ignore files, and the project's also apply.
    outer_worktree = find_worktree_root(root)
    for path in (path for path in files if path not in reasons):
        for worktree_root in filter(
            None, {outer_worktree, find_worktree_root(path.rpartition("/")[0])}
        ):
            files_by_worktree.setdefault(worktree_root, []).append(path)
    for worktree_root, worktree_files in files_by_worktree.items():
        reasons = {**_find_git_exclusions(worktree_root, root, worktree_files), **reasons}
    return reasons


def find_content_exclusion(formatter: Formatter, path: str, content: bytes) -> str | None:
    """Return the reason that formatting would corrupt `content`, or None."""
    try:
        text = paths.strip_bom(content.decode())
    except UnicodeDecodeError:
        return "not UTF-8"
    if "\0" in text:  # UTF-16 without a BOM decodes as UTF-8, with a NUL next to each letter.
        return "not UTF-8"
    if _has_conflict_markers(text):
        return "conflict markers"
    return "template tags" if formatter.would_corrupt_template(path, text) else None


def _has_conflict_markers(text: str) -> bool:
    """One marker suffices: a conflict may be partly resolved. `=======` may underline a title."""
    if not any(marker in text for marker in _CONFLICT_MARKERS):
        return False
    first_words = (line.partition(" ")[0] for line in text.splitlines())
    return any(word.startswith(_CONFLICT_MARKERS) and len(set(word)) == 1 for word in first_words)


def _has_generated_header(path: str) -> bool:
    """Check only the leading comments, because code and prose may mention generators."""
    rest, comments = paths.read_text_prefix(path, 4096).lower().lstrip(), []
    while rest.startswith((*_LINE_COMMENTS, *_BLOCK_COMMENTS)):
        opener = next((token for token in _BLOCK_COMMENTS if rest.startswith(token)), "")
        comment, _, rest = rest[len(opener) :].partition(_BLOCK_COMMENTS.get(opener, "\n"))
        comments.append(comment)
        rest = rest.lstrip()
    header = " ".join(" . ".join([*comments, ""]).replace(".", " .").replace("\n", " . ").split())
    forbids_edits = "do not edit" in header or "do not modify" in header
    return any(marker in header for marker in _GENERATED_MARKERS) or (
        forbids_edits and "generated" in header
    )


def _find_git_exclusions(worktree_root: str, root: str, files: list[str]) -> dict[str, str]:
    names = {f"./{paths.get_relative_path(path, worktree_root)}": path for path in files}
    relative_root = paths.get_relative_path(root, worktree_root)
    project = [f"./{relative_root}"] if relative_root else []
    stdin = "\0".join([*names, *project])
    processes = [
        GitProcess(worktree_root, *arguments, "-z", "--stdin", stdin=stdin)
        for arguments in (["check-ignore", "--no-index"], ["check-attr", "linguist-generated"])
    ]
    ignored, attributes = (
        os.fsdecode(git_process.read_stdout() or b"").split("\0") for git_process in processes
    )
    if project and project[0] in ignored:  # Skip a repo that ignores the entire project.
        return {}
    generated = [
        name for name, value in zip(attributes[::3], attributes[2::3]) if value in ("set", "true")
    ]
    return {
        **{names[name]: "generated" for name in generated if name in names},
        **{names[name]: "ignored by git" for name in ignored if name in names},
    }
