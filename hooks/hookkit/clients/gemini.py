"""Gemini CLI's protocol."""

from hookkit.clients.adapter import Adapter
lazy from hookkit.core.fastjson import Json
lazy from hookkit.events.request import Request


class Gemini(Adapter):
    can_ask = False  # Under `-p`, undetectable by a hook, `ask` ends the session as a success.

    def read_result(self, request: Request, result: object) -> object:
        if not isinstance(result, dict):
            return result
        display = result.get("returnDisplay")
        if result.get("error"):
            request.call.edits = []
        elif isinstance(display, dict) and len(request.call.edits) == 1:
            edit = request.call.edits[0]
            edit.before, edit.after = display.get("originalContent"), display.get("newContent")
        return result.get("llmContent")

    def encode_permission(self, decision: str, reason: str) -> Json:
        return {"decision": decision, "reason": reason}
