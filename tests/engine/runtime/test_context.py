from contextlib import suppress
from dataclasses import replace

import pytest

import tutor
from tests.engine.graphs import (
    Order,
    add_to_log,
    build_graph,
    create_config,
    define_graph,
    set_fields,
)
from tutor import END, pause, report, run_once


def collect_events(graph, kind, state=None, config=None, update=None):
    events = []
    graph.run(state, config, update, events.append, resume=state is None)
    return [event for event in events if event.kind == kind]


@pytest.mark.parametrize("stop", [KeyboardInterrupt, OSError])
def test_a_resume_repeats_no_finished_operation_even_with_a_reused_key(stop):
    calls, stops = [], [stop]

    def pay():
        calls.append("pay")
        return len(calls)

    def node(order):
        receipts = run_once("pay", pay), run_once("pay", pay)
        if stops:
            raise stops.pop()
        return add_to_log(order, receipts)

    graph = build_graph("START a again", a=node, again={"back_to": "a", "max_count": 2})
    with pytest.raises((stop, tutor.NodeExecutionError)):
        graph.invoke(Order(), config := create_config())
    assert graph.resume(config, set_fields(amount=1)).state.log == ((1, 2), (3, 4))


def test_run_once_without_a_checkpointer_calls_every_time():
    graph = build_graph(
        "START a END", a=lambda order: replace(order, extra=run_once("key", object))
    )
    assert graph.invoke(Order()).state.extra is not graph.invoke(Order()).state.extra
    assert run_once("key", lambda: 5) == 5


def test_the_events_of_an_invoked_graph_reach_the_outer_listener_wrapped():
    inner, failing = build_graph("START b END"), build_graph("START c END", c=lambda _: 1 / 0)

    def node(order):
        with suppress(tutor.NodeExecutionError):
            failing.invoke(order)
        return run_once("call-1", lambda: inner.invoke(order).state)

    graph = build_graph("START a END", a=node)
    events = collect_events(graph, "nested_event", Order())
    assert {event.task.id for event in events} == {"a"}
    nested = [event.value for event in events]
    assert [each.event for each in nested if each.graph is inner] == list(inner.stream(Order()))
    assert [each.event.kind for each in nested if each.graph is failing][-1] == "failed"
    assert {each.graph: each.operation_key for each in nested} == {failing: None, inner: "call-1"}
    assert len({each.run_id for each in nested}) == 2
    assert len(collect_events(graph, "finished", Order())) == 1


def test_a_router_reports_under_its_source_node_with_no_task():
    graph = define_graph("START a")
    graph.conditional_edge("a", lambda _: report("routing") or END, [END])
    [event] = collect_events(graph.compile(), "progress", Order())
    assert (event.node, event.task, event.step) == ("a", None, 1)


def test_an_edit_is_reported_once_even_if_it_mutates_the_state():
    graph, config = build_graph("START a b END"), create_config(interrupt_before=["a", "b"])
    graph.invoke(Order(extra=[]), config)
    [edit] = collect_events(graph, "state_edited", None, config, lambda o: o.extra.append(1) or o)
    assert (edit.value.extra, edit.state.extra) == ([], [1])
    assert collect_events(graph, "state_edited", None, config) == []


def test_the_edit_of_a_fork_is_reported_when_the_fork_resumes():
    graph, config = build_graph("START a b END"), create_config()
    graph.invoke(Order(amount=36), config)
    fork = graph.fork(config, 1, set_fields(amount=20))
    [edit] = collect_events(graph, "state_edited", None, fork, set_fields(reply="ok"))
    assert (edit.value, edit.state) == (Order(("a",), "", 36), Order(("a",), "ok", 20))


def test_an_edit_inside_a_subgraph_is_reported_there():
    inner = build_graph("START ask END", ask=lambda order: order if order.approved else pause())
    graph, config = build_graph("START inner END", inner=inner), create_config()
    graph.invoke(Order(), config)
    [edit] = collect_events(graph, "state_edited", None, config, set_fields(approved=True))
    assert (edit.within, edit.value.approved, edit.state.approved) == (("inner",), False, True)
