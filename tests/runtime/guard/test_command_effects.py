"""The file effects of commands. Only the comparison with cp and mv executes a command."""

import subprocess

import pytest

from hookkit.guard.effects.commands import get_file_effects
from support import commit_all, run_git_command, write_files
from support.shell_evaluation import extract_commands

FILES = ("a.txt", "b.txt", "src/app.py", "src/.hidden", "out/old", "docs/a.md", "web/a.js")


def get_affected_paths(line, directory, predicate):
    effects = [
        effect
        for command in extract_commands(line, directory)
        for effect in get_file_effects(command)
    ]
    return {effect.raw_path for effect in effects if predicate(effect.operation)}


@pytest.mark.parametrize(
    ("line", "is_printed"),
    [
        ("git show --stat -p -- key", True),
        ("git show --stat HEAD:key", True),
        ("git show :key", True),
        ("git log -U3 -- key", True),
        ("git log -L1,5:key", True),
        ("git log --stat -- key", False),
        ("git diff --stat -- key", False),
        ("git -c color.ui=never diff --stat -- key", False),
        ("git diff --name-only -p -- key", False),
        ("git grep --name-only A -- key", False),
        ("openssl rsa -in key -noout -text", True),
        ("openssl rsa -in key -pubout -text", True),
        ("openssl rsa -in key -noout -modulus", False),
        ("openssl x509 -in key -noout -text", False),
        ("grep --silent A key", False),
        ("ggrep A key", True),
        ("rg --count-matches A key", False),
        ("rg -L A key", True),
        ("diff -r -x key a b", False),
        ("diff -q key b", False),
        ("diff key b", True),
        ("jq -n --rawfile a key .", True),
        ("jq -n --arg a key .", False),
        ("curl -F 'f=<key' x", True),
        ("curl -F 'f=@key;type=text/plain' x", True),
        ("curl --data-urlencode f@key x", True),
        ("curl -H @key x", True),
        ("curl -d f=@key x", False),
        ("curl --data-raw @key x", False),
        ("git --new 1 diff key", True),
        ("deno eval 'Deno.readTextFileSync(\"key\")'", True),
        ("bun -e 'Bun.file(\"key\").text()'", True),
    ],
)
def test_read_effect_requires_printed_content(line, is_printed):
    assert (
        "key" in get_affected_paths(line, "/project", lambda operation: operation.reads)
    ) == is_printed


def test_quiet_option_does_not_suppress_write_effect():
    line = "openssl rsa -in a -pubout -out b"
    assert get_affected_paths(line, "/project", lambda operation: operation.destroys) == {"b"}


@pytest.mark.parametrize(
    "line",
    [
        "cp a.txt new",
        "cp a.txt out",
        "cp *.txt out/",
        "cp a.t* out",
        "cp -r src out",
        "cp -r src new",
        "cp -r src/. out",
        "mv src/ out",
        "mv a.txt b.txt out",
        "ln -s src/app.py",
    ],
)
def test_predicted_targets_match_real_programs(tmp_path, line):
    write_files(tmp_path, dict.fromkeys(FILES, "x"))
    predicted = get_affected_paths(
        line, tmp_path, lambda operation: operation.changes and not operation.removes
    )
    before = set(tmp_path.rglob("*"))
    subprocess.run(["bash", "-c", line], cwd=tmp_path, check=True)
    created = set(tmp_path.rglob("*")) - before
    assert {tmp_path / path for path in predicted} == {
        p for p in created if p.parent not in created
    }


@pytest.mark.parametrize(
    ("line", "targets"),
    [
        ("cp -t out a.txt b.txt", {"out/a.txt", "out/b.txt"}),
        ("cp -rT src out", {"out/app.py", "out/.hidden"}),
        ("cp --parents src/app.py out", {"out/src/app.py"}),
        ("cp -n a.txt b.txt", set()),
        ("mv -T src out", {"src", "out"}),
        ("ln -s a.txt b.txt", set()),
        ("ln -sf a.txt b.txt", {"b.txt"}),
        ("rsync -a src new", {"new/src"}),
        ("rsync -a src/ out", {"out/app.py", "out/.hidden"}),
        ("rsync -a --delete src out", {"out/src", "out/src/*"}),
        ("rsync -a --delete src/ out/", {"out/app.py", "out/.hidden", "out/*"}),
        ("scp host:a.txt out", {"out/a.txt"}),
    ],
)
def test_transfer_reports_destroyed_paths(tmp_path, line, targets):
    write_files(tmp_path, dict.fromkeys(FILES, "x"))
    assert get_affected_paths(line, tmp_path, lambda operation: operation.destroys) == targets


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    root = tmp_path_factory.mktemp("repository")
    run_git_command(root, "init")
    write_files(root, dict.fromkeys((*FILES, "feature/flag.js"), "x"))
    commit_all(root)
    run_git_command(root, "branch", "docs")
    run_git_command(root, "update-ref", "refs/remotes/origin/web", "HEAD")
    (root / "b.txt").unlink()
    return root


@pytest.mark.parametrize(
    ("arguments", "restored"),
    [
        ("src", {"src"}),
        ("feature/flag.js", {"feature/flag.js"}),
        ("a.txt b.txt", {"a.txt", "b.txt"}),
        ("b.txt", {"b.txt"}),
        ("docs a.txt", {"a.txt"}),
        ("docs", set()),
        ("web", set()),
        ("alice/chart.js", set()),
        ("--conflict merge docs", set()),
        ('"$BRANCH"', set()),
    ],
)
def test_checkout_operand_is_classified_as_path_or_ref(repository, arguments, restored):
    assert (
        get_affected_paths(
            f"git checkout {arguments}", repository, lambda operation: operation.destroys
        )
        == restored
    )
