"""The policy's path patterns, shared by rules, exemptions, formatters and checks."""

lazy from collections.abc import Callable

from hookkit.core import globs, paths

# Maps a pattern's anchor and a path to every variant of the anchor's base directories.
type AnchorResolver = Callable[[str, str], list[str]]

PROJECT, HOME, TEMP, ROOT = ".", "~", "$TMPDIR", "/"

_SPECIAL_TO_STAR = str.maketrans("?[$:\\", "*****")  # Each of these ends a literal.


class MatchScope:
    """Which paths count as a match for a pattern."""

    CONTENTS = "contents"  # The matched path and its descendants.
    PROJECT_CONTENTS = "project contents"  # The same, but a bare name must be in the project.
    CONTENTS_AND_PARENTS = "contents and parents"  # Also an ancestor of the matched path.
    WHOLE = "whole"  # The matched path and its ancestors, but no descendant.


class PathPatterns:
    """A list of patterns. As in .gitignore, the last match takes precedence."""

    def __init__(self, patterns: list[str]) -> None:
        self.patterns = patterns
        self._candidates: list[tuple[str, int]] | None = None

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def matches_relative_path(self, relative_path: str) -> bool:
        """Whether the patterns match a path that is relative to the project root."""
        return self.match("/" + relative_path, _resolve_anchor_to_root)

    def may_match_descendant(self, relative_path: str) -> bool:
        """Whether the patterns could match a descendant of the directory `relative_path`."""
        parts = paths.fold_case(relative_path).split("/")
        return any(
            globs.match_path_prefix(_split_pattern(variant)[1][: len(parts)], parts)
            or "**" in _split_pattern(variant)[1]
            for pattern in self.patterns
            if pattern[0] != "!"
            for variant in globs.expand_braces(pattern)
        )

    def get_candidates(self) -> list[tuple[str, int]]:
        """Return the required substring and index of each non-negated pattern, last first."""
        if self._candidates is None:
            numbered = reversed(list(enumerate(self.patterns)))
            self._candidates = [
                (_get_required_substring(p), index) for index, p in numbered if p[0] != "!"
            ]
        return self._candidates

    def match(
        self, path: str, resolve_anchor: AnchorResolver, scope: str = MatchScope.CONTENTS
    ) -> bool:
        """Whether the patterns match the absolute `path`."""
        path = paths.fold_case(path)
        as_parent = (
            path.rpartition("/")[2] + "/" if scope == MatchScope.CONTENTS_AND_PARENTS else ""
        )
        for substring, index in self._candidates or self.get_candidates():
            may_match = (
                substring in path
                or scope == MatchScope.WHOLE
                or (as_parent and as_parent in paths.fold_case(self.patterns[index]))
            )
            if may_match and _match_pattern(self.patterns[index], path, resolve_anchor, scope):
                negations = (later[1:] for later in self.patterns[index:] if later[0] == "!")
                return not any(
                    _match_pattern(negation, path, resolve_anchor, MatchScope.CONTENTS)
                    for negation in negations
                )
        return False


def _resolve_anchor_to_root(anchor: str, _path: str) -> list[str]:
    return ["/"] if anchor in (PROJECT, ROOT) else []


def _get_required_substring(pattern: str) -> str:
    """Return a substring of every matching path, which serves as a cheap prefilter."""
    name = pattern.partition("{")[0].rstrip("/*").rpartition("/")[2].rpartition("]")[2]
    return paths.fold_case(name.lstrip("*.~").translate(_SPECIAL_TO_STAR).partition("*")[0])


def _split_pattern(pattern: str) -> tuple[str, list[str]]:
    """Return the anchor and the segments. A bare name has no anchor and matches at any depth."""
    first, _, rest = paths.to_posix_path(pattern).partition("/")
    is_anchored = first in (PROJECT, HOME, TEMP, "")
    body = paths.fold_case(rest if is_anchored else f"{first}/{rest}")
    segments = [segment for segment in body.split("/") if segment not in ("", ".")]
    if is_anchored:
        return first or ROOT, segments
    if len(segments) == 1:
        segments.insert(0, "**")
    return "" if segments[0] == "**" else PROJECT, segments


def _match_pattern(pattern: str, path: str, resolve_anchor: AnchorResolver, scope: str) -> bool:
    for variant in globs.expand_braces(pattern):
        anchor, segments = _split_pattern(variant)
        bases = resolve_anchor(anchor or PROJECT, path)
        if scope == MatchScope.WHOLE and any(
            paths.get_relative_path(base, path) is not None for base in bases
        ):
            if "**" not in segments:
                return True
            continue
        suffixes = [
            rest for base in bases if (rest := paths.get_relative_path(path, base)) is not None
        ]
        if not suffixes and not anchor and scope != MatchScope.PROJECT_CONTENTS:
            suffixes = [path[1:]]
        if any(
            _match_segments(segments, rest.split("/") if rest else [], scope) for rest in suffixes
        ):
            return True
    return False


def _match_segments(segments: list[str], parts: list[str], scope: str) -> bool:
    if scope == MatchScope.WHOLE:
        if "**" not in segments and len(parts) <= len(segments):
            return globs.match_path_prefix(segments[: len(parts)], parts)
        return globs.match_path_prefix(segments, parts) and not globs.match_path_prefix(
            segments, parts[:-1]
        )
    if globs.match_path_prefix(segments, parts):
        return True
    is_parent = bool(parts) and "**" not in parts and segments[: len(parts)] == parts
    return is_parent and scope == MatchScope.CONTENTS_AND_PARENTS
