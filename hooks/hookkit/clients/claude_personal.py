"""Per-user copies of hookkit's handlers, which run in conversations started in a subdirectory."""

from typing import Any

from hookkit.clients.claude_settings import LOCAL_SETTINGS, iter_registrations
from hookkit.clients.handler_command import build_conditional_command, extract_arguments
from hookkit.clients.settings_merge import merge_settings

Json = dict[str, Any]


def merge_handler_copies(local: Json, shared: Json) -> Json:
    """Return `local` with its hookkit handlers replaced by copies of those in `shared`."""
    groups = {}
    for registration in iter_registrations(shared):
        if arguments := extract_arguments(registration.command):
            command = build_conditional_command(arguments, LOCAL_SETTINGS, is_personal=True)
            matcher = {"matcher": registration.matcher} if registration.matcher else {}
            groups[registration.event] = {
                **matcher,
                "hooks": [{**registration.handler, "command": command}],
            }
    return merge_settings(local, groups)


def has_stale_copies(local: Json, shared: Json) -> bool:
    """Whether `local` has handler copies that no longer match the handlers in `shared`."""
    return any(iter_registrations(local)) and merge_handler_copies(local, shared) != local
