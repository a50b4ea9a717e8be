"""Run Codex, Gemini or Copilot until it exits, with the job's files in a temporary HOME."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

import loopback
from other_apis import Scripts


def run_session(job):
    scripts = Scripts(job["scripts"])
    url = loopback.start_server(scripts.handle_request)
    with tempfile.TemporaryDirectory(prefix="mock-agents-", ignore_cleanup_errors=True) as home:

        def substitute_url(text):
            return text.replace(job["url_marker"], url)

        for name, text in {"tmp/.keep": "", **job["files"]}.items():
            Path(home, name).parent.mkdir(parents=True, exist_ok=True)
            Path(home, name).write_text(substitute_url(text))
        env = {
            "SHELL": "/bin/bash",
            "HOME": home,
            "TMPDIR": f"{home}/tmp",
            "NO_COLOR": "1",
            "DO_NOT_TRACK": "1",
            **{name: substitute_url(value) for name, value in job["env"].items()},
        }
        # Files, not pipes: a child process that outlives the client must not block the read.
        with open(f"{home}/out", "w+") as stdout_file, open(f"{home}/err", "w+") as stderr_file:
            timed_out = False
            client = subprocess.Popen(
                job["argv"],
                cwd=job["cwd"],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=stdout_file,
                stderr=stderr_file,
                start_new_session=True,
            )
            try:
                client.wait(120)
            except subprocess.TimeoutExpired:
                os.killpg(client.pid, signal.SIGKILL)
                client.wait()
                timed_out = True
        return {
            "received": scripts.received,
            "unused_steps": {prompt: steps for prompt, steps in job["scripts"].items() if steps},
            "tools": scripts.tools,
            "stdout": Path(stdout_file.name).read_text(errors="replace"),
            "stderr": Path(stderr_file.name).read_text(errors="replace"),
            "returncode": client.returncode,
            "timed_out": timed_out,
        }
