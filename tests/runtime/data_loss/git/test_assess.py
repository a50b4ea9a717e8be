"""Predictions and reports against real git. Each command runs in a copy that its test makes."""

import re
import shutil
import subprocess
from copy import copy

import pytest

from hookkit.checkpoint.calls import Call
from hookkit.checkpoint.checkpointer import Checkpointer
from hookkit.core import git
from hookkit.data_loss.git.assess import assess_git_command, assess_worktree_removal
from hookkit.data_loss.monitor import LossMonitor
from hookkit.data_loss.user_work import UserWork
from hookkit.policy.loading import Policy
from support import commit_all, run_bash, run_git_command, run_process, write_files
from support.shell_evaluation import extract_commands

# Each piece of the user's work is a word that starts with WORK, so its loss can be seen.
LINES = r"""
    git reset --hard
    git reset --hard other
    git reset --merge
    git reset --keep HEAD
    git read-tree --reset -u HEAD
    git checkout -f
    git checkout -f -b new
    git switch -f other
    git switch --discard-changes -c new main
    git checkout-index -f -a
    git checkout-index -f staged.txt
    git checkout-index -f -a --prefix=out/
    git checkout -- .
    git checkout edited.txt
    git checkout -- staged.txt
    git checkout HEAD -- staged.txt
    git checkout HEAD -- added.txt
    git checkout -- clean.txt
    git checkout -- untracked.txt
    git checkout -- edited.txt untracked.txt
    git checkout -- *.txt
    git checkout -- '*.txt'
    git checkout -- . ':!edited.txt' ':!sub'
    git checkout --theirs edited.txt
    git checkout other -- untracked.txt
    git checkout other -- clean.txt
    git checkout -- renamed.txt copy.txt
    git checkout HEAD -- copy.txt
    cd sub && git checkout .
    cd tidy && git checkout .
    cd tidy && git reset --hard
    git -C sub restore a.txt
    git --git-dir=.git --work-tree=. reset --hard
    git diff --name-only | xargs git checkout --
    git restore staged.txt
    git restore -SW staged.txt
    git restore -SW added.txt
    git restore --source=HEAD staged.txt
    git restore --source=other untracked.txt
    git rm edited.txt
    git rm -f edited.txt
    git rm -f clean.txt
    git rm -rf sub
    git rm -f --cached staged.txt
    git clean -f
    git clean -d
    git clean -fd tidy
    git clean -fdx tidy
    git clean -fX
    git clean -fd -e '*.txt'
    git clean -fd odd
    git stash list && git reset --hard
    git add -A && git checkout .
    git commit -m x edited.txt && git checkout HEAD edited.txt
    git stash drop
    git stash clear
    git stash drop 'stash@{1}'
    git stash drop 7
    git update-ref -d refs/stash
    git branch -D spike
    git branch -d spike
    git branch -D merged
    git branch -D main
    git branch -D twin-a
    git branch -D twin-a twin-b
    git branch -f spike main
    git branch -f merged spike
    git branch -M merged spike
    git branch -C merged spike
    git tag keep spike && git branch -D spike
    git switch spike && git switch main && git branch -D spike
    git checkout -B spike
    git checkout -B fresh
    git -C sub switch -C spike
    git update-ref -d refs/heads/spike
    git branch keep && git reset --hard
"""
# An earlier command makes these losses uncertain, so they are reported after the call.
REPORTED_LINES = """
    git restore --staged staged.txt && git restore staged.txt
    git reset -q && git clean -f added.txt
    git stash && git reset --hard other
    git stash -- edited.txt && git reset --hard
    git stash && git clean -fd
    git stash && git stash drop
    git stash && git stash apply && git checkout . && git stash drop
    git add -A && git reset --hard
    git add -A && git commit -m x && git reset --hard HEAD~1
    git commit -m x && git reset --hard
    git switch -c wip && git commit -am x && git switch main && git branch -D wip
    git stash pop && git checkout stashed.txt
    grep -q WORK edited.txt && git reset --hard
    git tag keep && git branch -D spike
    git tag keep && git branch -f spike main
"""
# These lose nothing, so they get neither a stop nor a notice.
HARMLESS_LINES = """
    git stash && git reset --hard
    git stash -u; git clean -fd
    git stash && git stash apply && git stash drop
    git commit -am x && git reset --hard
    git stash apply && git stash drop
    [ -d missing ] && git reset --hard; true
    git branch -D squashed
    git branch -M spike renamed
    git branch keep spike && git branch -D spike
    git stash && git merge --no-edit spike && git branch -D spike
    git stash pop && git commit -qam x
    git stash -u && git merge --squash spike && git branch -D spike
    git stash -u && git rebase main spike && git commit --amend -m x
"""
# The lines that git must refuse. All others must succeed.
EXIT_CODES = {
    "git checkout HEAD -- added.txt": 1,
    "git checkout -- untracked.txt": 1,
    "git checkout -- edited.txt untracked.txt": 1,
    "git checkout -- *.txt": 1,
    "git rm edited.txt": 1,
    "git clean -d": 128,
    "git stash drop 7": 128,
    "git branch -d spike": 1,
    "git branch -D main": 1,
}


