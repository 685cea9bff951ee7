"""The player's markup.

Without scripts, it shows the diagram with the path taken, and the step table. The script replaces
those with the player, which needs no kernel and no network.
"""

from collections.abc import Collection
from xml.etree.ElementTree import Element

from tutor.trace.format import VERSION, Topology, TraceData
from tutor.view.assets import read_bundle
from tutor.view.diagram.model import Diagram
from tutor.view.diagram.svg import add_image, render_svg
from tutor.view.markup import NO_MATH, add_element
from tutor.view.player.frames import PlayerFrame, collect_edges, count_visits
from tutor.view.player.payload import PlayerPayload
from tutor.view.redaction import redact_data
from tutor.view.table import add_remarks, add_table, list_remarks


def create_player_element(
    data: TraceData,
    *,
    start_at: int | None = None,
    start_edit: int = 0,
    predict: bool = False,
    autoplay: bool = False,
) -> Element:
    """`start_edit` selects an edit after the step `start_at`, counted from 1."""
    data = redact_data(data)
    payload = PlayerPayload(data)
    sequence = payload.sequence
    root = table_parent = Element("div", {"class": f"tutor-player {NO_MATH}"})
    add_diagram(root, sequence.diagram, [] if predict else sequence.frames)
    if predict:
        table_parent = add_element(root, "details")
        summary = "Say which nodes will run. Then open this to see what happened."
        add_element(table_parent, "summary", summary)
    add_table(table_parent, data)
    add_remarks(table_parent, list_remarks(data) + sequence.omissions)
    options = {
        "mode": "predict" if predict else "play",
        "autoplay": autoplay and start_at is None,
        "start": None if start_at is None else {"step": start_at, "edit": start_edit},
    }
    add_element(root, "script", payload.serialize(options), type="application/json")
    return root


def create_diagram_element(topology: Topology) -> Element:
    """Return a player without a run: the diagram, with zoom and each node's code."""
    payload = PlayerPayload(
        {
            "version": VERSION,
            "graph": redact_data(topology),
            "state_type": "",
            "input": {},
            "limit": None,
            "entry": [],
            "steps": [],
            "ending": {"kind": "finished"},
            "notices": [],
        }
    )
    root = Element("div", {"class": f"tutor-player {NO_MATH}"})
    add_diagram(root, payload.sequence.diagram, [])
    add_element(root, "script", payload.serialize({"mode": "diagram"}), type="application/json")
    return root


def add_diagram(
    parent: Element, diagram: Diagram, frames: list[PlayerFrame], lit_nodes: Collection[int] = ()
) -> None:
    svg = render_svg(diagram, count_visits(frames), collect_edges(frames), lit_nodes)
    add_image(parent, svg, diagram.describe_edges())


def add_script(parent: Element) -> Element:
    # A classic script has document.currentScript. The wrapper gives it a module's scope and mode.
    bundle = read_bundle("view/player/client/player.bundle.js")
    return add_element(parent, "script", f"(()=>{{'use strict';{bundle}}})();")
