"""The Loop node. A test's name is the statement that it holds."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tutor
from tests.engine.graphs import (
    Order,
    add_to_log,
    build_graph,
    create_config,
    define_graph,
    get_steps,
    set_fields,
)
from tests.engine.random_graphs import RandomGraph
from tutor import END, START, GraphConfig, SqliteCheckpointer
from tutor.engine.graph.loops import LoopAnalysis

HIGH_STEP_LIMIT = GraphConfig(max_iterations=200)


def define_loop(to, max_count, then=None):
    return {"back_to": to, "max_count": max_count, "then": then}


def run_and_format_log(graph, config=HIGH_STEP_LIMIT):
    return " ".join(graph.invoke(Order(), config).state.log)


def build_retry_graph(*statuses):
    """A call, a condition on the status, three calls at most, and an output for either end."""
    replies = iter(statuses)
    graph = define_graph(
        "START http, retry, chat END, handle END",
        http=lambda order: replace(add_to_log(order, "http"), amount=next(replies)),
        retry=define_loop("http", 3, "handle"),
    )
    graph.conditional_edge(
        "http", lambda order: "retry" if order.amount >= 400 else "chat", ["retry", "chat"]
    )
    return graph.compile()


@pytest.mark.parametrize(
    ("statuses", "log"),
    [
        ((200,), "http chat"),
        ((400, 399), "http http chat"),
        ((500, 503, 200), "http http http chat"),
        ((500, 500, 500, 200), "http http http handle"),
    ],
)
def test_a_failed_call_is_made_up_to_three_times_and_then_falls_through(statuses, log):
    assert run_and_format_log(build_retry_graph(*statuses)) == log


def test_the_run_goes_back_to_the_chosen_node_and_the_whole_segment_repeats():
    assert (
        run_and_format_log(build_graph("START a b c again", again=define_loop("b", 2)))
        == "a b c b c"
    )


def test_the_count_defaults_to_five_and_with_no_then_the_branch_ends():
    desk = build_graph("START a again, START x y END", again={"back_to": "a"})
    assert run_and_format_log(desk) == "a x y a a a a"


def test_a_count_of_one_never_goes_back():
    assert (
        run_and_format_log(build_graph("START a again, b END", again=define_loop("a", 1, "b")))
        == "a b"
    )


def test_a_conversation_keeps_its_history_until_a_condition_is_met():
    graph = define_graph("START ask, again", again=define_loop("ask", 5))
    graph.conditional_edge("ask", lambda o: END if len(o.log) == 3 else "again", ["again", END])
    assert run_and_format_log(graph.compile()) == "ask ask ask"


def test_an_error_can_lead_back_to_an_earlier_node_through_a_repair():
    graph = define_graph(
        "START check, repair again", repair=set_fields(approved=True), again=define_loop("check", 2)
    )
    graph.conditional_edge("check", lambda o: END if o.approved else "repair", ["repair", END])
    assert graph.compile().invoke(Order()).state == Order(log=("check", "check"), approved=True)


def test_the_target_is_required():
    with pytest.raises(TypeError, match="back_to"):
        define_graph("START a").loop("again")


@pytest.mark.parametrize("count", [0, -1, 2.0, "3", True, None])
def test_the_count_is_a_positive_integer(count):
    with pytest.raises(tutor.GraphValidationError, match="integer of at least 1"):
        define_graph("START a again", again=define_loop("a", count))


@pytest.mark.parametrize("target", ["side", "after", "again", "END"])
def test_only_earlier_nodes_are_offered_or_accepted(target):
    target = END if target == "END" else target
    graph = define_graph(
        "START a b again, a side END, after END", again=define_loop(target, 2, "after")
    )
    assert graph.earlier_nodes("again") == ["a", "b"]
    with pytest.raises(tutor.GraphValidationError, match=r"not lead to it. These do: 'a', 'b'"):
        graph.compile()


def test_a_loop_needs_a_node_to_trigger_it():
    with pytest.raises(tutor.GraphValidationError, match="Add an edge to it"):
        build_graph("START a END, again", again=define_loop("a", 2))


def test_a_loop_has_no_output_port():
    with_router = define_graph("START a again", again=define_loop("a", 2))
    with_router.conditional_edge("again", lambda _: END, [END])
    for graph in (define_graph("START a again END", again=define_loop("a", 2)), with_router):
        with pytest.raises(tutor.GraphValidationError, match=r"An edge leaves the Loop.*then="):
            graph.compile()


def test_the_count_is_per_run_and_outside_the_state():
    desk, config = build_graph("START a again", again=define_loop("a", 2)), create_config()
    assert [desk.invoke(Order(), config).state for _ in "12"] == [Order(log=("a", "a"))] * 2


def test_the_count_survives_a_pause_a_new_graph_and_a_fork(tmp_path):
    def reopen():
        store = SqliteCheckpointer(tmp_path / "checkpoints.db")
        config = create_config(checkpointer=store, interrupt_after=["a"])
        return build_graph("START a again", again=define_loop("a", 3)), config

    desk, config = reopen()
    desk.invoke(Order(), config)
    for _ in range(3):
        desk, config = reopen()
        result = desk.resume(config)
    assert (result.status, result.state.log) == ("finished", ("a",) * 3)
    for step in range(7):
        fork = desk.fork(config, step, set_fields(reply="forked"))
        assert desk.resume(replace(fork, interrupt_after=())).state.log == ("a",) * 3


def test_two_loops_with_one_target_count_separately():
    desk = build_graph(
        "START a first, b second", first=define_loop("a", 3, "b"), second=define_loop("a", 2)
    )
    # The second Loop's back edge does not reset the first, which stays exhausted.
    assert run_and_format_log(desk) == "a a a b a b"


def test_an_inner_loop_gets_all_its_passes_in_each_outer_pass():
    desk = build_graph(
        "START a b inner, outer", inner=define_loop("b", 3, "outer"), outer=define_loop("a", 2)
    )
    assert run_and_format_log(desk) == "a b b b a b b b"


def test_overlapping_loops_end():
    desk = build_graph(
        "START a b first, c second", first=define_loop("a", 2, "c"), second=define_loop("b", 2)
    )
    assert run_and_format_log(desk) == "a b a b c b c"


def test_each_new_order_of_a_conversation_gets_its_retries():
    graph = define_graph("START take, call retry", retry=define_loop("call", 2, "take"))
    graph.conditional_edge("take", lambda o: "call" if len(o.log) < 6 else END, ["call", END])
    assert run_and_format_log(graph.compile()) == "take call call take call call take"


def test_an_edge_from_inside_the_body_does_not_reset_the_count():
    graph = define_graph("START a b, again", again=define_loop("a", 2))
    graph.conditional_edge("b", lambda o: "a" if len(o.log) % 4 else "again", ["a", "again"])
    assert run_and_format_log(graph.compile()) == "a b a b a b a b"


def test_a_visit_is_a_step_with_its_count_and_exhaustion_is_an_event():
    desk = build_graph("START a again", again=define_loop("a", 2))
    assert get_steps(desk, Order()) == [["a"], ["again"]] * 2
    events = [(e.kind, e.node, e.value) for e in desk.stream(Order()) if "loop" in e.kind]
    assert events == [
        ("loop_count", "again", 1),
        ("loop_count", "again", 2),
        ("loop_exhausted", "again", 2),
    ]


def test_the_step_limit_still_applies_and_says_that_passes_are_left():
    expected = "Loop 'again' has passes left: it has made 12 of 20. Lower its max_count, or raise"
    with pytest.raises(tutor.MaxIterationsExceededError, match=expected):
        build_graph("START a again", again=define_loop("a", 20)).invoke(Order())


def test_an_endless_cycle_inside_a_loop_is_not_blamed_on_the_count():
    graph = define_graph("START a, again", again=define_loop("a", 3))
    graph.conditional_edge("a", lambda _: "a", ["a", "again"])
    with pytest.raises(tutor.MaxIterationsExceededError, match=r"passes left.*an exit"):
        graph.compile().invoke(Order())


def compute_step_bound(random_graph):
    """A bound on all visits together, and so on the steps. All edges lead forward here."""
    visits = {START: 1}
    for name in random_graph.names:
        arrivals = sum(visits[source] for source in visits if name in random_graph.targets[source])
        # Each arrival may reset the count of a Loop with this target.
        repeat_count = sum(
            count - 1 for target, count in random_graph.loops.values() if target == name
        )
        visits[name] = arrivals * (1 + repeat_count)
    return sum(visits.values()) - 1


@settings(max_examples=300)
@given(st.integers(0, 10**9))
def test_a_graph_whose_only_cycles_are_loop_edges_ends_within_a_computed_number_of_steps(seed):
    random_graph = RandomGraph(seed, cycles=False, loops=True)
    limit = compute_step_bound(random_graph)
    result = random_graph.build_graph().invoke(Order(), GraphConfig(max_iterations=limit))
    assert result.status == "finished"


@settings(max_examples=100)
@given(st.integers(0, 10**9))
def test_the_shared_path_search_agrees_with_a_search_for_each_node(seed):
    nodes = RandomGraph(seed, loops=True).build_graph().nodes
    analysis = LoopAnalysis(nodes)
    for target in {node.loop.back_to for node in nodes.values() if node.loop}:
        for name in nodes.keys() - {target}:
            assert analysis.has_path(target, name) == (target in analysis.find_ancestors(name))
