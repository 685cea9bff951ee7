import zlib
from collections import defaultdict

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.graphs import Order, get_steps
from tests.engine.random_graphs import RandomGraph
from tutor import END, START, GraphConfig

seeds = st.integers(0, 10**9)


def assert_same_run(random_graph):
    def get_result(name, log):
        """A router counts its own name in the log. Other nodes also log a hash of their input."""
        return name if name in random_graph.routers else f"{name}:{zlib.crc32(repr(log).encode())}"

    expected_steps, expected_state = defaultdict(list), None
    events = random_graph.build_langgraph(get_result).stream(
        {"log": ()}, {"recursion_limit": 500}, stream_mode=["debug", "values"]
    )
    for mode, event in events:
        if mode == "values":
            expected_state = event
        elif event["type"] == "task":
            expected_steps[event["step"]].append(event["payload"]["name"])
    graph = random_graph.build_graph(lambda name, order: get_result(name, order.log))
    config = GraphConfig(max_iterations=500)
    steps = get_steps(graph, Order(), config)
    assert list(map(sorted, steps)) == list(map(sorted, expected_steps.values()))
    assert graph.invoke(Order(), config).state.log == expected_state["log"]


@settings(max_examples=100)
@given(seeds)
def test_random_graphs_take_the_same_steps_to_the_same_state(seed):
    assert_same_run(RandomGraph(seed))


@settings(max_examples=150)
@given(seeds)
def test_random_graphs_with_sends_take_the_same_steps_to_the_same_state(seed):
    random_graph = RandomGraph(seed, sends=True)
    # The two tests below show how the engines differ on the excluded graphs.
    random_graph.send_targets -= random_graph.routers
    random_graph.deferred = set()
    assert_same_run(random_graph)


def create_graph(targets, routers, choose_route, deferred=()):
    graph = RandomGraph(0)
    graph.names, graph.targets = [name for name in targets if name != START], targets
    graph.routers, graph.deferred, graph.choose_route = routers, deferred, choose_route
    return graph


def test_only_our_router_runs_once_after_all_sends_to_its_node():
    logs = []

    def choose_route(name, log, create_send):
        return [create_send("a", ())] * 2 if name == START else logs.append(log) or END

    graph = create_graph({START: ["a"], "a": [END]}, {START, "a"}, choose_route)
    graph.build_graph().invoke(Order())
    graph.build_langgraph().invoke({"log": ()})
    assert logs == [("a", "a"), ("a",), ("a",)]


def test_only_our_deferred_node_also_defers_its_sends():
    graph = create_graph(
        {START: ["a", "b"], "a": [END], "b": [END]},
        {START},
        lambda name, log, create_send: [create_send("a", ()), create_send("b", ())],
        deferred={"a"},
    )
    assert graph.build_graph().invoke(Order()).state.log == ("b", "a")
    assert graph.build_langgraph().invoke({"log": ()})["log"] == ("a", "b")


def test_only_our_routers_see_the_writes_of_a_parallel_node():
    logs = []
    graph = create_graph(
        {START: ["a", "b"], "a": [END], "b": [END]},
        {"a"},
        lambda name, log, create_send: logs.append(log) or END,
    )
    graph.build_graph().invoke(Order())
    graph.build_langgraph().invoke({"log": ()})
    assert logs == [("a", "b"), ("a",)]
