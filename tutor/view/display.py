"""Showing runs: as the player in a notebook, and as text elsewhere."""

from collections.abc import Callable
from typing import Any

lazy from IPython.display import display

from tutor._core.environment import is_headless, is_in_notebook
from tutor.engine.errors import ConfigError
from tutor.trace.recorder import record
from tutor.trace.topology import get_topology
from tutor.trace.trace import Trace
from tutor.view.diagram.model import Diagram
from tutor.view.markup import NO_MATH
lazy from tutor.view.comparison import format_comparison, render_comparison_html
lazy from tutor.view.player import map_html, player_html
lazy from tutor.view.player.live import LiveOutput
lazy from tutor.view.table import format_table, render_table_html

Update = Callable[[Any], Any] | None


def play(
    graph: Any, state: Any = None, config: Any = None, *, update: Update = None, **options: Any
) -> None:
    """Run a graph and show the run, or show a trace. With a config and no state, it resumes.

    `options` go to `record`, such as LangGraph's `context=`.
    """
    if is_headless() or not is_in_notebook() or isinstance(graph, Trace):
        trace = resolve_trace(graph, state, config, update=update, **options)
        _display_trace(trace, lambda trace: player_html(trace))  # a headless run never imports it
        return
    with LiveOutput() as output:
        watch = output.set_partial_data
        output.set_final_trace(record(graph, state, config, update=update, watch=watch, **options))


def predict(
    graph: Any, state: Any = None, config: Any = None, *, update: Update = None, **options: Any
) -> None:
    """Like `play`, but you say where the run goes next before you see it."""
    trace = resolve_trace(graph, state, config, update=update, **options)
    _display_trace(trace, lambda trace: player_html(trace, predict=True))


def step_table(
    graph: Any, state: Any = None, config: Any = None, *, update: Update = None, **options: Any
) -> None:
    """Like `play`, but it shows only the table of steps."""
    trace = resolve_trace(graph, state, config, update=update, **options)
    _display_trace(trace, lambda trace: render_table_html(trace.data))


def compare_traces(before: Trace, after: Trace) -> None:
    """Show two runs side by side, opened at their first difference."""
    for name, value in (("before", before), ("after", after)):
        if not isinstance(value, Trace):
            raise ConfigError(
                f"compare_traces needs two traces, and `{name}` is a {type(value).__name__}. "
                "Record each run first: trace = tutor.record(graph, state)."
            )
    if not is_headless():
        html = render_comparison_html(before.data, after.data) if is_in_notebook() else ""
        display_html(html, format_comparison(before.data, after.data))


def draw(graph: Any) -> None:
    """Show a graph's diagram without running it."""
    html = render_graph_html(graph) if is_in_notebook() else ""
    display_html(html, Diagram(get_topology(graph)).describe_edges())


def render_graph_html(graph: Any) -> str:
    return "" if is_headless() else map_html(get_topology(graph))


def display_html(html: str, text: str) -> None:
    """Display `html` in a notebook, and print `text` elsewhere."""
    if is_headless():
        return
    if is_in_notebook():
        display({"text/html": f'<div class="{NO_MATH}">{html}</div>', "text/plain": text}, raw=True)
    else:
        print(text)


def resolve_trace(
    graph: Any, state: Any, config: Any, *, update: Update = None, **options: Any
) -> Trace:
    """Return `graph` if it is a trace, and otherwise record its run."""
    if not isinstance(graph, Trace):
        return record(graph, state, config, update=update, **options)
    if options or any(argument is not None for argument in (state, config, update)):
        raise ConfigError(
            "A trace is a run that already happened, so it takes no state, config or update. "
            "Pass the trace alone, or pass the compiled graph to run it again."
        )
    return graph


def _display_trace(trace: Trace, render_html: Callable[[Trace], str]) -> None:
    if not is_headless():
        display_html(render_html(trace) if is_in_notebook() else "", format_table(trace.data))
