"""The tasks that each edge schedules, computed at compile time so that a step is a lookup."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tutor.engine.events import Task
from tutor.engine.graph.handles import END
from tutor.engine.graph.loops import LoopAnalysis
from tutor.engine.graph.nodes import Edge, Node


@dataclass(slots=True)
class Route:
    """The edges to take after a step, and the tasks that they schedule."""

    edges: Sequence[Edge]
    tasks: Sequence[Task]


class RoutingTable:
    def __init__(self, nodes: dict[str, Node]) -> None:
        self._tasks = {name: Task(name, name) for name in nodes}
        self._node_indexes = {name: index for index, name in enumerate(nodes)}
        self.deferred_nodes = {name for name, node in nodes.items() if node.defer}
        self.has_loops = any(node.loop for node in nodes.values())
        self.reset_edges = LoopAnalysis(nodes).find_reset_edges() if self.has_loops else {}
        self.unconditional: dict[str, Route] = {}
        self.conditional: dict[str, dict[str, Route]] = {}  # by source, then by target
        for name, node in nodes.items():
            if node.router or node.loop:
                targets = node.get_targets()
                self.conditional[name] = {t: self._create_route([(name, t)]) for t in targets}
            else:
                self.unconditional[name] = self._create_route(node.edges)

    def select_ready(self, pending: Sequence[Task]) -> Sequence[Task]:
        """Return the tasks of the next step: a deferred node waits for all the others."""
        if not self.deferred_nodes:
            return pending
        return [task for task in pending if task.node not in self.deferred_nodes] or pending

    def order_tasks(self, tasks: Sequence[Task]) -> list[Task]:
        """Put each node's own task first, once and in node order, and then number the Sends."""
        names = {task.node for task in tasks if task.send_index is None}
        ordered = [self._tasks[name] for name in sorted(names, key=self._node_indexes.__getitem__)]
        if sent := [task for task in tasks if task.send_index is not None]:
            totals, indexes = Counter(task.node for task in sent), Counter[str]()
            for task in sent:
                node = task.node
                task_id = f"{node}[{indexes[node]}]"
                while task_id in self._tasks:  # a node may have any name
                    task_id += "'"
                ordered.append(Task(task_id, node, indexes[node], totals[node], task.payload))
                indexes[node] += 1
        return ordered

    def _create_route(self, edges: list[Edge]) -> Route:
        tasks = [self._tasks[target] for _, target in edges if target != END]
        return Route(edges, self.order_tasks(tasks) if len(tasks) > 1 else tasks)
