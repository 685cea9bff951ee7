"""A run as an SVG animated by CSS, which plays in an <img> and in a README on GitHub."""

from dataclasses import replace
from itertools import accumulate, islice
from xml.etree.ElementTree import Element

from tutor.trace.diff import apply_changes
from tutor.trace.format import Changes, State, TraceData
from tutor.view.assets import read_bundle
from tutor.view.diagram.layout import DiagramLayout, compute_layout
from tutor.view.diagram.model import END, Diagram, format_name
from tutor.view.diagram.svg import (
    create_svg,
    draw_diagram,
    draw_edge,
    draw_node,
    format_path,
    format_translation,
    serialize_svg,
)
from tutor.view.markup import add_element, truncate_text, wrap_text
from tutor.view.player.frames import FrameSequence, PlayerFrame, collect_edges, count_visits
from tutor.view.redaction import redact_data
from tutor.view.steps import Transition, format_visited_nodes, iterate_transitions
from tutor.view.table import describe_outcome
from tutor.view.usage import list_visits, sum_usage
from tutor.view.values import limit_value, summarize_value

MAX_STEPS = 60
MAX_FIELDS = 8
MAX_LIST_ITEMS = 6
FRAME_SECONDS = 1.6
EXTRA_FINAL_FRAMES = 2  # the last frame is shown this many frame durations longer
HEADER_HEIGHT, PANEL_WIDTH, GAP, LINE_HEIGHT = 64, 430, 20, 18
MAX_KEY_LENGTH, MAX_VALUE_LENGTH, MAX_CAPTION_LENGTH = 13, 36, 64


def render_animation(data: TraceData) -> str:
    shown_data = data.copy()
    shown_data["steps"] = data["steps"][:MAX_STEPS]
    shown_data = redact_data(shown_data)
    sequence = FrameSequence(shown_data)
    diagram, layout = sequence.diagram, compute_layout(sequence.diagram)
    # A subgraph is shown as one step.
    frame_indexes = [index for index, frame in enumerate(sequence.frames) if "group" not in frame]
    transitions = list(islice(iterate_transitions(shown_data), len(frame_indexes)))
    changes = (transition.changes for transition in transitions[1:])
    states = list(accumulate(changes, apply_changes, initial=shown_data["input"]))

    line_counts = _count_field_lines(states)
    diagram_width = max(340, layout.width + 2 * GAP)
    fields_height = sum(LINE_HEIGHT * count + 14 for count in line_counts.values())
    body_height = max(layout.height, 44 + fields_height + 2 * GAP, 260)
    width = diagram_width + PANEL_WIDTH + GAP
    track = {"x": GAP, "y": 46, "height": 4, "rx": 2}
    diagram_transform = format_translation(
        ((diagram_width - layout.width) / 2, HEADER_HEIGHT + (body_height - layout.height) / 2)
    )

    css = read_bundle("view/player/animation.bundle.css") + _format_keyframes(len(transitions))
    svg = create_svg(width, HEADER_HEIGHT + body_height + GAP, css)
    outcome = truncate_text(describe_outcome(data), 300)
    add_element(svg, "title", f"A graph's run, step by step. {outcome}")
    panel = {"x": diagram_width, "y": HEADER_HEIGHT, "width": PANEL_WIDTH, "height": body_height}
    add_element(svg, "rect", "", class_="panel", rx=10, **panel)
    heading = truncate_text(f"State: {format_name(shown_data['state_type'])}", 24)
    heading_y = HEADER_HEIGHT + 24
    add_element(svg, "text", heading, class_="label muted", x=diagram_width + 16, y=heading_y)
    draw_diagram(add_element(svg, "g", transform=diagram_transform), diagram, layout)
    add_element(svg, "rect", "", class_="track", width=width - 2 * GAP, **track)

    for index, (transition, state) in enumerate(zip(transitions, states, strict=True)):
        is_last = index == len(transitions) - 1
        frames = sequence.frames[: frame_indexes[index] + 1]
        delay = f"--delay:{index * FRAME_SECONDS:.1f}s"
        layer = add_element(svg, "g", class_="frame" + " last" * is_last, style=delay)
        progress = (width - 2 * GAP) * index / max(1, len(transitions) - 1)
        add_element(layer, "rect", "", class_="progress", width=progress, **track)
        caption = _describe_transition(transition, frames[-1], diagram)
        add_element(
            layer, "text", truncate_text(caption, MAX_CAPTION_LENGTH), class_="label", x=GAP, y=26
        )
        position = _describe_position(data, transition.step, is_last)
        add_element(layer, "text", position, class_="label muted right", x=width - GAP, y=26)
        usage = sum_usage(list_visits(data["steps"][: transition.step]))
        if usage.call_count:
            tokens, x = usage.describe_tokens(), width - GAP - 16
            add_element(layer, "text", tokens, class_="label muted right", x=x, y=heading_y)
        _draw_path(add_element(layer, "g", transform=diagram_transform), diagram, layout, frames)
        fields_transform = format_translation((diagram_width, HEADER_HEIGHT + 44))
        fields = add_element(layer, "g", transform=fields_transform)
        _draw_state(fields, state, transition.changes, line_counts)
    return serialize_svg(svg)


