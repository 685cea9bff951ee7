"""Renders graphs in Jupyter. `tutor` injects the renderer, so the engine imports no view."""

from collections.abc import Callable

_renderer: Callable[[object], str | None] | None = None


def set_graph_renderer(renderer: Callable[[object], str | None]) -> None:
    global _renderer
    _renderer = renderer


def render_graph(graph: object) -> str | None:
    """Return the graph's diagram as HTML, or None to let Jupyter show its repr."""
    return _renderer(graph) if _renderer else None
