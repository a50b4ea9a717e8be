"""Everyday git commands must be let through by their words alone."""

import pytest

from hookkit.data_loss.git.kinds import may_discard
from support.shell_evaluation import extract_commands

HARMLESS = (
    "status, add -A, commit -m x, diff, push -f, stash, stash pop, stash -m drop, reset HEAD~1, "
    "checkout -b x, checkout main, switch main, -C sub switch -c x, -C sub branch x, branch -d x, "
    "restore --staged a, clean -fdn, rm a, merge x, worktree add x, reset --hard --help"
)
DISCARDING = (
    "reset --har, checkout -- a, checkout -B x, switch -C x, restore -SW a, clean -fd, rm -rf a, "
    "stash -q drop, branch -df x, rebase --skip, worktree remove x, submodule deinit x"
)


@pytest.mark.parametrize("words", HARMLESS.split(", ") + DISCARDING.split(", "))
def test_may_discard(words):
    (command,) = extract_commands("git " + words)
    assert may_discard(command) == (words in DISCARDING.split(", "))
