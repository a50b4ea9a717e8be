"""Split an answer that is a list of names, and match the names in normalised form."""

import re

from hookkit.core.errors import suggest_choice

from . import GenerationError

_QUOTES = r"""'"\u2018-\u201d"""
_WORD = rf"[^\s,;{_QUOTES}\[\]\u200b\ufeff]+"
# A path with an explicit prefix such as `./` may contain spaces.
_PATH = r"[+-]?(?:\.\.?|~|[a-z]:)?[/\\](?:(?!\s[+-][\w./~])[^,;])*?\.json(?![\w./\\-])"


def split_words(answer: str) -> list[str]:
    return re.findall(f"{_PATH}|{_WORD}", answer, re.IGNORECASE)


def normalize_name(name: str) -> str:
    return name.lower().replace("-", "_")


def parse_choices(key: str, answer: str, choices: list[str]) -> list[str]:
    """Return the `choices` that `answer` names, in the answer's order."""
    choices_by_name = {normalize_name(name): name for name in choices}
    words = split_words(answer)
    if [normalize_name(word) for word in words] == ["none"]:
        return []
    for word in words:
        if normalize_name(word) == "none":
            raise GenerationError(f'{key}: "none" cannot be combined with others: "{answer}".')
        if normalize_name(word) not in choices_by_name:
            raise GenerationError(
                f'{key}: "{word}" is not offered. {suggest_choice(word.lower(), choices)}'
            )
    return list(dict.fromkeys(choices_by_name[normalize_name(word)] for word in words))
