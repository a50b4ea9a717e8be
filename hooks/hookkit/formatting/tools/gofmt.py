"""gofmt, for Go."""

from hookkit.core import paths
from hookkit.formatting.formatter import Formatter, SourceFile


class Gofmt(Formatter):
    name = "gofmt"
    command = ("gofmt",)
    config_files = ("go.mod", "go.work")

    def is_excluded(self, file: SourceFile, config_directory: str) -> bool:
        """Whether `go fmt ./...` skips `file`. A testdata directory may contain its own go.mod."""
        project_parts = (paths.get_relative_path(file.path, file.root) or "").split("/")
        module_parts = (paths.get_relative_path(file.path, config_directory) or "").split("/")
        return "testdata" in project_parts or any(
            name.startswith(("_", ".")) for name in module_parts
        )


FORMATTER = Gofmt()
