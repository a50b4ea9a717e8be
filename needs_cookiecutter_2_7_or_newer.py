"""The extension. Cookiecutter 1 cannot import it, and prints the name of this module."""

from hooks.claude_hooks.extension import HooksExtension

__all__ = ["HooksExtension"]