def create_branch(repo, name, *commits):
    run_git_command(repo, "switch", "-qc", name, "main")
    for files in commits:
        write_files(repo, files)
        commit_all(repo)
    run_git_command(repo, "switch", "-q", "main")


@pytest.fixture(scope="module")
def template_repo(tmp_path_factory):
    repo = tmp_path_factory.mktemp("template")
    names = "clean edited staged stashed old copy sub/a tidy/a".split()
    write_files(
        repo, {".gitignore": "*.db\n", **{f"{name}.txt": f"{name}\n" * 3 for name in names}}
    )
    commit_all(repo)
    run_git_command(repo, "branch", "merged")
    create_branch(repo, "other", {"untracked.txt": "theirs\n", "clean.txt": "theirs\n"})
    create_branch(repo, "spike", {"spike.txt": "WORK_spike\n"})
    create_branch(repo, "twin-a", {"twin.txt": "WORK_twin\n"})
    run_git_command(repo, "branch", "twin-b", "twin-a")
    create_branch(repo, "squashed", {"one.txt": "WORK_one\n"}, {"two.txt": "WORK_two\n"})
    run_git_command(repo, "merge", "--squash", "squashed")
    commit_all(repo)
    for content in ("WORK_older_stash\n", "WORK_stash\n"):
        write_files(repo, {"stashed.txt": content})
        run_git_command(repo, "stash")
    run_git_command(repo, "mv", "old.txt", "renamed.txt")
    write_files(repo, {"staged.txt": "WORK_staged\n", "added.txt": "WORK_added\n"})
    run_git_command(repo, "add", "-A")
    shutil.copy(repo / "clean.txt", repo / "copy.txt")
    run_git_command(repo, "gc", "-q")  # Fewer files make each copy faster.
    shutil.rmtree(repo / ".git/hooks", ignore_errors=True)
    uncommitted = {"edited.txt": "WORK_edited\n", "sub/a.txt": "WORK_sub\n"}
    untracked = {"untracked.txt": "WORK_untracked\n", 'odd/caf\xe9 "a"\t.txt': "WORK_odd\n"}
    write_files(repo, {**uncommitted, **untracked, "tidy/dev.db": "WORK_ignored\n"})
    return repo


class AgentCall:
    """Does in this process what the hooks do before and after a shell call."""

    policy = None

    def __init__(self, repo, line, is_dry_run=False):
        self.repo, self.line = repo, line
        policy = copy(self.policy)
        policy.project = str(repo)
        self.checkpointer = Checkpointer(policy, "agent", True, is_dry_run)
        self.monitor = None if is_dry_run else LossMonitor(self.checkpointer, str(repo))
        self.work = UserWork(self.checkpointer, Call("agent", "", line, "Bash"))
        commands = extract_commands(line, repo)
        self.losses = losses = [
            assess_git_command(command, commands[:index], self.work)
            for index, command in enumerate(commands)
        ]
        self.files = {path.removeprefix(f"{repo}/") for loss in losses for path in loss.files}
        self.labels = [label for loss in losses for label in loss.labels]
        self.is_unknown = any(loss.is_unknown for loss in losses)
        self.has_backup = all(loss.has_backup for loss in losses)
        self.is_stopped = bool(self.files or self.labels or self.is_unknown)

    def run(self, exit_code=0):
        """Return the notices for the user."""
        self.work.find_state(str(self.repo))
        self.checkpointer.begin_call(self.work.call)
        run_bash(self.line, self.repo, exit_code)
        self.checkpointer.end_call(self.work.call)
        return self.monitor.user_notices


