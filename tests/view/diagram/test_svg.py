from collections import Counter

from tutor.view.diagram.model import END, START, Diagram
from tutor.view.diagram.svg import render_svg


def create_diagram(node=(), edge=()):
    edges = [
        {"source": START, "target": "bake", "kind": "plain"},
        {"source": "bake", "target": END, "kind": "plain", **dict(edge)},
    ]
    return Diagram({"nodes": [{"name": "bake", **dict(node)}], "edges": edges})


def test_the_cache_tells_apart_everything_that_is_drawn():
    subgraph = {"nodes": [], "edges": [{"source": START, "target": END, "kind": "plain"}]}
    nodes = [
        {},
        {"label": "Bake"},
        {"label": "Bake\nslowly"},
        {"defer": True},
        {"max_count": 2},
        {"max_count": 3},
        {"graph": subgraph},
        {"graph": subgraph, "defer": True},
    ]
    edges = [{"kind": "route"}, {"label": "done"}, {"target": "bake"}]
    marks = [
        {"visit_counts": Counter({2: 1})},
        {"visit_counts": Counter({2: 2})},
        {"taken_edges": [0]},
        {"lit_nodes": [2]},
    ]
    images = [
        *(render_svg(create_diagram(node=node)) for node in nodes),
        *(render_svg(create_diagram(edge=edge)) for edge in edges),
        *(render_svg(create_diagram(), **options) for options in marks),
    ]
    assert len(set(images)) == len(images)
    assert render_svg(create_diagram()) is images[0]
