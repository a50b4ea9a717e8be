"""Run a real formatter from the test process, on a directory that the test has populated."""

import json
import shutil
from pathlib import Path

from hookkit.core import paths
from hookkit.formatting import registry
from hookkit.formatting.formatter import SourceFile
from hookkit.formatting.invocation import format_text
from hookkit.formatting.resolution import Job
from hookkit.formatting.selection import FormatterSelection
from support import require_tools


def build_dprint_config(*plugins, **settings):
    """Return a config that loads `plugins` from the npm packages installed beside dprint."""
    packages = Path(shutil.which("dprint") or "").parent.parent / "@dprint"
    files = [str(packages / plugin / "plugin.wasm") for plugin in plugins]
    return json.dumps({**settings, "plugins": files})


def select_formatter(formatter, root, name):
    formatter = registry.load_formatter(formatter) if isinstance(formatter, str) else formatter
    path = str(root / name)
    directories = [
        ancestor
        for ancestor in paths.list_ancestors(path)[1:]
        if paths.get_relative_path(ancestor, str(root)) is not None
    ]
    config_directory = next(filter(formatter.has_config, directories), str(root))
    return FormatterSelection(formatter, SourceFile(path, str(root), directories), config_directory)


def is_excluded(formatter, root, name):
    selection = select_formatter(formatter, root, name)
    return selection.formatter.is_excluded(selection.file, selection.config_directory)


def run_formatter(formatter, root, name, text, lines=None, program=None, timeout=60):
    selection = select_formatter(formatter, root, name)
    program = program or selection.formatter.command[0]
    require_tools(program)
    if is_excluded(formatter, root, name):
        return text
    job = Job(selection, [shutil.which(program)], [], {})
    return format_text(job, text.encode(), timeout, lines).decode()
