"""A graph's topology as indexed nodes and edges, with its subgraphs expanded."""

from dataclasses import dataclass
from typing import Literal

from tutor.trace.format import NodeSpec, Topology
from tutor.view.markup import format_count, truncate_text

START, END = "__start__", "__end__"
MAX_NODES = 300
MAX_EDGES = 600
MAX_DEPTH = 4  # a subgraph nested deeper is drawn as one node
MAX_NAME_LENGTH = 200
MAX_DESCRIPTION_LENGTH = 1000

# group: an expanded subgraph. hidden: past MAX_NODES, or not in the topology.
NodeKind = Literal["start", "end", "node", "loop", "group", "hidden"]


def format_name(name: str) -> str:
    return {START: "START", END: "END"}.get(name) or truncate_text(name, MAX_NAME_LENGTH)


@dataclass
class DiagramNode:
    spec: NodeSpec
    kind: NodeKind
    group: int | None  # the index of the subgraph node that contains it
    note: str = ""

    @property
    def label(self) -> str:
        return format_name(self.spec.get("label", "").partition("\n")[0] or self.spec["name"])

    @property
    def subtitle(self) -> str:
        """The lines of the label after the first."""
        return self.spec.get("label", "").partition("\n")[2]


@dataclass
class DiagramEdge:
    source: int
    target: int
    kind: str
    label: str = ""


class Diagram:
    """Nodes and edges are identified by their index in `nodes` and `edges`."""

    def __init__(self, topology: Topology) -> None:
        self.nodes: list[DiagramNode] = []
        self.edges: list[DiagramEdge] = []
        self._node_indexes: dict[tuple[int | None, str], int] = {}
        self._edge_indexes: dict[tuple[int, int], int | None] = {}
        self._add_topology(topology, group=None, depth=0)

    def resolve_node(self, group: int | None, name: str) -> int:
        """Return a node's index. A name that is not in the topology is added as a hidden node."""
        if (group, name) not in self._node_indexes:
            self._add_node({"name": name}, group, "hidden")
        return self._node_indexes[group, name]

    def resolve_edge(
        self, group: int | None, source_name: str, target_name: str, kind: str = "undeclared"
    ) -> int | None:
        """Return an edge's index, adding the edge if it is new, or None if it is not drawn."""
        source, target = (
            self.resolve_node(group, source_name),
            self.resolve_node(group, target_name),
        )
        if (source, target) not in self._edge_indexes:
            is_visible = "hidden" not in (self.nodes[source].kind, self.nodes[target].kind)
            if is_visible and len(self.edges) < MAX_EDGES:
                self._edge_indexes[source, target] = len(self.edges)
                self.edges.append(DiagramEdge(source, target, kind))
            else:
                self._edge_indexes[source, target] = None
        return self._edge_indexes[source, target]

    def get_visible_nodes(self) -> list[int]:
        """Return the nodes to draw. The outermost START and END are drawn only if connected."""
        connected = {end for edge in self.edges for end in (edge.source, edge.target)}
        return [
            index
            for index, node in enumerate(self.nodes)
            if node.kind != "hidden"
            and (node.kind not in ("start", "end") or node.group is not None or index in connected)
        ]

    def describe_edges(self) -> str:
        """Return the diagram as text, for a screen reader or a terminal."""
        edges = "; ".join(
            f"{self.nodes[edge.source].label} to {self.nodes[edge.target].label}"
            for edge in self.edges
        )
        return truncate_text(f"Diagram of the graph. Edges: {edges}.", MAX_DESCRIPTION_LENGTH)

    def describe_omissions(self) -> list[str]:
        node_count = sum(node.kind == "hidden" for node in self.nodes)
        edge_count = len(self._edge_indexes) - len(self.edges)
        if not node_count and not edge_count:
            return []
        nodes, edges = format_count(node_count, "node"), format_count(edge_count, "edge")
        return [f"The diagram omits {nodes} and {edges}."]

    def _add_node(self, spec: NodeSpec, group: int | None, kind: NodeKind) -> None:
        self._node_indexes[group, spec["name"]] = len(self.nodes)
        self.nodes.append(DiagramNode(spec, kind, group))

    def _add_topology(self, topology: Topology, group: int | None, depth: int) -> None:
        first_index = len(self.nodes)
        self._add_node({"name": START}, group, "start")
        self._add_node({"name": END}, group, "end")
        for spec in topology["nodes"]:
            if (group, spec["name"]) not in self._node_indexes:
                self._add_node(spec, group, "node" if len(self.nodes) < MAX_NODES + 2 else "hidden")
        for edge_spec in topology["edges"]:
            index = self.resolve_edge(
                group, edge_spec["source"], edge_spec["target"], edge_spec["kind"]
            )
            if index is not None and (label := edge_spec.get("label")):
                edge = self.edges[index]
                labels = f"{edge.label}, {label}" if edge.label else label
                edge.label = truncate_text(labels, MAX_NAME_LENGTH)
        for index, node in enumerate(self.nodes[first_index:], first_index):
            if node.kind == "node":
                self._classify_node(index, node, depth)

    def _classify_node(self, index: int, node: DiagramNode, depth: int) -> None:
        subgraph = node.spec.get("graph")
        if subgraph and depth < MAX_DEPTH and len(self.nodes) + len(subgraph["nodes"]) <= MAX_NODES:
            node.kind = "group"
            self._add_topology(subgraph, index, depth + 1)
        elif subgraph:
            node.note = "a subgraph, not expanded"
        elif "max_count" in node.spec:
            node.kind, node.note = "loop", f"Loop: at most {node.spec['max_count']}"
        elif node.spec.get("defer"):
            node.note = "waits for the rest"
