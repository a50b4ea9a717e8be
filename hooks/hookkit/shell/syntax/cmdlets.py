"""Translate PowerShell cmdlets to the equivalent POSIX commands, which the rules match."""

import re

from hookkit.core.paths import UNKNOWN
from hookkit.shell.syntax.nodes import Quoted, Variable
lazy from hookkit.shell.syntax.nodes import Word

# Names, POSIX command, and the parameters that become its operands. `...` marks a variadic one.
_CMDLETS = (
    ("remove-item ri rm del erase rd rmdir", "rm", "path..."),
    ("get-content gc cat type", "cat", "path..."),
    ("select-string sls", "grep", "pattern path..."),
    ("set-content out-file tee-object clear-content clc", "tee", "path"),
    ("add-content ac", "tee -a", "path"),
    ("new-item ni", "touch", "path"),
    ("copy-item copy cpi cp", "cp", "path destination..."),
    ("move-item move mi mv rename-item ren rni", "mv", "path destination..."),
    ("get-childitem gci ls dir", "ls", "path..."),
    ("join-path", "printf %s/%s", "path childpath"),
    ("set-location sl cd chdir", "cd", "path"),
    ("push-location pushd", "pushd", "path"),
    ("pop-location popd", "popd", ""),
    ("get-location gl", "pwd", ""),
    ("test-path", "test -e", "path"),
    ("write-output write write-host echo", "echo", "inputobject..."),
    ("invoke-expression iex", "invoke-expression", "command"),
    ("invoke-webrequest iwr invoke-restmethod irm", "curl", "uri"),
    ("start-process saps start", "invoke-expression", "filepath argumentlist..."),
)
_CMDLETS_BY_NAME = {name: entry[1:] for entry in _CMDLETS for name in entry[0].split()}
_SWITCHES = {"recurse": "-r", "force": "-f", "append": "-a", "whatif": "whatif"}
_FILE_TYPES = {"-file": "f", "-directory": "d"}
COMMA: Word = [","]  # Between the items of a list.
_METHODS = {
    "file]::delete": ("rm", 1),
    "directory]::delete": ("rm -r", 1),
    "file]::writealltext": ("tee", 1),
    "file]::writealllines": ("tee", 1),
    "file]::writeallbytes": ("tee", 1),
    "file]::readalltext": ("cat", 1),
    "file]::move": ("mv", 2),
    "file]::copy": ("cp", 2),
}
_RM_SWITCHES = {"s": "-r", "q": "-f", "f": "-f"}  # In cmd.exe, these follow a slash.
_DRIVE = re.compile(r"^([a-zA-Z]):(?:/|$)")
_CMD_VARIABLE = re.compile(r"%(\w+)%")
_VALUE_PARAMETERS = (
    "path literalpath lp filepath destination newname pattern command uri argumentlist "
    "inputobject value encoding filter include exclude erroraction ea totalcount tail head "
    "first last childpath itemtype context outfile method headers workingdirectory"
).split()
_PARAMETER_ALIASES = {
    "literalpath": "path",
    "lp": "path",
    "filepath": "path",
    "newname": "destination",
}


