"""A LangGraph graph's nodes and edges as trace data.

They are read from `graph.builder`. `get_graph()` simulates a run, which is slow, and it invents an
edge to END for a router with no path map.
"""

from collections.abc import Iterator
from typing import Any

from langgraph.graph import END, START, StateGraph

from tutor._core.redaction import Secrets
from tutor.engine.errors import ConfigError
from tutor.trace.format import EdgeSpec, NodeSpec, Topology
from tutor.trace.source import get_source

to_plain_str = str.__str__  # a node's name may be a member of a StrEnum


def require_state_graph(graph: Any) -> None:
    if isinstance(graph, StateGraph):
        raise ConfigError(
            "This LangGraph graph is not compiled yet. Write `desk = builder.compile()`, and "
            "pass `desk`."
        )
    if not hasattr(graph, "builder"):
        raise ConfigError(
            f"A {type(graph).__name__} from LangGraph has no nodes and edges to draw. Pass the "
            "value that StateGraph's compile() returns."
        )


def get_state_type_name(graph: Any) -> str:
    return getattr(graph.builder.state_schema, "__name__", "State")


def get_node_specs(graph: Any) -> dict[str, Any]:
    """The builder can gain nodes after compile(), and those never run."""
    specs = graph.builder.nodes.items()
    return {to_plain_str(name): spec for name, spec in specs if name in graph.nodes}


def find_subgraph(graph: Any, node: str) -> Any:
    """Return the graph that the node is, or the first that its function refers to, or None."""
    # PregelNode.subgraphs leaves out a graph compiled with checkpointer=False.
    candidates = graph.builder.nodes[node].runnable, *graph.nodes[node].subgraphs
    return next((candidate for candidate in candidates if hasattr(candidate, "builder")), None)


def get_functions(runnable: Any) -> tuple[Any, Any]:
    """Return the synchronous and the asynchronous function of a node, router or tool."""
    async_function = getattr(runnable, "afunc", None) or getattr(runnable, "coroutine", None)
    return getattr(runnable, "func", None), async_function


def get_tools(runnable: Any) -> list[Any]:
    return [*getattr(runnable, "tools_by_name", {}).values()]


def get_routers(graph: Any, node: str) -> list[Any]:
    return [*graph.builder.branches.get(node, {}).values()]


def build_topology(graph: Any, secrets: Secrets) -> Topology:
    require_state_graph(graph)
    specs = get_node_specs(graph)
    order = {name: index for index, name in enumerate([START, *specs])}
    edges: dict[tuple[str, str], EdgeSpec] = {}
    for edge in _describe_edges(graph, specs):
        if edge["source"] in order and (edge["target"] in specs or edge["target"] == END):
            first = edges.setdefault((edge["source"], edge["target"]), edge)
            if first is not edge and "label" in first and "label" in edge:
                first["label"] += f", {edge['label']}"
    return {
        "nodes": [_describe_node(graph, name, spec, secrets) for name, spec in specs.items()],
        "edges": sorted(edges.values(), key=lambda edge: order[edge["source"]]),
    }


def _describe_edges(graph: Any, specs: dict[str, Any]) -> Iterator[EdgeSpec]:
    builder = graph.builder
    joins = {(source, target) for sources, target in builder.waiting_edges for source in sources}
    for source, target in sorted(builder.edges | joins):
        yield {"source": to_plain_str(source), "target": to_plain_str(target), "kind": "plain"}
    for name in [START, *specs]:
        routes = [
            pair for router in get_routers(graph, name) for pair in (router.ends or {}).items()
        ]
        # A Command's targets, from the node's return type or from destinations=.
        ends = getattr(specs.get(name), "ends", None) or ()
        routes += [(ends[end] if isinstance(ends, dict) else end, end) for end in ends]
        for label, target in routes:
            if isinstance(target, str):
                edge: EdgeSpec = {"source": name, "target": to_plain_str(target), "kind": "route"}
                yield edge if label == target else {**edge, "label": str(label)}


def _describe_node(graph: Any, name: str, spec: Any, secrets: Secrets) -> NodeSpec:
    def get_runnable_source(runnables: list[Any]) -> str:
        functions = [sync or async_ for sync, async_ in map(get_functions, runnables)]
        return get_source(functions, secrets).strip()

    node: NodeSpec = {"name": name}
    if source := get_runnable_source(get_tools(spec.runnable) or [spec.runnable]):
        node["source"] = source
    if source := get_runnable_source([router.path for router in get_routers(graph, name)]):
        node["router_source"] = source
    if spec.defer:
        node["defer"] = True
    if subgraph := find_subgraph(graph, name):
        node["graph"] = build_topology(subgraph, secrets)
    return node


class EdgeIndex:
    """Looks up a topology's edges, and adds those that a run takes without declaring them."""

    def __init__(self, topology: Topology) -> None:
        self.topology = topology
        self.nodes = {node["name"]: node for node in topology["nodes"]}
        self.plain_targets: dict[str, list[str]] = {}
        for edge in topology["edges"]:
            if edge["kind"] == "plain":
                self.plain_targets.setdefault(edge["source"], []).append(edge["target"])
        self._known = {(edge["source"], edge["target"]) for edge in topology["edges"]}

    def resolve_targets(self, source: str, written: list[str], chose_end: bool) -> list[str]:
        """Return the targets of the edges taken by a task that triggered the nodes `written`."""
        targets = [to_plain_str(target) for target in written if target in self.nodes]
        # An edge to END writes nothing, and a branch that triggers no node also ends.
        if chose_end or not written or END in self.plain_targets.get(source, ()):
            targets.append(END)
        return targets

    def declare_edge(self, source: str, target: str) -> None:
        if (source, target) not in self._known:
            self._known.add((source, target))
            edge: EdgeSpec = {"source": source, "target": target, "kind": "undeclared"}
            if edge not in self.topology["edges"]:  # the runs of a subgraph share its topology
                self.topology["edges"].append(edge)
