"""Generated programs, with real bash as the oracle. They run only a stub that logs its calls."""

import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookkit.core.errors import LimitError
from hookkit.shell.evaluate.evaluator import ShellEvaluator
from support import require_tools

STUB = "frobnicate"
quote = shlex.quote

LEAVES = [
    f"{STUB} a",
    f"\\{STUB}",
    f"'{STUB}'",
    'frob"nic"ate',
    "$'frobnic\\x61te'",
    "frob\\\nnicate",
    "{frobnicate,a}",
    f"A=1 {STUB} 2>&1",
    f"v={STUB}; $v",
    f'v=({STUB} a); "${{v[@]}}"',
    f"for v in true {STUB}; do $v; done",
    f"env -u A B=1 {STUB}",
    f"nice -n 1 timeout -s INT 9 {STUB}",
    f"command {STUB}",
    f"echo a | xargs -n 1 {STUB}",
    f"find . -maxdepth 0 -exec {STUB} {{}} \\;",
    f"echo {STUB}",
    f"command -v {STUB}",
    f"v={STUB}",
    f"{STUB}x 2>/dev/null",
    f"echo a | xargs echo {STUB}",
    f"find . -maxdepth 0 -name {STUB}",
]
EXECUTING_FORMS = [
    lambda c, n: f"true && {{ {c}\n}}",
    lambda c, n: f"false || ( {c}\n)",
    lambda c, n: f"echo a | {{ {c}\n}} | cat",
    lambda c, n: f"# it's a note\n{c}",
    lambda c, n: f"if false; then :; elif true; then {c}\nfi",
    lambda c, n: f"for i in 1; do {c}\ndone",
    lambda c, n: f"while true; do {c}\nbreak; done",
    lambda c, n: f"case a in b) ;; (a|c) {c}\n;; esac",
    lambda c, n: f"f{n}() {{ {c}\n}}; f{n}",
    lambda c, n: f'echo "a $( {c}\n) b"',
    lambda c, n: f'echo "${{unset{n}:-$( {c}\n)}}"',
    lambda c, n: f"w=( a $( {c}\n) )",
    lambda c, n: f"[[ a == $( {c}\n) ]]",
    lambda c, n: f"cat <( {c}\n)",
    lambda c, n: "echo `" + c.replace("\\", "\\\\").replace("`", "\\`") + "\n`",
    lambda c, n: f"bash -c {quote(c)}",
    lambda c, n: f"eval {quote(c)}",
    lambda c, n: f"( trap {quote(c)} EXIT )",
    lambda c, n: f"printf '%s\\n' {quote(c)} | bash",
    lambda c, n: f"bash <<< {quote(c)}",
    lambda c, n: f"bash <<'E{n}'\n{c}\nE{n}",
    lambda c, n: f"cat <<E{n}\n$(eval {quote(c)})\nE{n}" if "\\\n" not in c else c,
    lambda c, n: f"cat > s{n}.sh <<'E{n}'\n{c}\nE{n}\nbash s{n}.sh",
    lambda c, n: f'code={quote(c)}; eval "$code"',
]
QUOTING_FORMS = [
    lambda c, n: f"echo {quote(c)}",
    lambda c, n: f"cat <<'E{n}'\n{c}\nE{n}",
    lambda c, n: "true # " + c.replace("\n", " "),
    lambda c, n: f"g{n}() {{ {c}\n}}",
    lambda c, n: f"text={quote(c)}",
]


pytestmark = pytest.mark.usefixtures("require_bash")


@pytest.fixture(scope="module")
def require_bash():
    require_tools("bash")


def evaluate_script(text, cwd, language="shell"):
    evaluator = ShellEvaluator(str(cwd), {"HOME": str(cwd)}, lambda _: [], [], lambda path: "")
    evaluator.evaluate(text, language)
    return evaluator


