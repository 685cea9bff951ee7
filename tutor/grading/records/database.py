"""The SQLite database of a results directory. Every report is computed from it."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tutor._core.errors import TutorError

DATABASE_FILE = "results.db"
SCHEMA_VERSION = 1

_SCHEMA = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE levels (slug TEXT PRIMARY KEY, summary BLOB NOT NULL);
CREATE TABLE students (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL, student_id TEXT NOT NULL,
    page_stem TEXT NOT NULL, page_path TEXT NOT NULL DEFAULT '',
    page_digest TEXT NOT NULL DEFAULT ''
);
CREATE TABLE results (key TEXT, level TEXT, file TEXT, result BLOB NOT NULL);
CREATE INDEX results_by_student ON results (key, level);
CREATE TABLE answers (
    level TEXT, exercise TEXT, key TEXT, status TEXT NOT NULL, score REAL, max_score REAL NOT NULL,
    behavior_digest TEXT NOT NULL, basis TEXT NOT NULL, PRIMARY KEY (level, exercise, key)
) WITHOUT ROWID;
CREATE INDEX answers_by_student ON answers (key, level);
CREATE INDEX answers_by_behavior ON answers (level, exercise, behavior_digest);
CREATE TABLE details (
    key TEXT, level TEXT, exercise TEXT, detail BLOB NOT NULL, PRIMARY KEY (key, level, exercise)
);
CREATE TABLE origins (key TEXT, level TEXT, origin BLOB NOT NULL, PRIMARY KEY (key, level));
CREATE TABLE worksheet_times (key TEXT, level TEXT, times BLOB NOT NULL, PRIMARY KEY (key, level));
CREATE TABLE override_bases (
    identity TEXT PRIMARY KEY, max_score REAL NOT NULL, answer_digest TEXT NOT NULL
);
CREATE TABLE rubric_items (
    id INTEGER PRIMARY KEY, level TEXT, exercise TEXT, description TEXT NOT NULL,
    points REAL NOT NULL, authored_description TEXT, authored_points REAL,
    is_deleted INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE reviews (
    key TEXT, level TEXT, exercise TEXT, review BLOB NOT NULL, PRIMARY KEY (key, level, exercise)
) WITHOUT ROWID;
CREATE TABLE confirmations (
    key TEXT, level TEXT, confirmation BLOB NOT NULL, PRIMARY KEY (key, level)
)
"""


class ResultsError(TutorError):
    """A results directory cannot be read or written."""


class Database:
    """One connection. Several processes and threads may each have one to the same file."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._path = directory / DATABASE_FILE
        self._connection = sqlite3.connect(self._path, timeout=30, autocommit=True)
        try:
            self._prepare_schema()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def query(self, statement: str, *parameters: object) -> list[Any]:
        try:
            return self._connection.execute(statement, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise ResultsError(f"{self._path} cannot be used: {error}.") from error

    @contextmanager
    def open_transaction(self) -> Iterator[None]:
        """Commit the block's statements together, or none. Nested blocks join the outer one."""
        if self._connection.in_transaction:
            yield
            return
        self.query("BEGIN IMMEDIATE")
        try:
            yield
            self.query("COMMIT")
        finally:
            if self._connection.in_transaction:
                self.query("ROLLBACK")

    def get_setting(self, name: str) -> bytes | None:
        rows = self.query("SELECT value FROM settings WHERE name = ?", name)
        return rows[0][0] if rows else None

    def set_setting(self, name: str, value: bytes) -> None:
        self.query("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def _prepare_schema(self) -> None:
        with self.open_transaction():
            [(version,)] = self.query("PRAGMA user_version")
            if version > SCHEMA_VERSION:
                raise ResultsError(
                    f"{self._path} has format version {version}, and this graph-tutor reads up to "
                    f"{SCHEMA_VERSION}. Upgrade graph-tutor."
                )
            if version == 0:
                for statement in _SCHEMA.split(";"):
                    self.query(statement)
                self.query(f"PRAGMA user_version = {SCHEMA_VERSION}")


def open_existing_database(directory: Path) -> Database:
    if not (directory / DATABASE_FILE).is_file():
        raise ResultsError(
            f"{directory} has no {DATABASE_FILE}. Run `tutor grade` with --out {directory} first."
        )
    return Database(directory)


def encode_json(value: object) -> bytes:
    """Encode JSON data and dataclasses. A lone surrogate in a student's text becomes "?"."""

    def convert(item: object) -> object:
        return str(item) if isinstance(item, datetime | Path) else vars(item)

    return json.dumps(value, default=convert, ensure_ascii=False).encode(errors="replace")


def decode_json[T](value_type: type[T], content: bytes) -> T:
    value: T = _get_adapter(value_type).validate_python(json.loads(content))  # type: ignore[arg-type]
    return value


def compute_digest(*values: object) -> str:
    return hashlib.sha256(encode_json(values)).hexdigest()[:20]


@cache
def _get_adapter(value_type: type) -> TypeAdapter[Any]:
    return TypeAdapter(value_type)
