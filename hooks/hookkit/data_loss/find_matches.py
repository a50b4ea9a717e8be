"""List the paths that reach an action of `find`, from its name, path and type tests."""

lazy from collections.abc import Callable

from hookkit.core import globs, paths
from hookkit.core.paths import UNKNOWN
from hookkit.shell.evaluate.find import EXEC_ACTIONS, split_start_directories
from hookkit.shell.programs.transfers import expand_operand
lazy from hookkit.shell.evaluate.command import Command

# The results of a test. With this order, `and` is `min` and `or` is `max`.
_FALSE, _MAYBE, _TRUE = range(3)
_MAX_VISITED = 100_000
_FILE_TYPES = {paths.FILE: "f", paths.DIRECTORY: "d", paths.LINK: "l"}
_ACTIONS = (*EXEC_ACTIONS, "-delete", "-print", "-print0", "-printf", "-ls")
_ALWAYS_TRUE = (
    *_ACTIONS,
    *"-true -prune -depth -xdev -mount -noleaf -maxdepth -mindepth -ignore_readdir_race".split(),
)
_WITHOUT_VALUE = frozenset(
    "( ) ! , -not -a -and -o -or -true -false -empty -prune -depth -xdev -mount -follow -noleaf "
    "-readable -writable -executable -nouser -nogroup -daystart -quit -ignore_readdir_race "
    "-delete -print -print0 -ls".split()
)

type Term = list[str]  # An operator, or a test or an action with its arguments.


def list_find_matches(
    find: Command, consumer: Command, is_rebuildable: Callable[[str], bool]
) -> dict[str, bool] | None:
    """Return whether each path is certain to reach `consumer`, or None if they are unknown.

    `consumer` is `find` itself for `-delete`, a command of `-exec`, or a reader of the output.
    """
    starts, words = split_start_directories(find.words[1:])
    if UNKNOWN in find.cwd + "".join(starts):
        return None
    terms = _split_terms(words)
    if not any(term[0] in _ACTIONS for term in terms):
        terms = [["("], *(terms or [["-true"]]), [")"], ["-print"]]
    depths = {term[0]: int(term[1]) for term in terms if term[1:] and term[1].isdecimal()}
    if consumer is find:
        actions = [["-delete"]]
    elif "find" in consumer.via:
        actions = [t for t in terms if t[0] in EXEC_ACTIONS and consumer.name in " ".join(t)]
    else:
        actions = [term for term in terms if term[0].startswith("-print")]
    pending = [(name, 0) for word in starts or ["."] for name in expand_operand(word, find.cwd)]
    matches = {}
    for name, depth in pending:  # The list grows during the loop.
        if len(pending) > _MAX_VISITED:
            return None
        path = paths.join(find.cwd, name)
        visit = _Visit(terms, actions, name, path)
        if depth >= depths.get("-mindepth", 0):
            visit.evaluate_or(_TRUE)
        if visit.reaches_action:
            matches[path] = visit.reaches_action == _TRUE
        if visit.file_type != "d" or visit.is_pruned or depth == depths.get("-maxdepth"):
            continue
        if not is_rebuildable(path):
            # One file stands for all of a git directory.
            children = ["HEAD"] if path.endswith("/.git") else paths.list_names(path)
            pending += [(paths.join_name(name, child), depth + 1) for child in children]
    return matches


def _split_terms(words: list[str]) -> list[Term]:
    terms, remaining = [], words[::-1]
    while remaining:
        term = [remaining.pop()]
        if term[0] in EXEC_ACTIONS:
            while remaining and term[-1] != ";" and term[-2:] != ["{}", "+"]:
                term.append(remaining.pop())
        elif term[0] not in _WITHOUT_VALUE:
            term.append(remaining.pop() if remaining else UNKNOWN)
        terms.append(term)
    return terms


class _Visit:
    """Evaluates the expression for one path. `reached` is whether find gets to the next term."""

    def __init__(self, terms: list[Term], actions: list[Term], name: str, path: str) -> None:
        self._remaining, self._actions, self._name, self._path = terms[::-1], actions, name, path
        self.file_type = _FILE_TYPES.get(paths.get_file_type(path), "other")
        self.reaches_action, self.is_pruned = _FALSE, False

    def evaluate_or(self, reached: int) -> int:
        result = self._evaluate_and(reached)
        while self._consume("-o", "-or"):
            result = max(result, self._evaluate_and(min(reached, _TRUE - result)))
        return result

    def _evaluate_and(self, reached: int) -> int:
        result = _TRUE
        while self._remaining and self._remaining[-1][0] not in ("-o", "-or", ")"):
            if not self._consume("-a", "-and"):
                result = min(result, self._evaluate_term(min(reached, result)))
        return result

    def _evaluate_term(self, reached: int) -> int:
        if self._consume("!", "-not"):
            return _TRUE - self._evaluate_term(reached)
        if self._consume("("):
            result = self.evaluate_or(reached)
            self._consume(")")
            return result
        term = self._remaining.pop() if self._remaining else ["-false"]
        if term in self._actions:
            self.reaches_action = max(self.reaches_action, reached)
        self.is_pruned |= term == ["-prune"] and reached == _TRUE
        is_match = self._apply_test(term[0], term[-1])
        return _MAYBE if is_match is None else _TRUE if is_match else _FALSE

    def _apply_test(self, test: str, value: str) -> bool | None:
        if test in EXEC_ACTIONS and value == ";":
            return None
        if test in _ALWAYS_TRUE or test == "-false":
            return test != "-false"
        if UNKNOWN in value:
            return None
        if test == "-type":
            return self.file_type in value.split(",")
        if test == "-empty":  # An empty file has nothing to lose.
            return self.file_type == "d" and not paths.list_names(self._path)
        if test not in ("-name", "-iname", "-path", "-ipath", "-wholename"):
            return None
        text = self._name
        if test in ("-name", "-iname"):
            text = text.rstrip("/").rpartition("/")[2]
        if test.startswith("-i"):
            value, text = value.lower(), text.lower()
        return globs.match_glob(value, text)

    def _consume(self, *operators: str) -> bool:
        is_next = bool(self._remaining) and self._remaining[-1][0] in operators
        if is_next:
            self._remaining.pop()
        return is_next
