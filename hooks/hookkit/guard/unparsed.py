"""Search unparsed text for a program, flag, variable or path that a rule guards."""

import re

from hookkit.core.globs import match_glob
from hookkit.guard.conditions.matching import Conditions
from hookkit.guard.effects.model import OVERWRITE, READ, REMOVE_TREE, FileEffect
from hookkit.guard.path_resolver import PathResolver
from hookkit.guard.rules.rule_set import RuleSet
from hookkit.shell.evaluate.command import get_program_name

_WORD = re.compile(r"""[^\s;&|()<>`'"={}$]+""")
_DELETE_KEYWORDS = ("rm", "-delete", "Remove-Item")


def find_guarded_word(unparsed: list[str], rules: RuleSet, resolver: PathResolver) -> str | None:
    def filter_enabled(candidates: list[Conditions]) -> list[Conditions]:
        return [c for c in candidates if rules.get(c.rule_id).action != "off"]

    general = filter_enabled(rules.for_any_program)
    flags_and_variables = [item.partition("=")[0] for c in general for item in (*c.flags, *c.env)]
    words: dict[str, None] = dict.fromkeys(_WORD.findall("\n".join(unparsed)))
    # A deletion rule matches most of the filesystem, so it applies only with a delete keyword.
    operations = (READ, OVERWRITE if words.keys().isdisjoint(_DELETE_KEYWORDS) else REMOVE_TREE)
    for word in words:
        program = "rm" if word.lower() == "remove-item" else get_program_name(word)
        if any(
            _applies_to_program(c, program)
            for c in filter_enabled(rules.get_program_conditions(program))
        ):
            return word
        if any(match_glob(name, word) for name in flags_and_variables):
            return word
        if "." in word or "/" in word or "_" in word:
            path = resolver.home + word[1:] if word[0] == "~" else word
            effects = [FileEffect(operation, resolver.cwd, path) for operation in operations]
            if any(c.matches_effect(effect, resolver) for c in general for effect in effects):
                return word
    return None


def _applies_to_program(conditions: Conditions, program: str) -> bool:
    return conditions.has_program or (conditions.loses_work and program == "rm")
