import _thread
import asyncio
import operator
import threading
import time
from dataclasses import replace
from itertools import count
from typing import Annotated, TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph as LangGraphBuilder

from tests.evaluation.graphs import Sum, accept_all, build_graph, create_examples, matches_expected
from tutor import ConfigError, Example, GraphConfig, MemoryCheckpointer, evaluate, pause


@settings(max_examples=20)
@given(st.lists(st.integers(-3, 5), min_size=1, unique=True), st.integers(1, 3), st.integers(1, 9))
def test_runs_keep_the_dataset_order_and_a_crash_never_passes(values, repetitions, concurrency):
    examples = iter(create_examples(*values))
    results = evaluate(
        build_graph(), examples, [accept_all], repetitions=repetitions, concurrency=concurrency
    )
    expected = [(value, value >= 0) for value in values for _ in range(repetitions)]
    assert [(run.trace.data["input"]["value"], run.passed) for run in results.runs] == expected
    assert results.pass_rate == sum(value >= 0 for value in values) / len(values)


def test_exactly_concurrency_runs_overlap():
    barrier, slots = threading.Barrier(3, timeout=60), threading.Semaphore(3)

    def wait_for_others(state):
        assert slots.acquire(blocking=False)
        barrier.wait()
        slots.release()
        return state

    graph = build_graph(wait_for_others)
    results = evaluate(graph, create_examples(1), [accept_all], repetitions=9, concurrency=3)
    assert results.pass_rate == 1


def test_a_run_cannot_change_the_input_of_another():
    def append_entry(state):
        state.log.append("ran")
        return state

    [example] = create_examples(1)
    results = evaluate(build_graph(append_entry), [example], [accept_all], repetitions=3)
    assert [run.trace.state["log"] for run in results.runs] == [["ran"]] * 3
    assert example.input.log == []


@pytest.mark.parametrize(
    ("state", "message"), [("not a state", "Sum"), (Sum(1, [threading.Lock()]), "Keep locks")]
)
def test_a_run_that_never_starts_is_a_failure(state, message):
    [run] = evaluate(build_graph(), [Example("invalid", state)], [accept_all]).failures
    assert run.trace is None
    assert message in run.error


def test_a_pause_passes_only_if_the_example_expects_it():
    graph = build_graph(lambda state: pause("Go on?") if state.value else state)
    examples = [
        Example("expected pause", Sum(1), ending="paused"),
        Example("unexpected pause", Sum(1)),
        Example("missing pause", Sum(0), ending="paused"),
    ]
    config = GraphConfig(thread_id="ignored", checkpointer=MemoryCheckpointer())
    results = evaluate(graph, examples, [accept_all], repetitions=2, config=config)
    assert [*results.pass_rates.values()] == [1, 0, 0]
    assert results.failures[0].error == "The run paused, and the example has ending='finished'."


def test_a_run_that_exceeds_the_timeout_is_a_failure():
    def loop_forever(state):
        while True:
            time.sleep(0.01)

    [run] = evaluate(build_graph(loop_forever), create_examples(1), [accept_all], timeout=0.05).runs
    assert not run.passed
    assert "within 0.05 seconds" in run.error
    assert evaluate(build_graph(), create_examples(1), [matches_expected], timeout=60)


def test_an_interrupt_cancels_the_unfinished_runs_and_keeps_the_finished_ones(capsys, monkeypatch):
    monkeypatch.delenv("TUTOR_HEADLESS", raising=False)
    starts, has_stopped = count(), threading.Event()

    def interrupt_fourth_run(state):
        if next(starts) < 3:
            return state
        try:
            _thread.interrupt_main()
            while True:
                time.sleep(0.01)
        finally:
            has_stopped.set()

    graph = build_graph(interrupt_fourth_run)
    with pytest.raises(KeyboardInterrupt) as caught:
        evaluate(graph, create_examples(1), [accept_all], repetitions=5, concurrency=1)
    assert has_stopped.wait(60)
    assert next(starts) == 4
    results = caught.value.results
    assert [run.passed for run in results.runs] == [True, True, True, False, False]
    assert "2 runs: The evaluation was interrupted" in capsys.readouterr().out
    with pytest.raises(AssertionError, match="interrupted"):
        results.assert_pass_rate(0.5)


class Total(TypedDict):
    value: int
    log: Annotated[list, operator.add]


def double_total(state):
    if state["value"] < 0:
        raise ValueError("The value is negative.")
    return {"value": 2 * state["value"], "log": ["ran"]}


async def double_total_async(state):
    await asyncio.sleep(0)
    return double_total(state)


@pytest.mark.parametrize("node", [double_total, double_total_async])
@pytest.mark.parametrize("checkpointer", [None, InMemorySaver()], ids=["plain", "checkpointed"])
def test_each_langgraph_run_has_its_own_thread_and_trace(node, checkpointer):
    builder = LangGraphBuilder(Total).add_node("double", node).set_entry_point("double")
    examples = [replace(e, input={"value": e.input.value}) for e in create_examples(1, 2, -1)]
    results = evaluate(
        builder.compile(checkpointer=checkpointer),
        examples,
        [matches_expected, lambda trace, example: trace.state["log"] == ["ran"]],
        repetitions=4,
        config={"configurable": {"thread_id": "shared"}},
    )
    assert results.pass_rates == {"value 1": 1, "value 2": 1, "value -1": 0}
    assert "The value is negative." in results.failures[0].error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"graph": build_graph}, "call it"),
        ({"examples": []}, "at least one Example"),
        ({"examples": create_examples(1)[0]}, "must be a list"),
        ({"examples": [Sum(1)]}, "at least one Example"),
        ({"examples": create_examples(1, 1)}, "2 examples are named 'value 1'"),
        ({"scorers": []}, "at least one function"),
        ({"scorers": accept_all}, "must be a list"),
        ({"repetitions": 0}, "repetitions must"),
        ({"concurrency": 1.5}, "concurrency must"),
        ({"timeout": 0}, "timeout must"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    defaults = {"graph": build_graph(), "examples": create_examples(1), "scorers": [accept_all]}
    with pytest.raises(ConfigError, match=message):
        evaluate(**defaults | arguments)


def test_an_example_needs_a_name_and_cannot_expect_a_crash():
    with pytest.raises(ConfigError, match="name must be a string"):
        Example(Sum(1), 2)
    with pytest.raises(ConfigError, match="ending must be"):
        Example("crash", Sum(-1), ending="failed")
