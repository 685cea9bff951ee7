"""However a run is paused, failed or forked, it reaches the result of an uninterrupted one."""

import random
from collections import Counter
from dataclasses import replace

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.engine.graphs import Order, create_config
from tests.engine.random_graphs import RandomGraph
from tutor import (
    GraphConfig,
    MaxIterationsExceededError,
    NodeExecutionError,
    pause,
    run_once,
)

STEP_LIMIT = 40
seeds = st.integers(0, 10**9)


def build_random_graph(seed, inject_fault=lambda name, order: None):
    """Return a random graph, often with Sends and a subgraph, and the log of its finished work."""
    finished = []

    def run_node(name, order):
        run_once("first", lambda: finished.append(f"{name} operation"))
        inject_fault(name, order)
        finished.append(name)
        return name

    outer = RandomGraph(seed, loops=True, sends=seed % 4 > 0)
    inner = RandomGraph(seed + 1, cycles=False, sends=seed % 5 > 2)
    subgraph = inner.build_graph(lambda name, order: run_node(f"in-{name}", order))
    subgraphs = {outer.names[seed % 2]: subgraph} if seed % 3 else None
    return outer.build_graph(run_node, subgraphs), finished


def run_uninterrupted(seed, config):
    graph, finished = build_random_graph(seed)
    try:
        return graph.invoke(Order(), config), Counter(finished)
    except MaxIterationsExceededError:
        return assume(False)


@settings(max_examples=120)
@given(seeds)
def test_pausing_and_failing_anywhere_repeats_no_finished_work(seed):
    expected, expected_calls = run_uninterrupted(seed, GraphConfig(max_iterations=STEP_LIMIT))
    visited = set()

    def inject_fault(name, order):
        key = f"{seed} {name} {order.log}"
        if key not in visited:
            visited.add(key)
            sample = random.Random(key).random()
            if sample < 0.15:
                pause(name)
            if sample < 0.3:
                raise OSError(name)

    graph, finished = build_random_graph(seed, inject_fault)
    rng, names = random.Random(seed), graph.get_node_names()
    config = create_config(
        interrupt_before=rng.sample(names, 2),
        interrupt_after=rng.sample(names, 2),
        max_iterations=rng.choice([1, 3, STEP_LIMIT]),
    )
    for attempt in range(2000):
        try:
            result = graph.resume(config) if attempt else graph.invoke(Order(), config)
        except NodeExecutionError, MaxIterationsExceededError:
            continue
        if not result.paused:
            break
    assert result == expected
    assert Counter(finished) == expected_calls


@settings(max_examples=60)
@given(seeds)
def test_forking_anywhere(seed):
    config = create_config(max_iterations=STEP_LIMIT)
    expected, _ = run_uninterrupted(seed, config)
    assume(expected.step)
    graph, _ = build_random_graph(seed)
    rng, history = random.Random(seed), graph.history(config)[:-1]
    for at in [rng.choice(history), rng.choice(history), rng.randrange(expected.step)]:
        assert graph.resume(graph.fork(config, at)) == expected
        edited = graph.resume(graph.fork(config, at, lambda order: replace(order, reply="x")))
        assert (edited.state.log, edited.step) == (expected.state.log, expected.step)


@settings(max_examples=60)
@given(seeds)
def test_a_crash_after_any_record_resumes_to_the_same_result(seed):
    config = create_config(max_iterations=STEP_LIMIT)
    expected, _ = run_uninterrupted(seed, config)
    records = config.checkpointer.read("t")
    assume(len(records) > 1)
    for record_count in random.Random(seed).choices(range(1, len(records)), k=4):
        crashed = create_config(max_iterations=STEP_LIMIT)
        crashed.checkpointer.append("t", *records[:record_count])
        assert build_random_graph(seed)[0].resume(crashed) == expected
