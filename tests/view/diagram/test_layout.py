from itertools import combinations

from hypothesis import given, settings

from tests.view import runs
from tests.view.strategies import topologies
from tutor.view.diagram.layout import compute_layout
from tutor.view.diagram.model import Diagram


@settings(max_examples=50)
@given(topologies(2))
def test_boxes_are_inside_the_diagram_and_do_not_overlap(topology):
    diagram = Diagram(topology)
    layout = compute_layout(diagram)
    boxes = [
        layout.boxes[n] for n in diagram.get_visible_nodes() if diagram.nodes[n].kind != "group"
    ]
    for box in boxes:
        assert box.width / 2 < box.x < layout.width - box.width / 2
        assert box.height / 2 < box.y < layout.height - box.height / 2
    for a, b in combinations(boxes, 2):
        assert 2 * abs(a.x - b.x) > a.width + b.width or 2 * abs(a.y - b.y) > a.height + b.height


def test_nodes_of_one_step_share_a_rank():
    diagram = Diagram(runs.record_deferred_join().data["graph"])
    boxes = compute_layout(diagram).boxes
    assert (
        boxes[diagram.resolve_node(None, "quick")].y == boxes[diagram.resolve_node(None, "slow")].y
    )
