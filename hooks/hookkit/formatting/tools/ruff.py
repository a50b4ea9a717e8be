"""Ruff, for Python, notebooks and the Python blocks in Markdown."""

from hookkit.core import paths, toml
from hookkit.core.patterns import PathPatterns
from hookkit.formatting.formatter import FALLBACK, PRIMARY, UNSUPPORTED, Formatter, SourceFile
lazy from hookkit.formatting import ignores

_MAX_EXTEND_DEPTH = 10


class Ruff(Formatter):
    name = "ruff"
    command = ("ruff", "format", "--force-exclude", "--no-cache")
    config_files = (".ruff.toml", "ruff.toml")
    path_option = "--stdin-filename"
    formats_ranges = True

    def get_range_arguments(
        self, path: str, source: bytes, first: int, last: int
    ) -> list[str] | None:
        if path.endswith((".ipynb", ".md")):
            return None
        return [f"--range={first}-{last + 1}"]  # The end is exclusive.

    def get_priority(self, file: SourceFile) -> int:
        """An older ruff parses Markdown as Python. Only a code fence guarantees a parse error."""
        if not file.path.endswith(".md"):
            return PRIMARY
        lines = (line.strip().lower() for line in paths.read_text_prefix(file.path).splitlines())
        has_block = any(line.startswith(("```", "~~~")) and "py" in line for line in lines)
        return FALLBACK if has_block else UNSUPPORTED

    def is_skip_message(self, error_output: str) -> bool:
        """Older releases reject Markdown: as invalid Python, or as a preview feature."""
        is_parse_error = "Failed to parse" in error_output and ".md:" in error_output
        return is_parse_error or "Markdown formatting is experimental" in error_output

    def has_config(self, directory: str) -> bool:
        return _read_settings(self._get_config_path(directory)) is not None

    def is_excluded(self, file: SourceFile, config_directory: str) -> bool:
        """For a file argument, ruff applies neither `include` nor an ancestor config's excludes."""
        included = self._read_patterns(config_directory, "include")
        if included:
            included += self._read_patterns(config_directory, "extend-include")
            if not any(
                _matches_include(pattern, directory, file.path) for directory, pattern in included
            ):
                return True
        return any(
            PathPatterns([pattern]).matches_relative_path(
                paths.get_relative_path(file.path, directory) or ""
            )
            for ancestor in file.directories[file.directories.index(config_directory) + 1 :]
            for key in ("exclude", "extend-exclude")
            for directory, pattern in self._read_patterns(ancestor, key)
        )

    def _get_config_path(self, directory: str) -> str:
        return [*self.list_configs(directory), f"{directory}/pyproject.toml"][0]

    def _read_patterns(self, directory: str, key: str) -> list[tuple[str, str]]:
        """Return (base directory, pattern) for each pattern of `key`, following `extend`."""
        config, patterns = self._get_config_path(directory), []
        for _ in range(_MAX_EXTEND_DEPTH):
            settings, directory = _read_settings(config) or {}, config.rpartition("/")[0]
            patterns += [
                (directory, pattern) for pattern in ignores.filter_strings(settings.get(key))
            ]
            if "extend" not in settings or (key in settings and not key.startswith("extend-")):
                break
            config = paths.normalize_path(paths.join(directory, str(settings["extend"])))
        return patterns


def _read_settings(config: str) -> dict[str, object] | None:
    if config.endswith("/pyproject.toml"):
        return toml.read_table(config, "tool", "ruff")
    return toml.read_table(config) or {}


def _matches_include(pattern: str, directory: str, path: str) -> bool:
    relative = paths.get_relative_path(path, directory)
    return ignores.matches_fnmatch(pattern, path if relative is None else relative)


FORMATTER = Ruff()
