"""A progress bar for a notebook or a terminal, which is removed at the end."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

lazy from IPython.display import display
lazy from rich.console import Console
lazy from rich.progress import MofNCompleteColumn, Progress

from tutor._core.environment import is_headless, is_in_notebook
from tutor.agents.selection import are_real_models_disabled

REDRAW_INTERVAL_SECONDS = 0.2

type Advance = Callable[[], None]


def open_progress_bar(run_count: int, *, is_enabled: bool) -> AbstractContextManager[Advance]:
    """The context's value is the function to call after each run."""
    is_in_check = are_real_models_disabled()  # a check displays nothing but its verdict
    if is_enabled and not is_in_check and not is_headless():
        if is_in_notebook():
            return _open_notebook_bar(run_count)
        if sys.stderr.isatty():
            return _open_terminal_bar(run_count)
    return nullcontext(lambda: None)


@contextmanager
def _open_notebook_bar(run_count: int) -> Iterator[Advance]:
    """Not rich's bar, which leaves a widget in the notebook and redirects the graph's output."""
    done_count, draw_time = 0, time.monotonic()

    def render_bar() -> dict[str, str]:
        text = f"{done_count:,} of {run_count:,} runs"
        bar = f'<progress value="{done_count}" max="{run_count}"></progress>'
        return {"text/html": f"<label>{bar} {text}</label>", "text/plain": text}

    def advance() -> None:
        nonlocal done_count, draw_time
        done_count += 1
        if time.monotonic() - draw_time >= REDRAW_INTERVAL_SECONDS:
            draw_time = time.monotonic()
            handle.update(render_bar(), raw=True)

    handle = display(render_bar(), raw=True, display_id=True)
    try:
        yield advance
    finally:
        handle.update({"text/plain": ""}, raw=True)


@contextmanager
def _open_terminal_bar(run_count: int) -> Iterator[Advance]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Evaluating", total=run_count)
        yield lambda: bar.advance(task)
