"""Run Claude Code, sending each user prompt after the previous turn ends."""

import json
import os
import subprocess
import threading

import loopback
from anthropic_api import Scripts


def run_session(job):
    scripts = Scripts(job["scripts"])
    environment = {
        **{name: os.environ[name] for name in {"PATH", "CLAUDE_HOOKS_PYTHON"} & set(os.environ)},
        **dict.fromkeys(("HOME", "TMPDIR", "CLAUDE_CODE_TMPDIR"), job["home"]),
        "SHELL": "/bin/bash",
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": loopback.start_server(scripts.handle_request),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    output = _run_client(job, environment)
    received = {prompt: texts[1:] for prompt, texts in scripts.received.items()}
    unused_steps = {prompt: steps for prompt, steps in job["scripts"].items() if steps}
    return {
        "received": received,
        "output": output,
        "unused_steps": unused_steps,
        "requests": scripts.requests,
    }


def _run_client(job, environment):
    with subprocess.Popen(
        job["argv"],
        cwd=job["project"],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as client:
        watchdog = threading.Timer(120, client.kill)
        watchdog.start()
        lines = []
        try:
            for prompt in job["prompts"]:
                message = {"type": "user", "message": {"role": "user", "content": prompt}}
                print(json.dumps(message), file=client.stdin, flush=True)
                for line in client.stdout:
                    lines.append(line)
                    if line.startswith("{") and json.loads(line)["type"] == "result":
                        break
            client.stdin.close()
            lines += client.stdout
            assert not watchdog.finished.is_set(), "the client timed out"
        finally:
            watchdog.cancel()
    return "".join(lines)
