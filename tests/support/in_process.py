"""Evaluate rule tables in the test process, through the live hook's entry point."""

import io
import os
import re
import subprocess
import sys
from contextlib import chdir
from unittest import mock

from hookkit import hook
from hookkit.clients import reply
from hookkit.core import system
from support import Project, parse_decision

# The (packs, rule id) pairs for which the real handler has run. An allowed call has no rule id.
_verified_rules = set()


class InProcessProject(Project):
    """A project whose guard runs in this process, for calls that do not modify the project.

    The first call that matches each rule also runs the real handler, whose decision must be equal.
    That covers the launcher and the project's bundles, which have only the modules its packs need.
    """

    def evaluate_tool_call(self, tool, arguments, env=None, **fields):
        self.get_handler_command("PreToolUse", tool)  # Asserts that a matcher selects `tool`.
        payload = self.build_payload("PreToolUse", tool_name=tool, tool_input=arguments, **fields)
        action, reason = parse_decision(self._run_guard(payload, env or {}))
        packs = tuple(sorted(path.name for path in self.runtime.glob("packs/*.json")))
        key = (packs, *re.findall(r"\(rule ([\w.-]+)\)", reason)[:1])
        if key not in _verified_rules:
            process = self.send_payload("PreToolUse", payload, tool, env)
            assert parse_decision(process) == (action, reason)
            _verified_rules.add(key)
        return action, reason

    def _run_guard(self, payload, env):
        variables = {**os.environ, "CLAUDE_PROJECT_DIR": str(self.root), **env}
        output = {1: b"", 2: b""}

        def capture_write(descriptor, data):
            output[descriptor] += data
            return len(data)

        with (
            chdir(self.root),
            mock.patch.dict(os.environ, variables),
            mock.patch.dict(system.environ, variables, clear=True),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(payload.encode()))),
            mock.patch.object(reply, "calls", mock.Mock(write=capture_write)),
        ):
            exit_code = hook.run_hook(str(self.root), "guard")
        return subprocess.CompletedProcess("guard", exit_code, *map(bytes.decode, output.values()))
