"""Shells and interpreters, and the builtins that run a command."""

from hookkit.shell.programs.spec import FileSpec, Options, ProgramSpec, RunSpec

_NO_VALUES = Options(complete=True)
_SHELL = RunSpec("shell", disabled_by="-n --version --help")
_SHELL_SWITCHES = (
    "-a -b -c -e -f -h -i -k -l -m -n -p -r -s -t -u -v -x -B -C -E -H -P "
    "--login --norc --noprofile --posix --noediting --restricted --verbose "
    "--no-rcs --version --help"
)

PROGRAM_SPECS = {
    "sh, bash, zsh, dash, ksh, ash, mksh, yash, csh, tcsh": ProgramSpec(
        Options("-o -O --rcfile --init-file --emulate", switches=_SHELL_SWITCHES, plus=True),
        runs=_SHELL,
    ),
    "fish": ProgramSpec(
        Options(
            "-c -C -d -o -p -f --command --init-command",
            switches="-i -l -n -N -P --login --interactive --no-config --private",
        ),
        runs=RunSpec("shell", code="-c -C --command --init-command", disabled_by="-n --version"),
    ),
    "source, .": ProgramSpec(
        _NO_VALUES, runs=RunSpec("shell", same_shell=True), files=FileSpec("source")
    ),
    "command": ProgramSpec(_NO_VALUES, runs=RunSpec(same_shell=True, disabled_by="-v -V")),
    "builtin": ProgramSpec(_NO_VALUES, runs=RunSpec(same_shell=True)),
    "eval": ProgramSpec(_NO_VALUES, runs=RunSpec("line", same_shell=True)),
    "trap": ProgramSpec(_NO_VALUES, runs=RunSpec("trap", disabled_by="-l -p")),
    "exec": ProgramSpec(Options("-a", complete=True), runs=RunSpec()),
    "noglob, nocorrect": ProgramSpec(_NO_VALUES, runs=RunSpec()),
    "invoke-expression": ProgramSpec(
        _NO_VALUES, runs=RunSpec("line", same_shell=True, reads_stdin=True, language="powershell")
    ),
    "pwsh, powershell, cmd": ProgramSpec(
        Options("-ExecutionPolicy -WorkingDirectory", single_dash=True, complete=True),
        runs=RunSpec("windows_shell", language="powershell"),
    ),
    "python, pypy, py": ProgramSpec(
        Options(
            "-c -m -W -X --check-hash-based-pycs",
            switches="-b -B -d -E -h -i -I -O -P -q -s -S -u -v -V -x",
            terminators="-c -m",
        ),
        runs=RunSpec(
            "python", code="-c", module="-m", disabled_by="-V --version", reads_stdin=True
        ),
    ),
    "node, nodejs, tsx, ts-node": ProgramSpec(
        Options(
            "-e -p -pe -r -C --eval --print --require --import --input-type "
            "--env-file --loader --conditions",
            switches="-c --check --test --watch --inspect --inspect-brk --no-warnings "
            "--no-deprecation --trace-warnings --enable-source-maps --expose-gc "
            "--experimental-strip-types --experimental-vm-modules",
            optional="-p --print",
            single_dash=True,
        ),
        runs=RunSpec("script", code="-e -p -pe --eval --print", reads_stdin=True),
    ),
    "perl": ProgramSpec(
        Options(
            "-e -E -I",
            switches="-a -c -l -n -p -s -S -t -T -w -W",
            attached="-i -M -m -F -C -x -d -D",
        ),
        runs=RunSpec("script", code="-e -E", reads_stdin=True),
        files=FileSpec("line_loop", in_place="-i"),
    ),
    "ruby": ProgramSpec(
        Options(
            "-e -E -I -r -C",
            switches="-a -c -d -l -n -p -s -S -v -w",
            attached="-i -F -W -x",
            directory="-C",
        ),
        runs=RunSpec("script", code="-e", reads_stdin=True),
        files=FileSpec("line_loop", in_place="-i"),
    ),
}
