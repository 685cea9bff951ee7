"""A thread's append-only log of JSON records. Each has a "version" and one of these keys:

- "snapshot": a whole checkpoint.
- "patch": a checkpoint, as its difference from the previous one.
- "journal": work that finished after the previous checkpoint, inside a step.

A patch or journal record has the CRC-32 of the record before it as its "parent". That detects a
missing or altered record, and it makes a record's text identify the checkpoint that it completes.
"""

import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary
from zlib import crc32

from tutor.engine.checkpoint.codec import Encoder
from tutor.engine.checkpoint.migration import migrate_version_1
from tutor.engine.checkpoint.patch import apply_patch, create_patch
from tutor.engine.checkpoint.stores import Checkpointer
from tutor.engine.errors import CheckpointError

VERSION = 2
CORRUPTION_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    AssertionError,
    RecursionError,
)
MIN_PATCHED_SIZE = 1024  # characters; a smaller checkpoint is cheaper to write whole
# A snapshot follows once the patches exceed MIN_PATCH_BUDGET plus PATCH_BUDGET_RATIO times the last
# snapshot. That bounds the replay for a resume, and keeps the log's size linear.
MIN_PATCH_BUDGET = 128 * 1024
PATCH_BUDGET_RATIO = 4
MAX_CACHED_THREADS = 16  # for each checkpointer

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class LogHead(NamedTuple):
    """The log, replayed up to one record."""

    text: str  # of that record
    document: dict[str, Any]  # the latest checkpoint
    patch_budget: int  # in characters
    entries: list[dict[str, Any]]  # the journal since that checkpoint, appended in place


# The head and encoder of recent threads, so that a chat's next turn handles only new messages.
_cache: WeakKeyDictionary[Checkpointer, dict[str, tuple[LogHead, Encoder]]] = WeakKeyDictionary()
_cache_lock = threading.Lock()


class CheckpointLog:
    def __init__(self, store: Checkpointer, thread_id: str) -> None:
        self._store, self._thread_id = store, thread_id
        self._head: LogHead | None
        self._head, self.encoder = _cache.get(store, {}).get(thread_id) or (None, Encoder())

    def read_head(self) -> LogHead | None:
        """Replay the records since the last snapshot. Return None for an empty thread."""
        cached, self._head = self._head, None
        head, records = None, []
        for text in self._store.read_reversed(self._thread_id):
            if cached and text == cached.text and not cached.entries:
                head = cached._replace(entries=[])
                break
            records.append((text, record := self._parse_record(text)))
            if "snapshot" in record:
                break
        for text, record in reversed(records):
            head = _apply_record(head, text, record)
        self._head = head
        return head

    def replay(self, texts: Iterable[str]) -> Iterator[tuple[int, LogHead]]:
        """Yield the record index and the head at each checkpoint of `texts`."""
        head = None
        for index, text in enumerate(texts):
            head = _apply_record(head, text, record := self._parse_record(text))
            if "journal" not in record:
                yield index, head

    def prepare_new_run(self) -> None:
        """Find the checkpoint to patch. After an unreadable one, the run writes a snapshot."""
        with suppress(CheckpointError, *CORRUPTION_ERRORS):
            self.read_head()

    def append_checkpoint(self, document: dict[str, Any], preceding: Iterable[str] = ()) -> None:
        """Append `document`, in one transaction with the `preceding` records of a fork."""
        # If Ctrl-C interrupts the write, the head stays unknown and a snapshot comes next.
        head, self._head = self._head, None
        if head and head.patch_budget > 0:
            text = _format_record(head, "patch", create_patch(head.document, document))
            budget = head.patch_budget - len(text)
        else:
            text = _to_json({"version": VERSION, "snapshot": document})
            budget = _get_patch_budget(text)
        self._store.append(self._thread_id, *preceding, text)
        self._head = LogHead(text, document, budget, [])

    def append_entry(self, entry: dict[str, Any]) -> None:
        head, self._head = self._head or self.read_head(), None
        assert head
        text = _format_record(head, "journal", entry)
        self._store.append(self._thread_id, text)
        head.entries.append(entry)
        self._head = head._replace(text=text)

    def cache_head(self) -> None:
        if self._head and self._head.patch_budget > 0:
            with _cache_lock:
                threads = _cache.setdefault(self._store, {})
                threads.pop(self._thread_id, None)
                threads[self._thread_id] = self._head, self.encoder
                if len(threads) > MAX_CACHED_THREADS:
                    del threads[next(iter(threads))]

    def _parse_record(self, text: str) -> dict[str, Any]:
        record: dict[str, Any] = json.loads(text)
        if record["version"] == 1:
            return {"snapshot": migrate_version_1(record)}
        if record["version"] != VERSION:
            raise CheckpointError(
                f"Thread {self._thread_id!r} has checkpoint format {record['version']!r}, and "
                f"this graph-tutor reads formats 1 to {VERSION}. Upgrade graph-tutor."
            )
        return record


def _format_record(head: LogHead, kind: str, content: Any) -> str:
    return _to_json({"version": VERSION, "parent": crc32(head.text.encode()), kind: content})


def _get_patch_budget(snapshot_text: str) -> int:
    size = len(snapshot_text)
    return 0 if size < MIN_PATCHED_SIZE else MIN_PATCH_BUDGET + PATCH_BUDGET_RATIO * size


def _apply_record(head: LogHead | None, text: str, record: dict[str, Any]) -> LogHead:
    if "snapshot" in record:
        return LogHead(text, record["snapshot"], _get_patch_budget(text), [])
    if head is None or record["parent"] != crc32(head.text.encode()):
        raise ValueError("an earlier record is missing or was altered")
    if "journal" in record:
        head.entries.append(record["journal"])
        return head._replace(text=text)
    document = apply_patch(head.document, record["patch"])
    return LogHead(text, document, head.patch_budget - len(text), [])
