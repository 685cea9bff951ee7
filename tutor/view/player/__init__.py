"""A run or a diagram as self-contained HTML, for use in other pages."""

from collections.abc import Collection, Mapping
from functools import cache
from xml.etree.ElementTree import Element

from tutor.trace.format import Topology
from tutor.trace.trace import Trace
from tutor.view.diagram.model import Diagram
from tutor.view.markup import NO_MATH, to_html
from tutor.view.player.element import add_diagram, add_script, create_player_element
from tutor.view.player.frames import FrameSequence
from tutor.view.redaction import redact_data
from tutor.view.table import add_remarks


def player_html(
    trace: Trace,
    *,
    start_at: int | None = None,
    predict: bool = False,
    autoplay: bool = True,
    assets: bool = True,
) -> str:
    """Return the player. It waits at the step `start_at`, or without `autoplay` at the last step.

    A page with several players can pass `assets=False` to each and include `assets_html()` once.
    """
    root = create_player_element(trace.data, start_at=start_at, predict=predict, autoplay=autoplay)
    if assets:
        add_script(root)
    return to_html(root)


@cache
def assets_html() -> str:
    """Return one script that starts every player on its page."""
    return to_html(add_script(Element("div")))


def map_html(
    source: Topology | Trace, *, lit: Collection[str] = (), notes: Mapping[str, str] | None = None
) -> str:
    """Return a static diagram, which needs no script. For a trace, it shows the path taken.

    The nodes in `lit` are highlighted, and `notes` puts a short text below a node's name.
    """
    if isinstance(source, Trace):
        sequence = FrameSequence(redact_data(source.data))
        diagram, frames = sequence.diagram, sequence.frames
    else:
        diagram, frames = Diagram(redact_data(source)), []
    for name, note in redact_data(dict(notes or {})).items():
        diagram.nodes[diagram.resolve_node(None, name)].note = note
    root = Element("div", {"class": f"tutor-map {NO_MATH}"})
    add_diagram(root, diagram, frames, {diagram.resolve_node(None, name) for name in lit})
    add_remarks(root, diagram.describe_omissions())
    return to_html(root)
