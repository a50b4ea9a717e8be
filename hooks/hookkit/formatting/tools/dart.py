"""`dart format`, for Dart and Flutter."""

from hookkit.core import paths
from hookkit.formatting.formatter import Formatter, SourceFile

_MAX_INCLUDE_DEPTH = 5


class Dart(Formatter):
    name = "dart"
    command = ("dart", "format")
    config_files = ("pubspec.yaml",)
    path_option = "--stdin-name"

    def get_arguments(self, file: SourceFile, config_directory: str) -> list[str]:
        """Before `dart pub get`, dart resolves neither language version nor included options."""
        package_directories = file.directories[: file.directories.index(config_directory) + 1]
        if any(
            paths.read_text_prefix(f"{directory}/.dart_tool/package_config.json", 1)
            for directory in package_directories
        ):
            return []
        options = _read_analysis_options(file)
        values = {
            "language-version": _read_language_version(file),
            "page-width": _get_yaml_value(options, "formatter", "page_width"),
            "trailing-commas": _get_yaml_value(options, "formatter", "trailing_commas"),
        }
        return [f"--{option}={value}" for option, value in values.items() if value]

    def get_fallback_command(self, argv: list[str], error_output: str) -> list[str] | None:
        """An older dart has only one style, and rejects the options that select another."""
        if "Could not find an option" not in error_output:
            return None
        reduced_argv = [
            w for w in argv if not (w[:2] == "--" and w[2:].partition("=")[0] in error_output)
        ]
        return reduced_argv if reduced_argv != argv else None


def _read_language_version(file: SourceFile) -> str:
    """Return the major and minor version of the oldest SDK that the package allows."""
    pubspec = next(map(paths.read_text_prefix, file.find_in_ancestors("pubspec.yaml")), "")
    constraint = _get_yaml_value(pubspec, "environment", "sdk")
    if "." not in constraint or constraint.startswith("<"):
        return ""
    return ".".join(constraint.lstrip("^>= ").split(".")[:2])


def _read_analysis_options(file: SourceFile) -> str:
    """Return the text of the nearest options file and the files it includes by relative path."""
    path, text = next(iter(file.find_in_ancestors("analysis_options.yaml")), ""), ""
    for _ in range(_MAX_INCLUDE_DEPTH):
        content = paths.read_text_prefix(path)
        text += content + "\n"
        words = f"\n{content}".partition("\ninclude:")[2].split()[:2]
        names = [word.strip("'\"") for word in words if ".yaml" in word and ":" not in word]
        if not names:
            break
        path = f"{path.rpartition('/')[0]}/{names[0]}"
    return text


def _get_yaml_value(text: str, section: str, key: str) -> str:
    current_section = ""
    for line in text.splitlines():
        name, colon, value = line.partition("#")[0].partition(":")
        if colon and not name[:1].isspace():
            current_section = name
        elif current_section == section and name.strip() == key:
            return value.strip(" \t'\"")
    return ""


FORMATTER = Dart()
