"""A trace loaded from checkpoints is compared with the recording of the same run."""

import json
from functools import reduce
from pathlib import Path
from random import Random
from zipfile import ZipFile

import pytest

import tutor
from tests.compatibility import scenarios
from tests.engine.graphs import (
    Order,
    build_graph,
    build_routed_graph,
    create_config,
    create_flaky_node,
    define_graph,
    route_by_amount,
    set_fields,
)
from tests.engine.random_graphs import RandomGraph
from tutor import END, Send, Trace, load_trace, pause, record
from tutor.trace.trace import Edit

FIXTURES = Path(scenarios.__file__).parent / "fixtures" / "0.1.0" / "stored_files.zip"
OBSERVED_KEYS = "node", "count", "exhausted", "error", "send"


def describe_run(run):
    def describe_visit(visit):
        inner = visit.get("inner")
        fields = {key: visit.get(key) for key in OBSERVED_KEYS}
        return fields, "end" in visit, inner and (inner["changes"], describe_run(inner))

    steps = [
        (
            [*map(describe_visit, step["visits"])],
            step["changes"],
            sorted(step["arrows"]),
            "unfinished" in step,
        )
        for step in run["steps"]
    ]
    return sorted(run["entry"]), steps, run.get("edits")


def assert_loads_as_recorded(graph, config, parts):
    recorded, loaded = reduce(Trace.join, parts), load_trace(graph, config)
    assert describe_run(loaded.data) == describe_run(recorded.data)
    for key in ("kind", "error", "node", "question"):
        assert loaded.ending.get(key) == recorded.ending.get(key)
    assert Trace.from_json(json.loads(json.dumps(loaded.data))) == loaded
    return loaded


@pytest.mark.parametrize("seed", range(30))
def test_a_random_run_with_pauses_and_edits(seed):
    graph, random = RandomGraph(seed, cycles=False, loops=True).build_graph(), Random(seed)
    stops = {
        f"interrupt_{side}": random.sample(graph.get_node_names(), 2)
        for side in ("before", "after")
    }
    config = create_config(max_iterations=5000, **stops)
    parts = [record(graph, Order(), config)]
    while parts[-1].ending["kind"] == "paused":
        update = random.choice([None, set_fields(reply=f"edit {len(parts)}")])
        parts.append(record(graph, config, update=update))
    assert_loads_as_recorded(graph, config, parts)


def pause_unless_approved(order):
    return order if order.approved else pause("Refund?")


@pytest.mark.parametrize("edges", ["START a b END", "START a END, START b END"])
@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("fails", [False, True])
def test_a_run_that_stops_midway_and_is_resumed(edges, is_nested, fails):
    graph = build_graph(
        edges, b=create_flaky_node(1, set_fields(amount=1)) if fails else pause_unless_approved
    )
    graph, config = build_graph("START x END", x=graph) if is_nested else graph, create_config()
    parts = [record(graph, Order(), config)]
    assert_loads_as_recorded(graph, config, parts)
    parts.append(record(graph, config, update=set_fields(approved=True)))
    loaded = assert_loads_as_recorded(graph, config, parts)
    assert [edit.changes for edit in loaded.edits] == [{"approved": {"set": True}}]


def test_a_fork_shows_its_edit_and_its_new_route_and_calls_nothing():
    calls, config = [], create_config()
    graph = build_routed_graph(lambda order: calls.append(order) or route_by_amount(order))
    first = record(graph, Order(), config)
    fork_config = graph.fork(config, 1, set_fields(amount=50))
    parts = [first.until(1), record(graph, fork_config)]
    calls.clear()
    loaded = assert_loads_as_recorded(graph, fork_config, parts)
    assert (loaded.path, loaded.edits, calls) == (
        ["a", "c"],
        [Edit(1, {"amount": {"set": 50}})],
        [],
    )
    assert loaded.data["steps"][0]["visits"][0]["unknown"] == ["time", "calls"]


def test_sends_load_with_their_payloads():
    graph_builder, config = define_graph("START a"), create_config()
    graph_builder.node("cook", str.upper, update=lambda order, dish: order) >> END
    graph_builder.conditional_edge("a", lambda order: [Send("cook", d) for d in "xy"], ["cook"])
    graph = graph_builder.compile()
    assert_loads_as_recorded(graph, config, [record(graph, Order(), config)])


@pytest.mark.parametrize(
    ("graph", "limit"),
    [(build_routed_graph(lambda order: 1 / 0), 9), (build_graph("START a b END"), 1)],
)
def test_a_failure_outside_a_node_adds_no_visit(graph, limit):
    config = create_config(max_iterations=limit)
    assert assert_loads_as_recorded(graph, config, [record(graph, Order(), config)]).path == ["a"]


def test_a_run_is_selected_by_its_index():
    graph, config = build_graph("START a END"), create_config()
    with pytest.raises(tutor.TutorError, match="no checkpoints"):
        load_trace(graph, config)
    for amount in (1, 2):
        graph.invoke(Order(amount=amount), config)
    assert [load_trace(graph, config, run=run).state["amount"] for run in (0, -1)] == [1, 2]
    with pytest.raises(tutor.ConfigError, match="this thread has 2"):
        load_trace(graph, config, run=2)


def test_version_1_checkpoints_load_with_their_routes_unknown(tmp_path):
    with ZipFile(FIXTURES) as archive:
        path = archive.extract("checkpoints.db", tmp_path)
    agent, config = scenarios.build_refund_agent([]), scenarios.get_config(path, "refund")
    trace = load_trace(agent, config)
    assert (trace.path, trace.ending["question"]) == (
        ["model", "approval"],
        "Allow refund(order=7)?",
    )
    assert "route" in trace.data["steps"][0]["visits"][0]["unknown"]
    assert (trace.data["steps"][0]["arrows"], trace.edits) == ([], [])
