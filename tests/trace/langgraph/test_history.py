"""Edits and forks, in joined recordings and in traces loaded from checkpoints."""

import asyncio
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START
from langgraph.types import Command, Send

import tutor
from tests.trace.langgraph.graphs import (
    EMPTY,
    ask_for_refund,
    assert_valid,
    create_builder,
    create_config,
    format_taken_edges,
    get_first_visit,
)
from tutor.trace.trace import Edit

CONFIG = create_config()


class Refund(TypedDict):
    amount: int
    status: str


def create_refund_graph():
    builder = create_builder(
        "START>price pay>END review>END",
        Refund,
        price=lambda refund: {"amount": 36},
        pay=lambda refund: {"status": "paid"},
        review=lambda refund: {"status": "reviewed"},
    )
    builder.add_conditional_edges(
        "price", lambda refund: "pay" if refund["amount"] < 50 else "review", ["pay", "review"]
    )
    return builder.compile(checkpointer=InMemorySaver(), interrupt_after=["price"])


def edit_with_update_state(graph, paused):
    graph.update_state(CONFIG, {"amount": 20})
    return paused.join(tutor.record(graph, None, CONFIG))


def edit_with_command(graph, paused):
    return paused.join(tutor.record(graph, Command(update={"amount": 20}), CONFIG))


def edit_in_a_fork(graph, paused):
    checkpoint_config = graph.get_state(CONFIG).config
    whole = paused.join(tutor.record(graph, None, CONFIG))
    fork_config = graph.update_state(checkpoint_config, {"amount": 20})
    return whole.until(1).join(tutor.record(graph, None, fork_config))


@pytest.mark.parametrize("edit", [edit_with_update_state, edit_with_command, edit_in_a_fork])
def test_an_edit_is_not_credited_to_a_node(edit):
    graph = create_refund_graph()
    joined = edit(graph, tutor.record(graph, {"amount": 0}, CONFIG))
    for trace in map(assert_valid, (joined, tutor.load_trace(graph, CONFIG))):
        changes = [step["changes"] for step in trace.data["steps"]]
        assert changes == [{"amount": {"set": 36}}, {"status": {"set": "paid"}}]
        assert trace.edits == [Edit(1, {"amount": {"set": 20}})]
        assert format_taken_edges(trace.data) == ["START>price", "price>pay", "pay>END"]


def test_a_route_that_an_edit_changed_is_unknown():
    graph = create_refund_graph()
    paused = tutor.record(graph, {"amount": 0}, CONFIG)
    graph.update_state(CONFIG, {"amount": 80})
    for trace in (paused.join(tutor.record(graph, None, CONFIG)), tutor.load_trace(graph, CONFIG)):
        assert (trace.path, trace.data["steps"][0]["arrows"]) == (["price", "review"], [])
        assert "route" in get_first_visit(trace)["unknown"]
    assert "unknown" not in get_first_visit(paused)


@pytest.mark.parametrize("method", [None, "command", "update_state"])
def test_the_write_of_a_task_that_finished_before_a_pause_is_not_an_edit(method):
    builder = create_builder(
        "START>ask START>price",
        Refund,
        ask=lambda refund: None if refund["status"] else ask_for_refund(refund) and None,
        price=lambda refund: {"amount": 36},
    )
    graph = builder.compile(checkpointer=InMemorySaver())
    paused = tutor.record(graph, {"amount": 0, "status": ""}, CONFIG)
    assert paused.state["amount"] == 36
    update = {"status": "approved"} if method else None
    command = Command(resume="yes", update=update)
    if method == "update_state":
        graph.update_state(CONFIG, update, as_node="ask")
        command = None
    joined = paused.join(tutor.record(graph, command, CONFIG))
    for trace in map(assert_valid, (joined, tutor.load_trace(graph, CONFIG))):
        assert trace.edits == ([Edit(1, {"status": {"set": "approved"}})] if method else [])
        assert trace.state == graph.get_state(CONFIG).values


