"""Each trace is compared with LangGraph's own stream of a second run of the same graph."""

import asyncio
import json
import operator
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Literal, TypedDict

import pytest
from langchain_core.callbacks import BaseCallbackHandler, CallbackManager
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.runtime import Runtime
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import AsyncSqliteStore
from langgraph.types import CachePolicy, Command, RetryPolicy, Send
from pydantic import BaseModel

import tutor
from tests.trace.langgraph.graphs import (
    EMPTY,
    Log,
    ask_for_refund,
    assert_valid,
    create_builder,
    create_config,
    create_logging_node,
    format_edge,
    format_taken_edges,
    get_first_visit,
    join_notices,
)
from tutor.trace.diff import apply_changes
from tutor.view.table import format_table


def read_own_stream(graph, state, config=None):
    """The nodes of each step, each state, and the error, as LangGraph itself streams them."""
    steps, states = {}, []

    async def read_stream():
        async for mode, part in graph.astream(state, config, stream_mode=["debug", "values"]):
            if mode == "values":
                states.append({k: v for k, v in part.items() if k != "__interrupt__"})
            elif part["type"] == "task":
                steps.setdefault(part["step"], []).append(part["payload"]["name"])

    try:
        asyncio.run(read_stream())
    except Exception as error:
        return list(steps.values()), states, type(error).__name__
    return list(steps.values()), states, None


def remove_repeats(states):
    return [state for n, state in enumerate(states) if n == 0 or state != states[n - 1]]


def record_and_compare(graph, state=EMPTY, **config):
    """Record a run, and check it against the stream."""
    trace = tutor.record(graph, state, create_config("ours") | config)
    steps, states, error = read_own_stream(graph, state, create_config("theirs") | config)
    assert trace.steps == steps
    assert remove_repeats(list(trace.states())) == remove_repeats(states)
    assert trace.ending.get("error") == error
    declared = {(edge["source"], edge["target"]) for edge in trace.data["graph"]["edges"]}
    assert {tuple(edge) for step in trace.data["steps"] for edge in step["arrows"]} <= declared
    return assert_valid(trace)


def get_first_inner(trace):
    return trace.data["steps"][0]["visits"][0]["inner"]


def get_edge_kinds(trace):
    return {
        format_edge(e["source"], e["target"]): (e["kind"], e.get("label"))
        for e in trace.data["graph"]["edges"]
    }


@dataclass
class DataLog:
    log: Annotated[list, operator.add] = field(default_factory=list)


class ModelLog(BaseModel):
    log: Annotated[list, operator.add] = []


@pytest.mark.parametrize(
    ("schema", "state"),
    [(Log, EMPTY), (DataLog, DataLog(["in"])), (ModelLog, ModelLog(log=["in"]))],
)
def test_each_kind_of_state_with_a_reducer(schema, state):
    trace = record_and_compare(
        create_builder("START>b START>a a>END b>END", schema).compile(), state
    )
    assert trace.state["log"][-2:] == ["a", "b"]
    assert (trace.data["state_type"], trace.data["notices"]) == (schema.__name__, [])


def test_a_state_that_is_one_value():
    graph = create_builder("START>a", Annotated[list, operator.add], a=lambda items: [2]).compile()
    assert tutor.record(graph, [1]).state == {"value": [1, 2]}


def test_steps_that_write_nothing_stay_apart():
    graph = create_builder("START>a a>b b>END", a=lambda s: None, b=lambda s: {}).compile()
    assert format_taken_edges(record_and_compare(graph).data) == ["START>a", "a>b", "b>END"]


def test_cached_steps_that_write_nothing_stay_apart():
    builder = StateGraph(Log).add_edge(START, "a").add_edge("a", "b")
    for name in "ab":
        builder.add_node(name, lambda state: None, cache_policy=CachePolicy())
    inner = builder.compile(cache=InMemoryCache())
    assert record_and_compare(inner).steps == record_and_compare(inner).steps == [["a"], ["b"]]
    assert (
        format_taken_edges(
            get_first_inner(record_and_compare(create_builder("START>x", x=inner).compile()))
        )[1]
        == "a>b"
    )


