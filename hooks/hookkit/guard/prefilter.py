"""For a long command line: skip the rules whose path patterns cannot match a command."""

from hookkit.core import paths
from hookkit.guard.conditions.matching import is_effect_covered
lazy from hookkit.guard.conditions.matching import Conditions
lazy from hookkit.guard.context import EvaluationContext
lazy from hookkit.guard.effects.model import FileEffect, FileOperation


class RulePrefilter:
    """Filters conditions for one tool call. It never omits conditions that could match."""

    def __init__(self, context: EvaluationContext) -> None:
        self._context = context
        self._indexes: dict[tuple[str, frozenset[FileOperation]], SubstringIndex] = {}

    def filter_candidates(
        self, program: str, candidates: list[Conditions], effects: list[FileEffect]
    ) -> list[Conditions]:
        """Return the `candidates` of `program` that may match `effects`."""
        key = (program, frozenset([effect.operation for effect in effects]))
        if key not in self._indexes:
            for_tool = [c for c in candidates if not c.tools or c.matches_tool(self._context)]
            self._indexes[key] = SubstringIndex(for_tool, effects)
        index, path_text = self._indexes[key], ""
        for effect in effects:
            if effect.operation not in index.operations:
                continue
            for path in map(paths.fold_case, self._context.resolver.resolve_paths(effect)):
                if effect.operation.recursive and index.may_match_descendant(path):
                    return candidates
                path_text += path + "\n"
        return index.find_candidates(path_text)


class SubstringIndex:
    """The path substrings that each of a program's conditions requires, for a set of operations."""

    def __init__(self, candidates: list[Conditions], effects: list[FileEffect]) -> None:
        self.operations: set[FileOperation] = set()  # Those that some condition applies to.
        self._patterns = ""
        self._requirements: list[tuple[Conditions, set[str]]] = []
        self._cache: dict[tuple[str, ...], list[Conditions]] = {}
        for conditions in candidates:
            substrings = set() if conditions.paths else {""}  # "" is a substring of any text.
            for key, patterns in conditions.paths.items():
                operations = {
                    effect.operation for effect in effects if is_effect_covered(key, effect)
                }
                if operations and conditions.whole:
                    substrings.add("")
                elif operations:
                    self.operations |= operations
                    self._patterns += paths.fold_case("\n".join(patterns.patterns)) + "\n"
                    substrings.update(substring for substring, _ in patterns.get_candidates())
            self._requirements.append((conditions, substrings))
        self._substrings = list(
            {substring for _, substrings in self._requirements for substring in substrings}
        )

    def may_match_descendant(self, directory: str) -> bool:
        return directory.rpartition("/")[2] + "/" in self._patterns

    def find_candidates(self, path_text: str) -> list[Conditions]:
        present = tuple([substring for substring in self._substrings if substring in path_text])
        if present not in self._cache:
            self._cache[present] = [
                c for c, required in self._requirements if not required.isdisjoint(present)
            ]
        return self._cache[present]
