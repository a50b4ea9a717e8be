"""Recognize the command lines that cannot change a file, and so need no checkpoint.

This is a short allowlist with a tokenizer of its own, since the hook after a call and a project
with no guard have no shell parser. Any syntax that it does not know makes a line not read-only.
"""

lazy from hookkit.events.request import Request

# For each program, the prefixes of the arguments that make it write a file or run a program.
_WRITING_ARGUMENTS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(
        "[ basename cat cd cut date df diff dirname du echo false grep head jq ls lsof nl printf "
        "ps pwd readlink realpath sleep stat tail test tr true wc which".split(),
        (),
    ),
    "find": ("-delete", "-exec", "-ok", "-fprint", "-fls"),
    "rg": ("--pre", "--hostname-bin"),
    "git": ("--ou", "--ext-diff", "--op"),  # Git accepts abbreviated options.
}
_GIT_SUBCOMMANDS = frozenset(
    "blame cat-file check-ignore describe diff grep log ls-files ls-tree merge-base rev-list "
    "rev-parse shortlog show status".split()
)
_GIT_BRANCH_OPTIONS = {"-a", "-r", "-v", "-vv", "--list", "--show-current"}
_GH_VERBS = ("checks", "diff", "list", "status", "view", "watch")
_HARMLESS_REDIRECTS = ("2>&1", "2>/dev/null", ">/dev/null", "> /dev/null")
_SEPARATOR = "\0"


def needs_checkpoint(request: Request) -> bool:
    """Any call may write, an MCP tool's included, unless it is known to be read-only."""
    call = request.call
    if call.command is not None:
        is_read_only = call.language == "shell" and is_read_only_command(call.command)
    else:
        is_read_only = bool(call.reads or call.searches) and not (call.edits or call.removals)
    return not (is_read_only or call.is_read_only or request.is_probe)


def is_read_only_command(command_line: str) -> bool:
    commands = _split_commands(command_line)
    return commands is not None and all(map(_is_read_only, commands))


def may_leave_process(command_line: str) -> bool:
    """Return whether the line seems to start a background process."""
    text = command_line.replace("&&", "").replace(">&", "").replace("&>", "").replace("|&", "")
    return any(word.endswith(("&", "&)")) or word in ("nohup", "setsid") for word in text.split())


def _is_read_only(words: list[str]) -> bool:
    program, *arguments = words
    if program == "sed":  # Only a range of lines, as in `sed -n 10,20p`.
        is_range = arguments[:1] == ["-n"] and not "".join(arguments[1:2]).strip("0123456789,$p;")
        return is_range and not any(argument.startswith("-") for argument in arguments[2:])
    if program == "sort":
        return not any(argument.startswith("-") and "o" in argument for argument in arguments)
    if program == "uniq":  # Its second operand is an output file.
        return all(argument.startswith("-") for argument in arguments)
    if program == "gh":  # `gh api` can change a remote, but no local file.
        is_query = "".join(arguments[1:2]) in _GH_VERBS
        return arguments[:1] == ["api"] or (is_query and arguments[0] in ("issue", "pr", "run"))
    if program == "git" and arguments[:1] == ["-C"]:
        arguments = arguments[2:]
    if program == "git" and arguments[:1] == ["branch"]:
        return _GIT_BRANCH_OPTIONS.issuperset(arguments[1:])
    if program == "git" and "".join(arguments[:1]) not in _GIT_SUBCOMMANDS:
        return False
    if program == "git" and any(w[:1] == "-" != w[1:2] and "O" in w for w in arguments):
        return False  # `git grep -nOvim` runs a program.
    prefixes = _WRITING_ARGUMENTS.get(program)
    return prefixes is not None and not any(word.startswith(prefixes) for word in arguments)


def _split_commands(text: str) -> list[list[str]] | None:
    """Return the words of each simple command, or None if `text` has any other syntax."""
    if len(text) > 10_000 or _SEPARATOR in text:
        return None
    commands, quote, index = [""], "", 0
    while index < len(text):
        character = text[index]
        index += 1
        if character == quote:
            quote = ""
        elif quote == "'":
            commands[-1] += character
        elif character == "\\":
            commands[-1] += text[index : index + 1].strip("\n")
            index += 1
        elif character in "$`":
            return None
        elif quote:
            commands[-1] += character
        elif character in "'\"":
            quote = character
        elif redirect := _match_redirect(text, index - 1):
            index += len(redirect) - 1
        elif character in "|;\n" or text.startswith("&&", index - 1):
            index += character == "&"
            commands.append("")
        elif character == "#" and not commands[-1] and text[index - 2 : index - 1] in "\n":
            index = (text + "\n").index("\n", index)
        elif character in "<>&(){}#":
            return None
        else:
            commands[-1] += _SEPARATOR if character in " \t" else character
    word_lists = ([word for word in command.split(_SEPARATOR) if word] for command in commands)
    return None if quote else [words for words in word_lists if words]


def _match_redirect(text: str, index: int) -> str:
    if text[index] not in "2>":
        return ""
    for redirect in _HARMLESS_REDIRECTS:
        end = index + len(redirect)
        if text.startswith(redirect, index) and text[end : end + 1] in " ;|&\n":
            return redirect
    return ""
