"""A proxy that counts every tool's tokens at the endpoint, by one rule."""

import json
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_PASSED_ON = ("content-type", "authorization")


class Meter(ThreadingHTTPServer):
    """`replies` gets the time and the tokens of each exchange. `count(text)` gives tokens.

    Servers' own counts will not do: some give none for a stream, or for one that is ended early.
    """

    daemon_threads = False

    def __init__(self, url, count):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream, self.count, self.replies = urlsplit(url), count, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        """Waits for replies in flight, which would otherwise slow the next run."""
        self.shutdown()
        self.server_close()


class _Relay(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"] or 0))
        upstream = self.server.upstream
        connect = HTTPSConnection if upstream.scheme == "https" else HTTPConnection
        headers = {k: v for k, v in self.headers.items() if k.lower() in _PASSED_ON}
        answer = bytearray()
        with closing(connect(upstream.netloc)) as connection, suppress(ConnectionError):
            connection.request(self.command, self.path, body, headers)
            response = connection.getresponse()
            self.send_response(response.status)
            self.send_header("content-type", response.getheader("content-type", ""))
            self.end_headers()
            while piece := response.read1():
                answer += piece
                self.wfile.write(piece)
        if self.path.endswith("/completions") and (reply := _reply_text(answer)):
            tokens = self.server.count(_prompt_text(json.loads(body))) + self.server.count(reply)
            self.server.replies.append((time.time(), tokens))

    do_GET = do_POST


def _prompt_text(request):
    return request.get("prompt") or "\n".join(each["content"] for each in request["messages"])


def _reply_text(answer):
    text = ""
    for line in answer.decode(errors="replace").split("\n"):
        with suppress(ValueError, LookupError):
            choice = json.loads(line.removeprefix("data:"))["choices"][0]
            part = choice.get("delta") or choice.get("message") or choice
            text += "".join(part.get(key) or "" for key in ("reasoning_content", "content", "text"))
    return text
