"""Track literal text through pipes and files, since a shell may receive it as code."""

from hookkit.core import paths
from hookkit.core.paths import UNKNOWN
from hookkit.shell.evaluate.command import DOWNLOAD
from hookkit.shell.syntax.nodes import MAX_LENGTH
lazy from hookkit.core import git
lazy from hookkit.shell.evaluate.command import Command
lazy from hookkit.shell.evaluate.directories import simulate_mktemp
lazy from hookkit.shell.evaluate.parameters import simulate_basename
lazy from hookkit.shell.evaluate.scope import Scope
lazy from hookkit.shell.programs.transfers import Transfer, get_transfers
lazy from hookkit.shell.syntax import printing

# A file is read only if its content is run. Until then, a private-use character represents it.
_FIRST_PLACEHOLDER = 0xF0000
_SILENT_COMMANDS = frozenset(
    ("", ":", "true", "false", "test", "[", "cd", "set", "export", "sleep")
)


class Streams:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._written_files: dict[str, list[str]] = {}
        self._pending_copies: list[tuple[str, list[Transfer]]] = []  # With their directories.
        self.placeholder_paths: dict[str, str] = {}  # Maps a content placeholder to its file.

    @property
    def written_files(self) -> dict[str, list[str]]:
        """Content by path of the files written. Copies are applied lazily, as few are read."""
        if self._pending_copies:
            copies, self._pending_copies = self._pending_copies, []
            for directory, transfers in copies:
                for transfer in transfers:
                    content = self.get_content(directory, transfer.source)
                    self.write(directory, transfer.target, content, appends=False)
        return self._written_files

    def get_content(self, cwd: str, file: str) -> str:
        path = paths.normalize_path(paths.join(cwd, file))
        if path in self.written_files:
            return "".join(self.written_files[path])[: MAX_LENGTH + 1]
        placeholder = UNKNOWN + chr(_FIRST_PLACEHOLDER + len(self.placeholder_paths) % 0xFFFF)
        self.placeholder_paths[placeholder] = path
        return placeholder + "\n"

    def write(self, cwd: str, file: str, text: str, appends: bool) -> None:
        path = paths.normalize_path(paths.join(cwd, file))
        if not appends or path not in self.written_files:
            self.written_files[path] = [self.get_content(cwd, file)] if appends else []
        self.written_files[path].append(text.replace(DOWNLOAD, UNKNOWN))

    def create_pipe_file(self, text: str) -> str:
        """Store `text` under the path that `<(...)` expands to, and return that path."""
        path = f"/dev/fd/{len(self.written_files) + 63}"
        self.written_files[path] = [text]
        return path

    def simulate_output(self, command: Command) -> str:
        """Return the simulated stdout of a command that is not a wrapper."""
        name, args, cwd = command.name, command.args, command.cwd
        if name in ("echo", "printf"):
            return (printing.format_echo if name == "echo" else printing.format_printf)(
                command.words[1:]
            )
        if name == "cat":
            files = args.operands or ["-"]
            texts = [command.stdin if f == "-" else self.get_content(cwd, f) for f in files[:100]]
            return "".join(texts)[: MAX_LENGTH + 1]
        if name == "tee":
            for file in args.operands:
                self.write(cwd, file, command.stdin, args.appends)
            return command.stdin
        if args.spec.files.operands in ("copy", "move"):
            directory = command.get_working_directory()
            self._pending_copies.append((directory, get_transfers(args, directory)))
        if name in _SILENT_COMMANDS:
            return ""
        if args.downloads or DOWNLOAD in command.stdin:
            return DOWNLOAD + "\n"
        return (
            "\n".join(_get_printed_file_names(command) or [self._get_printed_path(command)]) + "\n"
        )

    def _get_printed_path(self, command: Command) -> str:
        name, args, cwd = command.name, command.args, command.cwd
        operands = args.operands + args.rest
        operand = operands[0] if len(operands) == 1 else UNKNOWN
        if name == "pwd":
            return cwd
        if name in ("which", "command") or (name == "type" and args.has_flag(["-p", "-P"])):
            return f"{UNKNOWN}/{operand}"
        if name == "realpath" or (name == "readlink" and args.flags):
            return paths.normalize_path(paths.join(cwd, operand))
        if name == "dirname" and UNKNOWN not in operand:
            return operand.rstrip("/").rpartition("/")[0] or ("/" if operand[:1] == "/" else ".")
        if name == "basename":
            return UNKNOWN if args.flags else simulate_basename(operands)
        if name == "mktemp":
            return simulate_mktemp(command, self._scope)
        if operands == ["rev-parse"] and args.flags == ["--show-toplevel"] and UNKNOWN not in cwd:
            return git.find_worktree_root(cwd) or UNKNOWN
        return UNKNOWN


def _get_printed_file_names(command: Command) -> list[str]:
    """Return the file names that `ls` prints, or that a filter forwards from `ls` or `find`."""
    name, args = command.name, command.args
    if name == "ls" and not args.has_flag(["-l", "-R"]):
        names = [w for w in args.operands if not paths.is_directory(paths.join(command.cwd, w))]
        return [UNKNOWN, *(names if args.operands else ["*"])]
    is_filter = name in ("head", "tail", "sort", "uniq") and not args.operands
    if is_filter or (name == "grep" and args.has_flag(["-v"]) and len(args.operands) == 1):
        lines = command.stdin[:100_000].splitlines()
        # A filtered `*` no longer matches every file, so it is omitted.
        return [UNKNOWN, *(line for line in lines if line.rpartition("/")[2].strip("*"))]
    return []
