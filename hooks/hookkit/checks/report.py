"""Report failed checks as JSON, in blocc's format and within a size limit."""

import json
import time
lazy from collections.abc import Callable

from hookkit.checkpoint.conversation import Conversation
from hookkit.checks.runner import MAX_OUTPUT_BYTES, CheckRun
from hookkit.core import paths, process
from hookkit.core.terminal import render_output, truncate_middle
from hookkit.policy.sections import StopSettings
lazy from hookkit.core.fastjson import Json

_FILTER_TIMEOUT_SECONDS = 20  # Total for all filters.
_MIN_TEXT_LENGTH = 100


def build_report(
    failed_runs: list[CheckRun],
    settings: StopSettings,
    root: str,
    conversation: Conversation,
    mask: Callable[[str], str],
    request: str = "",
) -> str:
    """`request` is the fix instruction, since the model treats relayed output as data."""
    deadline = time.monotonic() + _FILTER_TIMEOUT_SECONDS
    entries, full_output = [], []
    for result in failed_runs:
        command = result.check.command
        entry: Json = {"command": command, "exitCode": result.exit_code, "error": result.error}
        if result.environment.root != root:
            entry["worktree"] = result.environment.root
        for stream, text, is_reported, stream_filter in (
            ("stderr", mask(render_output(result.stderr)), settings.stderr, settings.stderr_filter),
            ("stdout", mask(render_output(result.stdout)), settings.stdout, settings.stdout_filter),
        ):
            full_output.append(f"==> {command} (exit {result.exit_code}): {stream}\n{text}\n")
            if is_reported:
                entry[stream] = _apply_filter(text, stream_filter, root, deadline)
        entries.append({key: value for key, value in entry.items() if value != ""})
    body = {
        "message": settings.message or f"{len(failed_runs)} command(s) failed",
        "results": entries,
    }
    if request:
        body["request"] = request
    needs_output_file = request or len(_encode_json(body)) > settings.report_chars
    if needs_output_file and (file := conversation.save_output("".join(full_output))):
        body["fullOutput"] = file
    return _truncate_report(body, settings.report_chars)


def _apply_filter(text: str, command: str, root: str, deadline: float) -> str:
    if not command or not text:
        return text
    stdin = f"{text}\n".encode()
    child = process.ChildProcess(
        process.build_shell_argv(command), paths.to_native_path(root), stdin, MAX_OUTPUT_BYTES
    )
    return (
        render_output(child.stdout.get_text())
        if child.wait(deadline - time.monotonic()).exit_code == 0
        else text
    )


def _encode_json(body: Json) -> str:
    return json.dumps(body, indent=2, ensure_ascii=False)


def _truncate_report(body: Json, limit: int) -> str:
    """Truncate longest texts first, and drop whole results only if `limit` is still exceeded."""
    max_length, results = limit, body["results"]
    while True:
        shortened = [
            {
                key: truncate_middle(v, max_length) if isinstance(v, str) else v
                for key, v in result.items()
            }
            for result in results
        ]
        text = _encode_json(
            {**body, "message": truncate_middle(body["message"], max_length), "results": shortened}
        )
        if len(text) <= limit or (max_length <= _MIN_TEXT_LENGTH and not results):
            return text
        if max_length > _MIN_TEXT_LENGTH:
            max_length = max_length * 9 // 10
        else:
            results = results[:-1]
