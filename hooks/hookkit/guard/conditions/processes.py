"""The condition `kills_by_name`: whether a kill would also match unrelated user processes."""

from hookkit.core.paths import UNKNOWN
lazy from hookkit.guard.context import EvaluationContext, Matches
lazy from hookkit.guard.effects.model import FileEffect
lazy from hookkit.shell.evaluate.command import Command

# Runtimes, shells, browsers, editors and services: names that many unrelated processes share.
_COMMON_PROCESS_NAMES = frozenset(
    "node nodejs npm npx pnpm yarn bun deno electron python pythonw py uv ruby perl php java javaw "
    "dotnet go cargo beam.smp sh bash zsh fish pwsh powershell cmd tmux screen ssh sshd git "
    "chrome chromium chromium-browser google-chrome firefox safari msedge brave opera "
    "code cursor vim nvim emacs idea claude codex terminal iterm windowsterminal explorer "
    "docker dockerd containerd postgres mysqld mariadbd mongod redis-server".split()
) | {"google chrome", "microsoft edge", "visual studio code", "docker desktop"}
_LOOKUP_PROGRAMS = ("pgrep", "pidof", "get-process", "gps", "ps")
_OTHER_PID_SOURCES = ("lsof", "fuser", "cat", "jobs", "ss", "netstat", "get-nettcpconnection")
_VALUE_OPTIONS = ("-u", "-U", "-G", "--signal", "--user", "--euid", "--uid", "-d", "-erroraction")
# These limit pkill and pgrep to one process, or to one parent, group or terminal.
_NARROWING_OPTIONS = "-P --parent -g --pgroup -s --session -t --terminal -F --pidfile -n --newest"


def evaluate_condition(
    value: bool, context: EvaluationContext, command: Command | None, effects: list[FileEffect]
) -> Matches:
    return effects if value == bool(command and _is_broad_kill(command, context)) else None


def _is_broad_kill(command: Command, context: EvaluationContext) -> bool:
    name, words = command.name.lower(), command.words[1:]
    if "-0" in words or "-whatif" in map(str.lower, words):
        return False
    if name in ("pkill", "killall"):
        return _is_broad_selection(command)
    if name == "taskkill":
        names = _get_option_values(words, ("/im", "//im", "-im"))
        names += [w.split()[-1] for w in words if w.lower().startswith("imagename eq ")]
        return any(map(_is_common_name, names))
    if names := _get_option_values(words, ("-name", "-processname")):
        return any(map(_is_common_name, names))
    if name == "kill" and words[1:] and words[-1] == "-1":  # PID -1 is all of the user's processes.
        return True
    is_piped = name != "kill" and not any(word.isdigit() for word in words)
    uses_lookup = is_piped or not words or any(UNKNOWN in word for word in words)
    return (
        uses_lookup
        and not _targets_background_job(command, context)
        and _follows_broad_lookup(command, context)
    )


def _targets_background_job(command: Command, context: EvaluationContext) -> bool:
    """Detect `kill $!`, or `kill $PID` after `PID=$!`."""
    names = [word.strip('"${}') for word in command.source.split() if "$" in word]
    text = context.text.replace('"', "")
    return bool(names) and all(name == "!" or f"{name}=$!" in text for name in names)


def _follows_broad_lookup(command: Command, context: EvaluationContext) -> bool:
    """Return whether the last process lookup, with its filters, selects by a common name."""
    filters: list[str] = []
    for previous in reversed(context.commands[: context.commands.index(command)]):
        name, operands = previous.name.lower(), previous.args.operands
        if name in _OTHER_PID_SOURCES or name in ("where-object", "where", "?"):
            return False
        if name in ("grep", "egrep", "rg") and not previous.args.has_flag(["-v"]):
            filters += previous.args.get_option_values("-e") or operands[:1]
        elif name == "awk" and operands and operands[0].startswith("/"):
            filters.append(operands[0].split("/")[1])
        elif name == "ps" and filters:
            return all(map(_is_common_name, filters))
        elif name in _LOOKUP_PROGRAMS:
            return all(map(_is_common_name, filters)) and _is_broad_selection(previous)
    return False


def _is_broad_selection(command: Command) -> bool:
    words = command.words[1:]
    if command.name in ("pkill", "pgrep") and set(words) & set(_NARROWING_OPTIONS.split()):
        return False
    values = _get_option_values(words, _VALUE_OPTIONS)
    names = [word for word in words if word[:1] != "-" and word not in values]
    selects_all_of_user = not names and any(word in ("-u", "-U", "--user") for word in words)
    return selects_all_of_user or any(map(_is_common_name, names))


def _get_option_values(words: list[str], options: tuple[str, ...]) -> list[str]:
    return [v for flag, v in zip(words, words[1:]) if flag in options or flag.lower() in options]


def _is_common_name(pattern: str) -> bool:
    for alternative in pattern.lower().replace("\\|", "|").split("|"):
        name = alternative.replace("[", "").replace("]", "").strip("^$().* ")
        if name.startswith(("/usr/", "/bin/", "/opt/")) and " " not in name:
            name = name.rpartition("/")[2]
        if not name or name.removesuffix(".exe").rstrip("0123456789.") in _COMMON_PROCESS_NAMES:
            return True
    return False
