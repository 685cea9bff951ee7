"""An HTTP server on loopback that responds with scripted status codes."""

import socket
import threading
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from itertools import chain, repeat
from socketserver import ThreadingTCPServer
from urllib.parse import urlsplit

from tutor.engine.errors import ConfigError

HOST = "127.0.0.1"
TIMEOUT_SECONDS = 30


def fetch_status(url: str) -> int:
    """Send one GET request to `url`, and return the status code of the response."""
    address = urlsplit(url)
    if address.hostname != HOST:
        raise ConfigError(f"{url!r} is not a URL of the kitchen. Get one from kitchen.url(...).")
    # Unlike urllib, this never goes through a proxy, and a status such as 503 is no exception.
    connection = HTTPConnection(HOST, address.port, timeout=TIMEOUT_SECONDS)
    try:
        connection.request("GET", address.path)
        return connection.getresponse().status
    except ConnectionRefusedError:
        raise ConfigError(
            "The kitchen has stopped since this URL was made. Get a new one from kitchen.url(...)."
        ) from None
    finally:
        connection.close()


class Kitchen:
    """The server starts with the first `url(...)`, on any free port, and runs until `stop()`."""

    def __init__(self) -> None:
        self._server: _Server | None = None

    def url(self, *statuses: int) -> str:
        """Return a new URL that responds with `statuses` in order, and then repeats the last."""
        if not statuses or not all(type(s) is int and 200 <= s <= 599 for s in statuses):
            raise ConfigError(
                f"statuses must be integers from 200 to 599, not {statuses!r:.80}. For example: "
                "kitchen.url(503, 200)."
            )
        server = self._server = self._server or _Server()
        path = f"/orders/{len(server.statuses_by_path) + 1}"
        server.statuses_by_path[path] = chain(statuses, repeat(statuses[-1]))
        return f"http://{HOST}:{server.port}{path}"

    @property
    def sent_statuses(self) -> list[int]:
        """Every status sent since the server started."""
        return list(self._server.sent_statuses) if self._server else []

    def stop(self) -> None:
        if self._server:
            self._server.stop()
            self._server = None


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__((HOST, 0), _Handler)
        self.port = self.server_address[1]
        self.statuses_by_path: dict[str, Iterator[int]] = {}
        self.sent_statuses: list[int] = []
        self._is_running = True
        self._thread = threading.Thread(target=self._serve, name="kitchen", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        # serve_forever() polls, so it would take half a second to stop after every check.
        while self._is_running:
            self.handle_request()

    def stop(self) -> None:
        self._is_running = False
        socket.create_connection((HOST, self.port), TIMEOUT_SECONDS).close()  # unblocks it
        self._thread.join()
        self.server_close()

    def handle_error(self, request: object, client_address: object) -> None:
        """Suppress the traceback that a client's early disconnect would write to stderr."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = TIMEOUT_SECONDS

    def do_GET(self) -> None:
        status = next(
            self.server.statuses_by_path.get(self.path, iter([HTTPStatus.NOT_FOUND.value]))
        )
        self.server.sent_statuses.append(status)
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """The default writes each request to stderr."""


kitchen = Kitchen()  # shared, so that rerunning the lesson's first cell leaks no server
