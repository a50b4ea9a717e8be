"""clang-format, for C-family languages."""

from hookkit.core import paths
from hookkit.formatting.formatter import (
    PRIMARY,
    UNSUPPORTED,
    Formatter,
    SourceFile,
    read_compact_config,
)
lazy from hookkit.formatting import ignores

_OBJECTIVE_C_MARKERS = ("#import", "#include", "@import", "@interface", "@implementation")
_OTHER_LANGUAGES = {"proto": "Proto", "java": "Java", "cs": "CSharp"}


class ClangFormat(Formatter):
    name = "clang-format"
    command = ("clang-format", "--style=file", "--fallback-style=none")
    config_files = (".clang-format", "_clang-format")
    path_option = "--assume-filename"
    is_silent_when_skipping = True
    formats_ranges = True

    def get_range_arguments(
        self, path: str, source: bytes, first: int, last: int
    ) -> list[str] | None:
        return [f"--lines={first}:{last}", "--sort-includes=false"]

    def get_priority(self, file: SourceFile) -> int:
        """A C++ config applies to any language, so other languages require their own section."""
        language = _OTHER_LANGUAGES.get(file.path.rpartition(".")[2])
        if not language:
            return PRIMARY
        config = self.find_config(file)
        settings = read_compact_config(config).replace("Language:JavaScript", "") if config else ""
        return PRIMARY if f"Language:{language}" in settings else UNSUPPORTED

    def is_excluded(self, file: SourceFile, config_directory: str) -> bool:
        return _is_ignored(file) or _is_matlab(file.path)


def _is_ignored(file: SourceFile) -> bool:
    """Only the nearest ignore file applies, and its `!` selects every file that does not match."""
    for ignore_file in file.find_in_ancestors(".clang-format-ignore")[:1]:
        relative = paths.get_relative_path(file.path, ignore_file.rpartition("/")[0]) or ""
        for pattern in ignores.read_patterns(ignore_file):
            path = file.path[1:] if pattern.lstrip("! ").startswith("/") else relative
            if ignores.matches_glob(pattern.lstrip("! "), path) != pattern.startswith("!"):
                return True
    return False


def _is_matlab(path: str) -> bool:
    """MATLAB also uses `.m`, and clang-format would join its lines into one comment."""
    if not path.endswith(".m"):
        return False
    return not any(
        line.startswith(_OBJECTIVE_C_MARKERS) for line in paths.read_text_prefix(path).splitlines()
    )


FORMATTER = ClangFormat()
