"""Helpers that drive the template and a generated project as their users do."""

import json
import os
import py_compile
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

import claude_hooks
from support.generator_site.run_cache import fill_bytecode_cache

ROOT = claude_hooks.ROOT
RUNTIME_SOURCE = ROOT / "hooks/hookkit"
RUNTIME_DATA = ROOT / claude_hooks.STAGED / "hooks/hookkit"
CASES = ROOT / "tests/cases"
PYTHON = sys.executable
_call_numbers = count()
ALL_PACKS = "rm_rf, git, secrets, system, infra, fastled"
STORE_VARIABLE = "HOOKKIT_TEST_STORE"  # The directory that the xdist workers share.


def skip_unavailable(reason):
    """Fail in Linux CI, which has every tool. Skip on systems that lack namespaces, Wine etc."""
    (pytest.fail if os.environ.get("CI") and sys.platform == "linux" else pytest.skip)(reason)


def require_tools(*tools):
    for tool in tools:
        if not shutil.which(tool):
            skip_unavailable(f"{tool} is not installed")


def run_process(*argv, cwd=None, env=None, **options):
    return subprocess.run(
        [str(word) for word in argv],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
        **{"input": "", "timeout": 300, **options},
    )


def run_git_command(directory, *arguments):
    process = run_process("git", "-c", "protocol.file.allow=always", *arguments, cwd=directory)
    assert process.returncode == 0, process.stderr
    return process.stdout


def run_bash(line, cwd, expected_exit_code=0):
    """Run `line` as an oracle. If a command in it fails unexpectedly, its effect proves nothing."""
    process = run_process("bash", "-e", "-o", "pipefail", "-c", line, cwd=cwd)
    assert process.returncode == expected_exit_code, f"`{line}`: {process.stderr}"
    return process


def commit_all(directory):
    if not (directory / ".git").exists():
        run_git_command(directory, "init", "-q", "-b", "main")
    run_git_command(directory, "add", "-A")
    run_git_command(directory, "commit", "-q", "--allow-empty", "-m", "A change")


def write_files(directory, files):
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def snapshot_directory(directory):
    """Map each path under `directory` to its bytes, its symlink target, or False otherwise."""
    return {
        str(path.relative_to(directory)): (
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        )
        for path in directory.rglob("*")
        if "__pycache__" not in path.parts
    }


def build_generator_environment():
    """With these variables the generator skips the probes that the same files already passed."""
    return {"PYTHONPATH": str(ROOT / "tests/support/generator_site")}


def run_cookiecutter(cwd, *arguments, template=ROOT, env=None, cache_probes=True, **options):
    env = {**(build_generator_environment() if cache_probes else {}), **(env or {})}
    return run_process("cookiecutter", template, *arguments, cwd=cwd, env=env, **options)


def regenerate_project(repo, *answers, **options):
    return run_cookiecutter(repo, "-f", "--no-input", "project_slug=.", *answers, **options)


def copy_template(destination):
    # The generator's .pyc files stay valid in the copy. Those with a suffix are being written.
    for name, pattern in (("hooks", "*.pyc.*"), ("{{cookiecutter.project_slug}}", "__pycache__")):
        ignore = shutil.ignore_patterns(pattern)
        shutil.copytree(ROOT / name, destination / name, ignore=ignore)
    for name in ("cookiecutter.json", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, destination)
    for module in ROOT.glob("needs_cookiecutter_*.py"):
        shutil.copy(module, destination)
    return destination


def strip_provenance(content):
    """Remove the lines of a lock that depend on which copy of the template was run."""
    return re.sub(rb' *"template_(source|commit)": .*\n', b"", content)


