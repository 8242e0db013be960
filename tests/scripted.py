"""A scripted OpenAI-compatible server on loopback, for tests and benchmarks."""

import json
import socket
import struct
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from weakref import WeakSet


@dataclass
class Says:
    """A reply, streamed in pieces of four characters unless `pieces` says otherwise."""

    text: str
    finish: str | None = "stop"
    usage: dict | None = field(
        default_factory=lambda: {"prompt_tokens": 100, "completion_tokens": 20}
    )
    reasoning: str = ""
    piece: int = 4


@dataclass
class Raw:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Breaks:
    """The start of a stream. Then the connection is reset, or it `stalls` and only pings."""

    text: str = ""
    stalls: bool = False


def returning(value):
    return f"```python\ndef value():\n    return {value}\n```"


def counting(number, _request=None):
    """A new and better program with each reply."""
    return returning(number + 1)


class ScriptedServer(ThreadingHTTPServer):
    """`script(number, request)` gives a text, or one of the above. `routes` answer other paths."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, script=counting, routes=None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = script
        self.routes = {"/v1/models": {"data": [{"id": "scripted"}]}, **(routes or {})}
        self.requests, self.headers = [], []
        self.numbers = count(1)
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self._connections = WeakSet()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def prompts(self):
        return ["\n".join(m["content"] for m in each["messages"]) for each in self.requests]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        for connection in self._connections:  # or their threads would go on answering
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def process_request(self, request, client_address):
        self._connections.add(request)
        super().process_request(request, client_address)

    def handle_error(self, request, client_address):
        """A client may hang up in the middle of a reply."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_message(self, *_):
        pass

    def do_GET(self):
        self._route(None)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path != "/v1/chat/completions":
            return self._route(request)
        server = self.server
        with server.lock:
            server.requests.append(request)
            server.headers.append(dict(self.headers))
            number = next(server.numbers)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            answer = server.script(number, request)
        finally:
            with server.lock:
                server.in_flight -= 1
        if isinstance(answer, Breaks):
            return self._break(answer)
        answer = Says(answer) if isinstance(answer, str) else answer
        return self._send(_stream(answer) if isinstance(answer, Says) else answer)

    def _route(self, request):
        self.server.headers.append(dict(self.headers))
        answer = self.server.routes.get(self.path, Raw(404, {"error": "no such route"}))
        answer = answer(request) if callable(answer) else answer
        self._send(answer if isinstance(answer, Raw) else Raw(200, answer))

    def _break(self, answer):
        self.send_response(200)
        self.send_header("content-length", "1000000")
        self.end_headers()
        self.wfile.write(_stream(Says(answer.text, finish=None)).body)
        self.wfile.flush()
        while answer.stalls:  # until the client hangs up
            time.sleep(0.01)
            self.connection.sendall(b": ping\n\n")
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True

    def _send(self, answer):
        is_events = isinstance(answer.body, bytes)
        body = answer.body if is_events else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        self.send_header("content-type", "text/event-stream" if is_events else "application/json")
        self.send_header("content-length", str(len(body)))
        for name, value in answer.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _stream(says):
    deltas = [
        {name: text[at : at + says.piece]}
        for name, text in (("reasoning_content", says.reasoning), ("content", says.text))
        for at in range(0, len(text), says.piece)
    ]
    events = [json.dumps({"choices": [{"delta": delta}]}) for delta in deltas]
    if says.finish:
        events.append(json.dumps({"choices": [{"delta": {}, "finish_reason": says.finish}]}))
        events += [json.dumps({"choices": [], "usage": says.usage}), "[DONE]"]
    return Raw(200, "".join(f"data: {event}\n\n" for event in events).encode())
