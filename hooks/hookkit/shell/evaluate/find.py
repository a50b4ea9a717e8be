"""Analyze a `find` command: which files it matches, and which actions it applies to them."""

from hookkit.core.globs import is_glob, match_glob
from hookkit.core.paths import UNKNOWN, Pattern

EXEC_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_LEADING_OPTIONS = ("-H", "-L", "-P", "-E", "-X", "-d", "-s", "-x", "-f", "-O1", "-O2", "-O3", "--")
_NEGATIONS = ("!", "-not")
# A search with only these still matches every file.
_NON_FILTERS = frozenset(
    "-depth -d -xdev -mount -follow -print -print0 -ls -delete -true -a -and -o -or -not "
    "-mindepth -maxdepth -type -noleaf -ignore_readdir_race -printf".split()
)


class FindCommand:
    def __init__(self, arguments: list[str]) -> None:
        directories, expression = split_start_directories(arguments)
        self._tests, self.commands = _split_exec_commands(expression)
        self._test_values = dict(zip(self._tests, self._tests[1:]))
        self.deletes = "-delete" in self._tests
        suffixes = self._get_suffixes()
        # Placeholders for the results, such as `src/**` for everything in src.
        self.result_patterns = [
            Pattern(word) if is_glob(word) else word
            for directory in directories or ["."]
            if isinstance(directory, Pattern) or "*" not in directory
            for word in (directory.rstrip("/") + suffix for suffix in suffixes)
        ] or [UNKNOWN]

    def _get_suffixes(self) -> list[str]:
        """Return the suffixes that turn a start directory into placeholders for its results."""
        if self._matches_all_files():
            return [{None: "/**", "0": "/"}.get(self._test_values.get("-maxdepth"), "/*")]
        includes_top_level = self._test_values.get("-mindepth", "1") in ("0", "1")
        directory = "/" if includes_top_level else f"/{UNKNOWN}/"
        suffixes = ["/" + UNKNOWN]
        for name in self._get_name_patterns():  # `.env*` also matches `.env`.
            suffixes += dict.fromkeys((directory + name, directory + name.strip("*")))
        return suffixes

    def _matches_all_files(self) -> bool:
        tests = self._tests
        # Excluding a few names still matches nearly everything, unless one of them is `.git`.
        exclusion_indexes = [
            index
            for index in range(1, len(tests) - 1)
            if tests[index - 1] in _NEGATIONS
            and tests[index] == "-name"
            and not match_glob(tests[index + 1], ".git")
        ]
        filters = {
            test
            for index, test in enumerate(tests)
            if test[:1] == "-" and test[1:2].isalpha() and index not in exclusion_indexes
        } - _NON_FILTERS
        if self._test_values.get("-name") == "*":
            filters.discard("-name")
        filtered_by_command = len(self.commands) + self.deletes > 1  # As by `-exec grep -q`.
        # `-type d -delete` deletes only empty directories.
        broad_types = ("f",) if self.deletes else ("f", "d")
        return not (filters or filtered_by_command) and (
            self._test_values.get("-type", "f") in broad_types
        )

    def _get_name_patterns(self) -> list[str]:
        """Return the patterns of `-name` tests, except those that are negated or pruned."""
        tests, start = self._tests, 0
        for index in range(len(tests) - 1):
            if tests[index] == "-prune" and tests[index + 1] in ("-o", "-or"):
                start = index
        names, negated, paren_depth = [], False, 0
        for test, value in zip(tests[start:], tests[start + 1 :]):
            if test in _NEGATIONS:
                negated = True
            elif negated:
                paren_depth += (test == "(") - (test == ")")
                negated = paren_depth > 0
            elif test in ("-name", "-iname") and value.strip("*.?"):
                names.append(value)
        return names


def split_start_directories(words: list[str]) -> tuple[list[str], list[str]]:
    """Split `words` into the start directories and the expression after them."""
    start = next(
        (index for index, word in enumerate(words) if word not in _LEADING_OPTIONS), len(words)
    )
    end = start
    while end < len(words) and not words[end].startswith(("-", "(", "!")):
        end += 1
    return words[start:end], words[end:]


def _split_exec_commands(expression: list[str]) -> tuple[list[str], list[list[str]]]:
    """Return `expression` without its `-exec` actions, and the command of each action."""
    tests: list[str] = []
    commands: list[list[str]] = []
    current = tests
    for word in expression:
        if current is tests and word in EXEC_ACTIONS:
            current = []
            commands.append(current)
        elif current is not tests and (word == ";" or (word == "+" and current[-1:] == ["{}"])):
            current = tests
        else:
            current.append(word)
    return tests, commands
