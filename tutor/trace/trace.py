"""Trace: the methods that read a recorded run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from tutor._core.errors import TutorError
from tutor.trace.diff import diff
from tutor.trace.format import VERSION, Changes, Ending, State, TraceData
from tutor.trace.joining import join_traces
from tutor.trace.prompts import Messages, decode_prompts
from tutor.trace.replay import get_final_state, replay_states, walk_visits
from tutor.trace.validation import validate_trace


class TraceError(TutorError):
    """The data is not a trace that this release can read."""


@dataclass(frozen=True)
class Edit:
    """A change that a person made to the state after `step`, at a pause or fork."""

    step: int
    changes: Changes


@dataclass(frozen=True, kw_only=True)
class TracedModelCall:
    step: int
    node: str
    messages: Messages
    duration: float  # seconds
    response: dict[str, Any] | None = None  # None if the call failed
    input_tokens: int | None = None  # None if the model did not report it
    output_tokens: int | None = None
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class TracedToolCall:
    step: int
    node: str
    id: str
    name: str
    arguments: Any
    duration: float  # seconds
    result: Any = None
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class TracedStoreOperation:
    step: int
    node: str
    operation: str  # "get", "search", "put" or "delete"
    namespace: list[str]
    key: str | None = None
    query: str | None = None
    value: Any = None


@dataclass(frozen=True, repr=False)
class Trace:
    """One run. `data` is JSON data, in the format of format.py."""

    data: TraceData

    @classmethod
    def from_json(cls, data: object) -> Trace:
        """Validate and load data from a file or another process."""
        if isinstance(data, dict) and data.get("version", VERSION) not in range(1, VERSION + 1):
            raise TraceError(
                f"This trace has format version {data['version']!r}, and this graph-tutor reads "
                f"versions 1 to {VERSION}. Upgrade graph-tutor."
            )
        try:
            return cls(validate_trace(data))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise TraceError(f"This is not a valid trace: {str(error)[:300]}") from error

    @property
    def steps(self) -> list[list[str]]:
        """The nodes of each step."""
        return [[visit["node"] for visit in step["visits"]] for step in self.data["steps"]]

    @property
    def path(self) -> list[str]:
        """Every node that ran, in order. A subgraph counts as one node."""
        return [node for step in self.steps for node in step]

    @property
    def ending(self) -> Ending:
        return self.data["ending"]

    @cached_property
    def state(self) -> State:
        """The final state, as JSON data."""
        return get_final_state(self.data, self.data["input"])

    def states(self) -> Iterator[State]:
        """Yield the state that the run began with, then the state as each step left it."""
        replay = replay_states(self.data, self.data["input"])
        yield next(replay)[1]
        for state, _ in replay:
            yield state

    @property
    def edits(self) -> list[Edit]:
        """The edits in order, including those to the state of a paused subgraph."""
        edits = [(edit["step"], edit) for edit in self.data.get("edits", ())]
        for step, visit in walk_visits(self.data):
            for edit in visit["inner"].get("edits", ()) if "inner" in visit else ():
                # An edit to the subgraph's input precedes the outer step that resumes it.
                edits.append((step if edit["step"] else step - 1, edit))
        edits.sort(key=lambda pair: pair[0])
        return [Edit(step, edit["changes"]) for step, edit in edits if not edit.get("restored")]

    @cached_property
    def model_calls(self) -> list[TracedModelCall]:
        """The model calls in order, including those of subgraphs and nested runs."""
        prompts = decode_prompts(self.data.get("prompts", ()))
        calls = self._collect_operations("model_calls", "start")
        return [TracedModelCall(messages=prompts[call.pop("prompt")], **call) for call in calls]

    @property
    def tool_calls(self) -> list[TracedToolCall]:
        return [TracedToolCall(**call) for call in self._collect_operations("tool_calls", "start")]

    @property
    def store_operations(self) -> list[TracedStoreOperation]:
        operations = self._collect_operations("store_operations", "at")
        return [TracedStoreOperation(**operation) for operation in operations]

    def until(self, step: int) -> Trace:
        """Return the run as if it had paused after `step`, to `join` with a fork made there."""
        data = self.data.copy()
        data["steps"], data["ending"] = data["steps"][:step], {"kind": "paused"}
        data["notices"] = [notice for notice in data["notices"] if notice["step"] <= step]
        if "edits" in data:
            data["edits"] = [edit for edit in data["edits"] if edit["step"] < step]
        return Trace(data)

    def join(self, later: Trace) -> Trace:
        """Return this run and its resume as one. A difference between their states is an edit."""
        return Trace(join_traces(self.data, later.data))

    def fold_edits(self) -> Trace:
        """Return the trace with each edit merged into the preceding step, as version 1 had it."""
        data = self.data.copy()
        states = [state for _, state in replay_states(data, data["input"])]
        edited_steps = {edit["step"] for edit in data.pop("edits", ())}
        data["input"], data["steps"] = states[0], [*data["steps"]]
        for index, (before, after) in enumerate(pairwise(states)):
            if index + 1 in edited_steps:
                data["steps"][index] = {**data["steps"][index], "changes": diff(before, after)}
        return Trace(data)

    def _collect_operations(self, visit_key: str, time_key: str) -> list[dict[str, Any]]:
        """Return copies of each visit's `visit_key` items, with step and node, in time order."""
        operations = [
            {**operation, "step": step, "node": visit["node"]}
            for step, visit in walk_visits(self.data)
            for operation in visit.get(visit_key, ())  # type: ignore[attr-defined]
        ]
        # Times restart in each part of a joined trace.
        operations.sort(key=lambda operation: (operation["step"], operation[time_key]))
        for operation in operations:
            del operation[time_key]
        return operations

    def __repr__(self) -> str:
        return f"<Trace: {len(self.data['steps'])} steps, {self.ending['kind']}>"
