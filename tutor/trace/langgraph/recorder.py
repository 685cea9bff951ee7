"""Recording a compiled LangGraph graph. It runs once, through its own `stream` or `astream`."""

import asyncio
from collections.abc import Mapping
from typing import Any

from langchain_core.callbacks import BaseCallbackManager

from tutor.engine.config import GraphConfig
from tutor.engine.errors import ConfigError
from tutor.engine.runtime.executor import await_result
from tutor.trace.builder import TraceBuilder, Watcher
from tutor.trace.langgraph.async_detection import (
    is_bound_to_event_loop,
    rebind_checkpointer,
    requires_async,
)
from tutor.trace.langgraph.handler import RecordingHandler
from tutor.trace.langgraph.internals import install_patches
from tutor.trace.langgraph.messages import LangChainSnapshotter
from tutor.trace.langgraph.topology import build_topology, get_state_type_name
from tutor.trace.trace import Trace


def record_langgraph(
    graph: Any, state: Any, config: Any, update: Any, watch: Watcher | None, options: dict[str, Any]
) -> Trace:
    """`state`, `config` and `options` are the arguments of LangGraph's own `invoke`."""
    recording = LangGraphRecording(graph, config, update, watch, options)
    _check_store(graph.store)

    async def run_on_background_loop() -> Trace:
        if is_bound_to_event_loop(graph.checkpointer):
            checkpointer = rebind_checkpointer(graph.checkpointer)
            return await recording.run_async(graph.copy({"checkpointer": checkpointer}), state)
        return await recording.run_async(graph, state)

    if requires_async(graph):
        trace: Trace = await_result(run_on_background_loop())
        return trace
    return recording.run(graph, state)


async def arecord_langgraph(
    graph: Any, state: Any, config: Any, update: Any, watch: Watcher | None, options: dict[str, Any]
) -> Trace:
    return await LangGraphRecording(graph, config, update, watch, options).run_async(graph, state)


def create_builder(graph: Any, watch: Watcher | None = None) -> TraceBuilder:
    builder = TraceBuilder(LangChainSnapshotter(), watch)
    builder.data["graph"] = build_topology(graph, builder.snapshotter.secrets)
    builder.data["state_type"] = get_state_type_name(graph)
    return builder


def convert_config(config: Any) -> Mapping[str, Any]:
    if isinstance(config, GraphConfig) and config.checkpointer is None:
        # So that one trial serves both engines. LangGraph's limit must exceed the steps taken.
        return {"recursion_limit": config.max_iterations + 1}
    if not isinstance(config, Mapping | None):
        raise ConfigError(
            'A LangGraph graph takes its settings as a dict, such as {"recursion_limit": 50} or '
            '{"configurable": {"thread_id": "42"}}.'
        )
    return config or {}


class LangGraphRecording:
    def __init__(
        self, graph: Any, config: Any, update: Any, watch: Watcher | None, options: dict[str, Any]
    ) -> None:
        config = convert_config(config)
        if update is not None:
            raise ConfigError("LangGraph takes no update=. Pass Command(update=...) as the input.")
        self._builder = create_builder(graph, watch)
        limit = config.get("recursion_limit") or (graph.config or {}).get("recursion_limit")
        self._builder.data["limit"] = limit
        install_patches()
        self._handler = RecordingHandler(self._builder)
        self._config = _add_callback(config, self._handler)
        # The handler observes everything. "messages" would make chat models stream, which can
        # change their responses.
        self._options = {**options, "stream_mode": []}

    def run(self, graph: Any, state: Any) -> Trace:
        try:
            for _ in graph.stream(state, self._config, **self._options):
                pass
        except Exception as error:
            self._raise_unless_recorded(error)
        return self._builder.build(self._builder.data["ending"])

    async def run_async(self, graph: Any, state: Any) -> Trace:
        try:
            async for _ in graph.astream(state, self._config, **self._options):
                pass
        except Exception as error:
            self._raise_unless_recorded(error)
        return self._builder.build(self._builder.data["ending"])

    def _raise_unless_recorded(self, error: Exception) -> None:
        if self._handler.top is None or self._builder.data["ending"]["kind"] == "running":
            raise error


def _add_callback(config: Mapping[str, Any], handler: RecordingHandler) -> dict[str, Any]:
    # Not merge_configs, which drops a recursion_limit of 25.
    callbacks = config.get("callbacks") or []
    if isinstance(callbacks, BaseCallbackManager):
        callbacks = callbacks.copy()
        callbacks.add_handler(handler)
        return {**config, "callbacks": callbacks}
    return {**config, "callbacks": [*callbacks, handler]}


def _check_store(store: Any) -> None:
    try:
        running_loop = asyncio.get_running_loop()
    except RuntimeError:
        return
    if getattr(store, "_loop", None) is running_loop:
        raise ConfigError(
            f"This graph's {type(store).__name__} works on the event loop that this call would "
            "block. Record the run with `trace = await tutor.arecord(graph, ...)`, and then call "
            "`tutor.play(trace)`."
        )
