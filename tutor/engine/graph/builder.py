"""StateGraph: collects nodes and edges until `compile()`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

from tutor.engine.errors import create_validation_error
from tutor.engine.graph import validation
from tutor.engine.graph.compiled import CompiledGraph
from tutor.engine.graph.handles import END, Handle, format_node_name, require_name
from tutor.engine.graph.loops import LoopAnalysis
from tutor.engine.graph.nodes import Loop, Node
from tutor.engine.graph.state_type import require_state_type


class StateGraph[S]:
    def __init__(self, state_type: type[S]) -> None:
        require_state_type(state_type)
        self.state_type = state_type
        self.has_uncompiled_changes = False
        self._definition = validation.GraphDefinition()

    def node(
        self,
        name: str | Callable[[S], Any],
        function: Callable[[Any], Any] | CompiledGraph[Any] | None = None,
        *,
        update: Callable[[S, Any], S] | None = None,
        defer: bool = False,
        label: str | None = None,
    ) -> Handle:
        """Add a node: a function from a state to a state, or a compiled graph.

        `update` is a reducer: the function may return anything, and `update(state, result)`
        returns the next state. With `defer`, the node waits until nothing else is pending.
        """
        if function is None and callable(name):
            return self.node(
                _get_function_name(name), name, update=update, defer=defer, label=label
            )
        if isinstance(function, Handle):
            function = function.function
        node = Node(validation.require_new_name(name), update=update, defer=defer, label=label)
        if update is not None:
            validation.require_function(update, "The update= of", node.name)
        if isinstance(function, CompiledGraph):
            node.subgraph = function
        else:
            node.function = validation.require_function(function, "Node", node.name)
        return self._add_node(node)

    def edge(self, source: str, target: str) -> None:
        """Add an unconditional edge, as `source >> target` does. It also accepts two names."""
        self._definition.edges.append((self._resolve_name(source), self._resolve_name(target)))
        self.has_uncompiled_changes = True

    def conditional_edge(
        self,
        source: str,
        router: Callable[[S], Any],
        targets: Iterable[str] | Mapping[str, str] = (),
    ) -> None:
        """After `source`, go to the target that `router(state)` returns, or run its Sends.

        A dict of targets gives each edge a label in the diagram.
        """
        source = self._resolve_name(source)
        validation.require_router(router, source)
        if isinstance(targets, str) or not isinstance(targets, Iterable):
            targets = [targets]
        labels = targets if isinstance(targets, Mapping) else dict.fromkeys(targets, "")
        routes = {self._resolve_name(target): str(label) for target, label in labels.items()}
        self._definition.routers.append((source, router, routes))
        self.has_uncompiled_changes = True

    def loop(
        self, name: str, *, back_to: str, max_count: int = 5, then: str | None = None
    ) -> Handle:
        """Add a Loop node. It routes to `back_to` until pass `max_count`, and then to `then`."""
        name = validation.require_new_name(name)
        if type(max_count) is not int or max_count < 1:
            raise create_validation_error(
                "invalid_max_count",
                f"Loop {format_node_name(name)} has max_count={max_count!r}. It is the total "
                "number of passes, so it must be an integer of at least 1.",
                name,
            )
        back_to, then = map(self._resolve_name, [back_to, END if then is None else then])
        return self._add_node(Node(name, loop=Loop(back_to, max_count, then)))

    def earlier_nodes(self, name: str) -> list[str]:
        """Return the nodes that lead to `name`, which are those that a Loop may go back to."""
        nodes = self._definition.link_nodes()
        ancestors = LoopAnalysis(nodes).find_ancestors(require_name(name))
        if not ancestors and name not in nodes:
            raise create_validation_error(*validation.describe_unknown_node(name, nodes))
        return ancestors

    def compile(self) -> CompiledGraph[S]:
        """Validate the graph, and return one that can run."""
        nodes = self._definition.link_nodes()
        validation.validate_graph(self._definition, nodes, self.state_type)
        self.has_uncompiled_changes = False
        return CompiledGraph(self, nodes)

    def invoke(self, *args: object, **options: object) -> NoReturn:
        raise create_validation_error(
            "not_compiled",
            "This graph is not compiled yet, so it cannot run. Write `desk = graph.compile()`, "
            "and run `desk`.",
        )

    stream = ainvoke = astream = resume = invoke

    def __repr__(self) -> str:
        return f"<StateGraph of {self.state_type.__name__}: call .compile() to see and run it>"

    def _add_node(self, node: Node) -> Handle:
        self._definition.nodes.append(node)
        self.has_uncompiled_changes = True
        handle = Handle(node.name)
        handle.graph = self
        handle.function = None if node.subgraph or node.loop else node.function
        return handle

    def _resolve_name(self, endpoint: object) -> str:
        name = str(require_name(endpoint))
        if isinstance(endpoint, Handle) and endpoint.graph not in (self, None):
            self._definition.foreign_handles.append(name)
        return name


def _get_function_name(function: object) -> str:
    name = str(function) if isinstance(function, Handle) else getattr(function, "__name__", "")
    if name in ("", "<lambda>"):
        raise create_validation_error(
            "invalid_node_name",
            'This function has no name to give its node. Write graph.node("name", function).',
        )
    return name
