"""Hypothesis strategies for any trace that passes Trace.from_json."""

from hypothesis import strategies as st

from tutor import Trace
from tutor.trace.diff import diff

MARKUP = "</script><img id=stray>\"'\x00]]>"
NAMES = st.sampled_from(["a", "b", "c", "", "__start__", "__end__", "constructor", MARKUP])
KEYS = st.sampled_from(
    [
        "x",
        "$type",
        "$repr",
        "role",
        "content",
        "tool_calls",
        "name",
        "args",
        "__proto__",
        "toString",
        "constructor",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)
STATES = st.dictionaries(KEYS, VALUES, max_size=3)
EDGES = st.lists(st.lists(NAMES, min_size=2, max_size=2), max_size=3)
fields = st.fixed_dictionaries
TIMES = {"start": st.floats(), "duration": st.floats()}
MODEL_CALLS = fields(
    TIMES | {"prompt": st.integers(0, 1)},
    optional={"response": STATES, "input_tokens": st.integers(), "error": NAMES},
)
TOOL_CALLS = fields(
    TIMES | {"id": NAMES, "name": NAMES, "arguments": VALUES},
    optional={"result": VALUES, "error": NAMES},
)
STORE_OPERATIONS = fields(
    {"at": st.floats(), "operation": st.just("get"), "namespace": st.lists(NAMES, max_size=2)},
    optional={"key": NAMES, "value": VALUES},
)
VISIT_OPERATIONS = {
    "send": fields({"payload": VALUES, "index": st.integers(), "count": st.integers()}),
    "retries": st.lists(
        fields({"start": st.floats(), "end": st.floats(), "error": NAMES}), max_size=1
    ),
    "model_calls": st.lists(MODEL_CALLS, max_size=1),
    "tool_calls": st.lists(TOOL_CALLS, max_size=1),
    "store_operations": st.lists(STORE_OPERATIONS, max_size=1),
    "unknown": st.lists(st.sampled_from(["route", "time", "calls"]), max_size=2),
}


def topologies(depth):
    optional_keys = {
        "label": NAMES,
        "source": NAMES,
        "max_count": st.integers(),
        "defer": st.booleans(),
    }
    if depth:
        optional_keys["graph"] = topologies(depth - 1)
    kinds = st.sampled_from(["plain", "route", "jump", "then", "undeclared"])
    edge = fields({"source": NAMES, "target": NAMES, "kind": kinds}, optional={"label": NAMES})
    node = fields({"name": NAMES}, optional=optional_keys)
    return fields({"nodes": st.lists(node, max_size=4), "edges": st.lists(edge, max_size=8)})


def steps(depth):
    report = fields(
        {"at": st.floats(), "kind": st.sampled_from(["progress", "text"]), "value": VALUES}
    )
    optional_keys = {"end": st.floats(), "count": st.integers(), "error": NAMES}
    optional_keys["reports"] = st.lists(report, max_size=2)
    optional_keys |= VISIT_OPERATIONS
    if depth:
        nested_run = {"graph": topologies(0), "state_type": NAMES, "input": STATES}
        nested_run |= {"entry": EDGES, "steps": steps(0), "ending": st.just({"kind": "failed"})}
        optional_keys["runs"] = st.lists(fields(nested_run), max_size=1)
        optional_keys["inner"] = fields(
            {"changes": st.just({}), "entry": EDGES, "steps": steps(depth - 1)}
        )
    visit = fields({"node": NAMES, "start": st.floats()}, optional=optional_keys)
    step = {"visits": st.lists(visit, max_size=2), "changes": st.just({}), "arrows": EDGES}
    return st.lists(fields(step, optional={"unfinished": st.booleans()}), max_size=3)


TRACE_DATA = fields(
    {
        "version": st.sampled_from([1, 2]),
        "graph": topologies(2),
        "state_type": NAMES,
        "input": STATES,
        "limit": st.none() | st.integers(),
        "entry": EDGES,
        "steps": steps(1),
        "ending": fields(
            {"kind": st.sampled_from(["finished", "paused", "failed", "running"])},
            optional={"message": NAMES, "node": NAMES, "next": st.lists(NAMES), "question": VALUES},
        ),
        "notices": st.lists(fields({"step": st.integers(), "message": NAMES}), max_size=2),
    }
)


@st.composite
def traces(draw):
    data = draw(TRACE_DATA)
    state = data["input"]
    data["prompts"] = [{"parts": [draw(STATES)]}, {"base": 0, "parts": [[0, 1], draw(STATES)]}]
    data["edits"] = []
    for index, step in enumerate(data["steps"]):
        if draw(st.booleans()):
            edited = state | draw(STATES)
            data["edits"].append({"step": index, "changes": diff(state, edited)})
            state = edited
        after = state | draw(STATES)
        step["changes"], state = diff(state, after), after
    return Trace.from_json(data)
