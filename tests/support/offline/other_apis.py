"""Mocks of the model APIs of Codex, Gemini and Copilot. Each replays a script per conversation."""

import json


class Scripts:
    """A conversation is identified by the last scripted prompt in its user messages."""

    def __init__(self, steps_by_prompt):
        self._steps, self._request_id, self._started = steps_by_prompt, 0, set()
        self.received = {prompt: [] for prompt in steps_by_prompt}  # The text after each step.
        self.tools = {}  # The schema of each tool that the client has offered.

    def handle_request(self, path, request):
        api = next((api for suffix, api in _APIS.items() if path.endswith(suffix)), None)
        self._request_id += 1
        return api and api.iter_events(self._pop_step(api, request), self._request_id)

    def _pop_step(self, api, request):
        tools, history = api.get_tools(request), list(api.iter_history(request))
        user_text = "\n".join(text for role, text in history if role == "user")
        prompt = max(self._steps, key=user_text.rfind)
        if not tools:  # An auxiliary request, such as for a title.
            return "ok"
        self.tools.update(tools)
        if prompt in self._started:
            last_index = max(
                (i for i, (role, _) in enumerate(history) if role == "assistant"), default=-1
            )
            self.received[prompt].append("\n".join(text for _, text in history[last_index + 1 :]))
        self._started.add(prompt)
        return self._steps[prompt].pop(0) if self._steps[prompt] else "done"


def _extract_text(value):
    if isinstance(value, list):
        return "\n".join(_extract_text(part.get("text", part)) for part in value)
    return value if isinstance(value, str) else json.dumps(value)


def _list_calls(step):
    return step if isinstance(step, list) else [step]


class _Responses:
    """OpenAI's Responses API."""

    @staticmethod
    def get_tools(request):
        return {
            t.get("name", t["type"]): t.get("parameters", t) for t in request.get("tools") or ()
        }

    @staticmethod
    def iter_history(request):
        for item in request["input"]:
            role = item.get("role") or ("tool" if "output" in item else "assistant")
            role = "user" if item.get("type") == "agent_message" else role
            yield role, _extract_text(item.get("output", item.get("content", "")))

    @staticmethod
    def iter_events(step, request_id):
        response = {"id": f"resp_{request_id}", "object": "response", "model": "mock", "output": []}
        yield {"type": "response.created", "response": {**response, "status": "in_progress"}}
        items = []
        for index, call in enumerate(_list_calls(step)):
            item = {"id": f"item_{request_id}_{index}", "status": "completed"}
            if isinstance(call, str):
                content = [{"type": "output_text", "text": call, "annotations": []}]
                item.update(type="message", role="assistant", content=content)
            else:
                item.update(call_id=f"call_{request_id}_{index}", name=call["name"])
                item.update({key: call[key] for key in ["namespace"] if key in call})
                if isinstance(call["input"], str):
                    item.update(type="custom_tool_call", input=call["input"])
                else:
                    item.update(type="function_call", arguments=json.dumps(call["input"]))
            items.append(item)
            for stage in ("added", "done"):
                yield {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        yield {
            "type": "response.completed",
            "response": {**response, "status": "completed", "output": items, "usage": usage},
        }


class _Chat:
    """OpenAI's Chat Completions API."""

    @staticmethod
    def get_tools(request):
        specs = [t[t["type"]] for t in request.get("tools") or ()]
        return {t["name"]: t.get("parameters") for t in specs}

    @staticmethod
    def iter_history(request):
        return ((m["role"], _extract_text(m.get("content") or "")) for m in request["messages"])

    @staticmethod
    def iter_events(step, request_id):
        if isinstance(step, str):
            delta, finish_reason = {"content": step}, "stop"
        else:
            delta, finish_reason = (
                {
                    "tool_calls": [
                        {
                            "index": index,
                            "id": f"call_{request_id}_{index}",
                            "type": "function",
                            "function": {
                                "name": call["name"],
                                "arguments": json.dumps(call["input"]),
                            },
                        }
                        for index, call in enumerate(_list_calls(step))
                    ]
                },
                "tool_calls",
            )
        chunk = {
            "id": f"chat_{request_id}",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "mock",
        }
        yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
        yield {
            **chunk,
            "choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }
        yield "[DONE]"


class _Gemini:
    """Google's generateContent API."""

    @staticmethod
    def get_tools(request):
        return {
            f["name"]: f.get("parametersJsonSchema")
            for t in request.get("tools") or ()
            for f in t.get("functionDeclarations", ())
        }

    @staticmethod
    def iter_history(request):
        for content in request["contents"]:
            for part in content["parts"]:
                if content["role"] == "model":
                    yield "assistant", ""
                elif "functionResponse" in part:
                    yield "tool", _extract_text(part["functionResponse"]["response"])
                else:
                    yield "user", part.get("text", "")

    @staticmethod
    def iter_events(step, request_id):
        parts = [
            {"text": call}
            if isinstance(call, str)
            else {"functionCall": {"name": call["name"], "args": call["input"]}}
            for call in _list_calls(step)
        ]
        yield {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 2},
        }


_APIS = {"/responses": _Responses, "/chat/completions": _Chat, ":streamGenerateContent": _Gemini}
