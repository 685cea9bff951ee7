"""Handles: the node names that `graph.node` returns, and the `>>` that adds edges between them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tutor.engine.errors import create_validation_error

if TYPE_CHECKING:
    from tutor.engine.graph.builder import StateGraph


class Handle(str):
    """A node's name with a reference to its graph. It works wherever a name does."""

    graph: StateGraph[Any] | None = None
    function: Callable[[Any], Any] | None = None

    def __rshift__(self, targets: str | Sequence[str]) -> Handles:
        return _add_edges([self], targets)

    def __rrshift__(self, sources: str | Sequence[str]) -> Handles:
        return _add_edges(sources, [self])

    def __call__(self, state: Any) -> Any:
        """`@graph.node` replaces a function with its handle, which must stay callable."""
        if self.function is None:
            message = f"{format_node_name(self)} has no function to call."
            raise create_validation_error("not_callable", message, get_user_name(self))
        return self.function(state)

    def __repr__(self) -> str:
        return format_node_name(self)


class Handles(list[str]):
    """The right operand of a `>>`, which is the left operand of the next one."""

    def __rshift__(self, targets: str | Sequence[str]) -> Handles:
        return _add_edges(self, targets)

    def _ipython_display_(self) -> None:
        """A cell that ends in `a >> b` has no output."""


# The same two names as in LangGraph.
START: Handle = Handle("__start__")
END: Handle = Handle("__end__")


def format_node_name(name: str) -> str:
    return "START" if name == START else "END" if name == END else repr(str(name))


def format_node_names(names: Sequence[str]) -> str:
    return ", ".join(map(format_node_name, names))


def get_user_name(*names: str) -> str | None:
    """Return the first of `names` that is neither START nor END."""
    return next((str(name) for name in names if name not in (START, END)), None)


def require_name(endpoint: object) -> str:
    if isinstance(endpoint, str):
        return endpoint
    if callable(endpoint):
        name = getattr(endpoint, "__name__", "function")
        raise create_validation_error(
            "function_as_endpoint",
            f"`{name}` is a function, and edges join nodes. Make it a node first, and use the "
            f'handle that this returns: step = graph.node("{name}", {name}).',
        )
    raise create_validation_error(
        "invalid_endpoint", f"Expected a node's handle or name, START or END, not {endpoint!r}."
    )


def _add_edges(sources: str | Sequence[str], targets: str | Sequence[str]) -> Handles:
    left, right = _convert_to_handles(sources), _convert_to_handles(targets)
    graphs = [name.graph for name in left + right if isinstance(name, Handle) and name.graph]
    if not graphs:
        raise create_validation_error(
            "edge_without_graph",
            f"`{format_node_names(left)} >> {format_node_names(right)}` does not say which graph "
            "it belongs to. Put a handle from graph.node(...) on one side, or write "
            "graph.edge(source, target).",
            get_user_name(*left, *right),
        )
    for source in left:
        for target in right:
            graphs[0].edge(source, target)
    return right


def _convert_to_handles(operand: str | Sequence[str]) -> Handles:
    if isinstance(operand, str):
        return Handles([operand])
    names = operand if isinstance(operand, list | tuple | set) else [operand]
    return Handles(map(require_name, names))
