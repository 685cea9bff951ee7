"""A diagram as SVG, for the static image, the player and the animation."""

from base64 import b64encode
from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from math import hypot
from xml.etree.ElementTree import Element, tostring

from tutor.view.assets import read_bundle
from tutor.view.diagram.labels import (
    LINE_HEIGHT,
    SMALL_LINE_HEIGHT,
    format_group_title,
    measure_edge_label,
    wrap_label,
    wrap_notes,
    wrap_optional_label,
)
from tutor.view.diagram.layout import DiagramLayout, EdgeCurve, NodeBox, Point, compute_layout
from tutor.view.diagram.model import Diagram, DiagramEdge, DiagramNode
from tutor.view.markup import add_element


def render_svg(
    diagram: Diagram,
    visit_counts: Counter[int] | None = None,
    taken_edges: Collection[int] = (),
    lit_nodes: Collection[int] = (),
) -> str:
    nodes = [
        (it.label, it.subtitle, it.note, it.kind, it.group, it.spec.get("defer"))
        for it in diagram.nodes
    ]
    edges = [(it.source, it.target, it.kind, it.label) for it in diagram.edges]
    counts = frozenset((visit_counts or {}).items())
    key = _DiagramKey(diagram, (*nodes, *edges))
    return _render_cached(key, counts, frozenset(taken_edges), frozenset(lit_nodes))


@dataclass(frozen=True)
class _DiagramKey:
    diagram: Diagram = field(compare=False)
    content: Hashable  # everything of `diagram` that is drawn


@lru_cache(maxsize=64)  # an evaluation or a class draws the same few paths again and again
def _render_cached(
    key: _DiagramKey,
    visit_counts: frozenset[tuple[int, int]],
    taken_edges: frozenset[int],
    lit_nodes: frozenset[int],
) -> str:
    layout = compute_layout(key.diagram)
    svg = create_svg(layout.width, layout.height)
    draw_diagram(svg, key.diagram, layout, Counter(dict(visit_counts)), taken_edges, lit_nodes)
    return serialize_svg(svg)


def create_svg(width: float, height: float, extra_css: str = "") -> Element:
    """Return an empty SVG. It has its own background, so that it is readable on any page."""
    size = {"width": f"{width:.0f}", "height": f"{height:.0f}"}
    view_box = "0 0 {width} {height}".format(**size)
    svg = Element("svg", size, xmlns="http://www.w3.org/2000/svg", viewBox=view_box)
    add_element(svg, "style", read_bundle("view/diagram/diagram.bundle.css") + extra_css)
    add_element(svg, "rect", class_="background", width="100%", height="100%", rx=12)
    return svg


def draw_diagram(
    parent: Element,
    diagram: Diagram,
    layout: DiagramLayout,
    visit_counts: Counter[int] | None = None,
    taken_edges: Collection[int] = (),
    lit_nodes: Collection[int] = (),
) -> None:
    for index, edge in enumerate(diagram.edges):
        draw_edge(parent, index, edge, layout.curves[index], "visited" * (index in taken_edges))
    for index in diagram.get_visible_nodes():
        node, box = diagram.nodes[index], layout.boxes[index]
        visit_count = visit_counts[index] if visit_counts else 0
        draw_node(parent, index, node, box, visit_count, "lit" * (index in lit_nodes))


def draw_node(
    parent: Element, index: int, node: DiagramNode, box: NodeBox, visit_count: int, css_class: str
) -> None:
    kind = "" if node.kind == "node" else node.kind
    classes = " ".join(filter(None, ["node", kind, "visited" * bool(visit_count), css_class]))
    transform = format_translation((box.x, box.y))
    group = add_element(parent, "g", class_=classes, data_node=index, transform=transform)
    left, top = -box.width / 2, -box.height / 2
    radius = {"node": 9, "group": 14}.get(node.kind, min(22, box.height / 2))
    add_element(group, "rect", x=left, y=top, width=box.width, height=box.height, rx=radius)
    if node.kind == "group":
        add_element(group, "text", format_group_title(node), class_="note", x=left + 12, y=top + 15)
    elif node.kind not in ("start", "end") or node.group is None:
        label, notes = wrap_label(node.label), wrap_notes(node)
        y = -(LINE_HEIGHT * len(label) + SMALL_LINE_HEIGHT * len(notes)) / 2
        for line in label:
            add_element(group, "text", line, y=y + LINE_HEIGHT / 2)
            y += LINE_HEIGHT
        for line in notes:
            add_element(group, "text", line, class_="note", y=y + SMALL_LINE_HEIGHT / 2)
            y += SMALL_LINE_HEIGHT
    if node.kind not in ("start", "end"):
        corner = format_translation((-left - 3, top + 1))
        badge = add_element(group, "g", class_="badge", transform=corner)
        add_element(badge, "circle", r=9.5)
        add_element(badge, "text", str(visit_count))


def draw_edge(
    parent: Element, index: int, edge: DiagramEdge, curve: EdgeCurve, css_class: str
) -> None:
    classes = f"edge {edge.kind} {css_class}".strip()
    group = add_element(parent, "g", class_=classes, data_edge=index)
    add_element(group, "path", d=format_path(curve))
    (x, y), (tip_x, tip_y) = curve.points[-1], curve.tip
    scale = 4.2 / (hypot(tip_x - x, tip_y - y) or 1)
    normal_x, normal_y = (y - tip_y) * scale, (tip_x - x) * scale
    arrowhead = [curve.tip, (x + normal_x, y + normal_y), (x - normal_x, y - normal_y)]
    add_element(group, "polygon", points=_format_points(arrowhead))
    if lines := wrap_optional_label(edge.label):
        (x, y), (width, height) = curve.label_position, measure_edge_label(lines)
        add_element(
            group, "rect", x=x - width / 2, y=y - height / 2, width=width, height=height, rx=9
        )
        for line_index, line in enumerate(lines):
            offset = SMALL_LINE_HEIGHT * (line_index + 0.5 - len(lines) / 2)
            add_element(group, "text", line, x=x, y=y + offset)


def format_path(curve: EdgeCurve) -> str:
    return f"M{_format_points(curve.points[:1])}C{_format_points(curve.points[1:])}"


def format_translation(point: Point) -> str:
    return f"translate({_format_points([point])})"


def serialize_svg(svg: Element) -> str:
    return tostring(svg, encoding="unicode")


def add_image(parent: Element, svg: str, description: str) -> None:
    """Add the SVG as an <img>, because an untrusted notebook strips inline SVG."""
    source = "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
    add_element(parent, "img", src=source, alt=description, style="max-width:100%;height:auto")


def _format_points(points: list[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
