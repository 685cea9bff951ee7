"""Checkpoint stores, in memory and in SQLite. A thread is a list of records, each a JSON string."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Protocol
lazy import sqlite3
lazy import weakref
lazy from hashlib import sha256

lazy from filelock import FileLock

from tutor.engine.errors import CheckpointCorruptedError, CheckpointError, ThreadBusyError

BUSY_TIMEOUT = 30  # seconds to wait for another process's transaction


class Checkpointer(Protocol):
    def append(self, thread_id: str, *records: str) -> None:
        """Append the records atomically."""

    def read(self, thread_id: str) -> list[str]:
        """Return all of the thread's records, oldest first."""

    def read_reversed(self, thread_id: str) -> Iterator[str]:
        """Yield the thread's records, newest first, reading only as far as the caller does."""

    def lock(self, thread_id: str) -> AbstractContextManager[None]:
        """Exclude other runs from the thread, or raise ThreadBusyError."""


class MemoryCheckpointer:
    """Keeps checkpoints until the process exits."""

    def __init__(self) -> None:
        self._records: dict[str, list[str]] = {}
        self._locks: dict[str, threading.Lock] = {}

    def append(self, thread_id: str, *records: str) -> None:
        self._records.setdefault(thread_id, []).extend(records)

    def read(self, thread_id: str) -> list[str]:
        return list(self._records.get(thread_id, ()))

    def read_reversed(self, thread_id: str) -> Iterator[str]:
        return reversed(self._records.get(thread_id, []))

    @contextmanager
    def lock(self, thread_id: str) -> Iterator[None]:
        lock = self._locks.setdefault(thread_id, threading.Lock())
        if not lock.acquire(blocking=False):
            raise _create_busy_error(thread_id)
        try:
            yield
        finally:
            lock.release()

    def __repr__(self) -> str:
        return "MemoryCheckpointer()"


class SqliteCheckpointer:
    """Keeps checkpoints in a file, which several processes may share. Each write is durable."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if str(path) in ("", ":memory:"):
            raise CheckpointError("Name a file for the checkpoints, or use MemoryCheckpointer().")
        self.path = Path(path).expanduser().resolve()
        self._connection_lock = threading.Lock()
        self._lock_directory = self.path.with_name(f"{self.path.name}-locks")
        with self._translate_errors():
            self._lock_directory.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                self.path, timeout=BUSY_TIMEOUT, check_same_thread=False
            )
            self.close = weakref.finalize(self, self._connection.close)
            # SQLite does not wait for other connections when it changes the journal mode.
            with FileLock(self._lock_directory / "setup", timeout=BUSY_TIMEOUT):
                self._connection.executescript("""
                    PRAGMA journal_mode = WAL;
                    PRAGMA synchronous = FULL;
                    CREATE TABLE IF NOT EXISTS tutor_saves (
                        id INTEGER PRIMARY KEY, thread TEXT NOT NULL, save TEXT NOT NULL);
                    CREATE INDEX IF NOT EXISTS tutor_saves_by_thread ON tutor_saves (thread, id);
                """)

    def append(self, thread_id: str, *records: str) -> None:
        rows = [(thread_id, record) for record in records]
        with self._connection_lock, self._translate_errors(), self._connection as connection:
            connection.executemany("INSERT INTO tutor_saves (thread, save) VALUES (?, ?)", rows)

    def read(self, thread_id: str) -> list[str]:
        query = "SELECT save FROM tutor_saves WHERE thread = ? ORDER BY id"
        return [record for (record,) in self._fetch_rows(query, thread_id)]

    def read_reversed(self, thread_id: str) -> Iterator[str]:
        query = (
            "SELECT id, save FROM tutor_saves WHERE thread = ? AND id < ? ORDER BY id DESC LIMIT ?"
        )
        last_id, page_size = 2**63 - 1, 1
        while rows := self._fetch_rows(query, thread_id, last_id, page_size):
            yield from (record for _, record in rows)
            last_id, page_size = rows[-1][0], page_size * 2

    @contextmanager
    def lock(self, thread_id: str) -> Iterator[None]:
        """Lock a file, because the operating system releases it when the process dies."""
        file_name = sha256(thread_id.encode()).hexdigest()[:32]
        lock = FileLock(self._lock_directory / file_name, timeout=0)
        try:
            lock.acquire()
        except TimeoutError:
            raise _create_busy_error(thread_id) from None
        try:
            yield
        finally:
            lock.release()

    def _fetch_rows(self, query: str, *parameters: object) -> list[Any]:
        with self._connection_lock, self._translate_errors():
            return self._connection.execute(query, parameters).fetchall()

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if type(error) is sqlite3.DatabaseError:
                raise CheckpointCorruptedError(
                    f"{self.path} is corrupted, or is not a checkpoint database ({error}). It was "
                    "left unchanged. Use another file name."
                ) from error
            message = f"The checkpoints in {self.path} cannot be used: {error}."
            raise CheckpointError(message) from error

    def __repr__(self) -> str:
        return f"SqliteCheckpointer({self.path.name!r})"


def _create_busy_error(thread_id: str) -> ThreadBusyError:
    return ThreadBusyError(
        f"Another run is using thread {thread_id!r} right now. Wait for it to end, or use another "
        "thread_id."
    )
