"""Serve a scripted model API on the loopback of an otherwise empty network namespace."""

import fcntl
import json
import socket
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def start_server(handle_request):
    """Return the URL. `handle_request(path, request)` returns the events, or None for a 404."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError("this network namespace has interfaces other than loopback")
    with socket.socket() as sock:  # SIOCSIFFLAGS: up, loopback, running.
        fcntl.ioctl(sock, 0x8914, struct.pack("16sH22x", b"lo", 0x49))
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.request_callback, server.lock = handle_request, threading.Lock()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            events = self.server.request_callback(self.path.split("?")[0], json.loads(body or "{}"))
        if events is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            is_text = isinstance(event, str)
            name = "" if is_text or "type" not in event else f"event: {event['type']}\n"
            self.wfile.write(f"{name}data: {event if is_text else json.dumps(event)}\n\n".encode())
