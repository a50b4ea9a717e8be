"""Run the generator. Jinja renders this file, so its inputs are hex-encoded."""

import gc
import os
import sys

gc.disable()  # The process is short-lived, and also skips interpreter shutdown.
sys.path[0] = os.fsdecode(bytes.fromhex("{{ get_hooks_directory() }}"))

from claude_hooks.install import main

os._exit(main(bytes.fromhex("{{ encode_answers(cookiecutter) }}")))
