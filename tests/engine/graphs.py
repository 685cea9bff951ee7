"""Small graphs and configs that the engine's and the recorder's tests share."""

from dataclasses import dataclass, replace
from itertools import pairwise

from tutor import END, START, GraphConfig, MemoryCheckpointer, StateGraph

TIMEOUT = 60  # seconds; only a failing test waits this long


@dataclass(frozen=True)
class Order:
    log: tuple = ()
    reply: str = ""
    amount: int = 0
    approved: bool = False
    extra: object = None


def create_logging_node(name):
    """Return a node that adds its name to the log."""
    return lambda order: replace(order, log=(*order.log, name))


def add_to_log(order, entry):
    return replace(order, log=(*order.log, entry))


def define_graph(edges, **functions):
    """Parse edges such as "START a b END, a c END". A node logs its name by default."""
    graph = StateGraph(Order)
    chains = [chain.split() for chain in edges.split(",")]
    endpoints = {"START": START, "END": END}
    for name in dict.fromkeys(word for chain in chains for word in chain if word not in endpoints):
        options = functions.get(name, {"function": lambda _, n=name: n, "update": add_to_log})
        if isinstance(options, dict) and "back_to" in options:
            graph.loop(name, **options)
        else:
            graph.node(name, **options if isinstance(options, dict) else {"function": options})
    for chain in chains:
        for source, target in pairwise(chain):
            graph.edge(endpoints.get(source, source), endpoints.get(target, target))
    return graph


def build_graph(edges, **functions):
    return define_graph(edges, **functions).compile()


def build_routed_graph(router, targets=("b", "c")):
    """Return a graph in which `router` follows node a, and chooses b or c."""
    graph = define_graph("START a, b END, c END")
    graph.conditional_edge("a", router, targets)
    return graph.compile()


def route_by_amount(order):
    return "b" if order.amount < 20 else "c"


def create_config(**options):
    return GraphConfig(**{"thread_id": "t", "checkpointer": MemoryCheckpointer()} | options)


def get_steps(graph, state, config=None):
    return [e.value for e in graph.stream(state, config) if e.kind == "step_started"]


def set_fields(**fields):
    return lambda order: replace(order, **fields)


def create_flaky_node(failure_count, then):
    """Return a node that fails `failure_count` times, and after that calls `then`."""
    remaining = [failure_count]

    def node(order):
        remaining[0] -= 1
        if remaining[0] >= 0:
            raise OSError("the kitchen is busy")
        return then(order)

    return node
