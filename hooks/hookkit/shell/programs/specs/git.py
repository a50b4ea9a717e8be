"""Git and its subcommands."""

from hookkit.shell.programs.spec import FileSpec, Options, ProgramSpec, RunSpec

# `--stat` and similar options replace the patch, unless a patch is also requested. The names-only
# formats override a patch.
_NAMES_ONLY = "--name-only --name-status"
_SUMMARY = (
    "--stat --numstat --shortstat --dirstat --summary --compact-summary --raw --quiet -s --no-patch"
)
_PATCH = (
    "-p -u -U -L -c --patch --unified --patch-with-stat --patch-with-raw "
    "--cc --dd --binary --check --remerge-diff"
)
_DIFF_OPTIONS = Options(
    "-S -G -L -O -I -n --grep --author --output", switches="--patch", attached="-U -M -C -B -l -X"
)

PROGRAM_SPECS = {
    "git": ProgramSpec(
        Options(
            leading="-C -c --git-dir --work-tree --namespace --config-env --attr-source",
            switches="-p -P --paginate --no-pager --bare --no-optional-locks "
            "--no-replace-objects --literal-pathspecs --no-advice",
            directory="-C",
            ignores_case="-c --config-env",
            abbreviates=True,
        ),
        data_only=True,
    ),
    "git commit": ProgramSpec(
        Options(
            "-m -F -C -c -t --message --file --author --date --reuse-message "
            "--reedit-message --fixup --squash --template --trailer --cleanup "
            "--pathspec-from-file",
            attached="-S -u",
        )
    ),
    "git merge": ProgramSpec(
        Options(
            "-m -F -s -X --message --file --strategy --strategy-option --into-name --cleanup",
            attached="-S",
        )
    ),
    "git pull": ProgramSpec(Options("-s -X --strategy --strategy-option --depth", attached="-S")),
    "git tag": ProgramSpec(Options("-m -F -u --message --file --local-user --trailer --cleanup")),
    "git push": ProgramSpec(Options("-o --push-option --repo --receive-pack --exec")),
    "git clean": ProgramSpec(Options("-e --exclude")),
    "git add": ProgramSpec(Options("--chmod --pathspec-from-file")),
    "git reset": ProgramSpec(Options("--pathspec-from-file")),
    "git stash": ProgramSpec(Options("-m --message --pathspec-from-file", complete=True)),
    "git stash push, git stash save": ProgramSpec(),
    "git stash apply, git stash pop, git stash branch": ProgramSpec(),
    "git stash drop, git stash clear": ProgramSpec(),
    "git cherry-pick, git revert": ProgramSpec(
        Options("-m -X --mainline --strategy --strategy-option --cleanup", attached="-S")
    ),
    "git am, git read-tree, git worktree remove": ProgramSpec(),
    "git worktree add": ProgramSpec(Options("-b -B --reason")),
    "git apply": ProgramSpec(
        Options("-p -C --directory --exclude --include --whitespace"),
        files=FileSpec("patch", dry_run="--check --stat --numstat --summary --cached"),
    ),
    "git checkout-index": ProgramSpec(Options("--prefix --stage")),
    "git update-ref": ProgramSpec(Options("-m")),
    "git submodule deinit": ProgramSpec(),
    "git submodule update": ProgramSpec(Options("-j --jobs --depth --reference --filter")),
    "git branch": ProgramSpec(Options("-u --set-upstream-to --sort --format --points-at")),
    "git switch": ProgramSpec(
        Options("-c -C --create --force-create --orphan --conflict", switches="--force")
    ),
    "git checkout": ProgramSpec(
        Options("-b -B --orphan --conflict --pathspec-from-file"), files=FileSpec("git_checkout")
    ),
    "git restore": ProgramSpec(
        Options("-s --source --conflict --pathspec-from-file"), files=FileSpec("git_restore")
    ),
    "git rm": ProgramSpec(
        Options("--pathspec-from-file"),
        files=FileSpec("remove", recursive="-r", dry_run="--cached -n --dry-run"),
    ),
    "git mv": ProgramSpec(files=FileSpec("move", always_recursive=True, dry_run="-n --dry-run")),
    "git show": ProgramSpec(
        _DIFF_OPTIONS,
        files=FileSpec(
            "git_show", writes="--output", quiet=_NAMES_ONLY, summary=_SUMMARY, prints=_PATCH
        ),
    ),
    "git diff": ProgramSpec(
        _DIFF_OPTIONS,
        files=FileSpec(
            "git_revision",
            writes="--output",
            quiet=_NAMES_ONLY + " --quiet",
            summary=_SUMMARY,
            prints=_PATCH,
        ),
    ),
    "git log, git whatchanged": ProgramSpec(
        _DIFF_OPTIONS,
        files=FileSpec(
            "git_revision",
            writes="--output",
            quiet=_NAMES_ONLY,
            summary_by_default=True,
            prints=_PATCH,
        ),
    ),
    "git blame, git annotate": ProgramSpec(Options("-S -L"), files=FileSpec("git_revision")),
    "git cat-file": ProgramSpec(files=FileSpec("git_revision", quiet="-e -s -t")),
    "git grep": ProgramSpec(
        Options(
            "-e -f -m -A -B -C --max-count --max-depth --threads --context "
            "--after-context --before-context"
        ),
        files=FileSpec(
            "search",
            pattern="-e -f",
            always_recursive=True,
            quiet="-q -c -l -L --quiet --count --name-only --files-with-matches "
            "--files-without-match",
        ),
    ),
    "git rebase": ProgramSpec(
        Options("-x -s -X --exec --onto --strategy --strategy-option"),
        runs=RunSpec(skip_operands="all", code="-x --exec"),
    ),
    "git submodule foreach": ProgramSpec(
        Options(switches="-q --quiet --recursive"), runs=RunSpec("line", unknown_cwd=True)
    ),
    "git bisect run": ProgramSpec(runs=RunSpec()),
}
