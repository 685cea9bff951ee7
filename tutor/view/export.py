"""Saving a run or a diagram as one file that works offline."""

from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from tutor._core.errors import TutorError
from tutor._core.files import write_atomically
from tutor.trace.format import Topology
from tutor.trace.topology import get_topology
from tutor.trace.trace import Trace
from tutor.view.diagram.model import Diagram
from tutor.view.diagram.svg import render_svg
from tutor.view.display import resolve_trace
from tutor.view.markup import to_html
from tutor.view.player import assets_html, player_html
from tutor.view.player.animation import render_animation
from tutor.view.player.element import create_diagram_element

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{title}</title>
</head>
<body style="max-width:1040px;margin:2em auto;padding:0 1em;font-family:system-ui,sans-serif">
<main><h1 style="font-size:1.2em">{title}</h1>{body}</main>
</body>
</html>
"""


def save_html(*source_and_path: Any, config: Any = None, **options: Any) -> None:
    """Save the player: `save_html(trace, "run.html")` or `save_html(graph, state, "run.html")`.

    `save_html(graph, "graph.html")` saves the diagram alone, and runs nothing.
    """
    source, path = _resolve_arguments("html", source_and_path, config, options)
    if isinstance(source, Trace):
        write_page(path, "A graph's run", player_html(source))
    else:
        body = to_html(create_diagram_element(source)) + assets_html()
        write_page(path, "A graph's diagram", body)


def save_svg(*source_and_path: Any, config: Any = None, **options: Any) -> None:
    """Save an animation: `save_svg(trace, "run.svg")` or `save_svg(graph, state, "run.svg")`.

    `save_svg(graph, "graph.svg")` saves the diagram alone, and runs nothing.
    """
    source, path = _resolve_arguments("svg", source_and_path, config, options)
    svg = (
        render_animation(source.data) if isinstance(source, Trace) else render_svg(Diagram(source))
    )
    _write_text(path, svg)


def write_page(path: Path, title: str, body: str) -> None:
    """Write an HTML document. `title` is text, and `body` is markup."""
    _write_text(path, _PAGE.format(title=escape(title), body=body))


def _resolve_arguments(
    extension: str, arguments: tuple[Any, ...], config: Any, options: dict[str, Any]
) -> tuple[Trace | Topology, Path]:
    match arguments:
        case (Trace() as trace, str() | PathLike() as path):
            return resolve_trace(trace, None, config, **options), Path(path)
        case (graph, state, str() | PathLike() as path):
            return resolve_trace(graph, state, config, **options), Path(path)
        case (graph, str() | PathLike() as path) if config is None and not options:
            return get_topology(graph), Path(path)
    function, example_path = f"save_{extension}", f'"run.{extension}"'
    raise TutorError(
        f"{function} needs a run or a graph, and then a file name. Write "
        f"{function}(trace, {example_path}) or {function}(graph, state, {example_path}) for a "
        f"run, or {function}(graph, {example_path}), with no other argument, for the diagram."
    )


def _write_text(path: Path, text: str) -> None:
    try:
        write_atomically(path, text.encode())
    except OSError as error:
        raise TutorError(
            f"Cannot write {path}: {error.strerror}. Name a file in an existing directory that "
            "you can write to."
        ) from error
