import json
import threading
from dataclasses import dataclass, replace

import pytest

import tutor
from tests.engine.graphs import (
    Order,
    add_to_log,
    build_graph,
    build_routed_graph,
    create_config,
    create_flaky_node,
    create_logging_node,
    define_graph,
    route_by_amount,
    set_fields,
)
from tutor import END, START, MemoryCheckpointer, SqliteCheckpointer, StateGraph, pause

CHAIN = build_graph("START a b c END")


def ask_approval(order):
    if not order.approved:
        pause("May I?")
    return add_to_log(order, "asked")


def test_every_step_is_checkpointed_as_versioned_json():
    config = create_config()
    CHAIN.invoke(Order(), config)
    assert [(s.step, s.status, s.next_nodes, s.state.log) for s in CHAIN.history(config)] == [
        (0, "running", ["a"], ()),
        (1, "running", ["b"], ("a",)),
        (2, "running", ["c"], ("a", "b")),
        (3, "finished", [], ("a", "b", "c")),
    ]
    assert {json.loads(text)["version"] for text in config.checkpointer.read("t")} == {2}


@pytest.mark.parametrize("stop", [{"interrupt_before": ["b"]}, {"interrupt_after": "a"}])
@pytest.mark.parametrize("use_sqlite", [False, True])
def test_pause_edit_and_resume(stop, use_sqlite, tmp_path):
    store = SqliteCheckpointer(tmp_path / "checkpoints.db") if use_sqlite else MemoryCheckpointer()
    config = create_config(checkpointer=store, **stop)
    result = CHAIN.invoke(Order(), config)
    assert (result.paused, result.next_nodes, result.state.log) == (True, ["b"], ("a",))
    assert CHAIN.last_result(config) == result
    assert CHAIN.resume(config, set_fields(amount=5)).state == Order(log=("a", "b", "c"), amount=5)
    with pytest.raises(tutor.AlreadyCompletedError, match="last_result"):
        CHAIN.resume(config)


def test_a_pause_in_a_cycle_is_made_in_each_round_and_each_resume_has_its_own_limit():
    desk, config = (
        build_graph("START a b a"),
        create_config(interrupt_before=["b"], max_iterations=2),
    )
    steps = [desk.invoke(Order(), config).step] + [desk.resume(config).step for _ in range(3)]
    assert steps == [1, 3, 5, 7]


@pytest.mark.parametrize(
    ("stop", "log"),
    [({"interrupt_after": "a"}, ("a", "c")), ({"interrupt_before": "b"}, ("a", "b"))],
)
def test_an_edit_reaches_the_router_only_if_the_run_paused_before_it(stop, log):
    desk, config = build_routed_graph(route_by_amount), create_config(**stop)
    assert desk.invoke(Order(), config).next_nodes == ["b"]
    assert desk.resume(config, set_fields(amount=50)).state.log == log


def test_a_node_that_paused_itself_starts_again():
    starts = []
    desk, config = (
        build_graph("START a ask END", ask=lambda o: starts.append(1) or ask_approval(o)),
        create_config(),
    )
    result = desk.invoke(Order(), config)
    assert (result.paused, result.question, result.next_nodes) == (True, "May I?", ["ask"])
    assert desk.resume(config).paused
    assert desk.resume(config, set_fields(approved=True)).state.log == ("a", "asked")
    assert len(starts) == 3
    assert {
        checkpoint.question for checkpoint in desk.history(config) if not checkpoint.paused
    } == {None}


def test_resuming_after_a_failure_repeats_no_finished_node():
    calls = []
    desk = build_graph(
        "START a b END, a c END, a d END",
        b=create_flaky_node(2, set_fields(reply="b")),
        c=lambda order: calls.append("c") or replace(order, amount=1),
    )
    config = create_config()
    for attempt in (lambda: desk.invoke(Order(), config), lambda: desk.resume(config)):
        with pytest.raises(tutor.NodeExecutionError):
            attempt()
        last = desk.last_result(config)
        assert (last.status, last.next_nodes) == ("failed", ["b"])
    assert desk.resume(config).state == Order(log=("a", "d"), reply="b", amount=1)
    assert calls == ["c"]


