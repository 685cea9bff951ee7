import copy
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.graphs import (
    Order,
    build_graph,
    build_routed_graph,
    create_config,
    route_by_amount,
    set_fields,
)
from tests.engine.random_graphs import RandomGraph
from tutor import Chat, ScriptedModel, Trace, record, tool_agent
from tutor.trace.trace import Edit, TraceError

CALL = {"start": 0.0, "duration": 0.0, "prompt": 0}
DOUBLING_PROMPTS = [{"parts": [{}]}, *({"base": n, "parts": [[0, 2**n]] * 2} for n in range(40))]


def describe_run(trace):
    edges = [trace.data["entry"], *(step["arrows"] for step in trace.data["steps"])]
    return trace.steps, list(trace.states()), edges, trace.ending


@settings(max_examples=40)
@given(st.integers(0, 10**9), st.randoms(use_true_random=True))
def test_the_joined_parts_of_a_paused_run_are_the_uninterrupted_run(seed, random):
    graph = RandomGraph(seed, cycles=False, loops=True).build_graph()
    stops = {
        f"interrupt_{side}": random.sample(graph.get_node_names(), 2)
        for side in ("before", "after")
    }
    config = create_config(max_iterations=5000, **stops)
    parts = [record(graph, Order(), config)]
    while parts[-1].ending["kind"] == "paused":
        parts.append(record(graph, config))
    expected = record(graph, Order(), create_config(max_iterations=5000))
    assert describe_run(reduce(Trace.join, parts)) == describe_run(expected)


def test_a_join_shows_the_pause_and_the_edit_and_leaves_its_parts_alone():
    graph, config = build_graph("START a b END"), create_config(interrupt_before=["b"])
    first = record(graph, Order(), config)
    original = copy.deepcopy(first.data)
    joined = first.join(record(graph, config, update=set_fields(amount=5)))
    assert [state["amount"] for state in joined.states()] == [0, 0, 5]
    assert joined.edits == [Edit(1, {"amount": {"set": 5}})]
    folded = joined.fold_edits()
    assert ([state["amount"] for state in folded.states()], folded.edits) == ([0, 5, 5], [])
    assert [step.get("paused") for step in joined.data["steps"]] == [True, None]
    assert first.data == original


def test_a_fork_joins_on_to_the_steps_before_it():
    graph, config = build_routed_graph(route_by_amount), create_config()
    first = record(graph, Order(), config)
    joined = first.until(1).join(record(graph, graph.fork(config, 1, set_fields(amount=50))))
    assert (first.path, joined.path) == (["a", "b"], ["a", "c"])
    assert joined.data["steps"][0]["arrows"] == [["a", "c"]]
    assert joined.data["edits"] == [
        {"step": 1, "changes": {"amount": {"set": 50}}, "arrows": [["a", "c"]]}
    ]
    assert joined.until(1).edits == []


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda data: data.update(version=3), "Upgrade"),
        (lambda data: data.pop("version"), "not a valid trace"),
        (lambda data: data.update(version=[2]), "Upgrade"),
        (lambda data: data.update(edits=[{"step": 2, "changes": {}}]), "follows step 2"),
        (
            lambda data: data.update(edits=[{"step": 1, "changes": {"x": {"drop": True}}}]),
            "not a valid",
        ),
        (lambda data: data.update(prompts=[{"base": 0, "parts": [[0, 1]]}]), "not a valid"),
        (lambda data: data.update(prompts=DOUBLING_PROMPTS), "more than"),
        (lambda data: data["steps"][0]["visits"][0].update(model_calls=[CALL]), "prompt 0"),
        (lambda data: data.update(steps=None), "not a valid trace"),
        (lambda data: data["entry"].append(["a"]), "not a valid trace"),
        (lambda data: data["ending"].update(kind="won"), "not a valid trace"),
        (lambda data: data["steps"][0]["changes"].update(gone={"append": [1]}), "not a valid"),
        (lambda data: data["steps"][0]["changes"].update(log={"fields": 3}), "not a valid"),
        (lambda data: data["steps"][0]["changes"].update(log={"other": 3}), "not a valid"),
        (lambda data: data["steps"][0]["changes"].update(amount={"append": 3}), "not a valid"),
    ],
)
def test_from_json_refuses_corrupt_data(corrupt, message):
    data = copy.deepcopy(record(build_graph("START a END"), Order()).data)
    corrupt(data)
    with pytest.raises(TraceError, match=message):
        Trace.from_json(data)


@pytest.mark.parametrize("value", [None, [], "trace", {}])
def test_from_json_refuses_other_values(value):
    with pytest.raises(TraceError):
        Trace.from_json(value)


def test_a_version_1_trace_loads_unchanged_and_has_no_edits_or_calls():
    data = {**record(build_graph("START a END"), Order()).data, "version": 1}
    trace = Trace.from_json(data)
    assert (trace.data, trace.edits, trace.model_calls, trace.tool_calls) == (data, [], [], [])


def test_joined_turns_keep_their_prompts_and_store_each_message_once():
    agent, chat, parts = tool_agent(ScriptedModel(lambda messages: "Yes."), []), Chat(), []
    for index in range(4):
        chat = chat.say(f"Question {index}")
        parts.append(record(agent, chat))
        chat = agent.invoke(chat).state
    joined = Trace.from_json(reduce(Trace.join, parts).data)
    assert [c.messages for c in joined.model_calls] == [p.model_calls[0].messages for p in parts]
    assert str(joined.data["prompts"]).count("Question 0") == 1
    assert parts[-1].data["steps"][0]["visits"][0]["model_calls"][0]["prompt"] == 0