def collect_stub_calls(program):
    """Return the stub's predicted and actual calls, each as (cwd, *arguments)."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory).resolve()
        cwd, log = root / "1/2/3/4/5/6/7/8", root / "log"
        (cwd / "here/here").mkdir(parents=True)
        (cwd / "file").touch()
        log.touch()
        (root / STUB).write_text(f'#!/bin/sh\nprintf "%s|" "$PWD" "$@" "\n" >> {quote(str(log))}\n')
        (root / STUB).chmod(0o755)
        evaluator = evaluate_script(program, cwd)
        assert not evaluator.unparsed, program
        predicted = [(c.cwd, *c.words[1:]) for c in evaluator.commands if c.name == STUB]
        subprocess.run(
            ["bash", "-c", f"PATH={quote(str(root))}:$PATH\neval {quote(program)} && true"],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
        )
        actual = [tuple(line.split("|")[:-1]) for line in log.read_text().split("\n|")[:-1]]
        return predicted, actual


@settings(max_examples=300)
@given(
    st.sampled_from(LEAVES), st.lists(st.sampled_from(EXECUTING_FORMS + QUOTING_FORMS), max_size=5)
)
def test_stub_is_detected_exactly_when_bash_runs_it(leaf, layers):
    program = leaf
    for depth, layer in enumerate(layers):
        program = layer(program, depth)
    predicted, actual = collect_stub_calls(program)
    assert bool(predicted) == bool(actual), program


REPORT_COMMAND = f'{STUB} "$a" $b "$@"'
PREAMBLE = "a=dir/one.tar.gz; b='two words'; set -- first second\n"
# The script text and the filesystem fully determine the effects of these steps.
STATIC_STEPS = [
    REPORT_COMMAND,
    f'{STUB} "${{a%.*}}" "${{a%%.*}}" "${{a#*/}}" "${{a##*.}}" "${{b/o/0}}" "${{b//[ow]/-}}"',
    f'{STUB} "${{a:1:3}}" "${{b:-none}}" "$(basename "x/y$a" .gz)" "${{@:2}}"',
    "a=x.y",
    "b=",
    'a="$b/$1"',
    "b+=' more'",
    "local a=inner",
    "local b",
    "declare b=declared",
    "export a=exported",
    "set -- other",
    'cd "$top/here"',
    'cd "$top"',
    "mkdir -p made/deep; cd made",
    "true && a=yes",
    "false && a=no",
    "! true || b=negated",
    "if false; then a=1; elif true; then a=2; else a=3; fi",
]
STATIC_FORMS = [
    "{{ {0}\n{1}\n}}",
    "( {0}\n); {1}",
    "f{n}() {{ {0}\n}}; f{n} arg; {1}",
    'f{n}() {{ local a=mine; {0}\n}}; f{n} "$b"; {1}',
    "for b in p q; do {0}\ndone; {1}",
    "{{ {0}\n}} | cat; {1}",
]
DYNAMIC_STEPS = [
    "cd here",
    "cd nowhere",
    "cd ..",
    "cd made",
    "mkdir made",
    "cd nowhere || exit",
    "cd here || return",
    "set -e",
    "[ -f file ]",
    "[ -d here ] && cd here",
    "[[ ! -e file || $a == x.y ]]",
    '[ -n "$b" -a -d nowhere ]',
    "false",
    "break",
    "continue",
]
DYNAMIC_FORMS = [
    "{{ {0}\n}} && {{ {1}\n}}",
    "{{ {0}\n}} || {{ {1}\n}}",
    "if {0}\nthen {1}\nelse b=else; fi",
    "if ! {{ {0}\n}}; then a=then; elif {1}\nthen a=elif; fi",
    "for i in 1; do while {0}\ndo {1}\nbreak 2; done; done",
    "case $a in x*) {0}\n;; *) {1}\n;; esac",
]


def build_program_strategy(steps, forms):
    def render_form(parts):
        form, first, second = parts
        return form.format(first, f"{second}\n{REPORT_COMMAND}", n=len(first + second))

    tree = st.recursive(
        st.sampled_from(steps),
        lambda children: st.tuples(st.sampled_from(forms), children, children).map(render_form),
        max_leaves=5,
    )
    return st.lists(tree, min_size=1, max_size=2).map(
        lambda parts: "top=$PWD; " + PREAMBLE + "\n".join([*parts, REPORT_COMMAND])
    )


@settings(max_examples=250)
@given(build_program_strategy(STATIC_STEPS, STATIC_FORMS))
def test_calls_equal_bash_calls_when_branches_are_static(program):
    predicted, actual = collect_stub_calls(program)
    assert predicted == actual, program


# Inside `while`, a `continue` could cause an infinite loop.
BRANCHING_PROGRAMS = build_program_strategy(
    STATIC_STEPS + DYNAMIC_STEPS, STATIC_FORMS + DYNAMIC_FORMS
).filter(lambda program: not ("while" in program and "continue" in program))


@settings(max_examples=350)
@given(BRANCHING_PROGRAMS)
def test_every_bash_call_is_predicted_with_arguments_and_cwd(program):
    predicted, actual = collect_stub_calls(program)
    assert set(actual) <= set(predicted), program


TOKENS = [
    *" \n\t;&|()<>{}[]'\"`$\\#=!*?~,-./:@%\0\u00e9\ud800",
    *"<< <<- $( ${ $(( $' && .. @( @' -c -e -rf -- -exec {} 0 1 E a x= \\x \\u".split(),
    *(
        f"{word} "
        for word in "if then fi for in do done case esac function time coproc [[ ]] rm cd pushd "
        "popd git checkout find xargs parallel env eval sh python node echo printf cat cp tee "
        "local while repeat foreach break return exit test mkdir mv basename "
        "read set shift export unset trap source pwsh psql dirname Remove-Item -Path iex".split()
    ),
]


@settings(max_examples=1500)
@given(
    st.one_of(st.text(), st.lists(st.sampled_from(TOKENS), max_size=25).map("".join)),
    st.sampled_from(["shell", "powershell"]),
)
def test_arbitrary_text_evaluates_or_raises_limit_error(text, language):
    text = text.encode(errors="replace").decode()  # As the guard does with a lone surrogate.
    try:
        evaluator = evaluate_script(text, "/nowhere", language)
    except LimitError as error:
        assert "limit of" in str(error)
    else:
        assert all(
            isinstance(word, str) for command in evaluator.commands for word in command.words
        )
