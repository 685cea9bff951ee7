"""The kernel's end of Jupyter's messaging protocol, as far as nbclient needs it.

ipykernel's own server starts four threads and opens five sockets, for a debugger, a heartbeat and
output. The grader uses none of those, and they cost a third of a short notebook's time. The
message format is at https://jupyter-client.readthedocs.io/en/stable/messaging.html.
"""

import asyncio
import hmac
import json
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, NoReturn

import zmq

LOOPBACK_ADDRESS = "127.0.0.1"
DELIMITER = b"<IDS|MSG>"  # between a message's routing frames and its signature


class KernelServer:
    def __init__(self, key: bytes, socket_prefix: Path | None) -> None:
        """Open Unix sockets at `socket_prefix`, or TCP ones if it is None."""
        self._key = key
        context = zmq.Context()
        self._shell_socket = context.socket(zmq.ROUTER)
        self._iopub_socket = context.socket(zmq.XPUB)
        self.connection_info = {
            "transport": "ipc" if socket_prefix else "tcp",
            "ip": str(socket_prefix or LOOPBACK_ADDRESS),
            "shell_port": _bind_socket(self._shell_socket, socket_prefix, 1),
            "iopub_port": _bind_socket(self._iopub_socket, socket_prefix, 2),
        }

    def serve(self, handle_request: Callable[[str], Awaitable[None]]) -> NoReturn:
        """Pass the code of each execute request to `handle_request`, on one event loop."""
        self._iopub_socket.recv()  # the grader's subscription; it would miss earlier messages
        runner = asyncio.Runner()
        while True:
            frames = self._shell_socket.recv_multipart()
            signature = self._compute_signature(frames[3:])
            if len(frames) != 7 or not hmac.compare_digest(frames[2], signature):
                continue  # it is not from the grader
            identity, _, _, header, _, _, content = frames
            runner.run(handle_request(json.loads(content)["code"]))
            reply = self._create_message("execute_reply", header, {"status": "ok"})
            self._shell_socket.send_multipart([identity, *reply])
            status = self._create_message("status", header, {"execution_state": "idle"})
            self._iopub_socket.send_multipart(status)

    def _create_message(self, kind: str, parent_header: bytes, content: object) -> list[bytes]:
        header = {"msg_id": os.urandom(8).hex(), "msg_type": kind, "version": "5.3"}
        parts = [json.dumps(header).encode(), parent_header, b"{}", json.dumps(content).encode()]
        return [DELIMITER, self._compute_signature(parts), *parts]

    def _compute_signature(self, parts: list[bytes]) -> bytes:
        return hmac.digest(self._key, b"".join(parts), "sha256").hex().encode()


def _bind_socket(socket: zmq.Socket[Any], prefix: Path | None, number: int) -> int:
    """Return the port. For a Unix socket, that is the suffix of its path."""
    if prefix is None:
        return socket.bind_to_random_port(f"tcp://{LOOPBACK_ADDRESS}")
    socket.bind(f"ipc://{prefix}-{number}")
    return number
