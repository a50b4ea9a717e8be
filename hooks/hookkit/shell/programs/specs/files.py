"""Programs that create, copy, move or delete files."""

from hookkit.shell.programs.spec import FileSpec, Options, ProgramSpec

_TARGET_DIRECTORY = "-t --target-directory"
_EXACT_TARGET = "-T --no-target-directory"
_NO_CLOBBER = "-n --no-clobber --update=none --update=none-fail"
_CP_OPTIONS = Options("-t -S --target-directory --suffix", abbreviates=True)

PROGRAM_SPECS = {
    "tar, bsdtar": ProgramSpec(
        Options("-C -X -f --file --exclude --exclude-from --directory --strip-components"),
        files=FileSpec("tar"),
    ),
    "zip": ProgramSpec(Options("-x"), files=FileSpec("zip")),
    "unzip": ProgramSpec(Options("-d -x -P")),
    "gzip, gunzip, bzip2, bunzip2, xz, unxz": ProgramSpec(
        Options("-S --suffix"), files=FileSpec("compress"), data_only=True
    ),
    "zstd, unzstd": ProgramSpec(Options("-o -D"), files=FileSpec("compress"), data_only=True),
    "ed": ProgramSpec(Options("-p"), files=FileSpec("edit")),
    "tee, sponge": ProgramSpec(files=FileSpec("overwrite", appends="-a --append")),
    "truncate": ProgramSpec(Options("-s -r --size --reference"), files=FileSpec("overwrite")),
    "shred": ProgramSpec(Options("-s -n --size --iterations"), files=FileSpec("shred")),
    "touch": ProgramSpec(Options("-d -r -t --date --reference"), files=FileSpec("change")),
    "chmod, chown, chgrp": ProgramSpec(
        Options("--reference", abbreviates=True),
        files=FileSpec("change", recursive="-R --recursive"),
    ),
    "patch": ProgramSpec(
        Options("-i -p -d -o --input --strip --directory", directory="-d --directory"),
        files=FileSpec("patch", writes="-o", dry_run="--dry-run"),
    ),
    "dd": ProgramSpec(files=FileSpec("dd")),
    "cp": ProgramSpec(
        _CP_OPTIONS,
        files=FileSpec(
            "copy",
            target_directory=_TARGET_DIRECTORY,
            exact_target=_EXACT_TARGET,
            preserves_parents="--parents",
            recursive="-r -R -a --recursive --archive",
            no_clobber=_NO_CLOBBER,
            force="-f --force",
        ),
    ),
    "install": ProgramSpec(
        Options("-t -m -o -g -S --target-directory --mode --owner --group --suffix"),
        files=FileSpec("copy", target_directory=_TARGET_DIRECTORY, exact_target=_EXACT_TARGET),
    ),
    "mv": ProgramSpec(
        _CP_OPTIONS,
        files=FileSpec(
            "move",
            target_directory=_TARGET_DIRECTORY,
            exact_target=_EXACT_TARGET,
            always_recursive=True,
            no_clobber=_NO_CLOBBER,
            force="-f --force",
        ),
    ),
    "ln": ProgramSpec(
        _CP_OPTIONS,
        files=FileSpec("link", target_directory=_TARGET_DIRECTORY, exact_target=_EXACT_TARGET),
    ),
    "scp": ProgramSpec(
        Options("-i -P -o -F -J -c -l -S -D -X"),
        files=FileSpec("copy", recursive="-r", remote_paths=True),
    ),
    "rsync": ProgramSpec(
        Options(
            "-e -f -B -T -M --rsh --filter --exclude --include --exclude-from "
            "--include-from --files-from --rsync-path --chmod --chown --port "
            "--bwlimit --timeout --backup-dir --suffix --link-dest --temp-dir "
            "--log-file --password-file --max-size --min-size"
        ),
        files=FileSpec(
            "copy",
            recursive="-r -a --recursive --archive",
            preserves_parents="-R --relative",
            no_clobber="--ignore-existing",
            deletes_extra="--del --delete*",
            dry_run="-n --dry-run --list-only",
            slash_means_contents=True,
            remote_paths=True,
        ),
    ),
    "rm, unlink": ProgramSpec(
        Options(abbreviates=True), files=FileSpec("remove", recursive="-r -R --recursive")
    ),
    "rimraf": ProgramSpec(files=FileSpec("remove", always_recursive=True)),
    "trash, trash-put": ProgramSpec(files=FileSpec("trash")),
}
