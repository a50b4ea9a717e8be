"""`mix format`, for Elixir."""

import os
import re

from hookkit.core import paths
from hookkit.formatting.formatter import Formatter, SourceFile, read_compact_config
lazy from hookkit.formatting import ignores


class Mix(Formatter):
    name = "mix"
    command = ("mix", "format")
    config_files = (".formatter.exs",)
    reads_stdin = False  # Compiling a plugin prints to stdout, ahead of the result.

    def build_command(self, argv: list[str], path: str) -> list[str]:
        """Mix expands its argument as a glob, so the metacharacters in `path` are escaped."""
        return [*argv, re.sub(r"[][{}*?\\]", r"\\\g<0>", path.replace(os.sep, "/"))]

    def get_working_directory(self, file: SourceFile, config_directory: str) -> str:
        """`import_deps` in a subdirectory's config resolves only from the Mix project's root."""
        for manifest in file.find_in_ancestors("mix.exs"):
            directory = manifest.rpartition("/")[0]
            if paths.get_relative_path(
                config_directory, directory
            ) is not None and self.list_configs(directory):
                return directory
        return config_directory

    def is_excluded(self, file: SourceFile, config_directory: str) -> bool:
        """Mix applies neither `inputs` nor `excludes` to a file passed as an argument."""
        settings = read_compact_config(f"{config_directory}/.formatter.exs")
        relative = paths.get_relative_path(file.path, config_directory) or ""

        def match_setting(key: str, default: bool) -> bool:
            """Return `default` unless the value of `key` is a literal list of strings."""
            literal = re.search(rf'{key}:\[((?:"[^"#]*",?)*)\][,\]]', settings)
            if not literal:
                return default
            return any(ignores.matches_glob(p, relative) for p in literal[1].split('"')[1::2])

        return not match_setting("inputs", True) or match_setting("excludes", False)


FORMATTER = Mix()