@pytest.mark.parametrize("depth", [1, 2])
def test_an_edit_to_a_paused_subgraph(depth):
    graph = create_refund_graph().builder.compile(interrupt_after=["price"])
    for _ in range(depth):
        graph = create_builder("START>inner", Refund, inner=graph).compile()
    graph = graph.builder.compile(checkpointer=InMemorySaver())
    paused = tutor.record(graph, {"amount": 0}, CONFIG)
    snapshot = graph.get_state(CONFIG, subgraphs=True)
    for _ in range(depth):
        snapshot = snapshot.tasks[0].state
    graph.update_state(snapshot.config, {"amount": 20})
    resumed = tutor.record(graph, None, CONFIG)
    for trace in map(assert_valid, (paused.join(resumed), tutor.load_trace(graph, CONFIG))):
        assert trace.edits == [Edit(1, {"amount": {"set": 20}})]
        assert trace.state == {"amount": 20, "status": "paid"}
    assert resumed.edits == []


@pytest.mark.parametrize("command", [None, Command(update={"size": 30})])
def test_a_mutation_that_the_checkpoint_lost_is_not_an_edit(command):
    class Order(TypedDict):
        size: int
        toppings: list

    builder = create_builder(
        "START>top top>bake", Order, top=lambda o: o["toppings"].append("basil"), bake=lambda o: {}
    )
    graph = builder.compile(checkpointer=InMemorySaver(), interrupt_before=["bake"])
    paused = tutor.record(graph, {"toppings": []}, CONFIG, durability="sync")
    trace = paused.join(tutor.record(graph, command, CONFIG))
    assert [state["toppings"] for state in trace.states()] == [[], ["basil"], []]
    assert trace.edits == ([Edit(1, {"size": {"set": 30}})] if command else [])
    assert trace.data["edits"][0]["restored"]


def test_loading_from_sqlite_runs_no_node_or_router(tmp_path):
    calls = []

    def build_graph(checkpointer):
        inner = create_builder("START>bake bake>END", bake=lambda s: calls.append("bake")).compile()
        builder = create_builder("cook>END", cook=inner)
        sends = [Send("cook", {"log": [pizza]}) for pizza in ("funghi", "tonno")]
        builder.add_conditional_edges(START, lambda state: calls.append("router") or sends)
        return builder.compile(checkpointer=checkpointer)

    with SqliteSaver.from_conn_string(str(tmp_path / "db")) as checkpointer:
        state = build_graph(checkpointer).invoke(EMPTY, CONFIG)
    calls.clear()
    with SqliteSaver.from_conn_string(str(tmp_path / "db")) as checkpointer:
        trace = assert_valid(tutor.load_trace(build_graph(checkpointer), CONFIG))
    assert (calls, trace.state, trace.ending) == ([], state, {"kind": "finished"})
    visit = trace.data["steps"][0]["visits"][1]
    assert visit["send"] == {"payload": {"log": ["tonno"]}, "index": 1, "count": 2}
    assert visit["unknown"] == ["time", "calls"]
    assert format_taken_edges(visit["inner"]) == ["START>bake", "bake>END"]


@pytest.mark.parametrize("is_awaited", [False, True])
def test_an_async_checkpointer_inside_async_with(tmp_path, is_awaited):
    async def run():
        async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "db")) as checkpointer:
            graph = create_builder("START>a START>b a>c").compile(checkpointer=checkpointer)
            await graph.ainvoke(EMPTY, create_config("earlier"))
            if is_awaited:
                trace = await tutor.arecord(graph, EMPTY, CONFIG)
            else:
                trace = tutor.record(graph, EMPTY, CONFIG)
            return trace, tutor.load_trace(graph, CONFIG), (await graph.aget_state(CONFIG)).values

    recorded, loaded, state = asyncio.run(run())
    assert recorded.state == loaded.state == state == {"log": ["a", "b", "c"]}
    assert recorded.ending == loaded.ending == {"kind": "finished"}


