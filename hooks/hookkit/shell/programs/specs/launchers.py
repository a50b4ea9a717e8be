"""Programs that run a command as another user, with resource limits, monitored or scheduled."""

from hookkit.shell.programs.spec import Options, ProgramSpec, RunSpec

_SU_OPTIONS = Options(
    "-c -s -g -G -u -w --command --session-command --shell --group "
    "--supp-group --user --whitelist-environment",
    switches="-f -l -m -p -P --fast --login --preserve-environment --pty",
)
_SU_CODE = "-c --command --session-command"

PROGRAM_SPECS = {
    "su": ProgramSpec(
        _SU_OPTIONS, runs=RunSpec(skip_operands="all", code=_SU_CODE, reads_stdin=True)
    ),
    "runuser": ProgramSpec(
        _SU_OPTIONS,
        runs=RunSpec(
            skip_operands="all", no_skip_with="-u --user", code=_SU_CODE, reads_stdin=True
        ),
    ),
    "gosu, su-exec, setuidgid": ProgramSpec(runs=RunSpec(skip_operands=1)),
    "sg": ProgramSpec(Options("-c"), runs=RunSpec("line", skip_operands=1, code="-c")),
    "pkexec": ProgramSpec(
        Options("-u --user", switches="--keep-cwd --disable-internal-agent"), runs=RunSpec()
    ),
    "systemd-run, run0": ProgramSpec(
        Options(
            "-u -p -E -H -M --unit --property --setenv --host --machine "
            "--description --slice --uid --gid --nice --working-directory "
            "--service-type --on-active --on-calendar",
            switches="-d -G -P -q -r -t --scope --system --wait --pty --pipe --quiet "
            "--collect --same-dir --no-block",
            directory="--working-directory",
        ),
        runs=RunSpec(),
    ),
    "nsenter": ProgramSpec(
        Options(
            "-t -W --target",
            switches="-a -F -Z --all --mount --uts --ipc --net --pid --user --cgroup --time "
            "--root --wd --no-fork --preserve-credentials",
            attached="-m -u -i -n -p -U -C -T -r -w",
        ),
        runs=RunSpec(),
    ),
    "unshare": ProgramSpec(
        Options(
            "-R -w -S -G --root --wd --setuid --setgid --propagation --map-user --map-group",
            switches="-c -C -f -i -m -n -p -r -T -u -U --mount --uts --ipc --net --pid "
            "--user --cgroup --fork --map-root-user --map-current-user --mount-proc "
            "--kill-child",
            directory="-w --wd",
        ),
        runs=RunSpec(),
    ),
    "setpriv, prlimit, numactl, firejail, tini, dumb-init, eatmydata, systemd-inhibit": ProgramSpec(
        runs=RunSpec()
    ),
    "dbus-run-session, rlwrap, sandbox-exec, taskpolicy": ProgramSpec(runs=RunSpec()),
    "faketime": ProgramSpec(Options("-p", switches="-f -m"), runs=RunSpec(skip_operands=1)),
    "fakeroot": ProgramSpec(Options("-l -i -s -b --lib --faked", switches="-u"), runs=RunSpec()),
    "valgrind": ProgramSpec(Options(complete=True), runs=RunSpec()),
    "torsocks": ProgramSpec(
        Options("-u -p -a -P --user --pass --address --port", switches="-d -i -q"), runs=RunSpec()
    ),
    "proxychains": ProgramSpec(Options("-f", switches="-q"), runs=RunSpec()),
    "ionice": ProgramSpec(
        Options("-c -n --class --classdata", switches="-t --ignore"),
        runs=RunSpec(disabled_by="-p -P -u --pid --pgid --uid"),
    ),
    "caffeinate": ProgramSpec(Options("-t -w", switches="-d -i -m -s -u"), runs=RunSpec()),
    "taskset": ProgramSpec(
        Options(switches="-a -c --all-tasks --cpu-list"),
        runs=RunSpec(skip_operands=1, disabled_by="-p --pid"),
    ),
    "chrt": ProgramSpec(
        Options(
            "-T -P -D --sched-runtime --sched-period --sched-deadline",
            switches="-a -b -d -f -i -o -r -R -v --batch --deadline --fifo --idle --other --rr",
        ),
        runs=RunSpec(skip_operands=1, disabled_by="-p --pid"),
    ),
    "flock": ProgramSpec(
        Options(
            "-c -w -E --command --wait --timeout --conflict-exit-code",
            switches="-e -F -n -o -s -u -x --exclusive --no-fork --nonblock --nb --close "
            "--shared --unlock --verbose",
        ),
        runs=RunSpec(skip_operands=1, code="-c --command"),
    ),
    # `-t` takes a value on BSD but not on Linux, so it is omitted and parsed both ways.
    "script": ProgramSpec(
        Options(
            "-c -B -E -I -O -T -m -o --command",
            switches="-a -d -e -f -F -k -q -r --append --return --flush --quiet",
        ),
        runs=RunSpec(skip_operands=1, code="-c --command"),
    ),
    "strace": ProgramSpec(
        Options(
            "-a -b -e -E -I -o -O -p -P -s -S -u -U -X",
            switches="-c -C -d -D -f -i -k -q -r -t -T -v -w -x -y -z -Z",
        ),
        runs=RunSpec(),
    ),
    "ltrace": ProgramSpec(
        Options("-a -A -D -e -F -l -n -o -p -s -u -w -x", switches="-b -c -C -f -i -L -r -S -t -T"),
        runs=RunSpec(),
    ),
    "xvfb-run": ProgramSpec(
        Options(
            "-n -s -e -f -p -w --server-num --server-args --error-file --auth-file --wait",
            switches="-a -d -l --auto-servernum --auto-display --listen-tcp",
        ),
        runs=RunSpec(),
    ),
    "arch": ProgramSpec(
        Options("-arch -d -e", switches="-x86_64 -arm64 -arm64e -i386 -c", single_dash=True),
        runs=RunSpec(),
    ),
    "xcrun": ProgramSpec(
        Options(
            "--sdk -sdk --toolchain -toolchain",
            switches="-l -n -r -v --log --no-cache --run --verbose",
            single_dash=True,
        ),
        runs=RunSpec(disabled_by="-f -find --find"),
    ),
    "entr": ProgramSpec(
        Options(switches="-a -c -d -n -p -r -s -x -z"), runs=RunSpec("line_or_program")
    ),
    "watchexec": ProgramSpec(
        Options(
            "-w -e -f -i -d -s --watch --exts --filter --ignore --debounce --signal --shell",
            switches="-r -n -p -q --restart --postpone --quiet",
        ),
        runs=RunSpec("line"),
    ),
    "at, batch": ProgramSpec(
        Options("-q -f -t"), runs=RunSpec(skip_operands="all", reads_stdin=True)
    ),
    "tmux": ProgramSpec(
        Options(leading="-c -f -L -S -T", switches="-C -D -l -N -u -v"),
        runs=RunSpec(skip_operands="all", code="-c"),
    ),
    "tmux new, tmux new-session": ProgramSpec(
        Options("-c -e -f -F -n -s -t -x -y", switches="-A -d -D -E -P -X", directory="-c"),
        runs=RunSpec("tmux"),
    ),
    "tmux neww, tmux new-window, tmux splitw, tmux split-window, tmux split": ProgramSpec(
        Options(
            "-c -e -F -l -n -p -t", switches="-a -b -d -f -h -I -k -P -S -v -Z", directory="-c"
        ),
        runs=RunSpec("tmux"),
    ),
    "tmux respawn-pane, tmux respawnp, tmux respawn-window, tmux respawnw": ProgramSpec(
        Options("-c -e -t", switches="-k", directory="-c"), runs=RunSpec("tmux")
    ),
    "tmux run, tmux run-shell, tmux popup, tmux display-popup": ProgramSpec(
        Options("-c -d -e -h -t -T -w -x -y", switches="-B -C -E"), runs=RunSpec("tmux")
    ),
    "tmux send, tmux send-keys": ProgramSpec(
        Options("-c -N -t", switches="-F -H -K -l -M -R"),
        runs=RunSpec("keys", unknown_cwd=True, disabled_by="-X"),
    ),
    "screen": ProgramSpec(
        Options("-c -e -h -p -s -S -t -T", switches="-a -A -d -D -L -m -O -q -U -X"), runs=RunSpec()
    ),
    "screen stuff": ProgramSpec(runs=RunSpec("keys", unknown_cwd=True)),
}
