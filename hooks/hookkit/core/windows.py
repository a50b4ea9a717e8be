"""Build command lines for Windows, where each program parses its own and cmd interprets it."""

import errno
import os
import re
from collections.abc import Callable
from subprocess import list2cmdline

from hookkit.core import paths

ProgramFinder = Callable[[str], "str | None"]  # Finds a program on PATH.

_CMD_SCRIPT = "<cmd>"  # As argv[0]: a cmd script follows, and then its arguments.
_UNQUOTED_WORD = re.compile(r"[\w./:@+-]+")
_WSL_LAUNCHER_DIRECTORIES = ("system32", "windowsapps")  # A bash.exe in these starts WSL.


def build_shell_argv(script: str, arguments: list[str], find_program: ProgramFinder) -> list[str]:
    """Return the argv that runs `script` in Git Bash, which is often not on PATH, or else cmd."""
    candidates = [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH"), find_program("bash")]
    if git := find_program("git"):
        # git.exe is in cmd/ or mingw64/bin/.
        ancestors = paths.list_ancestors(paths.to_posix_path(git))[2:4]
        candidates += [paths.to_native_path(directory + "/bin/bash.exe") for directory in ancestors]
    for bash in filter(None, candidates):
        directory = os.path.basename(os.path.dirname(bash)).lower()
        if os.path.isfile(bash) and directory not in _WSL_LAUNCHER_DIRECTORIES:
            return [bash, "-c", script, "bash", *arguments]
    return [_CMD_SCRIPT, script, *arguments]


def build_command_line(argv: list[str], cwd: str | None, find_program: ProgramFinder) -> str:
    """Return a command line that passes each argument of `argv` unchanged."""
    name, *arguments = argv
    if name == _CMD_SCRIPT:
        script, *names = arguments
        script = " & ".join(filter(str.strip, script.splitlines()))  # cmd would read only one line.
        return _wrap_in_cmd(script.replace('"$@"', _quote_for_cmd(names)))
    # By default, Windows searches the current directory first and does not find .cmd files.
    program = find_program(
        os.path.join(cwd or os.getcwd(), name) if os.path.dirname(name) else name
    )
    if not program:
        raise FileNotFoundError(errno.ENOENT, "command not found")
    program = os.path.normpath(program)
    if program.lower().endswith((".cmd", ".bat")):
        if shim_argv := _resolve_npm_shim(program):
            return build_command_line([*shim_argv, *arguments], cwd, find_program)
        return _wrap_in_cmd(_quote_for_cmd([program, *arguments]))
    if os.path.basename(program).lower() in ("bash.exe", "sh.exe"):
        # Git Bash interprets globs and single quotes in an unquoted word.
        escaped = (word.replace("\\", "\\\\").replace('"', '\\"') for word in arguments)
        return " ".join(f'"{word}"' for word in [program, *escaped])
    return list2cmdline([program, *arguments])


def _wrap_in_cmd(script: str) -> str:
    cmd = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    return f'{cmd} /d /e:on /v:off /s /c "{script}"'


def _quote_for_cmd(words: list[str]) -> str:
    """Quotes escape everything but `%`. An empty variable slice after it prevents expansion."""
    quoted_words = []
    for index, word in enumerate(words):
        if "\n" in word or "\r" in word:
            raise OSError(errno.EINVAL, "cmd cannot pass on an argument with a line break")
        text = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
        text = text.replace("%", "%%cd:~,%")
        quoted_words.append(word if index and _UNQUOTED_WORD.fullmatch(word) else f'"{text}"')
    return " ".join(quoted_words)


def _resolve_npm_shim(script: str) -> list[str]:
    """Return the argv of an npm .cmd shim if its directory name would break it, or else []."""
    directory, text = os.path.dirname(script), paths.read_text_prefix(paths.to_posix_path(script))
    target = re.search(r'"%dp0%\\([^"%]+)" +%\*', text)
    if not target or not re.search(r"[&^%]", directory):
        return []
    interpreter = re.findall(r'SET "_prog=(\w+)"', text)
    return [*interpreter[:1], os.path.normpath(os.path.join(directory, target[1]))]
