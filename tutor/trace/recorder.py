"""The functions that make a trace, for graphs of either engine."""

from collections.abc import Callable
from typing import Any

from tutor.engine.runtime.streaming import run_in_background
from tutor.trace.builder import Watcher
from tutor.trace.engine.recorder import record_engine
from tutor.trace.topology import is_langgraph
from tutor.trace.trace import Trace
lazy from tutor.trace.engine.history import load_engine_trace
lazy from tutor.trace.langgraph.history import load_langgraph_trace
lazy from tutor.trace.langgraph.recorder import arecord_langgraph, record_langgraph


def record(
    graph: Any,
    state: Any = None,
    config: Any = None,
    *,
    update: Callable[[Any], Any] | None = None,
    watch: Watcher | None = None,
    **options: Any,
) -> Trace:
    """Run a graph and return its trace. A run that fails is recorded, and does not raise.

    With a `config` and no `state`, the thread is resumed, after `update(state)` if that is given.
    `watch` is called with the growing trace data after each event. `options` go to LangGraph.
    """
    record_run = record_langgraph if is_langgraph(graph) else record_engine
    return record_run(graph, state, config, update, watch, options)


async def arecord(
    graph: Any,
    state: Any = None,
    config: Any = None,
    *,
    update: Callable[[Any], Any] | None = None,
    watch: Watcher | None = None,
    **options: Any,
) -> Trace:
    """Like `record`, but async nodes, tools and checkpointers run on the caller's event loop."""
    arguments = graph, state, config, update, watch, options
    if is_langgraph(graph):
        return await arecord_langgraph(*arguments)
    return await run_in_background(lambda: record_engine(*arguments))


def load_trace(graph: Any, config: Any, *, run: int = -1) -> Trace:
    """Return the trace of a past run from its thread's checkpoints. No node or router runs.

    A thread has a run for each input that it was given, and `run` is an index among those.
    """
    load = load_langgraph_trace if is_langgraph(graph) else load_engine_trace
    return load(graph, config, run)