@pytest.fixture(scope="module", autouse=True)
def load_policy(get_shared_project):
    AgentCall.policy = Policy(str(get_shared_project("git").root))


@pytest.fixture
def repo(template_repo, tmp_path):
    repo = shutil.copytree(template_repo, tmp_path / "repo")
    run_git_command(repo, "status")
    return repo


def list_work(repo):
    """Return the markers that the worktree, the index, a ref or a stash still has."""
    script = """grep -rh --exclude-dir=.git WORK .; git grep --cached WORK
        git log -p -m --all $(git stash list --format=%H)"""
    output = subprocess.run(["sh", "-c", script], cwd=repo, capture_output=True, text=True).stdout
    return set(re.findall(r"WORK\w+", output))


def assert_stopped_if_lost(repo, line, exit_code=0):
    before, call = list_work(repo), AgentCall(repo, line, is_dry_run=True)
    run_bash(line, repo, exit_code)
    assert call.is_stopped == bool(before - list_work(repo)), (call.files, call.labels)


def split_lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.mark.parametrize("line", split_lines(LINES))
def test_stops_exactly_if_git_loses_work(repo, line):
    assert_stopped_if_lost(repo, line, EXIT_CODES.get(line, 0))


@pytest.mark.parametrize("line", split_lines(HARMLESS_LINES))
def test_harmless_line_passes_with_no_notice(repo, line):
    before, call = list_work(repo), AgentCall(repo, line)
    assert (call.is_stopped, call.run()) == (False, [])
    assert before <= list_work(repo)


@pytest.mark.parametrize("line", ["git reset --hard", "git stash clear", "git branch -D spike"])
def test_approved_loss_is_not_reported(repo, line):
    call = AgentCall(repo, line)
    call.work.call.approved.update(*((*loss.files, *loss.refs) for loss in call.losses))
    assert (call.is_stopped, call.run()) == (True, [])


@pytest.mark.parametrize("line", split_lines(REPORTED_LINES))
def test_reports_an_uncertain_loss_after_the_call(repo, line):
    before, call = list_work(repo), AgentCall(repo, line)
    assert not call.is_stopped
    assert "undo --from" in "".join(call.run())
    assert before - list_work(repo)


@pytest.mark.parametrize(
    ("script", "label", "name"),
    [
        ("git branch -D spike", "branch spike (1 commit)", "spike"),
        (
            "git branch -D spike; git reflog expire --expire=now HEAD; git gc -q --prune=now",
            "branch spike (1 commit)",
            "spike",
        ),
        ("git stash drop", 'the stash "WIP on main', "stash"),
    ],
)
def test_reports_a_ref_that_a_script_deletes(repo, script, label, name):
    call = AgentCall(repo, "make clean")
    call.line = script
    (notice,) = call.run()
    assert label in notice and re.search(rf"undo --from \w+ {name}$", notice)
    assert label in call.monitor.model_notices[0]


