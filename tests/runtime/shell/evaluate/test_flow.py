"""Working directories, words and missing files on each control-flow path. Nothing is executed."""

import pytest

from hookkit.core.paths import UNKNOWN
from hookkit.shell.evaluate.evaluator import ShellEvaluator


@pytest.fixture
def find_probes(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "a.txt").touch()
    (tmp_path / "b c.txt").touch()

    def evaluate_script(text, language="shell"):
        evaluator = ShellEvaluator(
            str(tmp_path), {"HOME": "/home/me", "TMPDIR": ""}, lambda _: [], ["W"], lambda _: ""
        )
        evaluator.evaluate(text, language)
        assert not evaluator.unparsed
        return [command for command in evaluator.commands if command.name == "probe"]

    return evaluate_script


@pytest.mark.parametrize(
    ("text", "expected_directories"),
    [
        ("cd src; probe", "./src"),
        ("cd out; probe", ". ./out"),
        ("cd out && probe", "./out"),
        ("cd out || probe", "."),
        ("cd out && make || probe", ". ./out"),
        ("cd out || exit 1; probe", "./out"),
        ("cd out || { echo no; exit; }; probe", "./out"),
        ("(cd out || exit); probe", "."),
        ("if ! cd out; then exit; fi; probe", "./out"),
        ("set -e; cd out; probe", ". ./out"),
        ("bash -c 'set -euo pipefail; cd out; probe'", "./out"),
        ("bash -c 'set -e; set +e; cd out; probe'", ". ./out"),
        ("bash -c 'set -e; cd out || true; probe'", ". ./out"),
        ("set -e; bash -c 'cd out; probe'", ". ./out"),
        ("bash -ec 'cd out; probe'", "./out"),
        ("f() { cd out || return; }; f && probe", "./out"),
        ("f() { cd out || return; }; f; probe", ". ./out"),
        ("for d in x y; do (cd $d || exit; probe); done", "./x ./y"),
        ("[ -d out ] && cd out; probe", ". ./out"),
        ("[ -d src ] && cd src; probe", "./src"),
        ("[ -d out ] || mkdir out; cd out; probe", "./out"),
        ("make && mkdir out; cd out; probe", ". ./out"),
        ("mkdir -p out/x; cd out; probe", "./out"),
        ("mkdir out/x; cd out/x; probe", ". ./out/x"),
        ("rm -r src; cd src; probe", ". ./src"),
        ("rm -r src; mkdir src; cd src; probe", "./src"),
        ("rm -r src/*; cd src; probe", "./src"),
        ("cp -r src out; cd out; probe", "./out"),
        ("git clone --depth 1 host:me/tool.git; cd tool; probe", "./tool"),
        ("git worktree add -b topic out; cd out; probe", "./out"),
        ('d=$(mktemp -d); cd "$d"; probe', "/tmp/tmp.XXXXXXXXXX"),
        ('cd "$BUILD" && probe', "?"),
        ('cd "$BUILD"; probe', ". ?"),
        ("pushd src; popd; probe", "."),
    ],
)
def test_possible_working_directories_are_tracked(
    find_probes, tmp_path, text, expected_directories
):
    directories = {
        c.cwd.replace(str(tmp_path), ".").replace(UNKNOWN, "?") for c in find_probes(text)
    }
    assert directories == set(expected_directories.split())


def test_powershell_chain_updates_working_directory(find_probes, tmp_path):
    assert [c.cwd for c in find_probes("cd out && probe", "powershell")] == [f"{tmp_path}/out"]


@pytest.mark.parametrize(
    ("text", "is_missing"),
    [
        ("[ -f x ] || probe", True),
        ("! test -e x && probe", True),
        ("ls x || probe", True),
        ("[ -f x ] && exit; probe", True),
        ("[[ ! -f x && -n $FORCE ]] && probe", True),
        ("[[ ! ( -f x || -f y ) ]] && probe", True),
        ("if [ -f x ]; then :; elif [ -f y ]; then probe; fi", True),
        ("until [ -f x ]; do probe; done", True),
        ("[ -f x ] && probe", False),
        ("[ -f x ]; probe", False),
        ("[ -f x ] && make || probe", False),
        ("[[ ! -f x || -n $FORCE ]] && probe", False),
        ("[ -f x -a -f y ] || probe", False),
        ("[ -f x ] || { mv y x; probe; }", False),
    ],
)
def test_file_is_missing_only_on_branches_where_condition_implies_it(
    find_probes, tmp_path, text, is_missing
):
    assert {f"{tmp_path}/x" in command.missing_paths for command in find_probes(text)} == {
        is_missing
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("f() { local d=in; }; d=out; f; probe $d", ["out"]),
        ("g() { d=g; }; f() { local d; g; probe $d; }; d=out; f; probe $d", ["g", "out"]),
        ("f() { declare -g d=in; }; d=out; f; probe $d", ["in"]),
        ("f() { a && local d; d=in; }; d=out; f; probe $d", ["in", "out"]),
        ("readonly d=1; export d=2; probe $d", ["1"]),
        ('d=; [ -n "$d" ] && probe "$d/"', ["?/"]),
        ('d=; [ -z "$d" ] && exit; probe "$d/"', ["?/"]),
        ('d=; [ -z "$d" ] && echo empty; probe "$d/"', ["/", "?/"]),
        ("d=1; while a; do probe $d; d=2; done", ["1", "2"]),
        ('for f in *.txt; do probe "$f" "${f%.txt}.md"; done', ["a.txt a.md", "b c.txt b c.md"]),
        ('for f in *; do echo "${f%x}"; probe "$f"; done', ["*", "a.txt", "b c.txt", "src"]),
        ("x=a/b.c; probe ${x:h} ${x:t:r} ${x:e} ${=x} ${(f)x}", ["a b c a/b.c a/b.c"]),
        ("probe *(.) *.o(N) *(D)", ["* *.o * .*"]),
    ],
)
def test_possible_argument_values_are_tracked(find_probes, text, words):
    assert sorted({" ".join(c.words[1:]).replace(UNKNOWN, "?") for c in find_probes(text)}) == words


@pytest.mark.parametrize(
    ("text", "environment"),
    [
        ("set -a; W=1; set +a; probe", {"W": "1"}),
        ("set -o allexport; W=1; probe", {"W": "1"}),
        ("set -a; set +a; W=1; probe", {}),
        ("export W=1; readonly W; probe", {"W": "1"}),
        ("export W=1; export -n W; probe", {}),
        ("f() { local -x W=1; }; f; probe", {}),
    ],
)
def test_exported_variables_are_tracked(find_probes, text, environment):
    assert [command.env for command in find_probes(text)] == [environment]
