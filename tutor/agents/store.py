"""Long-term memory: JSON values that outlive a thread, filed by namespace and key."""

import json
import os
import sqlite3
import threading
import weakref
from pathlib import Path
from typing import Any

from tutor._core.errors import TutorError
from tutor.engine.events import StoreOperation
from tutor.engine.runtime.context import emit_event

FORMAT_VERSION = 1
type Namespace = str | tuple[str, ...]

# The version is in a table, since the file may also hold checkpoints.
_SCHEMA = f"""
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS store_format AS SELECT {FORMAT_VERSION} AS version;
    CREATE TABLE IF NOT EXISTS store_items (
        namespace TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (namespace, key)
    );
"""


class StoreError(TutorError):
    """A store or a search index got an invalid argument, or its file cannot be used."""


class SqliteStore:
    """A store in a SQLite file, which threads and processes may share."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._lock = Path(path).expanduser(), threading.Lock()
        try:
            self._connection = sqlite3.connect(
                self._path, timeout=30, autocommit=True, check_same_thread=False
            )
            weakref.finalize(self, self._connection.close)
            self._connection.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise StoreError(f"The store {self._path} cannot be opened: {error}.") from error
        [(version,)] = self._execute("SELECT version FROM store_format")
        if version != FORMAT_VERSION:
            raise StoreError(
                f"The store {self._path} has format version {version}, and this graph-tutor reads "
                f"version {FORMAT_VERSION}. Upgrade graph-tutor."
            )

    def put(self, namespace: Namespace, key: str, value: Any) -> None:
        """Store `value`, replacing any value that has the same namespace and key."""
        try:
            text = json.dumps(value, allow_nan=False)
            _require_string_keys(value)
        except (TypeError, ValueError, RecursionError) as error:
            raise StoreError(
                f"A store holds JSON data: text, numbers, lists and dicts. {value!r:.80} is not "
                f"that ({error})."
            ) from None
        statement = "INSERT INTO store_items VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = ?"
        self._execute(statement, _encode_namespace(namespace), _encode_key(key), text, text)
        _emit_operation("put", namespace, key, value)

    def get(self, namespace: Namespace, key: str, default: Any = None) -> Any:
        statement = "SELECT value FROM store_items WHERE namespace = ? AND key = ?"
        rows = self._execute(statement, _encode_namespace(namespace), _encode_key(key))
        value = json.loads(rows[0][0]) if rows else None
        _emit_operation("get", namespace, key, value)
        return value if rows else default

    def search(self, namespace: Namespace) -> dict[str, Any]:
        """Return the values of exactly this namespace by key, oldest key first."""
        statement = "SELECT key, value FROM store_items WHERE namespace = ? ORDER BY rowid"
        rows = self._execute(statement, _encode_namespace(namespace))
        values = {json.loads(key): json.loads(text) for key, text in rows}
        _emit_operation("search", namespace, None, values)
        return values

    def delete(self, namespace: Namespace, key: str) -> None:
        """Remove the value, if there is one."""
        statement = "DELETE FROM store_items WHERE namespace = ? AND key = ?"
        self._execute(statement, _encode_namespace(namespace), _encode_key(key))
        _emit_operation("delete", namespace, key, None)

    def list_namespaces(self) -> list[tuple[str, ...]]:
        rows = self._execute("SELECT DISTINCT namespace FROM store_items")
        return sorted(tuple(json.loads(text)) for (text,) in rows)

    def _execute(self, statement: str, *parameters: str) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise StoreError(f"The store {self._path} cannot be used: {error}.") from error

    def __repr__(self) -> str:
        return f"SqliteStore({str(self._path)!r})"


class MemoryStore(SqliteStore):
    """A store that lasts as long as the process."""

    def __init__(self) -> None:
        super().__init__(":memory:")

    def __repr__(self) -> str:
        return "MemoryStore()"


def _require_string_keys(value: Any) -> None:
    """json.dumps would turn the key 42 into "42", and the value would not read back the same."""
    if isinstance(value, dict):
        for key in value:
            if not isinstance(key, str):
                raise TypeError(f"the dict key {key!r:.40} must be a string")
        value = list(value.values())
    for item in value if isinstance(value, list | tuple) else ():
        _require_string_keys(item)


def _split_namespace(namespace: object) -> tuple[str, ...]:
    parts = (namespace,) if isinstance(namespace, str) else namespace
    # An empty part is rejected, so that customers with no id do not share their notes.
    if not (isinstance(parts, tuple | list) and parts and all(map(_is_filled_text, parts))):
        raise StoreError(
            'A namespace is a tuple of non-empty strings, such as ("customers", "c-17"), not '
            f"{namespace!r:.80}."
        )
    return tuple(parts)


def _encode_namespace(namespace: object) -> str:
    return json.dumps(_split_namespace(namespace))


def _encode_key(key: object) -> str:
    if not _is_filled_text(key):
        raise StoreError(f'A key is a non-empty string, such as "allergy", not {key!r:.80}.')
    return json.dumps(key)


def _is_filled_text(value: object) -> bool:
    return isinstance(value, str) and value != ""


def _emit_operation(operation: Any, namespace: Namespace, key: str | None, value: Any) -> None:
    event = StoreOperation(operation, _split_namespace(namespace), key, None, value)
    emit_event("store_operation", event)
