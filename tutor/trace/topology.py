"""A graph's nodes and edges as trace data."""

import inspect
from typing import Any

from tutor._core.redaction import Secrets, find_secrets
from tutor.engine.errors import ConfigError
from tutor.engine.graph.builder import StateGraph
from tutor.engine.graph.compiled import CompiledGraph
from tutor.engine.graph.handles import START
from tutor.engine.graph.nodes import Node, identity
from tutor.trace.format import EdgeSpec, NodeSpec, Topology
from tutor.trace.source import get_source
lazy from tutor.trace.langgraph.topology import build_topology


def is_langgraph(graph: object) -> bool:
    """Test the class's module name, so that LangGraph is imported only by its users."""
    return any(cls.__module__.startswith("langgraph.") for cls in type(graph).__mro__)


def get_topology(graph: Any, secrets: Secrets | None = None) -> Topology:
    """Return a new Topology for a compiled graph of either engine."""
    secrets = find_secrets() if secrets is None else secrets
    if is_langgraph(graph):
        return build_topology(graph, secrets)
    nodes = require_compiled(graph).nodes.values()
    return {
        "nodes": [_describe_node(node, secrets) for node in nodes if node.name != START],
        "edges": [edge for node in nodes for edge in _describe_edges(node)],
    }


def require_compiled(graph: object) -> CompiledGraph[Any]:
    if isinstance(graph, StateGraph):
        graph.invoke()  # raises an error that explains compile()
    if isinstance(graph, CompiledGraph):
        return graph
    if inspect.isfunction(graph):
        actual, fix = "a function", f"If it builds the graph, call it: {graph.__name__}()."
    elif inspect.ismethod(graph) and graph.__name__ == "compile":
        actual, fix = "the method `compile`", "Add its brackets: graph.compile()."
    elif graph is None:
        actual, fix = "None", "A function that builds a graph ends in `return graph.compile()`."
    else:
        actual, fix = f"{graph!r:.80}", "Pass the value that graph.compile() returns."
    raise ConfigError(f"This needs a compiled graph, and got {actual}. {fix}")


def _describe_node(node: Node, secrets: Secrets) -> NodeSpec:
    spec: NodeSpec = {"name": node.name}
    functions = [f for f in (node.function, node.update) if f and f is not identity]
    if source := get_source(functions, secrets):
        spec["source"] = source
    if node.router and (source := get_source([node.router], secrets)):
        spec["router_source"] = source
    if node.label:
        spec["label"] = str(node.label)
    if node.defer:
        spec["defer"] = True
    if node.loop:
        spec["max_count"] = node.loop.max_count
    if node.subgraph:
        spec["graph"] = get_topology(node.subgraph, secrets)
    return spec


def _describe_edges(node: Node) -> list[EdgeSpec]:
    name = node.name
    if node.loop:
        return [
            {"source": name, "target": node.loop.back_to, "kind": "jump"},
            {"source": name, "target": node.loop.then, "kind": "then"},
        ]
    edges: list[EdgeSpec] = [
        {"source": name, "target": target, "kind": "plain"} for _, target in node.edges
    ]
    for target, label in node.routes.items():
        edges.append({"source": name, "target": target, "kind": "route"})
        if label:
            edges[-1]["label"] = label
    return edges
