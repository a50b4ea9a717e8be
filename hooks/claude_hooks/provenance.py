"""Determine the repository and the commit that a copy of the template comes from."""

import re
from pathlib import Path
from typing import NamedTuple

from hookkit.core import git, paths

_NETWORK_URL = re.compile(
    r"(?P<scheme>(?:https?|ssh|git)://)?(?:(?P<user>[^/]*)@)?"
    r"(?P<location>[\w.-]{2,}(?(scheme)(?::\d+)?/|:(?!//))[^?#@]*)(?:[?#].*)?"
)


class Provenance(NamedTuple):
    """Each field is "" if it is unknown."""

    source: str = ""
    commit: str = ""


def read_provenance(template_root: Path) -> Provenance:
    if not (template_root / ".git").exists():  # Git would describe an enclosing repository.
        return Provenance()
    directory = paths.to_posix_path(str(template_root))
    url = git.run_git(directory, "config", "--get", "remote.origin.url") or ""
    commit = git.run_git(directory, "rev-parse", "--verify", "--quiet", "HEAD") or ""
    return Provenance(sanitize_url(url.strip()), commit.strip())


def sanitize_url(url: str) -> str:
    """Return `url` without credentials, or "" if it is a local path or has an unknown form."""
    match = _NETWORK_URL.fullmatch(url)
    if not match:
        return ""
    user = "git@" if match["user"] == "git" else ""  # Any other name may be a token.
    return f"{match['scheme'] or ''}{user}{match['location']}"
