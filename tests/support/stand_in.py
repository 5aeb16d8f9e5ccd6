"""A loopback HTTP server that a test scripts, on which the servers' stand-ins are built."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    """An exact response. A `body` that is not bytes is sent as JSON."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    method: str
    path: str
    query: str
    headers: dict
    body: dict | None


HANG = Response(status=0)  # never answer
DROP = Response(status=0)  # close the connection without a word
TRICKLE = Response(status=0)  # begin an answer, and send a byte of it now and then for ever


class StandIn:
    """Use it in a `with` block. A subclass's `respond(received)` gives a `Response`."""

    def __init__(self):
        self.received = []
        self.posted = []  # without the pages, which a back end may read at any time
        self.most_in_flight = 0
        self._in_flight = 0
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._connections = set()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """Go away as a killed server does, open connections too. A script may call it."""
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def respond(self, received):
        raise NotImplementedError

    def _counted(self, received):
        self.received.append(received)
        if received.method != "POST":
            return self.respond(received)
        with self._lock:
            self.posted.append(received)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            return self.respond(received)
        finally:
            with self._lock:
                self._in_flight -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        connections = self.server.stand_in._connections
        connections.add(self.connection)
        with suppress(OSError):  # a client that gave up
            super().handle()
        connections.discard(self.connection)

    def do_GET(self):
        stand_in = self.server.stand_in
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(data) if data else None
        response = stand_in._counted(Received(self.command, path, query, headers, body))
        if response.status:
            self._send(response)
            return
        self.close_connection = True
        if response is HANG:
            stand_in._stopped.wait()
        elif response is TRICKLE:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n")
            while not stand_in._stopped.wait(0.02):
                self.wfile.write(b" ")

    do_POST = do_HEAD = do_GET  # noqa: N815

    def _send(self, response):
        exact = isinstance(response.body, bytes)
        data = response.body if exact else json.dumps(response.body).encode()
        kind = "text/plain" if exact else "application/json"
        self.send_response(response.status)
        headers = {"Content-Type": kind, "Content-Length": len(data), **response.headers}
        if self.close_connection:  # as real servers say, so that no client uses it again
            headers["Connection"] = "close"
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *_):
        pass
