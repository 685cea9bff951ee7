"""A Chat Completions server on loopback that sends prepared responses."""

import json
from http.server import BaseHTTPRequestHandler

KEY = "sk-made-up-" + "0123456789abcdef"


class ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.headers.append(self.headers)
        status, text = self.server.responses.pop(0)
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if status == 200 else "text/plain")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def create_stream(*deltas, finish_reason="stop", usage=None):
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]})
    chunks.append({"choices": [], "usage": usage})
    return 200, "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)


def create_call_delta(index=0, id=None, extra=(), **function):
    return {"tool_calls": [{"index": index, "id": id, "function": function, **dict(extra)}]}