def test_an_edit_that_a_finished_parallel_node_would_undo_is_refused():
    desk, config = (
        build_graph("START a END, START ask END", a=set_fields(amount=9), ask=ask_approval),
        create_config(),
    )
    desk.invoke(Order(), config)
    with pytest.raises(tutor.MergeConflictError, match=r"'a' has finished.*'amount'"):
        desk.resume(config, set_fields(amount=5, approved=True))
    assert desk.resume(config, set_fields(approved=True)).state.amount == 9


def test_a_failed_router_repeats_no_node_and_skips_no_pause():
    desk, config = (
        build_routed_graph(create_flaky_node(1, route_by_amount)),
        create_config(interrupt_after=["a"]),
    )
    with pytest.raises(tutor.RouterError):
        desk.invoke(Order(), config)
    assert desk.resume(config).paused
    assert desk.resume(config).state.log == ("a", "b")


def test_a_pause_that_a_parallel_nodes_failure_hid_is_still_made():
    desk = build_graph(
        "START till END, START oven END",
        till=build_graph("START price pay END"),
        oven=create_flaky_node(1, set_fields(reply="hot")),
    )
    config = create_config(interrupt_before=["pay"])
    with pytest.raises(tutor.NodeExecutionError):
        desk.invoke(Order(), config)
    result = desk.resume(config)
    assert (result.paused, result.state.log) == (True, ("price",))
    assert desk.resume(config).state == Order(log=("price", "pay"), reply="hot")


def test_a_pause_that_was_never_checkpointed_is_still_made():
    class InterruptedOnce(MemoryCheckpointer):
        def append(self, thread_id, *checkpoints):
            if len(self.read(thread_id)) == 1 and '"paused"' in checkpoints[0]:
                raise KeyboardInterrupt
            super().append(thread_id, *checkpoints)

    config = create_config(checkpointer=InterruptedOnce(), interrupt_before=["b"])
    with pytest.raises(KeyboardInterrupt):
        CHAIN.invoke(Order(), config)
    result = CHAIN.resume(config)
    assert (result.paused, result.state.log) == (True, ("a",))


def test_a_run_paused_inside_subgraphs_shows_and_edits_the_state_there():
    inner = build_graph("START b ask END", ask=ask_approval)
    desk, config = (
        build_graph("START a middle END", middle=build_graph("START deep END", deep=inner)),
        create_config(),
    )
    result = desk.invoke(Order(), config)
    assert (result.state.log, result.next_nodes) == (("a", "b"), ["middle"])
    assert result.question == "May I?"
    end = desk.resume(config, lambda order: replace(order, approved=True, reply=order.log[1]))
    assert end.state == Order(log=("a", "b", "asked"), approved=True, reply="b")


def test_an_edit_reaches_each_of_two_paused_subgraphs():
    asking = {"function": build_graph("START ask END", ask=ask_approval), "update": add_to_log}
    desk, config = build_graph("START a END, START b END", a=asking, b=asking), create_config()
    desk.invoke(Order(), config)
    end = desk.resume(config, set_fields(approved=True)).state
    assert (end.approved, [part.log for part in end.log]) == (True, [("asked",)] * 2)


def test_a_new_invoke_keeps_the_earlier_checkpoints_and_threads_are_isolated():
    config = create_config()
    CHAIN.invoke(Order(amount=1), config)
    CHAIN.invoke(Order(amount=2), config)
    CHAIN.invoke(Order(amount=3), replace(config, thread_id="other"))
    assert [checkpoint.state.amount for checkpoint in CHAIN.history(config)] == [1] * 4 + [2] * 4


def test_a_fork_leaves_the_thread_alone_and_takes_a_step_or_a_checkpoint():
    config = create_config()
    CHAIN.invoke(Order(amount=1), config)
    CHAIN.invoke(Order(amount=2), config)
    before = CHAIN.history(config)
    by_step, by_checkpoint = (
        CHAIN.fork(config, 1, set_fields(reply="x")),
        CHAIN.fork(config, before[1]),
    )
    assert CHAIN.resume(by_step).state == Order(log=("a", "b", "c"), amount=2, reply="x")
    assert CHAIN.resume(by_checkpoint).state == Order(log=("a", "b", "c"), amount=1)
    assert CHAIN.history(config) == before
    with pytest.raises(tutor.CheckpointError, match="already has checkpoints"):
        CHAIN.fork(config, 1, thread_id=by_step.thread_id)
    with pytest.raises(tutor.CheckpointNotFoundError, match="steps 0 to 3, and none for 4"):
        CHAIN.fork(config, 4)


