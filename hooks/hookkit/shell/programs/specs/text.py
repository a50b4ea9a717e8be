"""Programs that print, search or edit the text of files."""

from hookkit.shell.programs.spec import FileSpec, Options, ProgramSpec

_GREP_QUIET = "-q -c -l -L --quiet --silent --count --files-with-matches --files-without-match"
_PATTERN = "-e -f --regexp --file"
_PRINTER = ProgramSpec(files=FileSpec("read"), data_only=True)

PROGRAM_SPECS = {
    "cat, tac, nl, less, more, most, bat, batcat, view, vi, vim, nvim, nano, emacs": _PRINTER,
    "strings, od, hexdump, base32, rev, paste, comm, join, column": _PRINTER,
    "fold, fmt, pr, expand, sdiff, zcat, split": _PRINTER,
    "uniq": ProgramSpec(
        Options("-f -s -w --skip-fields --skip-chars --check-chars"),
        files=FileSpec("convert"),
        data_only=True,
    ),
    "xxd": ProgramSpec(Options("-c -g -l -n -o -s -R"), files=FileSpec("convert"), data_only=True),
    "iconv": ProgramSpec(
        Options("-f -t -o --from-code --to-code --output"),
        files=FileSpec("read", writes="-o --output"),
        data_only=True,
    ),
    # These file options are from macOS. GNU's `-i` also precedes an input file.
    "base64": ProgramSpec(
        Options("-o --input --output"),
        files=FileSpec("read", reads="--input", writes="-o --output"),
        data_only=True,
    ),
    "diff, colordiff": ProgramSpec(
        Options(
            "-x -X -I -F -L -S -C -U -W -D --exclude --exclude-from --label --width "
            "--ignore-matching-lines --from-file --to-file"
        ),
        files=FileSpec("read", reads="--from-file --to-file", quiet="-q --brief"),
        data_only=True,
    ),
    "head, tail": ProgramSpec(Options("-n -c --lines --bytes"), files=FileSpec("read")),
    "cut": ProgramSpec(Options("-d -f -c -b --delimiter --fields"), files=FileSpec("read")),
    "sort": ProgramSpec(
        Options("-o -k -t -S -T --output"), files=FileSpec("read", writes="-o --output")
    ),
    "shuf": ProgramSpec(Options("-o -n -i --output"), files=FileSpec("read", writes="-o --output")),
    "grep, egrep, fgrep, zgrep": ProgramSpec(
        Options(
            "-e -f -m -A -B -C -d -D --regexp --file --max-count --include "
            "--exclude --exclude-dir --exclude-from --context --after-context "
            "--before-context --binary-files --label --directories --devices"
        ),
        files=FileSpec(
            "search",
            pattern=_PATTERN,
            reads="-f --file",
            name_filter="--include",
            recursive="-r -R --recursive --dereference-recursive -d=recurse --directories=recurse",
            quiet=_GREP_QUIET,
        ),
        data_only=True,
    ),
    "rg": ProgramSpec(
        Options(
            "-e -f -g -m -A -B -C -t -T -r -j -M -d -E --regexp --file --glob "
            "--iglob --type --type-not --max-count --max-depth --context --replace "
            "--ignore-file --color --colors --sort --sortr --max-columns "
            "--max-filesize --after-context --before-context --encoding --engine "
            "--threads --type-add --pre --pre-glob --type-clear --context-separator "
            "--field-context-separator --field-match-separator --path-separator "
            "--hyperlink-format --hostname-bin --dfa-size-limit --regex-size-limit"
        ),
        files=FileSpec(
            "search",
            pattern=_PATTERN,
            reads="-f --file",
            name_filter="-g --glob --iglob",
            always_recursive=True,
            quiet="-q --quiet --files",
            summary="-c -l --count --count-matches --files-with-matches --files-without-match",
            prints="--json",
        ),
        data_only=True,
    ),
    "ag, ack": ProgramSpec(
        Options("-g -G -m -A -B -C --ignore --ignore-dir --depth --max-count --match"),
        files=FileSpec(
            "search",
            pattern="--match",
            always_recursive=True,
            quiet="-c -l -L -g --count --files-with-matches --files-without-matches",
        ),
        data_only=True,
    ),
    "sed": ProgramSpec(
        Options("-e -f --expression --file --line-length", attached="-i -I", abbreviates=True),
        files=FileSpec("search", pattern="-e -f --expression --file", in_place="-i -I --in-place"),
        data_only=True,
    ),
    "awk, mawk, nawk": ProgramSpec(
        Options("-F -v -f -e -i --file --source --assign --field-separator --include"),
        files=FileSpec(
            "search", pattern="-f -e --file --source", in_place="-i=inplace --include=inplace"
        ),
        data_only=True,
    ),
    "jq": ProgramSpec(
        Options(
            "-f -L --from-file --indent", pairs="--arg --argjson --slurpfile --rawfile --argfile"
        ),
        files=FileSpec("search", pattern="-f --from-file", reads="--slurpfile --rawfile --argfile"),
        data_only=True,
    ),
    "yq, yq e, yq eval, yq ea, yq eval-all": ProgramSpec(
        Options("-o -p -I --output-format --input-format --indent"),
        files=FileSpec("search", in_place="-i --inplace"),
        data_only=True,
    ),
}
