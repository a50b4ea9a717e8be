"""Black, for Python."""

lazy import re

from hookkit.core import paths, toml
from hookkit.formatting.formatter import Formatter, SourceFile

_DEFAULT_EXCLUDES = (
    r"/(\.direnv|\.eggs|\.nox|\.tox|\.venv|__pypackages__|_build|buck-out|build|dist|venv)/"
)


class Black(Formatter):
    name = "black"
    command = ("black", "-q", "-")
    path_option = "--stdin-filename"
    formats_ranges = True

    def get_range_arguments(
        self, path: str, source: bytes, first: int, last: int
    ) -> list[str] | None:
        return [f"--line-ranges={first}-{last}"]

    def has_config(self, directory: str) -> bool:
        return _read_settings(directory) is not None

    def is_excluded(self, file: SourceFile, config_directory: str) -> bool:
        """Black formats a file passed as an argument even if its config excludes it."""
        settings = _read_settings(config_directory) or {}

        def matches_setting(key: str, path: str, default: str = "") -> bool:
            pattern = str(settings.get(key, default))
            match = re.search(pattern, path, re.VERBOSE if "\n" in pattern else 0)
            return bool(match and match[0])

        relative = f"/{paths.get_relative_path(file.path, config_directory)}"
        visited_paths = [
            relative,
            *(directory + "/" for directory in paths.list_ancestors(relative)[1:-1]),
        ]
        try:
            if settings.get("include") and not matches_setting("include", relative):
                return True
            return any(
                matches_setting("exclude", path, _DEFAULT_EXCLUDES)
                or matches_setting("extend-exclude", path)
                for path in visited_paths
            )
        except re.error:
            return False  # Black reports the invalid pattern itself.


def _read_settings(directory: str) -> dict[str, object] | None:
    table = toml.read_table(f"{directory}/pyproject.toml", "tool", "black")
    return None if table is None else {key.replace("_", "-"): table[key] for key in table}


FORMATTER = Black()
