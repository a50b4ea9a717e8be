"""Placeholder words for the results of `fd`."""

from hookkit.core.paths import UNKNOWN, Pattern
lazy from hookkit.shell.programs.arguments import Arguments


def get_fd_placeholders(args: Arguments) -> list[str]:
    pattern, *directories = args.operands or [""]
    name = pattern if args.has_option("-g --glob") else _convert_to_glob(pattern)
    extensions = args.get_option_values("-e --extension")
    names = [f"{name.rstrip('*')}*.{extension.lstrip('.')}" for extension in extensions] or [name]
    if UNKNOWN in pattern or names == ["*"]:
        return []
    directories += args.get_option_values("--search-path")
    return [
        Pattern(f"{directory}/**/{name_glob}")
        for directory in directories or ["."]
        for name_glob in names
    ]


def _convert_to_glob(expression: str) -> str:
    """Convert a mostly literal regular expression to a glob. Return `*` for any other."""
    body = expression.removeprefix("^").removesuffix("$")
    parts = [part.replace(".*", "*").replace(".", "?") for part in body.split("\\.")]
    if body in ("", ".") or any(char in body.replace("\\.", "") for char in "\\[(|+?{"):
        return "*"
    start, end = "*" * (expression[0] != "^"), "*" * (expression[-1] != "$")
    return (start + ".".join(parts) + end).replace("**", "*")