@pytest.mark.parametrize("name", ["a", "helper"])
def test_a_task_inside_a_node_is_no_step(name):
    helper = task(lambda word: word, name=name)
    builder = create_builder(
        "START>a a>b", a=lambda state: {"log": [helper(w).result() for w in "xy"]}
    )
    trace = tutor.record(builder.compile(), EMPTY)
    assert (trace.steps, trace.state) == ([["a"], ["b"]], {"log": ["x", "y", "b"]})


def choose_repeat(state):
    return "a" if len(state["log"]) < 2 else END


def choose_repeat_annotated(state) -> Literal["a", "__end__"]:
    return choose_repeat(state)


class Target(StrEnum):
    A = "a"
    OUT = END


@pytest.mark.parametrize(
    ("router", "path_map", "edge"),
    [
        (choose_repeat, None, ("undeclared", None)),
        (lambda state: Target(choose_repeat(state)), None, ("undeclared", None)),
        (choose_repeat, ["a", END], ("route", None)),
        (choose_repeat_annotated, None, ("route", None)),
        (lambda state: len(state["log"]) < 2, {True: "a", False: END}, ("route", "True")),
    ],
)
def test_conditional_edges(router, path_map, edge):
    graph = create_builder("START>a").add_conditional_edges("a", router, path_map).compile()
    trace = record_and_compare(graph)
    assert format_taken_edges(trace.data) == ["START>a", "a>a", "a>END"]
    assert get_edge_kinds(trace)["a>a"] == edge
    # A run that never takes the edge has it only if it is declared.
    expected = edge if edge[0] == "route" else None
    assert get_edge_kinds(tutor.record(graph, {"log": ["x"]})).get("a>a") == expected


def test_parallel_routers_each_get_their_own_edge():
    builder = create_builder("c>END d>END", a=None, b=None)
    builder.add_conditional_edges(START, lambda state: ["a", "b"])
    builder.add_conditional_edges("a", lambda state: "d", ["c", "d"])
    builder.add_conditional_edges("b", lambda state: "c", ["c", "d"])
    assert format_taken_edges(record_and_compare(builder.compile()).data)[:2] == [
        "START>a START>b",
        "a>d b>c",
    ]


def test_commands_declared_or_not():
    def a(state) -> Command[Literal["b", "c"]]:
        return Command(goto="b", update={"log": ["went"]})

    trace = record_and_compare(
        create_builder("START>a c>END", a=a, b=lambda s: Command(goto="c")).compile()
    )
    assert format_taken_edges(trace.data) == ["START>a", "a>b", "b>c", "c>END"]
    assert [get_edge_kinds(trace)[e][0] for e in ("a>b", "a>c", "b>c")] == [
        "route",
        "route",
        "undeclared",
    ]
    assert "def a(state)" in trace.data["graph"]["nodes"][0]["source"]


def test_send_repeats_a_node_in_one_step():
    builder = create_builder(
        "START>a bake>box box>END", bake=lambda order: {"log": [order["pizza"]]}
    )
    builder.add_conditional_edges("a", lambda s: [Send("bake", {"pizza": p}) for p in "xyz"])
    trace = record_and_compare(builder.compile())
    assert trace.steps == [["a"], ["bake"] * 3, ["box"]]
    assert get_first_visit(trace, 2)["send"] == {"payload": {"pizza": "x"}, "index": 0, "count": 3}
    assert format_taken_edges(trace.data) == ["START>a", "a>bake", "bake>box", "box>END"]


