"""The files that an awk program writes with its own `>` and `>>`."""

import re

from hookkit.core.paths import UNKNOWN
from hookkit.guard.effects.model import CHANGE, OVERWRITE, FileEffect

_STRING = r'"(?:\\.|[^"\\])*"'


def get_awk_effects(program: str, assignments: list[str], directory: str) -> list[FileEffect]:
    variables = dict(assignment.split("=", 1) for assignment in assignments if "=" in assignment)
    tokens = iter(re.findall(rf"{_STRING}|>>|\$?\w+|[^ \t]", program))
    effects, depth = [], None  # Parenthesis depth within a print statement.
    for token in tokens:
        if token in ("print", "printf"):
            depth = 0
        elif depth is None or token in ";}":
            depth = None
        elif token in (">", ">>") and not depth:  # In parentheses, `>` is a comparison.
            file, depth = "", None
            while (part := next(tokens, ";")) not in ";}\n":
                if part not in "()":
                    file += part[1:-1] if part[0] == '"' else variables.get(part, UNKNOWN)
            if file and not file.startswith(("/dev/std", "/dev/null", "/dev/tty")):
                operation = OVERWRITE if token == ">" else CHANGE
                effects.append(
                    FileEffect(operation, directory, re.sub(UNKNOWN + "+", UNKNOWN, file))
                )
        else:
            depth += (token == "(") - (token == ")")
    return effects