def translate_cmdlet(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """Return the POSIX words, and the unused words, whose subexpressions still run."""
    name = _get_text(words[0]).lower() if words else ""
    if name not in _CMDLETS_BY_NAME:
        return [word for word in words if word is not COMMA], []
    command, parameters = _CMDLETS_BY_NAME[name]
    file_types = [
        _FILE_TYPES[text] for word in words if (text := _get_text(word).lower()) in _FILE_TYPES
    ]
    switches = ("/y", "/-y", *(_FILE_TYPES if command == "ls" else ()))
    arguments = [word for word in words[1:] if _get_text(word).lower() not in switches]
    flags, named, positional = _bind_parameters(arguments, is_rm=command == "rm")
    if "whatif" in flags:
        return [], words
    operands: list[Word] = []
    for parameter in parameters.split():
        key = parameter.rstrip(".")
        values = named.pop(_PARAMETER_ALIASES.get(key, key), [])
        count = len(positional) if key != parameter else 0 if values else 1
        values, positional = values + positional[:count], positional[count:]
        operands += map(_normalize_path_word, values) if key in ("path", "destination") else values
    prefix = command.split() + (flags if command in ("rm", "tee") else [])
    is_filtered = any(key in named for key in ("filter", "include", "exclude"))
    in_subdirectories = name in ("del", "erase") and any(
        _get_text(w).lower() == "/s" for w in words
    )
    name_filter = len(operands) == 1 and _get_text(operands[0]).rpartition("/")[2].strip("*.")
    if command == "ls" or (operands and command == "rm"):
        lists_directory = command == "ls" and any(_may_be_directory(word) for word in operands)
        if is_filtered or lists_directory or (in_subdirectories and name_filter):
            return _translate_to_find(
                command, operands, flags, named, ["f"] * in_subdirectories + file_types
            )
        if command == "ls" and (file_types or "-r" in flags):
            return _translate_to_find(command, operands, flags, named, file_types)
    if command in ("rm", "cat") and not operands:
        prefix[:0] = ["xargs", "-rd\n"]  # The paths come from the pipeline.
    elif command == "cp" and "-r" in flags:
        prefix.append("-r")
    elif name in ("move-item", "mi", "rename-item", "ren", "rni") and "-f" not in flags:
        prefix.append("-n")
    elif command == "touch" and "-f" in flags:
        prefix = ["tee"]
    elif command == "ls" and named:
        operands = [[Quoted(UNKNOWN)]]  # It is filtered.
    unused = positional + [word for values in named.values() for word in values]
    command_words: list[Word] = [[word] for word in prefix]
    return command_words + operands, unused


def translate_method(name: str, arguments: list[Word]) -> tuple[list[Word], list[Word]]:
    """Like `translate_cmdlet`, for a call such as `[IO.File]::Delete(path)`."""
    command, count = _METHODS.get(name.lower(), ("", 0))
    command_words: list[Word] = [[word] for word in command.split()]
    return command_words + [_normalize_path_word(word) for word in arguments[:count]], arguments[
        count:
    ]


def _may_be_directory(word: Word) -> bool:
    name = _get_text(word).rpartition("/")[2]
    return "*" not in name and "." not in name[1:]


def _translate_to_find(
    command: str,
    start_paths: list[Word],
    flags: list[str],
    named: dict[str, list[Word]],
    file_types: list[str],
) -> tuple[list[Word], list[Word]]:
    """Translate a filtered or recursive listing or removal to a `find` command."""
    name_filters = [named.pop(key) for key in ("filter", "include") if key in named]
    is_recursive = "-r" in flags and (command == "ls" or bool(name_filters or file_types))
    directory, slash, name = (
        _get_text(start_paths[0]).rpartition("/") if len(start_paths) == 1 else ("", "", "")
    )
    if ("*" in name or (name and file_types and command == "rm")) and UNKNOWN not in directory:
        start_paths = [[directory or slash or "."]]
        name_filters += [[[name]]] if name != "*" else []
    tests = ["-mindepth", "1"] + ([] if is_recursive else ["-maxdepth", "1"])
    tests += ["-type", file_types[0]] if file_types else []
    for names in name_filters:
        tests += [
            "(",
            *[token for word in names for token in ("-o", "-iname", _get_text(word))][1:],
            ")",
        ]
    for word in named.pop("exclude", []):
        tests += ["!", "-iname", _get_text(word)]
    tests += ["-exec", "rm", *flags, "{}", "+"] if command == "rm" else []
    quoted: list[Word] = [[Quoted(test)] for test in tests]
    return [["find"], *(start_paths or [["."]]), *quoted], [
        w for values in named.values() for w in values
    ]


def _bind_parameters(
    words: list[Word], is_rm: bool
) -> tuple[list[str], dict[str, list[Word]], list[Word]]:
    flags: list[str] = []
    named: dict[str, list[Word]] = {}
    positional: list[Word] = []
    remaining = iter(words)
    current_list = positional  # The list that a comma continues.
    for word in remaining:
        if word is COMMA:
            current_list.extend(filter(None, [next(remaining, None)]))
            continue
        current_list = positional
        text = _get_text(word).lower() if type(word[0]) is str else ""
        abbreviation, colon, value = text[1:].partition(":")
        switch = next((s for s in _SWITCHES if s.startswith(abbreviation)), None)
        parameter = next((p for p in _VALUE_PARAMETERS if p.startswith(abbreviation)), None)
        if is_rm and re.fullmatch(r"(?://?[sqf])+", text):  # They may be combined: `/s/q`.
            flags += [_RM_SWITCHES[letter] for letter in text.replace("/", "")]
        elif not (text.startswith("-") and abbreviation):
            positional.append(word)
        elif switch and (is_rm or not parameter or len(abbreviation) > 1):
            flags += [_SWITCHES[switch]] if value != "false" else []
        elif parameter:
            argument = (
                [str(word[0]).partition(":")[2], *word[1:]] if colon else next(remaining, None)
            )
            current_list = named.setdefault(_PARAMETER_ALIASES.get(parameter, parameter), [])
            current_list.extend(filter(None, [argument]))
        elif is_rm and (abbreviation.startswith("-") or not abbreviation.strip("rfv")):
            flags.append(text)  # Outside Windows, `rm` is the system program.
    return flags, named, positional


def _get_text(word: Word) -> str:
    return "".join(part if isinstance(part, str) else UNKNOWN for part in word)


def _normalize_path_word(word: Word) -> Word:
    """Cmdlets expand globs and `~` themselves, and accept either slash, quoted or not."""
    parts: Word = []
    for part in word:
        if not isinstance(part, str):
            parts.append(part)
            continue
        text = str(part).replace("\\", "/")
        if not parts:  # A drive is never a project directory, on any host platform.
            text = _DRIVE.sub(lambda drive: f"/{drive[1].lower()}/", text)
        for index, segment in enumerate(_CMD_VARIABLE.split(text)):
            if segment:
                parts.append(Variable(segment.upper(), True) if index % 2 else segment)
    return parts or word
