"""Records function calls that a trace cannot show, because their results are not in the state."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import isfunction
from typing import Any

type Calls = list[dict[str, Any]]  # the arguments of each call, by parameter name

TOOL_IDS = (4, 3, 5, 2)  # debuggers use 0, and coverage uses 1


@contextmanager
def record_calls(**functions: object) -> Iterator[dict[str, Calls]]:
    """Yield the calls of each function, under its keyword. A non-function gets no calls.

    Unlike a wrapper, `sys.monitoring` also sees graphs that were compiled before the check.
    """
    calls: dict[str, Calls] = {name: [] for name in functions}
    calls_by_code = {
        function.__code__: calls[name]
        for name, function in functions.items()
        if isfunction(function)
    }
    monitoring = sys.monitoring
    tool_id = next(tool_id for tool_id in TOOL_IDS if monitoring.get_tool(tool_id) is None)
    monitoring.use_tool_id(tool_id, "graph-tutor")
    try:
        monitoring.register_callback(
            tool_id,
            monitoring.events.PY_START,
            lambda code, _: calls_by_code[code].append(dict(sys._getframe(1).f_locals)),
        )
        for code in calls_by_code:
            monitoring.set_local_events(tool_id, code, monitoring.events.PY_START)
        yield calls
    finally:
        monitoring.free_tool_id(tool_id)
