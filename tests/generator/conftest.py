import os
from pathlib import Path

import pytest

from hookkit.cli import probe
from support import STORE_VARIABLE
from support.generator_site.run_cache import cache_successes


@pytest.fixture(autouse=True)
def cache_in_process_probes(monkeypatch):
    """Give `claude-hooks apply` in this process the cache that `run_cookiecutter` uses."""
    cached = cache_successes(probe.probe_handlers, Path(os.environ[STORE_VARIABLE]))
    monkeypatch.setattr(probe, "probe_handlers", cached)
