"""shfmt, for shell scripts."""

from hookkit.formatting.formatter import Formatter, read_compact_config

_SHFMT_SETTINGS = (
    "shell_variant=",
    "binary_next_line=",
    "switch_case_indent=",
    "space_redirects=",
    "keep_padding=",
    "function_next_line=",
    "[[shell]]",
    "[[bash]]",
)


class Shfmt(Formatter):
    name = "shfmt"
    command = ("shfmt", "--apply-ignore")
    path_option = "--filename"
    is_silent_when_skipping = True

    def has_config(self, directory: str) -> bool:
        """Many repos have an .editorconfig, so it counts only with a shfmt-specific setting."""
        text = read_compact_config(f"{directory}/.editorconfig")
        return any(setting in text for setting in _SHFMT_SETTINGS)


FORMATTER = Shfmt()
