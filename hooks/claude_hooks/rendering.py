"""Render the template's Jinja files in memory, as cookiecutter does on the filesystem."""

import json
from collections.abc import Mapping
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError

from . import STAGED, GenerationError
from .answers import Answers
from .template import Template

_RENDERED_FILES = ("hookkit.json", "README.md")


def add_filters(environment: Environment, template: Template) -> None:
    """Register `cookiecutter | parse_answers`, which gives a template the answers as lists."""

    def parse_answers(raw_answers: Mapping[str, str]) -> dict[str, object]:
        answers = Answers.parse(raw_answers, template)
        descriptions = {
            pack: json.loads(answers.added_packs[pack])["description"]
            if pack in answers.added_packs
            else template.get_pack_description(pack)
            for pack in answers.guards
        }
        return {**answers._asdict(), "descriptions": descriptions}

    environment.filters["parse_answers"] = parse_answers


def render_files(template: Template, answers: Answers) -> dict[str, bytes]:
    try:
        sources = {name: _get_environment(template).get_template(name) for name in _RENDERED_FILES}
        return {
            name: source.render(cookiecutter=answers.to_context()).encode()
            for name, source in sources.items()
        }
    except TemplateError as error:
        file_name = getattr(error, "name", None) or " or ".join(_RENDERED_FILES)
        raise GenerationError(f"the template's {file_name} does not render: {error}") from None


@cache
def _get_environment(template: Template) -> Environment:
    loader = FileSystemLoader(template.root / STAGED)
    environment = Environment(loader=loader, undefined=StrictUndefined, keep_trailing_newline=True)
    add_filters(environment, template)
    return environment
