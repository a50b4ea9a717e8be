"""rustfmt, for Rust."""

from hookkit.core import paths, toml
from hookkit.core.patterns import PathPatterns
from hookkit.formatting.formatter import Formatter, SourceFile
lazy from hookkit.formatting import ignores
lazy from hookkit.formatting.tools import cargo


class Rustfmt(Formatter):
    name = "rustfmt"
    command = ("rustfmt",)
    config_files = ("Cargo.toml", "rustfmt.toml", ".rustfmt.toml")
    is_silent_when_skipping = True

    def is_excluded(self, file: SourceFile, config_directory: str) -> bool:
        for config in (
            file.find_in_ancestors("rustfmt.toml")[:1] + file.find_in_ancestors(".rustfmt.toml")[:1]
        ):
            ignored = PathPatterns(
                ignores.filter_strings((toml.read_table(config) or {}).get("ignore"))
            )
            if ignored.matches_relative_path(
                paths.get_relative_path(file.path, config.rpartition("/")[0]) or ""
            ):
                return True
        manifests = file.find_in_ancestors("Cargo.toml")
        return bool(manifests) and not cargo.is_reachable(file.path, manifests)

    def get_working_directory(self, file: SourceFile, config_directory: str) -> str:
        """Without a path argument, rustfmt searches for rustfmt.toml from its cwd."""
        return file.directories[0]

    def get_arguments(self, file: SourceFile, config_directory: str) -> list[str]:
        """Pass the edition, as `cargo fmt` does."""
        if manifests := file.find_in_ancestors("Cargo.toml"):
            edition = _read_edition(manifests)
            return [f"--edition={edition}"] if edition else []
        configs = (
            file.find_in_ancestors("rustfmt.toml")[:1] + file.find_in_ancestors(".rustfmt.toml")[:1]
        )
        settings = [key for path in configs for key in toml.read_table(path) or ()]
        return [] if "edition" in settings or "style_edition" in settings else ["--edition=2021"]


def _read_edition(manifests: list[str]) -> str | None:
    """Return the package's edition, or the one that it inherits from its workspace."""
    package_edition = (toml.read_table(manifests[0], "package") or {}).get("edition", "2015")
    if isinstance(package_edition, str):
        return package_edition
    for manifest in manifests:
        if workspace_edition := (toml.read_table(manifest, "workspace", "package") or {}).get(
            "edition"
        ):
            return str(workspace_edition)
    return None


FORMATTER = Rustfmt()
