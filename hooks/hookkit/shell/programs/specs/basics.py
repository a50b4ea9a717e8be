"""Shell builtins, and programs that neither run a command nor show a file's content."""

from hookkit.shell.programs.spec import Options, ProgramSpec

PROGRAM_SPECS = {
    "echo, printf, test, [, which, type, whereis, man, help, info, apropos, alias": ProgramSpec(
        data_only=True
    ),
    "pgrep, pkill, ls, wc, stat, file, cd, pushd": ProgramSpec(data_only=True),
    "set": ProgramSpec(Options("-o", plus=True)),
    "read": ProgramSpec(Options("-a -d -i -n -N -p -t -u")),
    "mapfile, readarray": ProgramSpec(Options("-d -n -O -s -u -C -c")),
    "mktemp": ProgramSpec(Options("-p")),
}