def test_joins():
    uneven = "START>a START>b b>c j>END"
    assert "defer=True" in join_notices(
        record_and_compare(create_builder(f"{uneven} a>j c>j").compile())
    )
    trace = record_and_compare(create_builder(uneven).add_edge(["a", "c"], "j").compile())
    assert (format_taken_edges(trace.data)[1:], join_notices(trace)) == (
        ["a>j b>c", "c>j", "j>END"],
        "",
    )
    assert not join_notices(
        record_and_compare(
            create_builder("START>a j>END c>END").add_edge(["a", "c"], "j").compile()
        )
    )


def test_an_edge_added_after_compile_is_noticed():
    builder = create_builder("START>a b>END")
    graph = builder.compile()
    builder.add_edge("a", "b")
    assert "after compile()" in join_notices(record_and_compare(graph))


@pytest.mark.parametrize(("limit", "ending"), [(2, "finished"), (1, "failed")])
def test_max_iterations_keeps_its_meaning(limit, ending):
    config = tutor.GraphConfig(max_iterations=limit)
    assert (
        tutor.record(create_builder("START>a a>b").compile(), EMPTY, config).ending["kind"]
        == ending
    )


def count_stock(pizza: str) -> str:
    """Say how many are left."""
    return f"3 {pizza}"


async def count_stock_async(pizza: str) -> str:
    """Say how many are left."""
    return f"3 {pizza}"


@pytest.mark.parametrize("tool", [count_stock, count_stock_async])
def test_messages_and_tool_node(tool):
    tool_call = {"id": "c1", "name": tool.__name__, "args": {"pizza": "funghi"}}

    def call_model(state):
        first = len(state["messages"]) == 1
        blocks = [{"type": "text", "text": "Three."}]
        return {"messages": AIMessage("", tool_calls=[tool_call]) if first else AIMessage(blocks)}

    builder = create_builder(
        "START>model tools>model", MessagesState, model=call_model, tools=ToolNode([tool])
    )
    graph = builder.add_conditional_edges("model", tools_condition).compile()
    trace = tutor.record(graph, {"messages": "Any funghi?"})
    steps, states, _ = read_own_stream(graph, {"messages": "Any funghi?"})
    assert trace.steps == steps == [["model"], ["tools"], ["model"]]
    for ours, theirs in zip(trace.states(), states, strict=True):
        assert [m["content"] for m in ours["messages"]] == [m.text for m in theirs["messages"]]
    messages = trace.state["messages"]
    assert [m["role"] for m in messages] == ["user", "assistant", "tool", "assistant"]
    assert messages[1]["tool_calls"][0]["arguments"] == {"pizza": "funghi"}
    assert (messages[2]["tool_call_id"], join_notices(trace)) == ("c1", "")


def test_a_message_edited_in_place_keeps_its_earlier_text_in_earlier_states():
    def convert_to_uppercase(state):
        state["messages"][0].content = "HI"
        return state

    trace = tutor.record(
        create_builder("START>a", MessagesState, a=convert_to_uppercase).compile(),
        {"messages": "hi"},
    )
    assert [state["messages"][0]["content"] for state in trace.states()] == ["hi", "HI"]


def test_text_that_a_model_streams_is_reported_while_the_node_runs():
    def call_model(state):
        chunks = GenericFakeChatModel(messages=iter(["On its way"])).stream("Where?")
        return {"log": ["".join(chunk.text for chunk in chunks)]}

    live = []

    def watch(data):
        for step in data["steps"]:
            visit = step["visits"][0]
            if "end" not in visit:
                live.append("".join(report["value"] for report in visit.get("reports", [])))

    tutor.record(create_builder("START>a", a=call_model).compile(), EMPTY, watch=watch)
    assert live == ["", "On", "On ", "On its", "On its ", "On its way"]


