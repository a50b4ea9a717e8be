"""Match ignore rules for the formatters that do not apply them to stdin."""

from hookkit.core import globs, paths
from hookkit.core.patterns import PathPatterns


def read_patterns(ignore_file: str) -> list[str]:
    lines = (line.strip() for line in paths.read_text_prefix(ignore_file).splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def is_ignored(path: str, ignore_files: list[str]) -> bool:
    """Whether any of `ignore_files`, which have .gitignore syntax, matches `path`."""
    for ignore_file in ignore_files:
        patterns = [pattern.replace("\\[", "[[]") for pattern in read_patterns(ignore_file)]
        relative = paths.get_relative_path(path, ignore_file.rpartition("/")[0]) or ""
        if PathPatterns([pattern.replace("\\", "") for pattern in patterns]).matches_relative_path(
            relative
        ):
            return True
    return False


def matches_fnmatch(pattern: str, path: str) -> bool:
    """Match all of `path`, with `*` also matching directory separators."""
    variants = globs.expand_braces(pattern.removeprefix("./").replace("**/", "{,*/}"))
    return any(globs.match_glob(variant, path) for variant in variants)


def matches_glob(pattern: str, path: str) -> bool:
    """Match all of `path`, with only `**` matching directory separators."""
    parts = [*path.split("/"), "\0"]  # The sentinel anchors the pattern to the end of `path`.
    variants = globs.expand_braces(pattern.removeprefix("./").strip("/"))
    return any(globs.match_path_prefix([*variant.split("/"), "\0"], parts) for variant in variants)


def filter_strings(value: object) -> list[str]:
    """Return the non-empty strings in the unvalidated setting `value`, or [] if it is no list."""
    return [item for item in value if isinstance(item, str) and item] if type(value) is list else []
