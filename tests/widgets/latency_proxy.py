"""A TCP proxy on loopback that delays each direction, as a distant server does."""

import socket
import threading
import time
from contextlib import contextmanager, suppress
from queue import SimpleQueue


@contextmanager
def add_latency(server_port, round_trip_seconds):
    """Yields the proxy's port, and an event that turns the delay on."""
    is_delayed = threading.Event()

    def receive(source, chunks):
        with suppress(OSError):
            while chunk := source.recv(1 << 16):
                delay = round_trip_seconds / 2 if is_delayed.is_set() else 0
                chunks.put((time.monotonic() + delay, chunk))
        chunks.put(None)

    def deliver(target, chunks):
        with suppress(OSError), target:
            for due_time, chunk in iter(chunks.get, None):
                time.sleep(max(0, due_time - time.monotonic()))
                target.sendall(chunk)
            target.shutdown(socket.SHUT_RDWR)

    def accept(listener):
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                server = socket.create_connection(("127.0.0.1", server_port))
                for source, target in (client, server), (server, client):
                    chunks = SimpleQueue()
                    threading.Thread(target=receive, args=(source, chunks), daemon=True).start()
                    threading.Thread(target=deliver, args=(target, chunks), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        yield listener.getsockname()[1], is_delayed