@pytest.mark.parametrize("wrapped", [False, True])
def test_subgraphs_hold_their_own_steps(wrapped):
    deep = create_builder("START>z z>END").compile()
    inner = create_builder("START>x x>y y>END", y=deep).compile()
    node = (lambda state: inner.invoke({"log": ["own"]})) if wrapped else inner
    trace = record_and_compare(create_builder("START>a a>b b>END", b=node).compile())
    run = trace.data["steps"][1]["visits"][0]["inner"]
    assert format_taken_edges(run) == ["START>x", "x>y", "y>END"]
    assert format_taken_edges(run["steps"][1]["visits"][0]["inner"]) == ["START>z", "z>END"]
    after_x = apply_changes(
        apply_changes({"log": ["a"]}, run["changes"]), run["steps"][0]["changes"]
    )
    assert after_x == {"log": ["own" if wrapped else "a", "x"]}
    assert [node["name"] for node in trace.data["graph"]["nodes"][1]["graph"]["nodes"]] == [
        "x",
        "y",
    ]


def test_a_failed_subgraph_may_be_caught_or_retried():
    outcomes = iter([0, 0, 1])
    inner = create_builder("START>x x>y", y=lambda state: {"log": [1 // next(outcomes)]}).compile()

    def catch_error(state):
        with suppress(ZeroDivisionError):
            return inner.invoke(state)

    builder = create_builder("START>a", a=catch_error)
    retry = RetryPolicy(initial_interval=0, jitter=False, retry_on=ZeroDivisionError)
    builder.add_node("b", inner, retry_policy=retry).add_edge("a", "b")
    trace = tutor.record(builder.compile(), EMPTY)
    assert (trace.ending, trace.state) == ({"kind": "finished"}, {"log": ["x", 1]})
    caught, retried = get_first_visit(trace, 1), get_first_visit(trace, 2)
    assert format_taken_edges(caught["inner"]) == ["START>x", "x>y", ""]
    assert format_taken_edges(retried["inner"]) == ["START>x", "x>y", "y>END"]
    assert [run["ending"]["error"] for run in retried["runs"]] == ["ZeroDivisionError"]


def test_names_from_an_enum_are_plain_text():
    builder = StateGraph(Log).add_node(Target.A, create_logging_node("a")).add_edge(START, Target.A)
    assert "Target" not in repr(
        record_and_compare(builder.add_edge(Target.A, Target.OUT).compile()).data
    )


def test_a_command_to_the_parent_graph():
    inner = create_builder(
        "START>x x>y", x=lambda s: Command(goto="c", graph=Command.PARENT)
    ).compile()
    trace = record_and_compare(create_builder("START>b c>END", b=inner).compile())
    assert (format_taken_edges(trace.data), join_notices(trace)) == (
        ["START>b", "b>c", "c>END"],
        "",
    )
    assert format_taken_edges(trace.data["steps"][0]["visits"][0]["inner"]) == ["START>x", "x>END"]


@pytest.mark.parametrize("checkpointer", [None, True])
def test_an_interrupt_inside_a_subgraph(checkpointer):
    inner = create_builder("START>x x>y y>END", y=ask_for_refund).compile(checkpointer=checkpointer)
    graph = create_builder("START>b b>END", b=inner).compile(checkpointer=InMemorySaver())
    paused = record_and_compare(graph)
    assert (paused.ending["next"], paused.ending["question"]) == (["b"], "Refund?")
    assert format_taken_edges(paused.data["steps"][0]["visits"][0]["inner"]) == [
        "START>x",
        "x>y",
        "",
    ]
    assert record_and_compare(graph, Command(resume="yes")).state == {"log": ["x", "yes"]}


@pytest.mark.parametrize(("checkpointer", "entry"), [(None, ""), (True, ""), (False, "START>x")])
def test_a_subgraph_paused_in_its_first_step_is_entered_again_only_without_checkpoints(
    checkpointer, entry
):
    inner = create_builder("START>x x>END", x=ask_for_refund).compile(checkpointer=checkpointer)
    graph = create_builder("START>b b>END", b=inner).compile(checkpointer=InMemorySaver())
    record_and_compare(graph)
    assert format_taken_edges(
        get_first_inner(record_and_compare(graph, Command(resume="yes")))
    ) == [entry, "x>END"]


@pytest.mark.parametrize("checkpointer", [None, True, False])
def test_a_subgraph_that_begins_as_the_run_resumes_is_entered(checkpointer):
    inner = create_builder("START>x x>END").compile(checkpointer=checkpointer)
    builder = create_builder("START>b b>END", b=inner)
    graph = builder.compile(checkpointer=InMemorySaver(), interrupt_before=["b"])
    record_and_compare(graph)
    assert format_taken_edges(get_first_inner(record_and_compare(graph, None))) == [
        "START>x",
        "x>END",
    ]


def test_parallel_runs_of_a_subgraph_draw_an_undeclared_edge_once():
    barrier = threading.Barrier(3)

    def wait_at_barrier(state):
        barrier.wait(60)

    builder = create_builder("a>END", a=create_builder("START>x", x=wait_at_barrier).compile())
    builder.add_conditional_edges(START, lambda state: [Send("a", EMPTY)] * 3)
    declared = tutor.record(builder.compile(), EMPTY).data["graph"]["nodes"][0]["graph"]["edges"]
    assert [edge["target"] for edge in declared] == ["x", END]


def test_interrupt_and_resume_beside_a_node_that_finished():
    builder = create_builder("START>a START>b a>END c>END", a=ask_for_refund).add_conditional_edges(
        "b", lambda s: "c"
    )
    graph = builder.compile(checkpointer=InMemorySaver())
    paused = record_and_compare(graph)
    assert (paused.ending["kind"], paused.ending["next"]) == ("paused", ["a"])
    resumed = tutor.record(graph, Command(resume="yes"), create_config("ours"))
    assert resumed.state == graph.invoke(Command(resume="yes"), create_config("theirs"))
    assert resumed.steps == [["a"], ["c"]]  # b does not run again
    assert format_taken_edges(resumed.data) == ["", "a>END b>c", "c>END"]
    assert paused.join(resumed).state == {"log": ["yes", "b", "c"]}


@pytest.mark.parametrize("stop", [{"interrupt_before": ["b"]}, {"interrupt_after": ["a"]}])
def test_interrupts_between_steps(stop):
    builder = create_builder("START>a a>b b>END")
    without_checkpointer = record_and_compare(builder.compile(**stop)).ending
    assert (without_checkpointer["next"], "no checkpointer" in without_checkpointer["message"]) == (
        ["b"],
        True,
    )
    graph = builder.compile(checkpointer=InMemorySaver(), **stop)
    assert record_and_compare(graph).ending == {"kind": "paused", "next": ["b"]}
    assert record_and_compare(graph, None).path == ["b"]


def test_async_nodes_overlap_even_inside_a_running_loop():
    barrier = asyncio.Barrier(2)

    async def wait_at_barrier(state):
        await asyncio.wait_for(barrier.wait(), 60)
        return {"log": ["met"]}

    async def record_in_running_loop():
        return tutor.record(
            create_builder("START>a START>b", a=wait_at_barrier, b=wait_at_barrier).compile(), EMPTY
        )

    assert asyncio.run(record_in_running_loop()).state == {"log": ["met", "met"]}


@pytest.mark.parametrize("checkpointer", [None, False])
def test_an_async_router_or_subgraph_is_enough_to_run_async(checkpointer):
    async def route(state):
        return "y"

    inner = (
        create_builder("START>x y>END")
        .add_conditional_edges("x", route)
        .compile(checkpointer=checkpointer)
    )
    assert record_and_compare(create_builder("START>a a>END", a=inner).compile()).state == {
        "log": ["x", "y"]
    }


def test_the_recursion_limit_and_its_boundary():
    trace = record_and_compare(create_builder("START>a a>a").compile(), recursion_limit=25)
    assert (len(trace.path), trace.data["limit"]) == (25, 25)
    assert "did reach END" not in trace.ending["message"]
    boundary = record_and_compare(
        create_builder("START>a a>END").compile().with_config(recursion_limit=1)
    )
    assert (boundary.data["limit"], "did reach END" in boundary.ending["message"]) == (1, True)


def test_a_failing_node_is_named_and_its_key_redacted(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "made-up-key-123")

    def raise_error(state):
        raise ValueError("bad key made-up-key-123")

    trace = record_and_compare(create_builder("START>a a>b", b=raise_error).compile())
    assert trace.ending["node"] == "b"
    assert trace.data["steps"][1]["visits"][0]["error"] == "ValueError: bad key [SHOP_API_KEY]"
    assert trace.data["steps"][1]["unfinished"]
    assert "made-up-key" not in json.dumps(trace.data)


class LogWithoutReducer(TypedDict):
    log: list


def test_two_writes_with_no_reducer_fail_the_step():
    assert (
        record_and_compare(create_builder("START>a START>b", LogWithoutReducer).compile()).ending[
            "error"
        ]
        == "InvalidUpdateError"
    )


def test_retries_and_the_cache_run_a_node_no_more_than_without_us():
    calls = []

    def fail_once(state):
        calls.append(1)
        if len(calls) == 1:
            raise ConnectionError
        return Command(goto="b")

    builder = create_builder("b>END")
    retry = RetryPolicy(initial_interval=0, jitter=False)
    builder.add_node("a", fail_once, retry_policy=retry, cache_policy=CachePolicy())
    graph = builder.add_edge(START, "a").compile(cache=InMemoryCache())
    for is_cached in False, True:
        trace = assert_valid(tutor.record(graph, EMPTY))
        assert format_taken_edges(trace.data) == ["START>a", "a>b", "b>END"]
        visits = [visit for step in trace.data["steps"] for visit in step["visits"]]
        assert [visit.get("cached", False) for visit in visits] == [is_cached, False]
        assert ("a did not run" in format_table(trace.data)) == is_cached
    assert len(calls) == 2


def test_an_error_that_a_handler_catches_does_not_end_the_run():
    builder = StateGraph(Log).add_node(
        "a", lambda state: 1 / 0, error_handler=create_logging_node("caught")
    )
    trace = tutor.record(builder.add_edge(START, "a").compile(), EMPTY)
    assert (trace.ending, trace.state, join_notices(trace)) == (
        {"kind": "finished"},
        {"log": ["caught"]},
        "",
    )


def test_mistakes_that_langgraph_ignores_are_noticed():
    assert "Did you mean 'log'?" in join_notices(
        record_and_compare(create_builder("START>a", a=lambda s: {"lgo": []}).compile())
    )
    misrouted = (
        create_builder("START>a bake>END").add_conditional_edges("a", lambda s: "bakes").compile()
    )
    assert "Did you mean 'bake'?" in join_notices(record_and_compare(misrouted))


def test_a_change_in_place_is_noticed_and_leaves_earlier_states_alone():
    class CountedLog(LogWithoutReducer):
        n: int

    def append_in_place(state):
        state["log"].append("x")
        return {"n": 1}

    trace = tutor.record(
        create_builder("START>a", CountedLog, a=append_in_place).compile(), {"log": []}
    )
    assert [state["log"] for state in trace.states()] == [[], ["x"]]
    assert "changed in place" in join_notices(trace)


@pytest.mark.parametrize("location", ["list", "manager", "graph"])
def test_the_callers_callbacks_and_context_still_arrive(location):
    class NameCollector(BaseCallbackHandler):
        def on_chain_start(self, *args, name, **details):
            names.append(name)

    def greet(state, runtime: Runtime):
        return {"log": [runtime.context["shop"]]}

    names, graph = [], create_builder("START>a a>END", a=greet).compile()
    handlers = [NameCollector()]
    config = {
        "callbacks": CallbackManager(handlers, handlers[:]) if location == "manager" else handlers
    }
    if location == "graph":
        graph, config = graph.with_config(config), None
    trace = tutor.record(graph, EMPTY, config, context={"shop": "Luigi"})
    assert (trace.state, names.count("a")) == ({"log": ["Luigi"]}, 1)
    assert format_taken_edges(trace.data) == ["START>a", "a>END"]


def test_what_cannot_be_recorded_says_why():
    builder = create_builder("START>a")
    with pytest.raises(tutor.ConfigError, match="not compiled"):
        tutor.record(builder, EMPTY)
    with pytest.raises(tutor.ConfigError, match="no nodes and edges"):
        tutor.record(entrypoint()(lambda x: x), 1)
    with pytest.raises(tutor.ConfigError, match="as a dict"):
        tutor.record(
            builder.compile(),
            EMPTY,
            tutor.GraphConfig(thread_id="t", checkpointer=tutor.MemoryCheckpointer()),
        )
    with pytest.raises(ValueError, match="thread_id"):
        tutor.record(builder.compile(checkpointer=InMemorySaver()), EMPTY)


def test_our_own_graphs_never_import_langgraph():
    code = """
import sys, tutor
tutor.record(tutor.tool_agent(tutor.ScriptedModel(["Hi"]), []), tutor.Chat())
print([*{"langgraph", "langchain_core", "openai", "pydantic"} & set(sys.modules)])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(("max_attempts", "ending"), [(3, "finished"), (2, "failed")])
def test_each_attempt_of_a_retried_node_is_recorded(max_attempts, ending, is_async):
    errors = [ConnectionError("second"), ConnectionError("first")]

    def call_oven(state):
        if errors:
            raise errors.pop()

    async def call_oven_async(state):
        call_oven(state)

    retry = RetryPolicy(initial_interval=0, jitter=False, max_attempts=max_attempts)
    builder = StateGraph(Log).add_node(
        "a", call_oven_async if is_async else call_oven, retry_policy=retry
    )
    trace = assert_valid(tutor.record(builder.add_edge(START, "a").compile(), EMPTY))
    visit = get_first_visit(trace)
    recorded = [attempt["error"] for attempt in [*visit["retries"], visit] if "error" in attempt]
    assert recorded == ["ConnectionError: first", "ConnectionError: second"]
    assert (len(visit["retries"]), trace.ending["kind"]) == (max_attempts - 1, ending)


def test_a_model_call_inside_a_task_function_belongs_to_the_node():
    model = GenericFakeChatModel(messages=iter(["Soon."]))
    ask_model = task(lambda question: model.invoke(question).text, name="ask_model")
    graph = create_builder("START>a", a=lambda s: {"log": [ask_model("When?").result()]}).compile()
    [call] = tutor.record(graph, EMPTY).model_calls
    assert (call.node, call.messages[0]["content"], call.input_tokens) == ("a", "When?", None)


@pytest.mark.parametrize("is_async", [False, True])
def test_the_reads_and_writes_of_a_store(is_async):
    def use_store(state, runtime: Runtime):
        runtime.store.put(("ana",), "allergy", {"food": "nuts"})
        runtime.store.get(("ana",), key="allergy")
        runtime.store.search(("ana",), query="food")
        runtime.store.delete(("ana",), "allergy")

    async def use_store_async(state, runtime: Runtime):
        await runtime.store.aput(("ana",), "allergy", {"food": "nuts"})
        await runtime.store.aget(("ana",), key="allergy")
        await runtime.store.asearch(("ana",), query="food")
        await runtime.store.adelete(("ana",), "allergy")

    builder = create_builder("START>a", a=use_store_async if is_async else use_store)
    trace = assert_valid(tutor.record(builder.compile(store=InMemoryStore()), EMPTY))
    assert [
        (o.operation, o.namespace, o.key or o.query, o.value) for o in trace.store_operations
    ] == [
        ("put", ["ana"], "allergy", {"food": "nuts"}),
        ("get", ["ana"], "allergy", {"food": "nuts"}),
        ("search", ["ana"], "food", {"allergy": {"food": "nuts"}}),
        ("delete", ["ana"], "allergy", None),
    ]


def test_a_store_that_needs_the_blocked_event_loop_is_refused():
    async def run():
        async with AsyncSqliteStore.from_conn_string(":memory:") as store:
            graph = create_builder("START>a").compile(store=store)
            with pytest.raises(tutor.ConfigError, match="arecord"):
                tutor.record(graph, EMPTY)
            return await tutor.arecord(graph, EMPTY)

    assert asyncio.run(run()).path == ["a"]


def test_arecord_runs_nodes_on_the_callers_event_loop():
    async def run():
        future = asyncio.get_running_loop().create_future()

        async def wait_for_future(state):
            future.get_loop().call_soon(future.set_result, "done")
            return {"log": [await future]}

        return await tutor.arecord(create_builder("START>a", a=wait_for_future).compile(), EMPTY)

    assert asyncio.run(run()).state == {"log": ["done"]}


@pytest.mark.parametrize("mutate", [lambda log: log.append("a"), list.sort, list.clear])
@pytest.mark.parametrize("edges", ["START>a", "START>a a>b"])
def test_a_node_that_returns_nothing_is_credited_with_its_mutation(edges, mutate):
    builder = create_builder(edges, LogWithoutReducer, a=lambda s: mutate(s["log"]), b=lambda s: {})
    graph = builder.compile()
    trace = tutor.record(graph, {"log": ["z", "y"]})
    assert list(trace.states())[1] == graph.invoke({"log": ["z", "y"]}) != trace.data["input"]
    assert [notice["step"] for notice in trace.data["notices"]] == [1]


@pytest.mark.parametrize("schema", [Log, DataLog, ModelLog])
def test_an_assignment_to_the_input_is_noticed(schema):
    def assign(state):
        (state if isinstance(state, dict) else vars(state))["log"] = ["dropped"]

    trace = tutor.record(create_builder("START>a", schema, a=assign).compile(), EMPTY)
    assert trace.state == EMPTY
    assert "Node 'a' assigned to 'log'" in join_notices(trace)


def test_a_subgraph_shows_keys_that_its_output_schema_leaves_out():
    class Inner(Log):
        words: list

    inner = StateGraph(Inner, output_schema=Log).add_node("split", lambda s: {"words": ["x"]})
    graph = create_builder("START>a", a=inner.add_edge(START, "split").compile()).compile()
    inner_steps = get_first_inner(tutor.record(graph, EMPTY))["steps"]
    assert inner_steps[0]["changes"] == {"words": {"set": ["x"]}}


def test_a_state_that_fails_validation_names_its_writer_and_its_reader():
    class Order(BaseModel):
        euros: float

    builder = create_builder("START>price price>charge", Order, price=lambda o: {"euros": "many"})
    trace = tutor.record(builder.compile(), {"euros": 1})
    assert (trace.path, trace.ending["node"]) == (["price"], "charge")
    assert "the state that 'price' left" in trace.ending["message"]


@pytest.mark.parametrize(
    ("is_wrapped", "subject"), [(False, "'y' paused"), (True, "'b', 'y' paused")]
)
def test_a_pause_in_a_subgraph_names_the_nodes_that_will_restart(is_wrapped, subject):
    inner = create_builder("START>x x>y", y=ask_for_refund).compile()
    builder = create_builder(
        "START>b", b=(lambda state: inner.invoke(state)) if is_wrapped else inner
    )
    trace = tutor.record(builder.compile(checkpointer=InMemorySaver()), EMPTY, create_config())
    assert trace.ending["message"].startswith(subject)
