"""Build the prompts, and prompt again after an invalid answer."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

lazy from click import Abort
lazy from cookiecutter import prompt  # type: ignore[import-untyped]

from . import GenerationError
from .check import split_checks
from .template import Template
lazy from .check_advice import describe_suggestion
lazy from .check_edits import find_suggestions


def add_prompt_choices(prompts: dict[str, str], template: Template) -> None:
    """Add a fork's packs and formatters to `prompts`, so cookiecutter.json needs no edit."""
    if "formatters" in prompts:
        choices = ", ".join(template.formatters)
        prompts["formatters"] = re.sub(r"(?<=any of: )[^;]*", choices, prompts["formatters"])
    if "\n" in prompts.get("guards", ""):
        title, *rows, question = prompts["guards"].split("\n")
        rows_by_pack = {row.split()[0]: row for row in rows if row.strip()}
        rows = [row for name, row in rows_by_pack.items() if name in template.packs]
        for name in template.packs:
            if name not in rows_by_pack:
                # Cookiecutter reads brackets as markup, and braces as Jinja.
                description = re.sub(r"[][{}]", "", template.get_pack_description(name))
                rows.append(f"        {name:8} {description}")
        prompts["guards"] = "\n".join([title, *rows, question])


def print_suggestions(root: Path, default: str) -> None:
    """List the suggested checks that `default` lacks. As prompt text, `[a]` would be markup."""
    if suggestions := find_suggestions(root, split_checks(default)):
        print("        Suggested checks. To add them, answer +suggested to the next question.")
        for suggestion in suggestions:
            print(f"          {describe_suggestion(suggestion)}")


def prompt_until_valid(
    key: str, default: str, partial_answers: dict[str, Any], validate_input: Callable[[], object]
) -> None:
    """Prompt for `partial_answers[key]` until `validate_input` accepts it or the input ends."""
    while True:
        try:
            validate_input()
            return
        except GenerationError as error:
            print(error, file=sys.stderr)
            try:
                partial_answers[key] = prompt.read_user_variable(f"        {key}", default)
            except EOFError, Abort:
                raise error from None
