"""The record of one command that would run."""

from hookkit.core.paths import IGNORES_CASE, UNKNOWN, join, normalize_path
lazy from hookkit.shell.evaluate.scope import Value
lazy from hookkit.shell.programs.arguments import Arguments

# Unknown text whose origin matters if it is passed to a shell.
DOWNLOAD = UNKNOWN + "\1"
# The placeholder for a secret, when a command line is evaluated to trace where it flows.
TRACED = UNKNOWN + "\2"
# These may be run by a dashed name, as in `git-reset`. `git-lfs` is a separate program.
_GIT_SUBCOMMANDS = (
    "add am apply branch cat-file checkout checkout-index cherry-pick clean clone commit config "
    "diff fetch filter-branch filter-repo gc grep log ls-files merge mv prune pull push read-tree "
    "rebase reflog remote reset restore revert rm show stash status submodule switch tag "
    "update-ref worktree"
)

# The builtins that `builtins.py` simulates.
CD_BUILTINS = ("cd", "pushd", "popd")
JUMP_BUILTINS = ("exit", "return", "break", "continue")
VARIABLE_BUILTINS = ("set", "shift", "unset", "read", "mapfile", "readarray", "getopts")
STATEFUL_BUILTINS = frozenset(
    (*CD_BUILTINS, *JUMP_BUILTINS, *VARIABLE_BUILTINS, "true", ":", "false", "test", "[")
)
# The programs that `directories.py` tracks, since they determine whether a later `cd` can fail.
DIRECTORY_PROGRAMS = frozenset("mkdir rm rmdir mv cp rsync ln install git unzip".split())


class Command:
    """Words are expanded and unquoted. A word that is not literal contains UNKNOWN."""

    args: Arguments
    # The path and text of the uncommitted file that it interprets.
    program: tuple[str, str] | None = None
    is_script = False  # An interpreter runs it, so it is not the system program of that name.
    is_conditional = False  # It runs only if a test or a `case` pattern has an unproven result.
    # The variables that it expands on an execution path that skipped their assignment.
    unassigned_variables: tuple[str, ...] = ()
    output = UNKNOWN  # Its stdout, if that is redirected.

    def __init__(self, words: list[str], cwd: str, source: str, via: tuple[str, ...]) -> None:
        if (
            words
            and "git-" in words[0]
            and get_program_name(words[0])[4:] in _GIT_SUBCOMMANDS.split()
        ):
            words = ["git", get_program_name(words[0])[4:], *words[1:]]
        self.words = words
        self.cwd = cwd  # The shell's directory. See also `get_working_directory()`.
        self.source = source  # The original source text, for messages.
        self.via = via  # The enclosing wrappers, shells and scripts, outermost first.
        self.name = get_program_name(words[0]) if words else ""
        self.assignments: dict[str, Value] = {}  # The variables that it assigns.
        self.env: dict[str, str] = {}  # The watched variables in its environment.
        self.redirects: list[tuple[str, str]] = []  # "<", ">" or ">>", and the file.
        self.stdout: tuple[str, str] | None = None  # The redirect of its stdout.
        self.missing_paths: tuple[str, ...] = ()  # It runs only if these files do not exist.
        self.stdin = UNKNOWN  # The text on its standard input.
        self.follows_secret_name = False  # A name such as $API_KEY was expanded earlier.
        self.runs_download = False  # Whether it runs downloaded text as code.

    def get_working_directory(self) -> str:
        """Return the effective working directory, after an option such as `git -C`."""
        cwd = UNKNOWN if self.args.has_unknown_cwd else self.cwd
        for directory in self.args.working_directories:
            cwd = normalize_path(join(cwd, directory))
        return cwd

    def create_subcommand(self, words: list[str]) -> Command:
        """Create a command that this one runs."""
        command = Command(
            words, self.get_working_directory(), self.source, (*self.via, self.args.key)
        )
        command.stdin, command.follows_secret_name = self.stdin, self.follows_secret_name
        return command


def get_program_name(word: str) -> str:
    """Return the name without its directory, Windows extension, or the `=` of zsh's `=rm`."""
    name = word.removeprefix("=").rpartition("/")[2].rpartition("\\")[2]
    if name[-4:].lower() in (".exe", ".cmd", ".bat"):
        return name[:-4].lower()
    return name.lower() if IGNORES_CASE else name
