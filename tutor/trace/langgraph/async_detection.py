"""Deciding whether a LangGraph graph can run only through `astream`."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from types import FunctionType, MethodType
from typing import Any

from tutor.trace.langgraph.topology import (
    find_subgraph,
    get_functions,
    get_node_specs,
    get_routers,
    get_tools,
)


def requires_async(graph: Any) -> bool:
    if is_bound_to_event_loop(graph.checkpointer):
        return True
    for name, spec in get_node_specs(graph).items():
        runnables = [spec.runnable, *get_tools(spec.runnable)]
        if any(map(_is_async_only, runnables)) or _has_async_only_wrapper(spec.runnable):
            return True
        if (subgraph := find_subgraph(graph, name)) and requires_async(subgraph):
            return True
    routers = [router for name in graph.builder.branches for router in get_routers(graph, name)]
    return any(_is_async_only(router.path) for router in routers)


def is_bound_to_event_loop(checkpointer: Any) -> bool:
    """Whether it is like AsyncSqliteSaver, whose synchronous methods need its event loop."""
    return isinstance(getattr(checkpointer, "loop", None), asyncio.AbstractEventLoop)


def rebind_checkpointer(checkpointer: Any) -> Any:
    """Return a copy for the running event loop, since a synchronous caller blocks its own."""
    checkpointer = copy(checkpointer)
    checkpointer.loop, checkpointer.lock = asyncio.get_running_loop(), asyncio.Lock()
    return checkpointer


def _is_async_only(runnable: Any) -> bool:
    function, async_function = get_functions(runnable)
    return function is None and async_function is not None


def _has_async_only_wrapper(runnable: Any) -> bool:
    """Look for `awrap_model_call` or `awrap_tool_call` middleware with no synchronous version."""
    function = getattr(runnable, "func", None)
    if hasattr(runnable, "tools_by_name"):
        function = getattr(runnable, "_wrap_tool_call", None)
        if function is None:
            return getattr(runnable, "_awrap_tool_call", None) is not None
    elif not getattr(function, "__module__", "").startswith("langchain.agents"):
        return False
    # For such middleware, create_agent composes the base class's method, which raises.
    return any(
        method.__qualname__ in ("AgentMiddleware.wrap_model_call", "AgentMiddleware.wrap_tool_call")
        for method in _find_bound_methods(function, set())
    )


def _find_bound_methods(value: Any, visited: set[int]) -> Iterator[MethodType]:
    """Search through closures, since create_agent keeps no list of its middleware."""
    if id(value) in visited:
        return
    visited.add(id(value))
    if isinstance(value, MethodType):
        yield value
    elif isinstance(value, FunctionType):
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # the cell is empty
                yield from _find_bound_methods(cell.cell_contents, visited)
