"""The checks of `compile()`, which reports all mistakes in one error."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tutor.engine.errors import GraphValidationError, create_validation_error
from tutor.engine.graph.handles import (
    END,
    START,
    Handle,
    format_node_name,
    format_node_names,
    get_user_name,
)
from tutor.engine.graph.loops import LoopAnalysis
from tutor.engine.graph.nodes import Edge, Loop, Node, find_reachable
from tutor.engine.graph.state_type import is_same_class
lazy from tutor.engine.diagnostics.suggestions import suggest_name


@dataclass
class GraphDefinition:
    """Everything that was added to a StateGraph, valid or not."""

    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    routers: list[tuple[str, Callable[[Any], Any], dict[str, str]]] = field(default_factory=list)
    foreign_handles: list[str] = field(default_factory=list)  # from another graph

    def link_nodes(self) -> dict[str, Node]:
        """Return copies of the nodes, in the order added, each with its outgoing edges."""
        nodes = {str(START): Node(str(START))}
        nodes |= {node.name: replace(node, edges=[]) for node in self.nodes}
        for source, target in dict.fromkeys(self.edges):
            if source in nodes:
                nodes[source].edges.append((source, target))
        for source, router, routes in self.routers:
            if source in nodes:
                nodes[source].router, nodes[source].routes = router, routes
        return nodes


class Violation(NamedTuple):
    code: str
    message: str
    node: str | None = None  # the first name in the message, other than START and END


def validate_graph(definition: GraphDefinition, nodes: dict[str, Node], state_type: type) -> None:
    violations = [*_check_names(definition, nodes), *_check_routers(definition)]
    violations += _check_reachability(nodes)
    loops = LoopAnalysis(nodes)
    routed = {target for node in nodes.values() for target in node.routes}
    for node in nodes.values():
        violations += _check_loop(node, node.loop, nodes, loops) if node.loop else _check_exit(node)
        if not (node.update and node.name in routed):  # a Send's payload may have any class
            violations += _check_subgraph(node, state_type)
    if violations := list(dict.fromkeys(violations)):
        message = violations[0].message
        if len(violations) > 1:
            lines = [f"\n{index}. {each.message}" for index, each in enumerate(violations, 1)]
            message = f"This graph has {len(violations)} mistakes:{''.join(lines)}"
        findings = [(violation.code, violation.node) for violation in violations]
        raise GraphValidationError(message, findings=findings)


def _check_names(definition: GraphDefinition, nodes: dict[str, Node]) -> Iterator[Violation]:
    for name, count in Counter(node.name for node in definition.nodes).items():
        if count > 1:
            yield Violation(
                "duplicate_node",
                f"{count} nodes are named {format_node_name(name)}. Give each its own name. If a "
                "cell ran twice, run the line with StateGraph(...) again to start a new graph.",
                name,
            )
    for name in definition.foreign_handles:
        yield Violation(
            "foreign_handle",
            f"The handle {format_node_name(name)} belongs to another graph. Add the node to this "
            "graph with graph.node(...), and use the handle that it returns.",
            name,
        )
    sources = [edge[0] for edge in definition.edges] + [router[0] for router in definition.routers]
    targets = [target for _, target in definition.edges]
    targets += [target for node in nodes.values() for target in node.get_targets()]
    if END in sources:
        yield Violation(
            "edge_from_end", "An edge leaves END, but nothing runs after it. Remove it."
        )
    if START in targets:
        yield Violation(
            "edge_to_start", "An edge leads to START. To make a cycle, point it at the first node."
        )
    for name in dict.fromkeys(sources + targets):
        if name not in nodes and name != END and name not in definition.foreign_handles:
            yield describe_unknown_node(name, nodes)


def describe_unknown_node(name: str, known_names: Iterable[str]) -> Violation:
    if name.upper() in ("START", "END"):
        fix = f"Write {name.upper()}, with no quotes."
    else:
        fix = suggest_name(name, known_names) or "Add it with graph.node(...)."
    message = f"There is no node named {format_node_name(name)}. {fix}"
    return Violation("unknown_node", message, str(name))


def _check_routers(definition: GraphDefinition) -> Iterator[Violation]:
    for source, count in Counter(source for source, _, _ in definition.routers).items():
        if count > 1:
            yield Violation(
                "multiple_routers",
                f"{format_node_name(source)} has {count} routers. Combine them into one, with all "
                "the targets.",
                get_user_name(source),
            )


def _check_reachability(nodes: dict[str, Node]) -> Iterator[Violation]:
    if not nodes[START].get_targets():
        return  # _check_exit reports the cause
    reachable = find_reachable([START], {name: node.get_targets() for name, node in nodes.items()})
    for name in nodes:
        if name not in reachable:
            yield Violation(
                "unreachable_node",
                f"Nothing leads from START to {format_node_name(name)}, so it can never run. Add "
                "an edge to it, or add it to the targets of the router that should choose it.",
                name,
            )


def _check_exit(node: Node) -> Iterator[Violation]:
    name = format_node_name(node.name)
    if node.router and node.edges:
        targets = [target for _, target in node.edges]
        yield Violation(
            "router_and_edge",
            f"{name} has a router and also an unconditional edge to {format_node_names(targets)}, "
            "so both would be taken. Remove that edge, and let the router choose.",
            get_user_name(node.name, *targets),
        )
    if node.router and not node.routes:
        yield Violation(
            "router_without_targets",
            f"The router after {name} has no targets. List all that it may return: targets=[...].",
            get_user_name(node.name),
        )
    if node.router or node.edges:
        return
    if node.name == START:
        yield Violation(
            "no_entry_edge",
            "No edge leaves START, so the run cannot begin. Add one to the first node: "
            "graph.edge(START, ...).",
        )
    else:
        yield Violation(
            "no_outgoing_edge",
            f"{name} has no outgoing edge. If the run should stop there, add one to END: "
            f"graph.edge({name}, END).",
            node.name,
        )


def _check_loop(
    node: Node, loop: Loop, nodes: dict[str, Node], loops: LoopAnalysis
) -> Iterator[Violation]:
    name, back_to = format_node_name(node.name), loop.back_to
    if node.edges or node.router:
        yield Violation(
            "edge_from_loop",
            f"An edge leaves the Loop node {name}, whose only edges are back_to= and then=. Use "
            "then= to say where the run goes after the last pass.",
            node.name,
        )
    if back_to not in nodes and back_to != END:
        return  # _check_names reports it
    if back_to in (START, node.name) or not loops.has_path(back_to, node.name):
        ancestors = loops.find_ancestors(node.name)
        fix = f"These do: {format_node_names(ancestors)}." if ancestors else "Add an edge to it."
        yield Violation(
            "invalid_loop_target",
            f"Loop {name} goes back to {format_node_name(back_to)}, which does not lead to it. "
            + fix,
            node.name,
        )


def _check_subgraph(node: Node, state_type: type) -> Iterator[Violation]:
    if node.subgraph and not is_same_class(node.subgraph.state_type, state_type):
        yield Violation(
            "subgraph_state_type",
            f"The graph inside {format_node_name(node.name)} works on "
            f"{node.subgraph.state_type.__name__}, and this one on {state_type.__name__}. Give "
            "both the same state class.",
            node.name,
        )


def require_new_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip() or name in (START, END):
        raise create_validation_error(
            "invalid_node_name",
            f"{name!r} cannot be the name of a node. The name comes first, as a string: "
            'graph.node("write", write_reply).',
        )
    return str(name)


def require_function(function: object, role: str, name: str) -> Callable[..., Any]:
    """Return `function`, or raise an error that starts with `role` and the node's name."""
    if callable(function):
        return function
    if hasattr(function, "has_uncompiled_changes"):
        code, problem = "uncompiled_subgraph", "is a graph that is not compiled. Add .compile()."
    else:
        code = "not_callable"
        problem = (
            f"needs a function, and got {function!r:.80}. Pass the function itself, with no "
            "parentheses after its name."
        )
    message = f"{role} {format_node_name(name)} {problem}"
    raise create_validation_error(code, message, get_user_name(name))


def require_router(router: object, source: str) -> None:
    if isinstance(router, Handle):
        raise create_validation_error(
            "router_is_node",
            f"The router after {format_node_name(source)} was added as a node. A router is not a "
            "node: remove its graph.node, and pass the function itself to conditional_edge.",
            get_user_name(source),
        )
    require_function(router, "The router after", source)
