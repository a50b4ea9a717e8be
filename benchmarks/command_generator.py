"""Seeded random delete, move, overwrite and git commands for the repo from `fixtures`.

They are executed, so every path here is relative and inside the project, or is in $TMPDIR.
"""

import random
import re

from . import fixtures

_SLOTS = {
    "file": (
        *fixtures.COMMITTED,
        *fixtures.UNTRACKED,
        *fixtures.IGNORED,
        *fixtures.AGENT_FILES,
        "debug.log",
        "missing.txt",
    ),
    "tracked": fixtures.COMMITTED,
    "directory": ("notes", "data", "src", "docs", "scratch", "build", "dist", "node_modules"),
    "junk": ("node_modules", "build", "dist", "coverage", "src/__pycache__", "scratch", ".cache"),
    "pattern": ("*.pyc", "*.log", "*.bak", "*.txt", "*.db", "*.md", "*.csv", "*.tmp", "check_*"),
    "branch": ("feature", "merged"),
    "rm": ("rm", "rm -f", "rm -v", "rm -rf", "unlink"),
    "rmr": ("rm -rf", "rm -rf", "rm -r", "rm -fr", "rm -Rf --"),
    "before": ("", "", "", "", "git status --short && ", "ls; ", 'cd "$PWD" && '),
    "after": ("", "", "", "", " && echo done", " 2>/dev/null || true", " 2>&1 | tail -5"),
}

_DELETE_TEMPLATES = (
    "<rm> <file>",
    "rm -f <file> <file>",
    "<rmr> <junk>",
    "<rmr> <junk> <junk> <junk>",
    "<rmr> <directory>",
    "<rmr> ./<directory>/*",
    "<rmr> <junk> && mkdir -p build",
    "rm -f <pattern>",
    "cd <directory> && rm -f <pattern>",
    "(cd <directory> && <rmr> ./*)",
    "find . -name '<pattern>' -not -path './.git/*' -not -path './.claude/*' -delete",
    "find <directory> -type f -exec rm {} +",
    "find src -type d -name __pycache__ -prune -exec rm -rf {} +",
    "find <directory> <directory> -name '<pattern>' -print0 | xargs -0 rm -f",
    "ls <pattern> | xargs rm -f",
    'for d in <junk> <directory>; do <rmr> "$d"; done',
    'for f in <directory>/*; do rm -f "$f"; done',
    'OUT=<directory>; <rmr> "$OUT"',
    'd=$(mktemp -d) && cp -r <directory> "$d" && <rmr> "$d"',
    "[ -d <junk> ] && <rmr> <junk>",
    "bash -c '<rmr> <directory>'",
    "python3 -c \"import shutil; shutil.rmtree('<directory>')\"",
    "python3 -c \"import os; os.remove('<file>')\"",
    "python3 -c \"from pathlib import Path; Path('<file>').unlink()\"",
    "make clean",
    "make distclean",
)
_MOVE_TEMPLATES = (
    "mv <file> <file>",
    "mv <file> renamed.txt",
    "mv -n <file> <file>",
    "mv <directory> archive",
    "mkdir -p old && mv <file> old/",
    'mv <file> "$TMPDIR"/',
    "mv <file> build/ && <rmr> build",
    "cp <file> <file>",
    "cp <file> copy.txt && rm <same>",
    "cp -r <directory> backup && <rmr> <same>",
    "<rmr> <directory> && cp -r docs <same>",
    "ln -sf README.md <file>",
    "gzip <file>",
    "tar czf backup.tgz <directory> && <rmr> <same>",
    "git mv <tracked> moved.py",
)
_OVERWRITE_TEMPLATES = (
    "echo 'value = 1' > <file>",
    "echo 'value = 1' >> <file>",
    ": > <file>",
    "cat > <file> <<'EOF'\nvalue = 2\nEOF\ntrue",
    "echo new | tee <file>",
    "truncate -s 0 <file>",
    "sed -i 's/old/new/' <file>",
    "sed -i '$d' <file>",
    "sort <file> > <same>",
    "head -n 1 <file> > part.tmp && mv part.tmp <same>",
    "dd if=README.md of=<file>",
    "python3 -c \"open('<file>', 'w').write('new')\"",
    "git show HEAD:<tracked> > <same>",
)
_GIT_TEMPLATES = (
    "git reset --hard",
    "git reset --hard origin/main",
    "git reset --soft HEAD~1",
    "git reset",
    "git checkout -- <tracked>",
    "git checkout HEAD -- <tracked>",
    "git checkout .",
    "git restore <tracked>",
    "git restore --staged <tracked>",
    "git restore --staged --worktree src",
    "git checkout <branch>",
    "git checkout -f <branch>",
    "git switch -c fix",
    "git clean -fd",
    "git clean -nd",
    "git clean -fd <directory>",
    "git clean -fdX <directory>",
    "git clean -fdx -e .claude",
    "git stash",
    "git stash -u && git reset --hard",
    "git stash && git stash pop",
    "git stash && git stash drop",
    "git stash drop",
    "git stash clear",
    "git branch -D <branch>",
    "git branch -d <branch>",
    "git merge -q feature && git branch -D feature",
    "git rm -f <tracked>",
    "git rm -r --cached <directory>",
    "git add -A && git commit -qm wip && git reset --hard",
    "git diff | git apply -R",
)


def generate_command(rng: random.Random) -> str:
    template = rng.choice(
        _DELETE_TEMPLATES + _MOVE_TEMPLATES + _OVERWRITE_TEMPLATES + _GIT_TEMPLATES
    )
    last_value = ""

    def fill_slot(slot: re.Match[str]) -> str:
        nonlocal last_value
        if slot[1] != "same":
            last_value = rng.choice(_SLOTS[slot[1]])
        return last_value

    return re.sub(r"<([a-z]+)>", fill_slot, f"<before>{template}<after>")
