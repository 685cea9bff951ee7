"""A diagram as DOT source.

It holds indexes and sizes, never text. So no name can be parsed as DOT, and Graphviz never loads
fontconfig, which is slow and writes warnings into the notebook.
"""

lazy from graphviz import Digraph

from tutor.view.diagram.labels import (
    Size,
    format_group_title,
    measure_edge_label,
    measure_node,
    wrap_optional_label,
)
from tutor.view.diagram.model import END, START, Diagram

# Graphviz slows down steeply with the ranks that edges cross. Further edges are drawn as arcs.
MAX_CROSSED_RANKS = 700
POINTS_PER_INCH = 72

Endpoints = list[tuple[int, int]]


def get_endpoints(diagram: Diagram) -> Endpoints:
    """Return each edge's two nodes. An edge enters a subgraph at START and leaves it at END."""

    def resolve_endpoint(index: int, terminal: str) -> int:
        is_group = diagram.nodes[index].kind == "group"
        return diagram.resolve_node(index, terminal) if is_group else index

    return [
        (resolve_endpoint(edge.source, END), resolve_endpoint(edge.target, START))
        for edge in diagram.edges
    ]


def build_dot(diagram: Diagram, endpoints: Endpoints) -> str:
    visible_nodes = diagram.get_visible_nodes()
    ranks = _assign_ranks(
        [index for index in visible_nodes if diagram.nodes[index].kind != "group"], endpoints
    )
    # A label is a node on a rank of its own, so that its edge runs through it.
    stride = 2 if any(edge.label for edge in diagram.edges) else 1
    # As minimum edge lengths, these keep the nodes of one step on one rank.
    spans = [stride * abs(ranks[source] - ranks[target]) for source, target in endpoints]
    routed_edges = _select_routed_edges(spans)
    label_lines = [wrap_optional_label(edge.label) for edge in diagram.edges]
    edges_with_label_node = [
        index
        for index in routed_edges
        if label_lines[index] and ranks[endpoints[index][0]] < ranks[endpoints[index][1]]
    ]
    dot = Digraph(
        graph_attr={"ranksep": f"{0.54 / stride}", "nodesep": "0.4", "nslimit": "8"},
        node_attr={"label": "", "shape": "box", "fixedsize": "true"},
        edge_attr={"arrowsize": "0.8", "weight": "4"},
    )

    def add_nodes(graph: Digraph, group: int | None) -> None:
        for index in visible_nodes:
            node = diagram.nodes[index]
            if node.group == group and node.kind == "group":
                with graph.subgraph(name=f"cluster{index}") as cluster:
                    cluster.attr(label=_create_placeholder([format_group_title(node)]), margin="34")
                    add_nodes(cluster, index)
            elif node.group == group:
                graph.node(str(index), **_format_size(measure_node(node)))
        for index in edges_with_label_node:
            if diagram.nodes[diagram.edges[index].source].group == group:
                graph.node(f"label{index}", **_format_size(measure_edge_label(label_lines[index])))

    add_nodes(dot, None)
    for index in routed_edges:
        source, target = endpoints[index]
        tail, head, edge_id = str(source), str(target), str(index)
        placeholder = _create_placeholder(label_lines[index])
        if index in edges_with_label_node:
            label = f"label{index}"
            dot.edge(tail, f"{label}:n", id=f"to {label}", minlen="1", dir="none")
            dot.edge(f"{label}:s", head, id=edge_id, minlen=str(spans[index] - 1))
        elif ranks[source] > ranks[target]:
            dot.edge(f"{head}:e", f"{tail}:e", placeholder, id=edge_id, dir="back", weight="1")
        else:
            dot.edge(tail, head, placeholder, id=edge_id, minlen=str(spans[index]))
    return str(dot.source)


def _assign_ranks(nodes: list[int], endpoints: Endpoints) -> dict[int, int]:
    """Rank the nodes so that only back edges, which close a cycle, point upwards."""
    targets: dict[int, list[int]] = {node: [] for node in nodes}
    for source, target in endpoints:
        targets[source].append(target)
    visited, postorder = set(), []

    def visit_node(node: int) -> None:
        if node not in visited:
            visited.add(node)
            for target in targets[node]:
                visit_node(target)
            postorder.append(node)

    for node in nodes:
        visit_node(node)
    order = {node: index for index, node in enumerate(reversed(postorder))}
    ranks = dict.fromkeys(nodes, 0)
    for node in order:
        for target in targets[node]:
            if order[target] > order[node]:
                ranks[target] = max(ranks[target], ranks[node] + 1)
    return ranks


def _select_routed_edges(spans: list[int]) -> list[int]:
    """Return the edges that Graphviz routes: the shortest, within MAX_CROSSED_RANKS."""
    crossed_ranks, selected = 0, []
    for index in sorted(range(len(spans)), key=spans.__getitem__):
        crossed_ranks += max(0, spans[index] - 1)
        if crossed_ranks <= MAX_CROSSED_RANKS:
            selected.append(index)
    return sorted(selected)


def _format_size(size: Size) -> dict[str, str]:
    width, height = (f"{length / POINTS_PER_INCH:.3f}" for length in size)
    return {"width": width, "height": height}


def _create_placeholder(lines: list[str]) -> str | None:
    """Return an empty label of the size of these lines."""
    if not lines:
        return None
    width, height = measure_edge_label(lines)
    size = f'FIXEDSIZE="TRUE" WIDTH="{width + 26:.0f}" HEIGHT="{height:.0f}"'
    return f"<<TABLE {size}><TR><TD></TD></TR></TABLE>>"
