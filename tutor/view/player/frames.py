"""A run as the frames that the player steps through.

Frame 0 is the input. Each step and each edit is one frame, and a subgraph's frames come directly
before the step that contains them. Nodes and edges are given by their index in the diagram.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NotRequired, TypedDict

from tutor.trace.format import Changes, NestedRun, RunData, TraceData, Visit
from tutor.view.diagram.model import START, Diagram
from tutor.view.player.visits import convert_visit
from tutor.view.steps import Transition, begins_at_start, is_resumed, iterate_transitions
from tutor.view.values import limit_changes, limit_value, summarize_value

MAX_FRAMES = 20_000
MAX_BYTES = 5_000_000
BATCH_SIZE = 32


class PlayerFrame(TypedDict):
    """The `Frame` type of client/trace.ts, which documents the keys."""

    step: int
    visits: list[dict[str, Any]]
    edges: list[int]
    changes: Changes
    base: NotRequired[int]
    group: NotRequired[int]
    edit: NotRequired[int]
    restored: NotRequired[bool]
    unfinished: NotRequired[bool]
    paused: NotRequired[bool]
    routeUnknown: NotRequired[bool]


class FrameSequence:
    """Without `convert_run`, the frames omit nested runs."""

    def __init__(
        self, data: TraceData, convert_run: Callable[[NestedRun], object] | None = None
    ) -> None:
        self.diagram = Diagram(data["graph"])
        self.frames: list[PlayerFrame] = []
        self.omissions: list[str] = []
        self.is_truncated = False
        self._convert_run = convert_run
        self.input = limit_value(data["input"])
        if len(json.dumps(self.input)) > MAX_BYTES / 2:
            self.input = {key: {"$repr": summarize_value(item)} for key, item in self.input.items()}
            self.omissions.append("The input is too large to show, so its fields are truncated.")
        self._add_frames(self._iterate_frames(data, not is_resumed(data)))
        if self.is_truncated:
            self.omissions.append(
                "This run is too large to play in full: it stops at step "
                f"{self.frames[-1]['step']:,} of {len(data['steps']):,}."
            )
        self.omissions += self.diagram.describe_omissions()

    def _add_frames(self, frames: Iterator[PlayerFrame]) -> None:
        """Add as many as the limits allow. They are measured in batches, which is faster."""
        remaining_bytes = MAX_BYTES - len(json.dumps(self.input))
        while not self.is_truncated:
            start = len(self.frames)
            for frame in islice(frames, BATCH_SIZE):
                self.frames.append(frame)
            if len(self.frames) == start:
                return
            remaining_bytes -= len(json.dumps(self.frames[start:]))
            while self.frames[1:2] and (remaining_bytes < 0 or len(self.frames) > 1 + MAX_FRAMES):
                remaining_bytes += len(json.dumps([self.frames.pop()]))
                self.is_truncated = True

    def _iterate_frames(
        self,
        run: RunData,
        visits_start: bool,
        group: int | None = None,
        outer_step: int | None = None,
    ) -> Iterator[PlayerFrame]:
        """Each frame must be appended to `self.frames` before the next is requested."""
        for transition in iterate_transitions(run):
            step, base = outer_step or transition.step, len(self.frames) - 1
            for visit in transition.visits:
                node = self.diagram.resolve_node(group, visit["node"])
                if "inner" in visit and self.diagram.nodes[node].kind == "group":
                    inner = visit["inner"]
                    inner_frames = self._iterate_frames(inner, begins_at_start(inner), node, step)
                    entry = next(inner_frames)
                    entry["changes"], entry["base"] = limit_changes(inner["changes"]), base
                    yield entry
                    yield from inner_frames
            frame = self._create_frame(transition, step, group)
            if visits_start and not transition.step and not transition.edit_number:
                frame["visits"] = [{"node": self.diagram.resolve_node(group, START)}]
            if base != len(self.frames) - 1:
                frame["base"] = base
            yield frame

    def _create_frame(self, transition: Transition, step: int, group: int | None) -> PlayerFrame:
        is_parallel = len(transition.visits) > 1
        edges = [self.diagram.resolve_edge(group, *edge) for edge in transition.edges]
        frame: PlayerFrame = {
            "step": step,
            "visits": [self._convert_visit(item, group, is_parallel) for item in transition.visits],
            "edges": [index for index in dict.fromkeys(edges) if index is not None],
            "changes": limit_changes(transition.changes),
        }
        if streams := [visit for visit in frame["visits"] if "text" in visit]:
            changes_json = json.dumps(frame["changes"])
            for visit in streams:
                if json.dumps(visit["text"]) in changes_json:  # the state shows it already
                    del visit["text"]
        if group is not None:
            frame["group"] = group
        if transition.edit_number:
            frame["edit"] = transition.edit_number
        if transition.is_restored:
            frame["restored"] = True
        if transition.is_unfinished:
            frame["unfinished"] = True
        if transition.is_paused:
            frame["paused"] = True
        if transition.is_route_unknown:
            frame["routeUnknown"] = True
        return frame

    def _convert_visit(self, visit: Visit, group: int | None, is_parallel: bool) -> dict[str, Any]:
        node = self.diagram.resolve_node(group, visit["node"])
        is_expanded = self.diagram.nodes[node].kind == "group"
        converted = convert_visit(visit, is_parallel=is_parallel, is_expanded=is_expanded)
        if self._convert_run and visit.get("runs"):
            converted["runs"] = [self._convert_run(run) for run in visit["runs"]]
        return {"node": node} | converted


def count_visits(frames: list[PlayerFrame]) -> Counter[int]:
    return Counter(visit["node"] for frame in frames for visit in frame["visits"])


def collect_edges(frames: list[PlayerFrame]) -> set[int]:
    return {edge for frame in frames for edge in frame["edges"]}
