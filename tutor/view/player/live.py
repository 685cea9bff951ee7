"""A notebook output that is redrawn during a slow run, and ends as the player."""

import threading
import time
from contextvars import copy_context
from typing import Self
from uuid import uuid4

lazy from IPython.display import display

from tutor.trace.format import TraceData
from tutor.trace.trace import Trace
from tutor.view.player import player_html
from tutor.view.table import format_table

REDRAW_INTERVAL_SECONDS = 0.2
MAX_AUTOPLAY_SECONDS = 1.0  # a longer run was watched live, so it does not play again


class LiveOutput:
    """Draws on its own thread, so that the run never waits for rendering."""

    def __init__(self) -> None:
        self._display_id = uuid4().hex
        self._partial_data: TraceData | None = None
        self._final_trace: Trace | None = None
        self._needs_redraw = False
        self._stop_event = threading.Event()
        self._thread = threading.Thread(
            target=copy_context().run, args=[self._redraw_until_stopped], daemon=True
        )

    def __enter__(self) -> Self:
        self._publish_bundle({"text/plain": "Running…"}, update=False)
        self._start_time = time.monotonic()
        self._thread.start()
        return self

    def set_partial_data(self, data: TraceData) -> None:
        self._partial_data, self._needs_redraw = data, True

    def set_final_trace(self, trace: Trace) -> None:
        self._final_trace = trace

    def __exit__(self, *_exception_info: object) -> None:
        self._stop_event.set()
        self._thread.join()
        if self._final_trace:
            elapsed = time.monotonic() - self._start_time
            self._draw_trace(self._final_trace, autoplay=elapsed < MAX_AUTOPLAY_SECONDS)
        elif self._partial_data:
            data = self._partial_data.copy()
            data["ending"] = {"kind": "failed", "message": "The run was interrupted."}
            self._draw_trace(Trace(data))
        else:
            self._publish_bundle({"text/plain": ""})

    def _redraw_until_stopped(self) -> None:
        interval = REDRAW_INTERVAL_SECONDS
        while not self._stop_event.wait(interval):
            if self._needs_redraw and self._partial_data:
                self._needs_redraw, start_time = False, time.thread_time()
                self._draw_trace(Trace(self._partial_data))
                # Rendering time grows with the trace. This keeps it to a tenth of the CPU.
                interval = max(REDRAW_INTERVAL_SECONDS, 10 * (time.thread_time() - start_time))

    def _draw_trace(self, trace: Trace, autoplay: bool = False) -> None:
        html = player_html(trace, autoplay=autoplay)
        self._publish_bundle({"text/html": html, "text/plain": format_table(trace.data)})

    def _publish_bundle(self, mime_bundle: dict[str, str], update: bool = True) -> None:
        display(mime_bundle, raw=True, display_id=self._display_id, update=update)
