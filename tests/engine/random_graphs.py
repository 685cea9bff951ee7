"""Random graphs, each generated from one seed, for our engine and for LangGraph."""

import operator
import random
import zlib
from typing import Annotated, TypedDict

from tests.engine.graphs import Order, add_to_log
from tutor import END, START, Send, StateGraph


class Log(TypedDict):
    log: Annotated[tuple, operator.add]


class RandomGraph:
    """Names sort in the order they are added, which is how LangGraph orders parallel results."""

    def __init__(self, seed, cycles=True, loops=False, sends=False):
        rng = random.Random(seed)
        self.seed, self.has_sends = seed, sends
        self.names = [f"n{index}" for index in range(rng.randint(2, 8))]
        self.deferred = {name for name in self.names if rng.random() < 0.15}
        self.targets = {name: [] for name in [START, *self.names]}
        self.routers, self.loops = set(), {}
        for index, name in enumerate(self.names):
            sources = [other for other in [START, *self.names[:index]] if self._accepts_edge(other)]
            self.targets[rng.choice(sources[-3:])].append(name)
            for source in sources[1:]:
                if rng.random() < 0.2 and name not in self.targets[source]:
                    self.targets[source].append(name)
            if loops and (ancestors := self._find_ancestors(name)) and rng.random() < 0.45:
                self.loops[name] = rng.choice(ancestors), rng.randint(1, 4)
        for index, name in enumerate(self.names):
            targets = self.targets[name] = self.targets[name] or [END]
            if name not in self.loops and rng.random() < 0.4:
                self.routers.add(name)
                if cycles and rng.random() < 0.6:
                    targets.append(rng.choice(self.names[: index + 1]))
        if sends and rng.random() < 0.5:
            self.routers.add(START)
        self.send_targets = set(self.names) - self.loops.keys()

    def _accepts_edge(self, name):
        return not (name in self.loops and self.targets[name])  # a Loop has one `then`

    def _find_ancestors(self, name):
        sources = [source for source in self.names if name in self.targets[source]]
        return sorted({*sources, *(far for near in sources for far in self._find_ancestors(near))})

    def choose_route(self, name, log, create_send):
        """Uses only the node's own visits, because LangGraph's routers see no other's writes."""
        targets, visit_count = self.targets[name], log.count(name)
        if visit_count > 3:
            return targets[0]  # a forward edge, so that most runs end
        rng = random.Random(f"{self.seed} {name} {visit_count}")
        receivers = [target for target in targets if target in self.send_targets]
        if self.has_sends and receivers and rng.random() < 0.7:
            payloads = [(f"{name} {visit_count} {index}",) for index in range(rng.randint(0, 4))]
            return [create_send(rng.choice(receivers), payload) for payload in payloads]
        return rng.choice(targets)

    def build_graph(self, function=lambda name, order: name, subgraphs=None):
        """`function` returns each node's result. `subgraphs` replaces nodes by name."""
        graph, subgraphs = StateGraph(Order), subgraphs or {}
        for name in self.names:
            if name in self.loops:
                back_to, max_count = self.loops[name]
                graph.loop(name, back_to=back_to, max_count=max_count, then=self.targets[name][0])
            else:
                node = subgraphs.get(name, lambda order, name=name: function(name, order))
                update = _add_subgraph_result if name in subgraphs else add_to_log
                graph.node(name, node, update=update, defer=name in self.deferred)
        self._add_edges(
            graph.edge,
            graph.conditional_edge,
            lambda order: order.log,
            lambda node, log: Send(node, Order(log=log)),
        )
        return graph.compile()

    def build_langgraph(self, function=lambda name, log: name):
        import langgraph.graph
        import langgraph.types

        graph = langgraph.graph.StateGraph(Log)
        for name in self.names:
            graph.add_node(
                name,
                lambda state, name=name: {"log": (function(name, state["log"]),)},
                defer=name in self.deferred,
            )
        self._add_edges(
            graph.add_edge,
            graph.add_conditional_edges,
            lambda state: state["log"],
            lambda node, log: langgraph.types.Send(node, {"log": log}),
        )
        return graph.compile()

    def _add_edges(self, add_edge, add_router, get_log, create_send):
        for source, targets in self.targets.items():
            if source in self.routers:
                add_router(
                    source,
                    lambda state, name=source: self.choose_route(name, get_log(state), create_send),
                    targets,
                )
            elif source not in self.loops:
                for target in targets:
                    add_edge(source, target)


def _add_subgraph_result(order, inner):
    return add_to_log(order, f"inner:{zlib.crc32(repr(inner.log).encode())}")
