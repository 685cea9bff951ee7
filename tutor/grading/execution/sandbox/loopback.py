"""A private 127.0.0.1 for a kernel that may not open network sockets.

A network namespace needs rights that Ubuntu and Docker withhold from ordinary users. So here a
connection is a socket pair, and a listener is a pair over which clients send their remote ends.
This protects nothing: code that bypasses it is stopped by the seccomp filter.
"""

import _socket
import errno
import itertools
import os
import socket
from typing import Any

HOST = "127.0.0.1"
LOCAL_HOSTS = {"", "0.0.0.0", "localhost", HOST, "::", "::1"}
INTERNET_FAMILIES = (socket.AF_INET, socket.AF_INET6)

_NativeSocket = socket.socket
_free_ports = itertools.count(49152)
_listeners: dict[int, socket.socket] = {}  # by port; clients send their sockets here


def _create_pair() -> tuple[socket.socket, socket.socket]:
    first, second = _socket.socketpair()
    return _NativeSocket(fileno=first.detach()), _NativeSocket(fileno=second.detach())


def _create_error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


def _require_local_host(host: Any) -> None:
    if host not in LOCAL_HOSTS:
        raise OSError(errno.ENETUNREACH, "There is no network while a notebook is graded")


class SandboxSocket(_NativeSocket):
    """Replaces socket.socket. Only new TCP sockets differ."""

    def __new__(
        cls, family: int = -1, type: int = -1, proto: int = -1, fileno: int | None = None
    ) -> Any:
        is_tcp = family in (-1, *INTERNET_FAMILIES) and type in (-1, socket.SOCK_STREAM)
        return super().__new__(LoopbackSocket if is_tcp and fileno is None else cls)


class LoopbackSocket(SandboxSocket):
    def __init__(self, *_: Any, **__: Any) -> None:
        local_end, self._remote_end = _create_pair()
        super().__init__(fileno=local_end.detach())
        self._port = self._peer_port = 0

    @property
    def family(self) -> socket.AddressFamily:
        return socket.AF_INET

    def bind(self, address: Any) -> None:
        _require_local_host(address[0])
        if address[1] in _listeners:
            raise _create_error(errno.EADDRINUSE)
        self._port = address[1] or next(port for port in _free_ports if port not in _listeners)

    def listen(self, backlog: int = 0) -> None:
        if not self._port:
            self.bind((HOST, 0))
        _listeners[self._port] = self._remote_end

    def accept(self) -> tuple[LoopbackSocket, tuple[str, int]]:
        peer_port, descriptors, _, _ = socket.recv_fds(self, 2, 1)
        if not descriptors:
            raise _create_error(errno.EINVAL)
        connection = LoopbackSocket()
        connection._remote_end.close()
        os.dup2(descriptors[0], connection.fileno(), inheritable=False)
        os.close(descriptors[0])
        connection.settimeout(socket.getdefaulttimeout())
        connection._port, connection._peer_port = self._port, int.from_bytes(peer_port)
        return connection, connection.getpeername()

    def connect(self, address: Any) -> None:
        _require_local_host(address[0])
        listener = _listeners.get(address[1])
        if listener is None:
            raise _create_error(errno.ECONNREFUSED)
        if not self._port:
            self.bind((HOST, 0))
        self._peer_port = address[1]
        with self._remote_end:
            socket.send_fds(
                listener, [(self._port % 2**16).to_bytes(2)], [self._remote_end.fileno()]
            )

    def connect_ex(self, address: Any) -> int:
        try:
            self.connect(address)
        except OSError as error:
            return error.errno or errno.EIO
        return 0

    def getsockname(self) -> tuple[str, int]:
        return HOST, self._port

    def getpeername(self) -> tuple[str, int]:
        if not self._peer_port:
            raise _create_error(errno.ENOTCONN)
        return HOST, self._peer_port

    def setsockopt(self, *_: Any) -> None:
        """Options such as TCP_NODELAY mean nothing to a socket pair."""

    def close(self) -> None:
        if _listeners.get(self._port) is self._remote_end:
            del _listeners[self._port]
        self._remote_end.close()
        super().close()


def _getaddrinfo(host: Any, port: Any, *_: Any, **__: Any) -> list[Any]:
    _require_local_host(host.decode() if isinstance(host, bytes) else host or "")
    return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (HOST, int(port or 0)))]


def install_loopback() -> None:
    vars(socket).update(
        socket=SandboxSocket, getaddrinfo=_getaddrinfo, getfqdn=lambda name="": "localhost"
    )
