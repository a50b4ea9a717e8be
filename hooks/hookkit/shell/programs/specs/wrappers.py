"""Common programs that run another command."""

from hookkit.shell.programs.spec import FileSpec, Options, ProgramSpec, RunSpec

PROGRAM_SPECS = {
    "sudo": ProgramSpec(
        Options(
            "-u -g -p -a -c -C -D -R -r -t -T -U --user --group --host --prompt "
            "--close-from --chdir --chroot --role --type --command-timeout "
            "--other-user",
            switches="-A -b -B -E -H -i -k -n -N -P -s -S --askpass --background "
            "--preserve-env --set-home --login --non-interactive --shell --stdin",
            directory="-D --chdir",
            abbreviates=True,
        ),
        runs=RunSpec(
            reads_stdin=True, disabled_by="-l --list -v --validate -K -V --version -e --edit"
        ),
    ),
    "doas": ProgramSpec(
        Options("-a -C -u", switches="-L -n -s"),
        runs=RunSpec(reads_stdin=True, disabled_by="-C -L"),
    ),
    "env": ProgramSpec(
        Options(
            "-u -C -S -P -a -L -U --unset --chdir --split-string --argv0",
            switches="-i -v --ignore-environment --null --debug",
            terminators="-S --split-string",
            directory="-C --chdir",
            abbreviates=True,
        ),
        runs=RunSpec(code="-S --split-string", unsets="-u --unset"),
    ),
    "nohup, busybox, toybox, winpty, cross-env, ccache, sccache, shx": ProgramSpec(runs=RunSpec()),
    "cross-env-shell": ProgramSpec(runs=RunSpec("line")),
    "setsid": ProgramSpec(Options(switches="-c -f -w --ctty --fork --wait"), runs=RunSpec()),
    "unbuffer, chronic": ProgramSpec(Options(switches="-p -e -v"), runs=RunSpec()),
    "time": ProgramSpec(
        Options(
            "-f -o --format --output",
            switches="-a -h -l -p -q -v --append --portability --quiet --verbose",
        ),
        runs=RunSpec(),
    ),
    "nice": ProgramSpec(Options("-n --adjustment", abbreviates=True), runs=RunSpec()),
    "stdbuf": ProgramSpec(Options("-i -o -e --input --output --error"), runs=RunSpec()),
    "timeout": ProgramSpec(
        Options(
            "-s -k --signal --kill-after",
            switches="-f -p -v --foreground --preserve-status --verbose",
            abbreviates=True,
        ),
        runs=RunSpec(skip_operands=1),
    ),
    "chroot": ProgramSpec(
        Options("-u -g -G --userspec --groups", switches="--skip-chdir"),
        runs=RunSpec(skip_operands=1),
    ),
    "watch": ProgramSpec(
        Options(
            "-n -q --interval --equexit",
            switches="-b -c -C -e -g -p -r -t -w -x --beep --color --differences --errexit "
            "--chgexit --precise --no-title --no-wrap --exec",
            attached="-d",
        ),
        runs=RunSpec("line", without_shell="-x --exec"),
    ),
    "xargs": ProgramSpec(
        Options(
            "-I -J -n -P -L -s -d -a -E -R -S --max-args --max-procs --max-chars "
            "--delimiter --arg-file --process-slot-var",
            switches="-o -p -r -t -x --null --no-run-if-empty --verbose --interactive "
            "--open-tty --exit --replace --eof --max-lines",
            attached="-i -e -l",
            abbreviates=True,
        ),
        runs=RunSpec("xargs", placeholder="-I -i -J --replace"),
        files=FileSpec(reads="-a --arg-file"),
    ),
    "parallel": ProgramSpec(
        Options(
            "-j -P -n -N -L -I -a -d -C -S --jobs --max-args --colsep --delay "
            "--timeout --joblog --results --halt --retries --sshlogin --workdir "
            "--tmpdir --arg-file",
            switches="-k -m -q -r -t -u -v -X --keep-order --quote --null --bar --eta "
            "--progress --tag --line-buffer --ungroup --pipe --will-cite --verbose",
        ),
        runs=RunSpec("parallel", without_shell="-q --quote", disabled_by="--dry-run --dryrun"),
    ),
    "find": ProgramSpec(
        Options(single_dash=True, complete=True),
        runs=RunSpec("find"),
        files=FileSpec("find"),
        data_only=True,
    ),
    "fd, fdfind": ProgramSpec(
        Options(
            "-x -X -d -e -t -E -c -j -S -o --exec --exec-batch --max-depth "
            "--min-depth --extension --type --exclude --color --threads --size "
            "--owner --base-directory --search-path",
            terminators="-x -X --exec --exec-batch",
            directory="--base-directory",
        ),
        runs=RunSpec("fd", skip_operands="all", program="-x -X --exec --exec-batch"),
        data_only=True,
    ),
}
