"""The active rules. A call deserializes only those that its programs need."""

import marshal
lazy from copy import copy

from hookkit.core import paths
from hookkit.core.globs import match_glob
from hookkit.guard.conditions.matching import Conditions, validate_text_pattern
from hookkit.policy.loading import BUILTIN_PACK, Policy, get_pack_path
lazy from hookkit.core.errors import PolicyError
lazy from hookkit.core.fastjson import Json
lazy from hookkit.guard.path_resolver import PathResolver
lazy from hookkit.guard.rules.index import build_index
lazy from hookkit.guard.rules.rule import Rule
lazy from hookkit.guard.rules.typed_dicts import Index


class RuleSet:
    def __init__(self, policy: Policy) -> None:
        self.packs = [*dict.fromkeys(policy.guards.packs), BUILTIN_PACK]
        self._policy = policy
        self._build_result: tuple[Index, dict[str, bytes]] | None = None
        self._files = [get_pack_path(name) for name in self.packs]
        self._index = policy.load_cached("rules", self._files, lambda: self._build_index()[0])
        self._serialized_rules: dict[str, bytes] = {}
        self.overrides = self._index["overrides"]
        self.watched_variables = self._index["watched_variables"]
        self.protects_work = self._index["protects_work"]
        self.ignored_local_settings = self._index["ignored_local_settings"]
        self.for_any_program = _deserialize_conditions(self._index["for_any_program"])
        self._programs = self._index["programs"]
        self.has_used_wrapper = False  # A policy wrapper, while a required pack is enabled.
        self._rules: dict[str, Rule] = {}
        self._by_program: dict[str, list[Conditions]] = {}

    def _build_index(self) -> tuple[Index, dict[str, bytes]]:
        self._build_result = self._build_result or build_index(self._policy, self.packs)
        return self._build_result

    def _load_serialized_rules(self) -> dict[str, bytes]:
        """Rules have a separate cache, since only a call that matches one needs them."""
        if not self._serialized_rules:
            self._serialized_rules = self._policy.load_cached(
                "rule-texts", self._files, lambda: self._build_index()[1]
            )
        return self._serialized_rules

    def get(self, rule_id: str) -> Rule:
        if rule_id not in self._rules:
            self._rules[rule_id] = Rule(*marshal.loads(self._load_serialized_rules()[rule_id]))
        return self._rules[rule_id]

    @property
    def by_id(self) -> dict[str, Rule]:
        return {rule_id: self.get(rule_id) for rule_id in self._load_serialized_rules()}

    def is_secret_file(self, path: str, content_path: str, resolver: PathResolver) -> bool:
        """Return whether a `secret` rule matches `path`, given the content of `content_path`."""
        return any(
            conditions.paths["secret"].match(path, resolver.get_base_directories)
            and (
                not conditions.containing
                or conditions.containing in paths.read_text_prefix(content_path)
            )
            and self.get(conditions.rule_id).action != "off"
            for conditions in self.for_any_program
            if "secret" in conditions.paths
        )

    def get_program_specs(self, program: str) -> list[Json]:
        """Return the pack and policy specs for `program` and its subcommands."""
        serialized = self._programs.get(program)
        if program in self._index["without_wrappers"]:
            self.has_used_wrapper = True
        return list(marshal.loads(serialized)) if serialized else []

    def copy_without_wrappers(self) -> RuleSet:
        """Return a copy that has only the packs' program specs, for evaluating required packs."""
        rules = copy(self)
        rules._programs = {**self._programs, **self._index["without_wrappers"]}
        rules.protects_work = self._index["must_protect_work"]
        return rules

    def get_program_conditions(self, name: str) -> list[Conditions]:
        """Return the conditions for the program `name`, then those that apply to any program."""
        if name not in self._by_program:
            lowered = name.lower()
            program_conditions = _deserialize_conditions(self._index["by_program"].get(lowered))
            for pattern, serialized in self._index["by_program_pattern"].items():
                program_conditions += (
                    _deserialize_conditions(serialized) if match_glob(pattern, lowered) else []
                )
            self._by_program[name] = program_conditions + self.for_any_program
        return self._by_program[name]


def _deserialize_conditions(serialized: bytes | None) -> list[Conditions]:
    return [Conditions(fields) for fields in marshal.loads(serialized)] if serialized else []


def load_validated_rules(policy: Policy) -> RuleSet:
    """Load the rules and compile all their regular expressions, which a call does lazily."""
    rules = RuleSet(policy)
    for rule in rules.by_id.values():
        for definition in rule.list_alternatives():
            try:
                validate_text_pattern(definition)
            except PolicyError as error:
                raise rule.locate_error(error) from None
    return rules
