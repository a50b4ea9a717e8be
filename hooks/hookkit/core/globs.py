"""Glob matching for names and paths. `*` is handled here, as `fnmatch` is slow to import."""

lazy from fnmatch import fnmatchcase

from hookkit.core.paths import UNKNOWN, exists, is_directory, is_link, to_native_path
from hookkit.core.system import calls
lazy from hookkit.core.errors import LimitError

MAX_MATCHES = 100_000


def is_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def match_glob(pattern: str, text: str) -> bool:
    if "?" in pattern or "[" in pattern:
        outside_brackets = pattern.partition("[")[0] + "*" + pattern.rpartition("]")[2]
        literal_prefix, *literals = outside_brackets.replace("?", "*").replace("[", "*").split("*")
        if not (text.startswith(literal_prefix) and all(literal in text for literal in literals)):
            return False
        return fnmatchcase(text, pattern.replace("[^", "[!"))
    if "*" not in pattern:
        return pattern == text
    first, *middle, last = pattern.split("*")
    offset, end = len(first), len(text) - len(last)
    if offset > end or not (text.startswith(first) and text.endswith(last)):
        return False
    for literal in middle:
        offset = text.find(literal, offset, end)
        if offset < 0:
            return False
        offset += len(literal)
    return True


def match_path_prefix(segments: list[str], parts: list[str]) -> bool:
    """Whether `segments` match the path `parts` or an ancestor. `**` spans directories."""
    matched = {0}  # The possible counts of `parts` that the segments so far consume.
    for segment in segments:
        if segment == "**":
            matched = set(range(min(matched), len(parts) + 1))
        else:
            matched = {
                index + 1
                for index in matched
                if index < len(parts) and match_glob(segment, parts[index])
            }
        if not matched:
            return False
    return True


def expand_braces(pattern: str) -> list[str]:
    """Return the patterns that a brace expression such as `*.{ts,tsx}` expands to."""
    before, brace, after = pattern.partition("}")
    start, opened, choices = before.rpartition("{")
    if not (brace and opened and "," in choices):
        return [pattern]
    return [
        variant
        for choice in choices.split(",")
        for variant in expand_braces(start + choice + after)
    ]


def expand_glob(pattern: str, recursive: bool = False) -> list[str]:
    """Expand an absolute `pattern` as bash does. If `recursive`, `**/` recurses as in zsh."""
    if UNKNOWN in pattern:
        return []
    matches, is_listed = [""], False
    segments = pattern.split("/")[1:]
    for count, segment in enumerate(segments, 1):
        is_listed = is_glob(segment)
        if recursive and segment == "**" and count < len(segments):
            matches = _add_subdirectories(matches)
        elif is_listed:
            matches = [
                f"{directory}/{name}"
                for directory in matches
                for name in _list_matching_names(directory, segment)
            ]
        else:
            matches = [f"{directory}/{segment}" for directory in matches]
        if len(matches) > MAX_MATCHES:
            raise LimitError(f"a wildcard matches more than the limit of {MAX_MATCHES:,} files")
    return matches if is_listed else [path for path in matches if exists(path)]


def _add_subdirectories(directories: list[str]) -> list[str]:
    matches = list(directories)
    for directory in matches:  # The list grows during iteration.
        children = [f"{directory}/{name}" for name in _list_matching_names(directory, "*")]
        matches += [path for path in children if is_directory(path) and not is_link(path)]
        if len(matches) > MAX_MATCHES:
            break
    return matches


def _list_matching_names(directory: str, segment: str) -> list[str]:
    try:
        names = calls.listdir(to_native_path(directory + "/"))
    except OSError, ValueError:
        return []
    if segment in names:  # A directory's literal name may contain brackets, as `[id]` does.
        return [segment]
    includes_hidden = segment[0] == "."
    return [
        name for name in names if (includes_hidden or name[0] != ".") and match_glob(segment, name)
    ]
