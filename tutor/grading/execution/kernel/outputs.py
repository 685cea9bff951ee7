"""Captures what a written answer's cell prints and draws. All other output is discarded."""

import base64
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from tutor.grading.execution import limits
from tutor.grading.execution.journal import OUTPUT_MIME_TYPES
from tutor.grading.execution.kernel.patches import GradingShell

MAX_OUTPUT_COUNT = 100
MAX_TEXT_CHARACTERS = 20_000
TRUNCATION_NOTICE = "[Further output was left out, since it exceeds the size limit.]"


class OutputCollector(io.TextIOBase):
    """Collects MIME bundles in order. It also serves as `sys.stdout`."""

    def __init__(self) -> None:
        self.bundles: list[dict[str, str]] = []
        self._stream_bundle: dict[str, str] = {}
        self._remaining_characters = limits.MAX_OUTPUT_CHARACTERS
        self._remaining_text = MAX_TEXT_CHARACTERS

    def write(self, text: str) -> int:
        if retained := self._truncate_text(text):
            if not self.bundles or self.bundles[-1] is not self._stream_bundle:
                self._stream_bundle = {"text/plain": ""}
                self._append_bundle(self._stream_bundle)
            self._stream_bundle["text/plain"] += retained
        return len(text)

    def add_display(self, data: dict[str, Any]) -> None:
        bundle = {
            mime_type: base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
            for mime_type, value in data.items()
            if mime_type in OUTPUT_MIME_TYPES
        }
        bundle["text/plain"] = self._truncate_text(bundle.get("text/plain", ""))
        self._append_bundle(bundle)

    def _truncate_text(self, text: str) -> str:
        remaining = self._remaining_text
        self._remaining_text -= len(text)
        if len(text) <= remaining:
            return text
        return f"{text[:remaining]}\n{TRUNCATION_NOTICE}" if remaining >= 0 else ""

    def _append_bundle(self, bundle: dict[str, str]) -> None:
        if self._remaining_characters >= 0:
            self._remaining_characters -= sum(map(len, bundle.values()))
            if self._remaining_characters < 0 or len(self.bundles) >= MAX_OUTPUT_COUNT:
                bundle, self._remaining_characters = {"text/plain": TRUNCATION_NOTICE}, -1
            self.bundles.append(bundle)


@contextmanager
def capture_outputs(shell: GradingShell) -> Iterator[list[dict[str, str]]]:
    collector = OutputCollector()
    shell.output_handler = collector.add_display
    shell.display_formatter.active_types = list(OUTPUT_MIME_TYPES)
    try:
        with redirect_stdout(collector):
            yield collector.bundles
    finally:
        shell.output_handler = None
        shell.display_formatter.active_types = ["text/plain"]


def discard_standard_streams() -> None:
    """Send whatever is printed, by any route and in any amount, to the null device."""
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null_descriptor, descriptor)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
