"""A rule from a pack or from the policy."""

lazy from typing import Literal

from hookkit.core.patterns import PathPatterns
from hookkit.policy.loading import POLICY, RUNTIME
from hookkit.policy.sections import to_list
lazy from hookkit.core.errors import PolicyError
lazy from hookkit.core.fastjson import Json
lazy from hookkit.guard.rules.typed_dicts import Origin
lazy from hookkit.policy.sections import Action

_NON_CONDITION_KEYS = ("reason", "instead", "action", "examples", "any")


class Rule:
    def __init__(
        self,
        pack: str,
        definition: Json,
        exempt: list[str] | None = None,
        origin: Origin | None = None,
    ) -> None:
        self.pack = pack
        self.definition = definition
        self.id: str = definition["id"]
        self.reason: str = definition["reason"]
        self.instead: str = definition.get("instead", "")
        self.action: Action = definition.get("action", "deny")
        self.exempt = PathPatterns(exempt or [])
        self.origin = origin
        self.is_required = bool(origin and origin["required"])
        self.ignored_settings = origin["ignored"] if origin else []

    @property
    def protects_work(self) -> bool:
        return any(alternative.get("loses_work") for alternative in self.list_alternatives())

    def locate_error(self, error: PolicyError) -> PolicyError:
        """Return `error` with the rule's source file instead of the default policy file."""
        file = self.origin["rule"] if self.origin else POLICY
        cause = str(error).removeprefix(f"{POLICY}: ")
        if file.startswith(RUNTIME):
            cause = cause.removeprefix("guards.")
        return PolicyError(f"{file}: {cause}")

    def list_alternatives(self) -> list[Json]:
        """Return the conditions of each alternative: an `any` entry merged into the rule's own."""
        shared = {
            key: value for key, value in self.definition.items() if key not in _NON_CONDITION_KEYS
        }
        return [{**shared, **alternative} for alternative in self.definition.get("any", [{}])]

    def get_examples(self, expected: Literal["block", "allow"]) -> list[str]:
        return to_list(self.definition.get("examples", {}).get(expected, []))

    def get_example_state(self) -> Json:
        """Return the `committed` files, other `files` and `git` commands of the example fixture."""
        examples = self.definition.get("examples", {})
        return {key: examples[key] for key in ("committed", "files", "git") if key in examples}