@pytest.mark.parametrize(
    "line", ["git reset --hard", "git rm -f a", "git restore a", "git clean -f"]
)
def test_repo_with_no_commits(tmp_path, line):
    write_files(tmp_path, {"a": "WORK_staged\n", "b": "WORK_untracked\n"})
    run_git_command(tmp_path, "init", "-q")
    run_git_command(tmp_path, "add", "a")
    assert_stopped_if_lost(tmp_path, line)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("git worktree remove trees/side", "trees/side/a"),
        ("git worktree remove trees/side", "trees/side/a.db"),
        ("git worktree remove --force side", "trees/side/new"),
        ("git worktree remove --force side", "a"),
        ("git -C trees/side reset --hard", "trees/side/a"),
        ("git submodule deinit -f module", "module/a.db"),
        ("git submodule update --force", "module/a"),
        ("git submodule update --force", "module/new"),
        ("git reset --hard", "module/a"),
        ("git reset --hard --recurse-submodules", "module/a"),
        ("git -c submodule.recurse=true checkout -- .", "module/a"),
        ("git reset --hard # submodule.recurse", "module/a"),
        ("git reset --hard --no-recurse-submodules # submodule.recurse", "module/a"),
    ],
)
def test_worktrees_and_submodules(tmp_path, line, name):
    repo, origin = tmp_path / "repo", tmp_path / "origin"
    for directory in (repo, origin):
        write_files(directory, {"a": "one\n", ".gitignore": "*.db\ntrees/\n"})
        commit_all(directory)
    if "side" in line:
        run_git_command(repo, "worktree", "add", "trees/side")
    else:
        run_git_command(repo, "submodule", "add", origin, "module")
        commit_all(repo)
    if line.endswith("# submodule.recurse"):
        run_git_command(repo, "config", "submodule.recurse", "true")
    write_files(repo, {name: "WORK_a\n"})
    is_refused = (line, name) == ("git worktree remove trees/side", "trees/side/a")
    assert_stopped_if_lost(repo, line, 128 if is_refused else 0)


def test_worktree_removal_includes_its_branch(repo, tmp_path):
    run_git_command(repo, "worktree", "add", tmp_path / "side", "spike")
    write_files(tmp_path / "side", {"notes.md": "WORK_notes\n"})
    work = AgentCall(repo, "true").work
    loss = assess_worktree_removal(f"{tmp_path}/side", work)
    assert list(loss.files) == [f"{tmp_path}/side/notes.md"]
    assert loss.labels == ["branch spike (1 commit)"]
    assert not assess_worktree_removal(str(repo), work).files


def test_content_that_only_the_index_has(repo):
    write_files(repo, {"staged.txt": "staged\n" * 3})
    assert not AgentCall(repo, "git restore staged.txt").is_stopped
    assert AgentCall(repo, "git restore -SW staged.txt").files == {"staged.txt"}


def test_assume_unchanged_file(repo):
    run_git_command(repo, "update-index", "--assume-unchanged", "clean.txt")
    assert not AgentCall(repo, "git checkout -- clean.txt", is_dry_run=True).is_stopped
    write_files(repo, {"clean.txt": "WORK_hidden\n"})
    assert_stopped_if_lost(repo, "git checkout -- clean.txt")


def test_repo_outside_the_project(repo, tmp_path):
    write_files(tmp_path / "project", {"a": "one\n"})
    commit_all(tmp_path / "project")
    call = AgentCall(tmp_path / "project", "cp a b && git -C ../repo reset --hard")
    assert (f"{repo}/edited.txt" in call.files, call.has_backup) == (True, False)
    assert not AgentCall(tmp_path / "project", "git -C ../repo restore clean.txt").is_stopped


@pytest.mark.parametrize("name", ["edited.txt", "clean.txt"])
def test_separate_git_directory(repo, tmp_path, name):
    (repo / ".git").rename(tmp_path / "history")
    call = AgentCall(repo, f"git --git-dir=../history --work-tree=. checkout -- {name}")
    assert call.is_stopped == (name == "edited.txt")


def test_resolving_or_aborting_a_conflict_passes(tmp_path):
    write_files(tmp_path, {"a": "one\n", "b": "one\n"})
    commit_all(tmp_path)
    create_branch(tmp_path, "side", {"a": "theirs\n"})
    write_files(tmp_path, {"a": "ours\n"})
    commit_all(tmp_path)
    assert run_process("git", "merge", "side", cwd=tmp_path).returncode == 1
    write_files(tmp_path, {"a": "half resolved\n"})
    for arguments in ("checkout --theirs a", "checkout -m a", "merge --abort", "reset --merge"):
        assert not AgentCall(tmp_path, "git " + arguments).is_stopped
    assert AgentCall(tmp_path, "git reset --hard").is_stopped
    run_git_command(tmp_path, "merge", "--abort")
    assert run_process("git", "rebase", "side", cwd=tmp_path).returncode == 1
    assert not AgentCall(tmp_path, "git rebase --abort").is_stopped
    write_files(tmp_path, {"b": "WORK_unrelated\n"})
    assert AgentCall(tmp_path, "git rebase --abort").files == {"b"}


