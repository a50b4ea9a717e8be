"""StyLua, for Lua."""

from hookkit.formatting.formatter import Formatter, SourceFile
lazy from hookkit.formatting import ignores


class Stylua(Formatter):
    name = "stylua"
    command = ("stylua", "-")
    path_option = "--stdin-filepath"
    config_files = ("stylua.toml", ".stylua.toml")
    formats_ranges = True

    def is_excluded(self, file: SourceFile, config_directory: str) -> bool:
        """For a single file, StyLua reads only one ignore file."""
        return ignores.is_ignored(file.path, file.find_in_ancestors(".styluaignore"))

    def get_range_arguments(
        self, path: str, source: bytes, first: int, last: int
    ) -> list[str] | None:
        """StyLua takes byte offsets, and formats the statements that are entirely in the range."""
        sizes = [len(line) + 1 for line in source.split(b"\n")]
        return [f"--range-start={sum(sizes[: first - 1])}", f"--range-end={sum(sizes[:last]) - 1}"]


FORMATTER = Stylua()
