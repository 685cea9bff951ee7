"""A run as transitions, from which the table, the player and the animation are all built."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace

from tutor.trace.format import Changes, Edge, EditData, RunData, SendData, TraceData, Visit
from tutor.view.diagram.model import START, format_name

_PLAIN_VISIT_KEYS = frozenset({"node", "start", "end"})


@dataclass(slots=True)
class Transition:
    """The input, a step, or an edit after one of them."""

    step: int
    edges: list[Edge]  # taken after it
    changes: Changes = field(default_factory=dict)
    visits: list[Visit] = field(default_factory=list)
    edit_number: int = 0  # from 1 among the edits after `step`, or 0 if this is not an edit
    is_restored: bool = False  # an edit that no person made
    is_unfinished: bool = False
    is_paused: bool = False
    is_route_unknown: bool = False


def iterate_transitions(run: RunData, skipped_steps: Container[int] = ()) -> Iterator[Transition]:
    edits_by_step = defaultdict(list)
    for edit in run.get("edits", ()):
        edits_by_step[edit["step"]].append(edit)
    entry = Transition(0, run["entry"], is_route_unknown="route" in run.get("unknown", ()))
    yield from _append_edits(entry, edits_by_step[0])
    for number, step in enumerate(run["steps"], 1):
        if number in skipped_steps:
            continue
        transition = Transition(number, step["arrows"], step["changes"], step["visits"])
        transition.is_unfinished = step.get("unfinished", False)
        transition.is_paused = step.get("paused", False)
        for visit in step["visits"]:
            transition.is_route_unknown |= "route" in visit.get("unknown", ())
        if number in edits_by_step:
            yield from _append_edits(transition, edits_by_step[number])
        else:
            yield transition


def is_resumed(data: TraceData) -> bool:
    """Return whether the run began at a checkpoint."""
    if not data["entry"] and not data["steps"] and data["ending"]["kind"] == "failed":
        # A router that fails at START takes no edge either.
        return data["ending"].get("node", START) != START
    return not begins_at_start(data)


def begins_at_start(run: RunData) -> bool:
    return "route" in run.get("unknown", ()) or any(source == START for source, _ in run["entry"])


def is_plain_visit(visit: Visit) -> bool:
    """Whether it has only a node and times, as most visits of a long run do."""
    return visit.keys() <= _PLAIN_VISIT_KEYS


def format_visited_nodes(visits: list[Visit]) -> str:
    """Return text such as "plan + cook (3 tasks)"."""
    if len(visits) == 1:
        return format_name(visits[0]["node"])
    counts = Counter(format_name(visit["node"]) for visit in visits)
    return " + ".join(name + f" ({count:,} tasks)" * (count > 1) for name, count in counts.items())


def get_displayed_send(visit: Visit) -> SendData | None:
    """Return the visit's Send, unless it only repeats the visit's one tool call.

    LangChain's agents use a Send for each tool call, even if there is only one.
    """
    send = visit.get("send")
    match send, visit.get("tool_calls"):
        case {"count": 1, "payload": [{"type": "tool_call"}]}, [_]:
            return None
    return send


def _append_edits(transition: Transition, edits: list[EditData]) -> list[Transition]:
    """An edge that a router chose after an edit moves from the step to that edit."""
    if not edits:
        return [transition]
    edges, transitions = transition.edges, []
    for number, edit in reversed(list(enumerate(edits, 1))):
        chosen = [edge for edge in edges if edge in edit.get("arrows", ())]
        edges = [edge for edge in edges if edge not in chosen]
        is_restored = edit.get("restored", False)
        transitions.append(
            Transition(
                transition.step,
                chosen,
                edit["changes"],
                edit_number=number,
                is_restored=is_restored,
            )
        )
    return [replace(transition, edges=edges), *reversed(transitions)]
