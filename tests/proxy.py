"""Stands between a client and a server, and fails when it is told to."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Proxy(ThreadingTCPServer):
    """Each address is a host and a port, or the path of a socket."""

    daemon_threads = True

    def __init__(self, target, address=("127.0.0.1", 0)):
        self.address_family = _family(address)
        super().__init__(address, _Relay)
        self.target, self.is_cut, self.clients = target, False, set()
        self.last_words = None
        """When a client says these bytes, the server gets them, and the answer is lost."""
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.cut()
        self.server_close()

    def cut(self):
        """End every connection, and refuse new ones until `mend`."""
        self.is_cut = True
        for client in list(self.clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self.is_cut = False


class _Relay(BaseRequestHandler):
    def handle(self):
        proxy = self.server
        proxy.clients.add(self.request)
        with suppress(OSError), socket.socket(_family(proxy.target)) as upstream:
            upstream.connect(proxy.target)
            other = {self.request: upstream, upstream: self.request}
            while not proxy.is_cut:
                source = select.select(list(other), [], [])[0][0]
                if not (data := source.recv(2**16)):
                    break
                other[source].sendall(data)
                if source is self.request and proxy.last_words and proxy.last_words in data:
                    proxy.last_words = None
                    upstream.recv(2**16)
                    break
        proxy.clients.discard(self.request)


def _family(address):
    return socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