@pytest.mark.parametrize("has_conflict", [False, True])
def test_applied_stash_can_be_dropped(tmp_path, has_conflict):
    write_files(tmp_path, {"a": "1\n2\n3\n4\n5\n"})
    commit_all(tmp_path)
    write_files(tmp_path, {"a": "stashed\n2\n3\n4\n5\n"})
    run_git_command(tmp_path, "stash")
    write_files(tmp_path, {"a": "newer\n2\n3\n4\n5\n" if has_conflict else "1\n2\n3\n4\nnewer\n"})
    commit_all(tmp_path)
    assert AgentCall(tmp_path, "git stash drop").is_stopped
    assert run_process("git", "stash", "apply", cwd=tmp_path).returncode == has_conflict
    if has_conflict:
        write_files(tmp_path, {"a": "a blend of both\n"})
        run_git_command(tmp_path, "add", "a")
    call = AgentCall(tmp_path, "git stash drop")
    assert not (call.is_stopped or call.run())


@pytest.mark.parametrize(
    ("line", "is_unknown"),
    [
        ('cd "$X" && git reset --hard', True),
        ("ssh host git clean -fd", True),
        ("some-lister | xargs git branch -D", True),
        ('git stash drop "$N"', True),
        ('cd "$X" && git merge --abort', False),
        ('cd "$X" && git checkout main', False),
        ("git clone url fresh && cd fresh && git reset --hard", False),
    ],
)
def test_unknown_target(template_repo, line, is_unknown):
    call = AgentCall(template_repo, line, is_dry_run=True)
    assert (call.is_unknown, call.is_stopped) == (is_unknown, is_unknown)


def test_only_the_users_work_stops_a_command(tmp_path):
    write_files(tmp_path, {"users.txt": "one\n", "agents.txt": "one\n"})
    commit_all(tmp_path)
    write_files(tmp_path, {"users.txt": "the user's edit\n"})
    AgentCall(tmp_path, "echo edit > agents.txt").run()
    call = AgentCall(tmp_path, "git reset --hard")
    assert call.files == {"users.txt"}
    assert call.work.call.targets == {f"{tmp_path}/users.txt", f"{tmp_path}/agents.txt"}
    for name, expected in (("agents.txt", False), ("users.txt", True)):
        AgentCall(tmp_path, f"git stash push {name}").run()
        assert AgentCall(tmp_path, "git stash drop").is_stopped == expected
        AgentCall(tmp_path, "git stash pop").run()
        AgentCall(tmp_path, f"git switch -c {name}; git commit -m x {name}; git switch main").run()
        assert AgentCall(tmp_path, f"git branch -D {name}").is_stopped == expected


def test_process_count(repo, monkeypatch):
    started, initialize = [], git.GitProcess.__init__

    def record_process(self, *arguments, **options):
        started.append(arguments)
        initialize(self, *arguments, **options)

    monkeypatch.setattr(git.GitProcess, "__init__", record_process)
    call = AgentCall(repo, "git status; git add -A; git commit -m x; git checkout main; git push")
    assert not (started or call.checkpointer.states)
    counts, names = [], [f"file{index}.txt" for index in range(50)]
    write_files(repo, dict.fromkeys(names, "staged\n"))
    run_git_command(repo, "add", *names)
    write_files(repo, {name: f"WORK_{name}\n" for name in names})
    for file_count in (1, 50):
        started.clear()
        line = f'for f in {" ".join(names[:file_count])}; do git checkout -- "$f"; done'
        assert len(AgentCall(repo, line, is_dry_run=True).files) == file_count
        counts.append(len(started))
    assert counts[0] == counts[1] > 0
