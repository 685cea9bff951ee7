"""Which nodes form a Loop's body, and which edges reset its count."""

from collections import defaultdict
from functools import cached_property

from tutor.engine.graph.handles import START
from tutor.engine.graph.nodes import Edge, Node, find_reachable


class LoopAnalysis:
    """Searches of the graph without its Loops' back edges."""

    def __init__(self, nodes: dict[str, Node]) -> None:
        self._nodes = nodes

    @cached_property
    def _predecessors(self) -> dict[str, list[str]]:
        predecessors = defaultdict(list)
        for source, node in self._nodes.items():
            for target in node.get_forward_targets():
                predecessors[target].append(source)
        return predecessors

    @cached_property
    def _target_bits(self) -> dict[str, int]:
        targets = {node.loop.back_to for node in self._nodes.values() if node.loop}
        return {target: 1 << index for index, target in enumerate(targets)}

    @cached_property
    def _ancestor_masks(self) -> dict[str, int]:
        """The Loop targets that lead to each node, as bits, so that all Loops share one search."""
        masks, order = dict.fromkeys(self._nodes, 0), self._sort_ancestors_first()
        has_changed = True
        while has_changed:  # a further pass is needed only for a cycle
            has_changed = False
            for name in order:
                for source in self._predecessors[name]:
                    mask = masks[name] | masks[source] | self._target_bits.get(source, 0)
                    has_changed |= mask != masks[name]
                    masks[name] = mask
        return masks

    def _sort_ancestors_first(self) -> list[str]:
        """Return the postorder of a depth-first search through predecessors."""
        order, visited = [], set()
        stack = [(name, False) for name in self._nodes]
        while stack:
            name, is_complete = stack.pop()
            if is_complete:
                order.append(name)
            elif name not in visited:
                visited.add(name)
                stack += [(name, True), *((source, False) for source in self._predecessors[name])]
        return order

    def has_path(self, back_to: str, name: str) -> bool:
        """Return whether `back_to`, which must be some Loop's target, leads to `name`."""
        return bool(self._ancestor_masks[name] & self._target_bits[back_to])

    def find_ancestors(self, name: str) -> list[str]:
        """Return the nodes that lead to `name`, which are the valid targets of a Loop there."""
        ancestors = find_reachable([name], self._predecessors) - {name, START}
        return [other for other in self._nodes if other in ancestors]

    def find_body(self, name: str, back_to: str) -> set[str]:
        """Return the nodes on the paths from `back_to` to the Loop that repeat neither."""
        # Both searches stop at the ends of the body, so a small Loop in a large graph is cheap.
        ancestors, stack = {name}, [name]
        while stack:
            if (current := stack.pop()) != back_to:
                unvisited = set(self._predecessors.get(current, ())) - ancestors
                ancestors |= unvisited
                stack += unvisited
        successors = {n: self._nodes[n].get_forward_targets() for n in ancestors - {name}}
        return find_reachable([back_to], successors) & ancestors

    def find_reset_edges(self) -> dict[Edge, list[str]]:
        """Map each edge that enters a Loop's `back_to` from outside its body to those Loops."""
        reset_edges = defaultdict(list)
        for name, node in self._nodes.items():
            if node.loop:
                back_to = node.loop.back_to
                sources = set(self._predecessors[back_to])
                if any(self.has_path(back_to, source) for source in sources):
                    sources -= self.find_body(name, back_to)
                for source in sources:
                    other_loop = self._nodes[source].loop
                    if not (other_loop and other_loop.back_to == back_to):  # a back edge
                        reset_edges[source, back_to].append(name)
        return dict(reset_edges)
