"""Taplo, for TOML."""

from hookkit.core import paths, toml
from hookkit.formatting.formatter import Formatter, SourceFile
lazy from hookkit.formatting import ignores


class Taplo(Formatter):
    name = "taplo"
    command = ("taplo", "fmt", "-")
    path_option = "--stdin-filepath"
    config_files = (".taplo.toml", "taplo.toml")

    def is_excluded(self, file: SourceFile, config_directory: str) -> bool:
        """Taplo applies neither `include` nor `exclude` to stdin."""
        settings = next(map(toml.read_table, self.list_configs(config_directory)), None) or {}
        relative = paths.get_relative_path(file.path, config_directory) or ""
        included = ignores.filter_strings(settings.get("include", ["**"]))
        excluded = ignores.filter_strings(settings.get("exclude"))
        if not any(ignores.matches_glob(pattern, relative) for pattern in included):
            return True
        return any(ignores.matches_fnmatch(pattern, relative) for pattern in excluded)


FORMATTER = Taplo()
