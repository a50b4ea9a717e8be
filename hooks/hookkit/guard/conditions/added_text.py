"""The condition `text` combined with `write`: whether a file's match count increases."""

import re

from hookkit.core import paths
from hookkit.guard.conditions.matching import Conditions
from hookkit.guard.conditions.sed_script import get_script_changes
from hookkit.guard.effects.model import EDIT_IN_PLACE, OVERWRITE
from hookkit.guard.effects.patches import get_patch_changes, is_patch_command
lazy from hookkit.core.edits import FileEdit
lazy from hookkit.core.fastjson import Json
lazy from hookkit.guard.context import EvaluationContext, Matches
lazy from hookkit.guard.effects.model import FileEffect
lazy from hookkit.shell.evaluate.command import Command

type Replacement = tuple[str, str]  # The old text and the new text.

_INTERPRETERS = ("python", "node", "ruby", "perl", "php", "bun", "deno")


def evaluate_condition(
    fields: Json, context: EvaluationContext, command: Command | None, effects: list[FileEffect]
) -> Matches:
    argument_conditions = Conditions(fields)
    pattern = re.compile(argument_conditions.compile_text_pattern().pattern, re.MULTILINE)

    def adds_matches(effect: FileEffect) -> bool:
        changes = (
            _get_replacements(effect, command, context)
            if effect.operation.changes and not effect.operation.removes
            else None
        )
        if changes is None:  # The written text is unknown, so match the arguments instead.
            return bool(command and argument_conditions.matches_command(command))
        return (
            sum(len(pattern.findall(new)) - len(pattern.findall(old)) for old, new in changes) > 0
        )

    return list(filter(adds_matches, effects)) or None


def _get_replacements(
    effect: FileEffect, command: Command | None, context: EvaluationContext
) -> list[Replacement] | None:
    content = paths.read_text_prefix(context.resolver.resolve_paths(effect)[0], 1 << 26)
    if not command:
        edits = [e for e in context.edits if effect.raw_path.endswith(e.path.removeprefix("~"))]
        return [change for edit in edits for change in _get_edit_replacements(edit, content)]
    if is_patch_command(command):
        return get_patch_changes(command, effect.raw_path)
    if command.via and command.via[-1].startswith(_INTERPRETERS):
        # Inline code is translated to commands that retain only its paths.
        callers = [other for other in context.commands if other.source == command.source]
        code = "\n".join([*callers[0].words, callers[0].stdin]) if callers else command.source
        return [(content if effect.operation is OVERWRITE else "", code)]
    if command.name in ("sed", "gsed") or (
        command.name == "perl" and effect.operation is EDIT_IN_PLACE
    ):
        return get_script_changes(command)
    text = _get_written_text(command, effect)
    return None if text is None else [(content if effect.operation is OVERWRITE else "", text)]


def _get_written_text(command: Command, effect: FileEffect) -> str | None:
    if command.name in ("tee", "sponge", "dd"):
        return command.stdin
    if not command.stdout or command.stdout[1] != effect.raw_path:
        return None
    if command.name in ("grep", "egrep", "rg"):  # They print only existing text.
        return ""
    if command.output.strip(paths.UNKNOWN + "\n"):
        return command.output
    return " ".join(command.words[1:]) if command.name in ("echo", "printf") else None


def _get_edit_replacements(edit: FileEdit, content: str) -> list[Replacement]:
    if not edit.replacements:
        return [("" if edit.is_partial else content, "\n".join(edit.new_texts))]
    new_content = content
    for old, new in edit.replacements:  # A match may begin in the text around the replacement.
        if not old or old not in new_content:
            return edit.replacements
        new_content = new_content.replace(old, new)
    return [(content, new_content)]
