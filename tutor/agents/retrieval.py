"""Keyword search over passages of text, on SQLite's FTS5."""

import re
import sqlite3
import threading
import weakref
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from tutor.agents.stop_words import STOP_WORDS
from tutor.agents.store import StoreError
from tutor.engine.events import StoreOperation
from tutor.engine.runtime.context import emit_event

MAX_QUERY_WORDS = 1000

_HEADING_OR_FENCE = re.compile(r"^(?:```.*?^```|#{1,6}[ \t]+(?P<title>[^\n]+))", re.M | re.S)


@dataclass(frozen=True)
class Passage:
    id: str  # what an answer cites
    title: str
    text: str


def split_passages(markdown: str) -> list[Passage]:
    """Return the text under each heading. The id of "Opening hours" is "opening-hours"."""
    markdown = markdown.removeprefix("\ufeff").replace("\r\n", "\n")
    headings = [match for match in _HEADING_OR_FENCE.finditer(markdown) if match["title"]]
    titles = ["", *(heading["title"].strip() for heading in headings)]
    starts = [0, *(heading.end() for heading in headings)]
    ends = [*(heading.start() for heading in headings), len(markdown)]
    passages, id_counts = [], Counter[str]()
    for title, start, end in zip(titles, starts, ends, strict=True):
        if text := markdown[start:end].strip():
            slug = "-".join(re.findall(r"\w+", title.lower())) or "untitled"
            id_counts[slug] += 1
            passage_id = slug if id_counts[slug] == 1 else f"{slug}.{id_counts[slug]}"
            passages.append(Passage(passage_id, title, text))
    return passages


class SearchIndex:
    """Finds the passages that share words with a query. "delivered" matches "delivers"."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self.passages = tuple(passages)
        if not all(isinstance(passage, Passage) for passage in self.passages):
            raise StoreError("SearchIndex takes a list of Passage. For text, use split_passages.")
        for passage_id, count in Counter(passage.id for passage in self.passages).items():
            if count > 1:
                raise StoreError(
                    f"{count} passages have the id {passage_id!r}. Each needs its own."
                )
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._connection.close)
        self._connection.execute(
            "CREATE VIRTUAL TABLE passages USING fts5(title, text, tokenize='porter', content='')"
        )
        rows = ((index, p.title, p.text) for index, p in enumerate(self.passages))
        self._connection.executemany(
            "INSERT INTO passages(rowid, title, text) VALUES (?, ?, ?)", rows
        )

    def search(self, query: str, limit: int = 3) -> list[Passage]:
        """Return up to `limit` passages, best first by BM25. `query` is plain text, not syntax."""
        if not isinstance(query, str):
            raise StoreError(f"A query is a string, not {query!r:.80}.")
        if not isinstance(limit, int) or limit < 1:
            raise StoreError(f"limit must be an integer of at least 1, not {limit!r:.40}.")
        words = sorted(set(re.findall(r"\w+", query.lower())) - STOP_WORDS)
        if len(words) > MAX_QUERY_WORDS:
            raise StoreError(f"A query has at most {MAX_QUERY_WORDS} different words.")
        expression = " OR ".join(f'"{word}"' for word in words) or '""'
        statement = "SELECT rowid FROM passages(?) ORDER BY rank, rowid LIMIT ?"
        with self._lock:
            rows = self._connection.execute(statement, (expression, limit)).fetchall()
        passages = [self.passages[index] for (index,) in rows]
        texts = {passage.id: passage.text for passage in passages}
        emit_event("store_operation", StoreOperation("search", ("passages",), None, query, texts))
        return passages

    def __repr__(self) -> str:
        return f"<SearchIndex of {len(self.passages)} passages>"