def replace_in_file(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


class Project:
    def __init__(self, root):
        self.root = root
        self.policy_file = root / ".claude/hookkit.json"
        self.settings_file = root / ".claude/settings.json"
        self.runtime = root / ".claude/hooks/hookkit"
        self.log_file = root / ".claude/hooks/hooks.log"

    def compile_runtime(self):
        """Populate the bytecode cache, so that copies of this project do not compile again."""
        if self.runtime.exists():
            py_compile.compile(self.runtime / "launch.py", doraise=True)
            fill_bytecode_cache(self.runtime, Path(os.environ[STORE_VARIABLE]))

    def read_policy(self):
        return json.loads(self.policy_file.read_bytes())

    def update_policy(self, section, **values):
        policy = self.read_policy()
        policy.setdefault(section, {}).update(values)
        self.policy_file.write_text(json.dumps(policy, indent=2))

    def get_handler_command(self, event, tool=""):
        groups = json.loads(self.settings_file.read_bytes()).get("hooks", {}).get(event, [])
        commands = [
            handler["command"]
            for group in groups
            if not tool or re.fullmatch(group.get("matcher", ".*"), tool)
            for handler in group["hooks"]
            if "hookkit" in handler["command"]
        ]
        assert len(commands) == 1, f"{event} has {len(commands)} handlers for {tool!r}"
        return commands[0]

    def build_payload(self, event, **fields):
        payload = {"session_id": "one", "cwd": self.root, "hook_event_name": event, **fields}
        return json.dumps(payload, default=str)

    def send_payload(self, event, text, tool="", env=None, prefix=""):
        environment = {"CLAUDE_PROJECT_DIR": str(self.root), **(env or {})}
        command = prefix + self.get_handler_command(event, tool)
        process = run_process("sh", "-c", command, cwd=self.root, env=environment, input=text)
        assert "Traceback" not in process.stderr
        return process

    def send_hook_event(self, event, env=None, **fields):
        return self.send_payload(
            event, self.build_payload(event, **fields), fields.get("tool_name", ""), env
        )

    def evaluate_tool_call(self, tool, arguments, **fields):
        return parse_decision(
            self.send_hook_event("PreToolUse", tool_name=tool, tool_input=arguments, **fields)
        )

    def evaluate_command(self, command, tool="Bash", **fields):
        action, reason = self.evaluate_tool_call(tool, {"command": command}, **fields)
        assert "could not evaluate this call" not in reason
        return action

    def report_edit(self, name, before="", **fields):
        """Send PostToolUse for an edit of `name`, whose content was `before` (default: new)."""
        arguments = {"file_path": self.root / name}
        fields = {"tool_response": {"originalFile": before}, **fields}
        process = self.send_hook_event(
            "PostToolUse", tool_name="Edit", tool_input=arguments, **fields
        )
        assert process.returncode == 0
        return process

    @property
    def store_directory(self):
        """The store of a project in git, once a hook has written to it."""
        return Path((self.root / ".git/hookkit-store").read_text())

    @contextmanager
    def agent_call(self, command="./program", **fields):
        """Send the hooks around a shell call, so that the changes in the block are the agent's.

        Yields a dict that then has the JSON reply of the hook after the call.
        """
        fields = {"tool_use_id": f"call-{next(_call_numbers)}", **fields}
        call = {"tool_name": "Bash", "tool_input": {"command": command}, **fields}
        assert parse_decision(self.send_hook_event("PreToolUse", **call))[0] != "deny"
        reply = {}
        yield reply
        process = self.send_hook_event("PostToolUse", tool_response={"stdout": ""}, **call)
        reply.update(json.loads(process.stdout or "{}"))

    def start_session(self, source="startup", **fields):
        process = self.send_hook_event("SessionStart", source=source, **fields)
        assert (process.returncode, process.stdout) == (0, "")

    def send_stop(self, is_retry=False, **fields):
        return self.send_hook_event("Stop", stop_hook_active=is_retry, **fields)

    def run_cli(self, *arguments, **options):
        process = run_process(PYTHON, self.runtime, *arguments, **{"cwd": self.root, **options})
        assert "Traceback" not in process.stderr
        return process


def is_blocking(action):
    """Return whether `action` keeps the call from running. A warning does not."""
    return action in ("ask", "deny")


def assert_matches_label(action, case):
    """A warning matches neither label: it does not block, and it is noise on a harmless call."""
    assert is_blocking(action) if case["expect"] == "block" else action == "allow", (action, case)


def parse_decision(process):
    """Return the verdict and reason from `process`, asserting the client's response format."""
    if "hookSpecificOutput" not in process.stdout:
        assert (process.returncode, process.stderr) == (0, "")
        return "allow", ""
    output = json.loads(process.stdout)["hookSpecificOutput"]
    action = output.get("permissionDecision", "warn")
    assert action != "allow"
    assert process.returncode == (2 if action == "deny" else 0)
    return action, output.get("permissionDecisionReason") or output["additionalContext"]
