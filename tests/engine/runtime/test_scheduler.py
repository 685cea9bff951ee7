from dataclasses import dataclass, replace

import pytest

from tests.engine.graphs import (
    Order,
    add_to_log,
    build_graph,
    build_routed_graph,
    create_logging_node,
    define_graph,
    get_steps,
    route_by_amount,
    set_fields,
)
from tutor import END, START, GraphConfig, MaxIterationsExceededError, MergeConflictError, report


def build_counter(goal):
    graph = define_graph("START count", count=lambda order: replace(order, amount=order.amount + 1))
    graph.conditional_edge("count", lambda o: END if o.amount == goal else "count", ["count", END])
    return graph.compile()


def test_a_result_reports_the_status():
    result = build_graph("START a b END").invoke(Order())
    assert (result.state.log, result.paused, result.next_nodes) == (("a", "b"), False, [])
    assert (result.status, result.step) == ("finished", 2)
    with pytest.raises(AttributeError, match=r"result\.state\.reply"):
        _ = result.reply


@pytest.mark.parametrize(("amount", "log"), [(5, ("a", "b")), (50, ("a", "c"))])
def test_a_router_chooses(amount, log):
    assert build_routed_graph(route_by_amount).invoke(Order(amount=amount)).state.log == log


def test_a_router_may_follow_start_and_return_a_handle():
    graph = define_graph("a END")
    b = graph.node("b", create_logging_node("b"))
    b >> END
    graph.conditional_edge(START, lambda o: b if o.amount else END, {"a": "", b: "owed", END: ""})
    desk = graph.compile()
    assert get_steps(desk, Order(amount=1)) == [["b"]]
    assert get_steps(desk, Order()) == []


def test_a_node_reached_twice_in_one_step_runs_once():
    assert get_steps(build_graph("START a c END, START b c"), Order()) == [["a", "b"], ["c"]]


def test_an_uneven_join_runs_twice_unless_it_is_deferred():
    edges = "START a b join END, START c join"
    assert get_steps(build_graph(edges), Order()) == [["a", "c"], ["b", "join"], ["join"]]
    deferred = build_graph(edges, join={"function": create_logging_node("join"), "defer": True})
    assert get_steps(deferred, Order()) == [["a", "c"], ["b"], ["join"]]


def test_exactly_25_steps_finish_and_a_26th_is_refused():
    assert build_counter(25).invoke(Order()).step == 25
    with pytest.raises(MaxIterationsExceededError, match="limit of 25 steps"):
        build_counter(26).invoke(Order())
    assert build_counter(26).invoke(Order(), GraphConfig(max_iterations=26)).step == 26


def test_a_cycle_with_no_exit_compiles_and_the_limit_names_it_and_both_fixes():
    with pytest.raises(MaxIterationsExceededError) as caught:
        build_graph("START greet write check write").invoke(Order())
    text = str(caught.value)
    assert "in the cycle 'write' → 'check' → 'write'." in text
    assert text.index("let a router leave") < text.index("GraphConfig(max_iterations=50)")


def test_a_long_chain_is_not_called_a_cycle():
    with pytest.raises(MaxIterationsExceededError, match=r"2 steps, before 'c'. If it only needs"):
        build_graph("START a b c END").invoke(Order(), GraphConfig(max_iterations=2))


def test_whole_states_merge_by_changed_field_and_the_router_sees_the_merge():
    graph = define_graph(
        "START a, START b END, c END", a=set_fields(reply="hi"), b=set_fields(amount=3)
    )
    graph.conditional_edge("a", lambda order: "c" if order.amount else END, ["c", END])
    assert graph.compile().invoke(Order()).state == Order(log=("c",), reply="hi", amount=3)


@pytest.mark.parametrize(
    "first", [set_fields(log=("x",)), {"function": lambda _: "x", "update": add_to_log}]
)
def test_two_writers_of_one_field_are_named_with_the_fix(first):
    with pytest.raises(MergeConflictError, match=r"'a' and 'b' both changed 'log'.*update="):
        build_graph("START a END, START b END", a=first, b=set_fields(log=("y",))).invoke(Order())


def test_an_equal_copy_of_a_field_is_no_conflict():
    desk = build_graph(
        "START a END, START b END", a=set_fields(extra=[1]), b=set_fields(extra=[1, 2])
    )
    assert desk.invoke(Order(extra=[1])).state.extra == [1, 2]


def test_a_subgraph_is_one_step_and_its_events_say_where_they_happened():
    desk = build_graph("START a inner d END", inner=build_graph("START b c END"))
    result = desk.invoke(Order())
    assert (result.state.log, result.step) == (("a", "b", "c", "d"), 3)
    started = [(e.within, e.node) for e in desk.stream(Order()) if e.kind == "node_started"]
    assert started == [((), "a"), ((), "inner"), (("inner",), "b"), (("inner",), "c"), ((), "d")]


def test_a_subgraph_returns_its_state_whole():
    @dataclass(frozen=True)
    class Rush(Order):
        minutes: int = 0

    desk = build_graph(
        "START inner END", inner=build_graph("START a END", a=lambda _: Rush(minutes=5))
    )
    assert desk.invoke(Order()).state == Rush(minutes=5)


def test_parallel_subgraphs_merge_like_nodes():
    left, right = build_graph("START a END", a=set_fields(amount=2)), build_graph("START b END")
    desk = build_graph("START left END, START right END", left=left, right=right)
    assert desk.invoke(Order()).state == Order(log=("b",), amount=2)


def test_the_events_of_a_step():
    def bake(order):
        report("half way")
        return replace(order, reply="done")

    desk = build_graph("START bake END", bake=bake)
    events = list(desk.stream(Order()))
    assert [(event.kind, event.step) for event in events] == [
        ("run_started", 0),
        ("arrow_taken", 0),
        ("step_started", 1),
        ("node_started", 1),
        ("progress", 1),
        ("node_finished", 1),
        ("state_updated", 1),
        ("arrow_taken", 1),
        ("step_finished", 1),
        ("finished", 1),
    ]
    assert (events[4].node, events[4].value) == ("bake", "half way")
    assert events[-1].value == desk.invoke(Order())
    assert bake(Order()).reply == "done"  # report() outside a run
