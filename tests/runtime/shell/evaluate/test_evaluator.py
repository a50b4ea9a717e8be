"""Commands that bash would run are evaluated, and data is not. Nothing here is executed."""

import pytest

EXECUTING_TEMPLATES = r"""
X=1 Y="a b" @
! @
time @
time -p @
time ( @ )
/usr/bin/time -f %e @
coproc @
coproc job { @; }
true && false || @
a | b |& @ &
{ @; } > log 2>&1
((echo a); @)
if a; then b; elif c; then @; else d; fi
if @; then :; fi
while read -r x; do @; done < list
until a; do @; done
for ((i = 0; i < 3; i++)); do @; done
for x do @; done
select x in a; do @; done
case $x in a|b) c ;; (d) @ ;& *) e ;; esac
case $(@) in a) ;; esac
echo $(case x in x) @ ;; esac)
f() { @; }; f
function f { @; }; f
function f() ( @ ); f
f() { "$@"; }; f @
f() { @; }; "$1"
f() { @; }; trap f EXIT
f() { @; }; export -f f; ls | xargs bash -c f
run() { local c=$1; shift; "$c" "$@"; }; run @
[[ -n $(@) ]]
[[ a < b && $x =~ ^(a|b)$ ]] && @
(( n = $(@) + 1 ))
echo $(( 1 << 2 )); @
echo $(( $(@) ))
echo $((@) | wc)
a=(1 "$(@)")
a[$(@)]=1
declare -a a=(1 2); @
echo "${x:-$(@)}"
echo "${x:-'$(@)'}"
echo ${x/a/`@`}
echo "a `@` b"
echo `echo \`@\``
echo a#b; @
echo $#; @
echo ${#a[*]}; @
echo 'a\'; @
echo $'a\'b'; @
echo "a\"b" "$(echo ")")"; @
diff <(@) b
tee >(@)
cat <<< "$(@)"
> "$(@)"
2>/dev/null @
{fd}>log @
ls !(a|b); @
cat <<E⏎$(@)⏎E
cat <<E⏎it's '$(@)'⏎E
cat <<-E⏎	a⏎	E⏎@
cat <<A <<'B'⏎a⏎A⏎b⏎B⏎@
cat <<E && @⏎a⏎E
x=$(cat <<'E'⏎)'⏎E⏎); @
x=$(cat <<E⏎a⏎E); @
echo $( # it's )⏎@⏎)
a &&⏎# why⏎@
sudo -E -u root -- @
sudo -nu root A=1 @
env -i -u A B=1 @
env - @
env -S '@'
command -p @
builtin exec -a name @
nice -n 5 nohup stdbuf -oL ionice -c 3 @
nice -10 @
timeout -k 5 --signal KILL 10s @
flock /tmp/lock -c '@'
flock -w 3 /tmp/lock @
su root -c '@'
watch -n 1 '@'
watch -x @
busybox @
xargs -0 -n 1 -P4 @
xargs -I% sh -c '@ %'
xargs -i @ {}
parallel -j 4 @ ::: a b
parallel ::: 'echo a' '@'
find . -name a -exec echo {} \; -execdir @ {} +
find . -ok sh -c '@ "$1"' _ {} ';'
fd -e o -x @
uv run --python 3.12 --with a @
uv --directory sub run -- @
uvx --from a @
npx -y -p a @
npx -c '@'
npm exec -- @
pnpm --filter web exec @
poetry run @
conda run -n base @
nix develop .#ci -c @
arch -x86_64 @
npx lerna exec -- @
adb shell @
bash -lc '@'
bash -e -o pipefail -c -- '@'
bash -euo pipefail -c '@'
sh -c 'sh -c "@"'
sh -c '"$@"' _ @
/bin/zsh -c "cd $DIR && @"
eval @
eval "$(echo '@')"
eval "$(cat <<'E'⏎@⏎E⏎)"
trap -- '@' EXIT INT
echo '@' | sh
echo -e 'a\n@' | sudo bash -s
printf '%s\n' a '@' | bash -
{ echo a; b; echo '@'; } | tee log | sh
cat <<'E' | bash⏎@⏎E
bash <<< '@'
bash <(echo '@')
source /dev/stdin <<< '@'
echo '@' > s.sh; sh s.sh
echo '@' > s.sh; sh < s.sh
echo '@' >> s.sh; cat s.sh | sh
cat > d/s.sh <<'E'⏎#!/usr/bin/env bash⏎@⏎E⏎chmod +x d/s.sh && cd d && ./s.sh
echo '@' | tee a.sh; mv a.sh b.sh; . ./b.sh
c='@'; $c
c='@'; eval "$c"
export c='@'; sh -c '$c'
c=(@); "${c[*]}" x; ${c[*]}
c=ls; test -e a && c='@'; $c
for c in ls '@'; do $c; done
set -- @; "$@"
${CMD:-@}
$(echo @)
ssh -p 22 host '@'
ssh host <<E⏎@⏎E
docker exec -it -u root web @
docker compose run --rm web sh -c '@'
kubectl exec -n a pod -c web -- @
git submodule foreach '@'
git rebase -x '@' main
python3 -c "import os; os.system('@')"
python3.12 -Bc 'import subprocess as s; s.run("@", shell=True)'
python - <<'E'⏎import subprocess⏎subprocess.check_call("@".split())⏎E
node -e "require('child_process').execSync('@')"
python3 -c "import os; os.system('@ %s' % a)"
perl -e 'system("@")'
pwsh -NoProfile -Command "@"
@; echo "unclosed
false && @
exit; @
$SUDO @
repeat 3 @
repeat 3 do @; done
=@
for f (a b) @
for f in a b; @
foreach f (a b)⏎@⏎end
ls *.txt(N) *(.); @
a &! @
a &| @
a >! log; @
diff =(@) b
{ a } always { @ }
() { @ }
function { @; } a b
"""

