"""A mock of Anthropic's Messages API that replays one script per conversation."""

import itertools
import json

_id_counter = itertools.count()


class Scripts:
    """A conversation is identified by the prompt in the messages before the model's first reply.

    The prompt is not always in the first message: the client puts each `@file` before it.
    """

    def __init__(self, steps_by_prompt):
        self._steps = steps_by_prompt
        self.requests = []  # The text of the messages in each request, auxiliary ones included.
        self.received = {prompt: [] for prompt in steps_by_prompt}

    def handle_request(self, path, request):
        if path == "/v1/messages":
            self.requests.append(_extract_text(request["messages"]))
        if path != "/v1/messages" or not request.get("stream"):
            return None
        messages, step = request["messages"], "ok"
        opening = json.dumps([*itertools.takewhile(lambda m: m["role"] != "assistant", messages)])
        prompt = next((key for key in self._steps if key in opening), None)
        if request.get("tools") and prompt:  # Otherwise it is an auxiliary request.
            last_index = max(
                (i for i, m in enumerate(messages) if m["role"] == "assistant"), default=-1
            )
            self.received[prompt].append(_extract_text(messages[last_index + 1 :]))
            step = self._steps[prompt].pop(0) if self._steps[prompt] else "done"
        return _build_events(step, request["model"])


def _build_block_events(item, index):
    if isinstance(item, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": item}
    else:
        block = {
            "type": "tool_use",
            "id": f"toolu_{next(_id_counter)}",
            "name": item[0],
            "input": {},
        }
        delta = {"type": "input_json_delta", "partial_json": json.dumps(item[1])}
    return [
        {"type": "content_block_start", "index": index, "content_block": block},
        {"type": "content_block_delta", "index": index, "delta": delta},
        {"type": "content_block_stop", "index": index},
    ]


def _build_events(step, model):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{next(_id_counter)}",
        "type": "message",
        "role": "assistant",
        "model": model,
    }
    items = [step] if isinstance(step, str) or isinstance(step[0], str) else step
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        *(event for index, item in enumerate(items) for event in _build_block_events(item, index)),
        {"type": "message_delta", "usage": usage, "delta": {"stop_reason": reason}},
        {"type": "message_stop"},
    ]


def _extract_text(content):
    if isinstance(content, list):
        return "\n".join(map(_extract_text, content))
    if isinstance(content, dict):
        return _extract_text(content.get("text", content.get("content", "")))
    return content
