"""An MCP server on stdio. Its arguments are its tool names, and it runs in a temporary directory.

A tool call creates the file `ran-TOOL` and returns the text of `answer.txt`, if that exists.
"""

import json
import sys
from pathlib import Path


def handle_request(method, params):
    if method == "initialize":
        server_info = {"capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}}
        return {"protocolVersion": params.get("protocolVersion"), **server_info}
    if method == "tools/list":
        return {"tools": [{"name": n, "inputSchema": {"type": "object"}} for n in sys.argv[1:]]}
    if method == "tools/call":
        Path(f"ran-{params['name']}").touch()
        response_file = Path("answer.txt")
        text = response_file.read_text() if response_file.exists() else "ran"
        return {"content": [{"type": "text", "text": text}]}
    return {}


def build_server_config(*tools):
    """Return the client config entry that starts this server with `tools`."""
    return {"command": sys.executable, "args": ["-I", __file__, *tools]}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        result = handle_request(request.get("method"), request.get("params", {}))
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