NON_EXECUTING_TEMPLATES = r"""
echo @
"$PRINT" @
repeat 3 echo @
echo '$(@)' "\$(@)" \`@\`
echo a # ; @
echo "a; @"
echo a\; @
echo a \⏎@
: @
x='@'
x=(@)
x='@'; echo $x
x='@'; x=ls; $x
(x='@'); $x
x='@'; sh -c '$x'
f() { @; }
alias x='@'
case '@' in '@') ;; esac
[[ $x == '@' ]]
for w in @; do echo $w; done
cat <<E⏎@⏎E
cat <<'E'⏎$(@)⏎E
cat <<\E⏎`@`⏎E
cat <<E⏎\$(@)⏎ E⏎@⏎E
cat > s.sh <<E⏎@⏎E
echo '@' > s.sh; cat s.sh; bash -n s.sh
echo '@' > s.sh; echo ls > s.sh; sh s.sh
echo '@' | grep x
echo '@' | sh -c cat
echo '@' | xargs echo
sh -c 'echo "$@"' _ @
sh -c "echo '@'"
command -v @
sudo -l @
which @
man @
find . -name '@'
find . -exec echo @ \;
xargs -I '@' echo
timeout 5 echo @
trap 'echo @' EXIT
git commit -m '@' -m "$(cat <<'E'⏎Don't run `@` (ever⏎E⏎)"
python3 .claude/hooks/hookkit explain '@'
python3 -c "print('os.system(\"@\")')"
python3 - <<'E'⏎# os.system('@')⏎open('a', 'w').write('@')⏎E
node -e "console.log('exec(\"@\")')"
node -e "/a/.exec('@')"
ssh host echo @
eval "$(pyenv init -)"
"""


def expand_templates(table):
    lines = table.strip().replace('"$@"', "\1").replace("@", "rm -rf x").replace("\1", '"$@"')
    return [line.replace("⏎", "\n") for line in lines.split("\n")]


@pytest.mark.parametrize("command", expand_templates(EXECUTING_TEMPLATES))
def test_a_command_that_would_run_is_denied(get_shared_project, command):
    assert get_shared_project("rm_rf").evaluate_command(command) == "deny"


