"""Cached data shapes, for type checking. No module imports this at run time."""

from typing import TypedDict


class Origin(TypedDict):
    """The source file of each setting of a rule. It has only built-in types, for caching."""

    rule: str
    action: str
    exempt: list[str]  # One for each pattern.
    override: str
    required: bool
    ignored: list[str]  # A warning for each setting that a required pack overrides.


class Index(TypedDict):
    """The rule index, in built-in types for caching. Rarely used values stay serialized."""

    overrides: dict[str, str]  # Pack name -> override variable.
    watched_variables: list[str]  # The variables that a verdict can depend on.
    # The program specs that the packs and the policy add, by program.
    programs: dict[str, bytes]
    # If a required pack is enabled: only the packs' specs, for each program in the policy's
    # wrappers.
    without_wrappers: dict[str, bytes]
    protects_work: bool  # Whether an enabled rule has the condition `loses_work`.
    must_protect_work: bool  # Whether a required rule has it.
    ignored_local_settings: list[str]  # A warning for each ignored local setting.
    # Each value is a serialized list of `Conditions` fields.
    for_any_program: bytes
    by_program: dict[str, bytes]
    by_program_pattern: dict[str, bytes]
