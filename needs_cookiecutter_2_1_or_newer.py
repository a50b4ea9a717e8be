"""The module name that is stored in the replay files of release 2.0.0."""

from hooks.claude_hooks.extension import HooksExtension

__all__ = ["HooksExtension"]
