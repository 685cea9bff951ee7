"""The run behind a playground: one checkpointed thread, with its parts joined into one trace."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Literal

from tutor.agents.messages import Message, waiting_calls
from tutor.agents.state import approve, refuse
from tutor.engine.checkpoint.stores import MemoryCheckpointer
from tutor.engine.config import GraphConfig
from tutor.engine.graph.compiled import CompiledGraph
from tutor.trace.recorder import record
from tutor.trace.trace import Trace

FieldValues = dict[str, Any]
Request = Literal["approval", "answer"] | None  # what a paused run needs from the user


@dataclass(frozen=True)
class Breakpoints:
    node_names: list[str]  # pause before these
    single_step: bool

    def get_interrupts(self, all_names: list[str]) -> dict[str, Any]:
        """The interrupt options, which both engines name alike."""
        if self.single_step:
            return {"interrupt_before": [], "interrupt_after": all_names}
        names = [name for name in self.node_names if name in all_names]
        return {"interrupt_before": names, "interrupt_after": []}


class PlaygroundSession(ABC):
    """Steps are numbered as the player numbers them, where a step that paused midway counts too."""

    graph: Any
    state_type: type
    trace: Trace

    @abstractmethod
    def get_node_names(self) -> list[str]: ...

    @abstractmethod
    def get_state(self, step: int | None = None) -> Any:
        """The current state, or the state after one of the fork points."""

    @abstractmethod
    def get_request(self) -> Request: ...

    @abstractmethod
    def start(self, state: Any, values: FieldValues, breakpoints: Breakpoints) -> None:
        """Run on a copy of `state` that has `values`."""

    @abstractmethod
    def resume(self, edits: FieldValues, breakpoints: Breakpoints, response: Any) -> None:
        """`response` meets the request: an answer, or True or False for an approval."""

    @abstractmethod
    def fork(self, step: int, edits: FieldValues, breakpoints: Breakpoints) -> None: ...

    @property
    def is_paused(self) -> bool:
        return self.trace.ending["kind"] == "paused"

    def get_fork_points(self) -> dict[int, list[str]]:
        """The steps that the run can go back to, with their nodes. Step 0 is the input."""
        fork_points: dict[int, list[str]] = {0: []}
        for number, step in enumerate(self.trace.data["steps"], 1):
            if "unfinished" not in step:
                fork_points[number] = [visit["node"] for visit in step["visits"]]
        if self.trace.ending.get("error") == "CheckpointError":
            fork_points.popitem()  # its state could not be stored
        return fork_points

    def count_completed_steps(self, step: int) -> int:
        """The number that the checkpoints give the player's `step`."""
        return list(self.get_fork_points()).index(step)


class EngineSession(PlaygroundSession):
    graph: CompiledGraph[Any]

    def __init__(self, graph: CompiledGraph[Any], max_iterations: int) -> None:
        self.graph, self.state_type = graph, graph.state_type
        self._config = GraphConfig(
            thread_id="playground", checkpointer=MemoryCheckpointer(), max_iterations=max_iterations
        )

    def get_node_names(self) -> list[str]:
        return self.graph.get_node_names()

    def get_state(self, step: int | None = None) -> Any:
        if step is None:
            return self.graph.last_result(self._config).state
        step_count = self.count_completed_steps(step)
        return next(c.state for c in self.graph.history(self._config) if c.step == step_count)

    def get_request(self) -> Request:
        messages = getattr(self.get_state(), "messages", None)
        if isinstance(messages, list | tuple) and all(isinstance(m, Message) for m in messages):
            return "approval" if waiting_calls(messages) else None
        return None

    def start(self, state: Any, values: FieldValues, breakpoints: Breakpoints) -> None:
        self._set_breakpoints(breakpoints)
        self._set_trace(record(self.graph, replace(state, **values), self._config))

    def resume(self, edits: FieldValues, breakpoints: Breakpoints, response: Any) -> None:
        def update(state: Any) -> Any:
            state = replace(state, **edits)
            return state if response is None else approve(state) if response else refuse(state)

        self._set_breakpoints(breakpoints)
        has_update = edits or response is not None
        resumed = record(self.graph, None, self._config, update=update if has_update else None)
        if not resumed.steps and resumed.ending.get("next") == self.trace.ending["next"]:
            # A single step had stopped at this breakpoint already.
            resumed = resumed.join(record(self.graph, None, self._config))
        self._set_trace(self.trace.join(resumed))

    def fork(self, step: int, edits: FieldValues, breakpoints: Breakpoints) -> None:
        self._set_breakpoints(breakpoints)
        step_count = self.count_completed_steps(step)
        config = self.graph.fork(self._config, step_count, lambda state: replace(state, **edits))
        forked = record(self.graph, None, config)
        self._config = config
        self._set_trace(self.trace.until(step).join(forked))

    def _set_breakpoints(self, breakpoints: Breakpoints) -> None:
        self._config = replace(self._config, **breakpoints.get_interrupts(self.get_node_names()))

    def _set_trace(self, trace: Trace) -> None:
        self.trace = trace
        if self.is_paused and not trace.ending["next"]:  # only the edge to END is left
            self.trace = trace.join(record(self.graph, None, self._config))
            self.trace.data["steps"][-1]["paused"] = False