def test_a_fork_at_a_pause_does_not_inherit_the_later_approval():
    config = create_config(interrupt_before=["a"])
    CHAIN.invoke(Order(amount=1), config)
    paused = CHAIN.invoke(Order(amount=2), config)
    CHAIN.resume(config, set_fields(approved=True))
    assert CHAIN.last_result(CHAIN.fork(config, paused)).state == Order(amount=2)


def test_a_fork_before_a_subgraph_runs_all_of_it():
    inner = build_graph("START b END", b=lambda order: add_to_log(order, order.amount))
    desk, config = build_graph("START a inner END", inner=inner), create_config()
    desk.invoke(Order(), config)
    assert desk.resume(desk.fork(config, 1, set_fields(amount=7))).state.log == ("a", 7)


def test_the_routers_of_an_edited_fork_choose_again_even_at_the_end():
    graph = define_graph("START a, c END")
    graph.conditional_edge("a", lambda order: "c" if order.amount else END, ["c", END])
    desk, config = graph.compile(), create_config()
    desk.invoke(Order(), config)
    fork = desk.fork(config, 1, set_fields(amount=50))
    assert desk.last_result(fork).next_nodes == ["c"]
    assert desk.resume(fork).state.log == ("a", "c")
    assert desk.resume(desk.fork(fork, 1, set_fields(amount=0))).state.log == ("a",)


def test_a_value_that_cannot_be_checkpointed_is_named_at_once():
    ran = []
    desk = build_graph(
        "START a b END", a=set_fields(extra={"oven": [threading.Lock()]}), b=ran.append
    )
    config = create_config()
    with pytest.raises(tutor.CheckpointError, match=r"Order.extra\['oven'\]\[0\] holds a lock"):
        desk.invoke(Order(), config)
    assert (ran, desk.last_result(config).step) == ([], 0)


def test_a_thread_with_no_checkpoints():
    for read in (CHAIN.resume, CHAIN.last_result, lambda config: CHAIN.fork(config, 0)):
        with pytest.raises(tutor.CheckpointNotFoundError, match="same thread_id and checkpointer"):
            read(create_config())


@pytest.mark.parametrize(
    ("old", "new", "error", "expected"),
    [
        ("}}", "", tutor.CheckpointCorruptedError, "corrupted"),
        ('"step":1', '"step":"1"', tutor.CheckpointCorruptedError, "corrupted"),
        ('"pending":["b"]', '"pending":5', tutor.CheckpointCorruptedError, "corrupted"),
        ('"paused"', '"asleep"', tutor.CheckpointCorruptedError, "corrupted"),
        ('"tuple"', '"pickle"', tutor.CheckpointCorruptedError, "corrupted"),
        ('"version":2', '"version":3', tutor.CheckpointError, "Upgrade"),
        ('"pending":["b"]', '"pending":["x"]', tutor.CheckpointError, "no such node"),
        ("tests.engine.graphs:Order", "subprocess:Popen", tutor.CheckpointError, "no such class"),
    ],
)
def test_a_checkpoint_that_cannot_be_used(old, new, error, expected):
    config = create_config(interrupt_before=["b"])
    CHAIN.invoke(Order(), config)
    config.checkpointer.append("t", config.checkpointer.read("t")[-1].replace(old, new))
    with pytest.raises(error, match=expected):
        CHAIN.resume(config)


def test_another_graphs_checkpoint():
    @dataclass(frozen=True)
    class Other:
        log: tuple = ()

    graph, config = StateGraph(Other), create_config(interrupt_before=["b"])
    START >> graph.node("b", create_logging_node("b")) >> END
    CHAIN.invoke(Order(), config)
    with pytest.raises(tutor.CheckpointError, match="this graph works on Other"):
        graph.compile().resume(config)