def _format_keyframes(frame_count: int) -> str:
    slot_count = frame_count + EXTRA_FINAL_FRAMES
    slot = 100 / slot_count  # one frame's percentage of the period
    last_slot = slot * (1 + EXTRA_FINAL_FRAMES)
    return (
        f".frame{{--period:{slot_count * FRAME_SECONDS:.1f}s}}"
        f"@keyframes frame{{0%{{visibility:visible}}{slot:.4f}%{{visibility:hidden}}}}"
        f"@keyframes last{{0%{{visibility:visible}}{last_slot:.4f}%{{visibility:hidden}}}}"
        f"@keyframes traverse{{0%,{slot / 2:.4f}%{{offset-distance:0%;opacity:0}}"
        f"{slot * 0.55:.4f}%,{slot * 0.98:.4f}%{{opacity:1}}"
        f"{slot:.4f}%,100%{{offset-distance:100%;opacity:0}}}}"
    )


def _describe_position(data: TraceData, step: int, is_last: bool) -> str:
    position = f"Step {step} of {len(data['steps']):,}"
    if not is_last:
        return position
    if step < len(data["steps"]):
        return f"{position}; the rest is omitted"
    return f"{position} · {data['ending']['kind']}"


def _describe_transition(transition: Transition, frame: PlayerFrame, diagram: Diagram) -> str:
    visits = transition.visits
    if failed_visits := [visit for visit in visits if "error" in visit]:
        return f"{format_visited_nodes(failed_visits)} failed."
    if transition.is_unfinished:
        return f"{format_visited_nodes(visits)} did not finish."
    if transition.is_restored:
        event = "Resuming changed the state."
    elif transition.edit_number:
        event = "A person edited the state."
    elif transition.step == 0:
        return "The run starts." if frame["visits"] else "The run resumes."
    else:
        attempt_count = max((len(visit.get("retries", ())) + 1 for visit in visits), default=1)
        attempts = f" ({attempt_count:,} attempts)" * (attempt_count > 1)
        event = f"{format_visited_nodes(visits)} ran{attempts}."
    if transition.is_route_unknown:
        return f"{event} Its route is unknown."
    edges = [diagram.edges[index] for index in frame["edges"]]
    targets = ", ".join(dict.fromkeys(diagram.nodes[edge.target].label for edge in edges))
    prefix = "The router chose" if any(edge.kind == "route" for edge in edges) else "Next:"
    return f"{event} {prefix} {targets}." if targets else event


def _draw_path(
    parent: Element, diagram: Diagram, layout: DiagramLayout, frames: list[PlayerFrame]
) -> None:
    """Draw the edges and nodes of `frames`, with those of the last frame lit."""
    lit_edges, visit_counts = frames[-1]["edges"], count_visits(frames)
    visits = [visit for frame in frames for visit in frame["visits"]]
    loop_counts = {visit["node"]: visit["count"] for visit in visits if "count" in visit}
    for index in sorted(collect_edges(frames)):
        css_class = "lit" if index in lit_edges else "visited"
        draw_edge(parent, index, diagram.edges[index], layout.curves[index], css_class)
    css_classes = {visit["node"]: "lit" for visit in frames[-1]["visits"]}
    css_classes |= {
        visit["node"]: "lit failed" for visit in frames[-1]["visits"] if "error" in visit
    }
    end = diagram.resolve_node(None, END)
    if any(diagram.edges[index].target == end for index in lit_edges):
        visit_counts[end] = 1
    for index in sorted(visit_counts.keys() & layout.boxes.keys()):
        node, box = diagram.nodes[index], layout.boxes[index]
        if index in loop_counts and node.kind == "loop":
            node = replace(node, note=f"Loop: {loop_counts[index]} of {node.spec['max_count']}")
        draw_node(parent, index, node, box, visit_counts[index], css_classes.get(index, ""))
    for index in lit_edges:
        style = f"offset-path:path('{format_path(layout.curves[index])}')"
        add_element(parent, "circle", class_="particle", r=6.5, style=style)


def _format_value_lines(value: object) -> list[str]:
    if isinstance(value, list) and value:
        items = value[-MAX_LIST_ITEMS:]
        lines = [f"• {summarize_value(limit_value(item), MAX_VALUE_LENGTH - 2)}" for item in items]
        return [f"… {len(value) - len(items):,} earlier"] * (len(value) > len(items)) + lines
    summary = summarize_value(limit_value(value), 3 * MAX_VALUE_LENGTH - 10)
    return wrap_text(summary, MAX_VALUE_LENGTH, 3)


def _count_field_lines(states: list[State]) -> dict[str, int]:
    """Return each field's maximum line count, so that no field moves between frames."""
    keys = list(dict.fromkeys(key for state in states for key in state if key != "$type"))
    return {
        key: max(len(_format_value_lines(state.get(key))) for state in states)
        for key in keys[:MAX_FIELDS]
    }


def _draw_state(
    parent: Element, state: State, changes: Changes, line_counts: dict[str, int]
) -> None:
    y = 0
    for key, line_count in line_counts.items():
        height = LINE_HEIGHT * line_count + 12
        row = add_element(parent, "g", class_="field" + " changed" * (key in changes))
        if key in changes:
            add_element(row, "rect", x=8, y=y, width=PANEL_WIDTH - 16, height=height, rx=6)
            add_element(row, "rect", class_="flag", x=8, y=y, width=3, height=height)
        if key in state:
            label = truncate_text(key, MAX_KEY_LENGTH)
            add_element(row, "text", label, class_="key", x=20, y=y + 15)
            for index, line in enumerate(_format_value_lines(state[key])):
                add_element(row, "text", line, x=130, y=y + 15 + LINE_HEIGHT * index)
        y += height + 2
    if omitted_count := len(state.keys() - line_counts.keys() - {"$type"}):
        note = f"and {omitted_count:,} more fields"
        add_element(parent, "text", note, class_="label muted", x=20, y=y + 15)
