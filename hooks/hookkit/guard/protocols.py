"""Types for annotations only, since importing `typing` is slow."""

from typing import Protocol

from hookkit.core.fastjson import Json
from hookkit.guard.path_resolver import PathResolver


class RuleQueries(Protocol):
    """The part of `RuleSet` that conditions and shell evaluators use."""

    watched_variables: list[str]

    def get_program_specs(self, program: str) -> list[Json]: ...

    def is_secret_file(self, path: str, content_path: str, resolver: PathResolver) -> bool: ...
