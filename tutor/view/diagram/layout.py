"""The positions of a diagram's nodes and edges, computed by Graphviz."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

lazy from pygraphviz import AGraph

from tutor.view.diagram.dot import build_dot, get_endpoints
from tutor.view.diagram.labels import measure_edge_label, measure_node, wrap_optional_label
from tutor.view.diagram.model import Diagram

Point = tuple[float, float]

MARGIN = 18
GROUP_INSET = 12  # Graphviz lets a cluster almost touch the nodes above and below it


@dataclass
class NodeBox:
    x: float  # of the centre
    y: float
    width: float
    height: float


@dataclass
class EdgeCurve:
    points: list[Point]  # the start, then three for each Bézier segment
    tip: Point
    label_position: Point


@dataclass
class DiagramLayout:
    width: float
    height: float
    boxes: dict[int, NodeBox]
    curves: list[EdgeCurve]


def compute_layout(diagram: Diagram) -> DiagramLayout:
    endpoints = get_endpoints(diagram)
    output = _run_graphviz(build_dot(diagram, endpoints))
    _, _, width, height = _parse_numbers(output["bb"])

    def parse_point(text: str) -> Point:
        x, y = _parse_numbers(text)[-2:]
        return x + MARGIN, height - y + MARGIN

    boxes, label_positions = {}, {}
    for item in output.get("objects", []):
        index = int(item["name"].removeprefix("cluster").removeprefix("label"))
        if item["name"].startswith("label"):
            label_positions[index] = parse_point(item["pos"])
        elif "pos" in item:
            boxes[index] = NodeBox(*parse_point(item["pos"]), *measure_node(diagram.nodes[index]))
        else:
            left, bottom, right, top = _parse_numbers(item["bb"])
            centre = parse_point(f"{(left + right) / 2},{(bottom + top) / 2}")
            boxes[index] = NodeBox(*centre, right - left, top - bottom - 2 * GROUP_INSET)

    splines = {item["id"]: item for item in output.get("edges", []) if "pos" in item}
    curves = []
    for index, (source, target) in enumerate(endpoints):
        if source == target:  # Graphviz reserves the space, but its own curve is too narrow
            curves.append(_create_self_loop(boxes[source], diagram.edges[index].label))
        elif spline := splines.get(str(index)):
            coordinates = spline["pos"].replace("e,", "").replace("s,", "").split()
            tip, *points = map(parse_point, coordinates)
            if spline.get("dir") == "back":
                points.reverse()
            if spline_to_label := splines.get(f"to label{index}"):
                prefix = list(map(parse_point, spline_to_label["pos"].split()))
                points = [*prefix, prefix[-1], points[0], *points]
            label = parse_point(spline["lp"]) if "lp" in spline else label_positions.get(index, tip)
            curves.append(EdgeCurve(points, tip, label))
        else:
            curves.append(_create_arc(boxes[source], boxes[target]))
    max_x = max((x for curve in curves for x, _ in curve.points), default=0)
    return DiagramLayout(max(width + MARGIN, max_x) + MARGIN, height + 2 * MARGIN, boxes, curves)


@lru_cache(maxsize=32)
def _run_graphviz(dot_source: str) -> Any:
    return json.loads(AGraph(string=dot_source).draw(format="json0", prog="dot"))


def _create_self_loop(box: NodeBox, label: str) -> EdgeCurve:
    x, y = box.x + box.width / 2, box.y
    points = [(x, y + 12), (x + 38, y + 30), (x + 40, y - 22), (x + 8, y - 6)]
    label_width = measure_edge_label(wrap_optional_label(label))[0] if label else 0
    return EdgeCurve(points, (x, y - 2), (x + 42 + label_width / 2, y + 4))


def _create_arc(source: NodeBox, target: NodeBox) -> EdgeCurve:
    start = source.x + source.width / 2, source.y
    tip = target.x + target.width / 2, target.y
    control_x = max(start[0], tip[0]) + 40 + min(160, abs(source.y - target.y) / 12)
    points = [start, (control_x, source.y), (control_x, target.y), (tip[0] + 8, target.y)]
    return EdgeCurve(points, tip, (control_x - 20, (source.y + target.y) / 2))


def _parse_numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]
