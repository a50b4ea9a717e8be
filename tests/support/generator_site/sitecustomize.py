"""Cache the generator's probes. `build_generator_environment` puts this on PYTHONPATH."""

import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader


class ProbeLoader(SourceFileLoader):
    def exec_module(self, module):
        from pathlib import Path

        from run_cache import cache_successes

        super().exec_module(module)
        store_directory = Path(os.environ["HOOKKIT_TEST_STORE"])
        module.probe_handlers = cache_successes(module.probe_handlers, store_directory)


class ProbeFinder:
    def find_spec(self, name, path, target=None):
        if name != "hookkit.cli.probe" or not (spec := PathFinder.find_spec(name, path)):
            return None
        spec.loader = ProbeLoader(name, spec.origin)
        return spec


sys.meta_path.insert(0, ProbeFinder())
