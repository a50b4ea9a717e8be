"""The template's questions, packs, formatters and files."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from hookkit.core import fastjson, system
from hookkit.formatting import registry

from . import RUNTIME_PACKAGE, STAGED, GenerationError
from .provenance import Provenance, read_provenance


class Template:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.config: dict[str, Any] = self._read_json(root / "cookiecutter.json")
        self.version: str = self.config["_version"]
        self.defaults = {k: v for k, v in self.config.items() if not k.startswith("_")}
        self.runtime_directory = root / STAGED / "hooks" / "hookkit"
        self.packs = sorted(path.stem for path in self.runtime_directory.glob("packs/*.json"))
        self.formatters = [registry.AUTO, *registry.SUFFIXES]

    @cached_property
    def runtime_sources(self) -> dict[str, bytes]:
        """The runtime's modules, by their path inside the package."""
        fork_package = self.root / "hooks" / "hookkit"
        return read_staged(fork_package if fork_package.is_dir() else RUNTIME_PACKAGE)

    @cached_property
    def provenance(self) -> Provenance:
        return read_provenance(self.root)

    def get_pack_description(self, pack: str) -> str:
        content = self._read_json(self.runtime_directory / "packs" / f"{pack}.json")
        return str(content.get("description", "")) if isinstance(content, dict) else ""

    def read_policy_schema(self) -> dict[str, Any]:
        return dict(self._read_json(self.runtime_directory / "policy.schema.json"))

    def _read_json(self, path: Path) -> Any:
        try:
            return json.loads(path.read_bytes())
        except ValueError as error:
            raise GenerationError(
                f"the template's {path.name}: {fastjson.explain_error(error)}"
            ) from None


def read_staged(directory: Path) -> dict[str, bytes]:
    """Read the files in `directory` with LF line endings, so a Windows checkout gives the same
    bytes.
    """
    files = {}
    for parent, _, names in sorted(os.walk(directory)):
        prefix = Path(parent).relative_to(directory).as_posix()
        for name in sorted(names):
            if name.endswith((".py", ".json", ".md", ".mjs", ".txt")) or name.startswith("launch-"):
                content = system.read_bytes(f"{parent}/{name}").replace(b"\r\n", b"\n")
                files[f"{prefix}/{name}".removeprefix("./")] = content
    return files