@pytest.mark.parametrize("command", expand_templates(NON_EXECUTING_TEMPLATES))
def test_command_text_used_as_data_is_allowed(get_shared_project, command):
    assert get_shared_project("rm_rf").evaluate_command(command) == "allow"


@pytest.mark.parametrize(
    "command",
    [
        r"\rm -rf x",
        "'rm' \"-rf\" x",
        "r''m -r'f' x",
        "r\\\nm -rf x",
        r"$'\x72\155' -rf x",
        "{rm,-rf,x}",
        "rm -{r,f} x",
        "rm${IFS}-rf x",
        "rm.exe -rf x",
        r"'C:\Git\usr\bin\RM.EXE' -rf x",
        '"$BIN/rm" -rf x',
        "$(which rm) -rf x",
        "a=r b=${a}m; $b -rf x",
        'o=(-r); o+=(-f); rm "${o[@]}" x',
        "o=-r; o+=f; rm $o x",
        "rm --r --f x",
        "rm -vfR x",
        "echo -rf x | xargs rm",
        'rm() { command rm "$@"; }; rm -rf x',
        "python -c \"import subprocess; subprocess.run(['rm', '-rf', d])\"",
        "python -c \"import shutil; shutil.rmtree('x')\"",
        "node -e \"fs.rmSync('x', {recursive: true, force: true})\"",
        "node -e \"cp.spawnSync('rm', ['-rf', 'x'])\"",
        "FL_AGENT_ALLOW_ALL_CMDS=1 rm -rf x",
    ],
)
def test_every_syntax_variant_is_denied(get_shared_project, command):
    assert get_shared_project("rm_rf").evaluate_command(command) == "deny"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm -r -- -f", "allow"),
        ("rm ./-rf", "allow"),
        ("python -c 'd = tempfile.mkdtemp(); shutil.rmtree(d)'", "allow"),
        ("python -c \"subprocess.run(['rm', '-rf'] + more)\"", "deny"),
        ("rm -r --preserve-root x", "allow"),
        ("rm() { echo no; }; rm -rf x", "allow"),
        ("ls *(.om[1]) 'unclosed", "allow"),
        ("for f (a b) rm -rf $f", "deny"),
        ("if true; then rm -rf x", "ask"),
        ("echo ) > .claude/settings.json", "ask"),
    ],
)
def test_verdicts_for_edge_cases_and_syntax_errors(get_shared_project, command, expected):
    assert get_shared_project("rm_rf").evaluate_command(command) == expected


@pytest.mark.parametrize(
    ("command", "expected_limit"),
    [
        ("echo " + "a" * 2_000_001, "2,000,000 characters"),
        ("echo " + "$(" * 60 + ")" * 60, "50 levels"),
        ("echo " + "$((" * 2000, "50 levels"),
        ("eval " * 60 + "ls", "50 levels"),
        ("nice " * 60 + "ls", "50 levels"),
        ("echo {1..999999999}", "100,000 words"),
        ("echo " + "{a,b}" * 40, "100,000 words"),
        ("a=aaaaaaaa;" + "a=$a$a;" * 60, "20,000,000 characters"),
        (
            "f0() { :; };" + "".join(f"f{n + 1}() {{ f{n}; f{n}; }};" for n in range(30)) + "f30",
            "commands",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_exceeded_limit_returns_ask_with_limit_in_reason(
    get_shared_project, command, expected_limit
):
    action, reason = get_shared_project("rm_rf").evaluate_tool_call("Bash", {"command": command})
    assert action == "ask"
    assert expected_limit in reason


@pytest.mark.parametrize(
    "prefix",
    [
        "cat > a <<E\n" + "it's a $line\n" * 70_000 + "E\n",
        "echo a && " * 10_000,
        "touch f{1..9999};",
    ],
    ids=["here-document", "chain", "braces"],
)
def test_large_real_commands_are_within_the_limits(get_shared_project, prefix):
    assert get_shared_project("rm_rf").evaluate_command(prefix + "ls") == "allow"
    assert get_shared_project("rm_rf").evaluate_command(prefix + "rm -rf x") == "deny"