def test_a_paused_run_loads_with_its_question():
    inner = create_builder("START>x x>y", y=ask_for_refund).compile()
    graph = create_builder("START>a a>b", b=inner).compile(checkpointer=InMemorySaver())
    graph.invoke(EMPTY, CONFIG)
    trace = assert_valid(tutor.load_trace(graph, CONFIG))
    assert trace.ending == {"kind": "paused", "next": ["b"], "question": "Refund?"}
    assert format_taken_edges(get_first_visit(trace, 2)["inner"]) == ["START>x", "x>y", ""]


def test_a_failed_run_loads_with_its_node_and_then_with_its_resume():
    divisors = iter([0, 1])
    builder = create_builder("START>a a>b", b=lambda state: {"log": [1 // next(divisors)]})
    graph = builder.compile(checkpointer=InMemorySaver())
    tutor.record(graph, EMPTY, CONFIG)
    ending = tutor.load_trace(graph, CONFIG).ending
    assert (ending["kind"], ending["node"]) == ("failed", "b")
    assert "ZeroDivisionError" in ending["message"]
    graph.invoke(None, CONFIG)
    trace = tutor.load_trace(graph, CONFIG)
    assert trace.path == ["a", "b", "b"]
    assert ["error" in get_first_visit(trace, step) for step in (2, 3)] == [True, False]


def test_a_handled_error_loads_as_it_was_recorded():
    builder = create_builder("").add_node("a", lambda s: 1 / 0, error_handler=lambda s: EMPTY)
    graph = builder.add_edge(START, "a").compile(checkpointer=InMemorySaver())
    recorded = tutor.record(graph, EMPTY, CONFIG)
    assert assert_valid(tutor.load_trace(graph, CONFIG)).steps == recorded.steps


def test_a_run_is_selected_by_index_or_by_checkpoint():
    graph = create_builder("START>a a>b").compile(checkpointer=InMemorySaver())
    graph.invoke({"log": ["first"]}, CONFIG)
    after_a = list(graph.get_state_history(CONFIG))[1].config
    graph.invoke({"log": ["second"]}, CONFIG)
    assert tutor.load_trace(graph, CONFIG).data["input"]["log"] == ["first", "a", "b", "second"]
    assert tutor.load_trace(graph, CONFIG, run=0).state["log"] == ["first", "a", "b"]
    assert tutor.load_trace(graph, after_a).path == ["a"]


def test_steps_that_were_not_checkpointed_are_not_invented():
    builder = create_builder("START>a a>b b>c")
    graph = builder.compile(checkpointer=InMemorySaver(), interrupt_before=["b"])
    graph.invoke(EMPTY, CONFIG, durability="exit")
    graph.invoke(None, CONFIG, durability="exit")
    trace = tutor.load_trace(graph, CONFIG)
    assert (trace.path, trace.state) == ([], {"log": ["a", "b", "c"]})


def test_a_run_that_cannot_be_loaded_raises():
    builder = create_builder("START>a")
    with pytest.raises(tutor.ConfigError, match="compiled with a checkpointer"):
        tutor.load_trace(builder.compile(), CONFIG)
    with pytest.raises(tutor.TutorError, match="no checkpoint for"):
        tutor.load_trace(builder.compile(checkpointer=InMemorySaver()), CONFIG)


@pytest.mark.parametrize("goto", ["c", "b", Send("c", {"log": []})])
def test_a_node_that_the_goto_of_a_resume_adds_is_listed(goto):
    graph = create_builder("START>a a>b c>END").compile(InMemorySaver(), interrupt_before=["b"])
    paused = tutor.record(graph, {"log": []}, create_config())
    recorded = paused.join(tutor.record(graph, Command(goto=goto), create_config()))
    loaded = tutor.load_trace(graph, create_config())
    assert (sorted(loaded.path), loaded.state) == (sorted(recorded.path), recorded.state)
