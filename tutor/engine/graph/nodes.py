"""A node and its outgoing edges."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tutor.engine.graph.compiled import CompiledGraph

type Edge = tuple[str, str]  # source, target


def identity(state: Any) -> Any:
    return state


@dataclass(frozen=True, slots=True)
class Loop:
    back_to: str
    max_count: int
    then: str


@dataclass(slots=True)
class Node:
    name: str
    function: Callable[[Any], Any] = identity
    update: Callable[[Any, Any], Any] | None = None  # the reducer
    defer: bool = False
    label: str | None = None
    subgraph: CompiledGraph[Any] | None = None
    # A valid node has exactly one of these: unconditional edges, a router or a Loop.
    edges: list[Edge] = field(default_factory=list)
    router: Callable[[Any], Any] | None = None
    routes: dict[str, str] = field(default_factory=dict)  # the router's targets and their labels
    loop: Loop | None = None

    def get_forward_targets(self) -> list[str]:
        """Return the targets of all outgoing edges except a Loop's back edge."""
        if self.loop:
            return [self.loop.then]
        return [target for _, target in self.edges] + list(self.routes)

    def get_targets(self) -> list[str]:
        return [self.loop.back_to, self.loop.then] if self.loop else self.get_forward_targets()


def find_reachable(starts: Iterable[str], neighbors: Mapping[str, Iterable[str]]) -> set[str]:
    """Return `starts` and every name that is reachable from them through `neighbors`."""
    reachable, stack = set(), list(starts)
    while stack:
        name = stack.pop()
        if name not in reachable:
            reachable.add(name)
            stack.extend(neighbors.get(name, ()))
    return reachable
