"""The generator: parse answers, plan, verify, apply. Verification uses the runtime's own code."""

import sys
from pathlib import Path
from types import ModuleType

INSTALL_COMMAND = "uv tool install --force --python 3.15 cookiecutter"

# An older Python must be able to parse this module, which is imported before all others.
if sys.version_info < (3, 15):  # noqa: UP036
    raise SystemExit(
        "Nothing was written: the template requires Python 3.15 or newer, and cookiecutter is "
        f"running on {sys.version.split()[0]}. Run `{INSTALL_COMMAND}`, then run again."
    )

STAGING = ".hookkit-staging"
STAGED = "{{cookiecutter.project_slug}}/" + STAGING

_PACKAGED_TEMPLATE = Path(__file__).resolve().with_name("template")  # Its location in the wheel.
ROOT = _PACKAGED_TEMPLATE if _PACKAGED_TEMPLATE.is_dir() else _PACKAGED_TEMPLATE.parents[2]

RUNTIME_PACKAGE = _PACKAGED_TEMPLATE.parents[1] / "hookkit"

# Cookiecutter imports this package as `hooks.claude_hooks`, with its sibling not on sys.path.
if "hookkit" not in sys.modules:
    sys.modules["hookkit"] = ModuleType("hookkit")
    sys.modules["hookkit"].__path__ = [str(RUNTIME_PACKAGE)]


class GenerationError(Exception):
    """Generation cannot continue. The message names the cause and the remedy."""
