"""A playground's run on a LangGraph graph."""

from copy import deepcopy
from dataclasses import is_dataclass, replace
from typing import Any

from langgraph.channels import LastValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.constants import START
from langgraph.types import Command, Overwrite

from tutor.trace.langgraph.internals import get_send_index
from tutor.trace.langgraph.recorder import create_builder
from tutor.trace.recorder import record
from tutor.trace.trace import Trace
from tutor.widgets.playground.session import Breakpoints, FieldValues, PlaygroundSession, Request


class _CopySerializer:
    """Keeps copies in memory. LangGraph's own serializer warns about each class of the user's."""

    def dumps_typed(self, obj: Any) -> tuple[str, Any]:
        return "copy", deepcopy(obj)

    def loads_typed(self, data: tuple[str, Any]) -> Any:
        return deepcopy(data[1])


def _allows_both_decisions(review_config: Any) -> bool:
    match review_config:
        case {"allowed_decisions": [*decisions]}:
            return "approve" in decisions and "reject" in decisions
    return False


def _count_approval_requests(question: Any) -> int:
    """Return how many tool calls LangChain's HumanInTheLoopMiddleware asks to approve or reject."""
    match question:
        case {"action_requests": [*requests], "review_configs": [*configs]}:
            if all(_allows_both_decisions(config) for config in configs):
                return len(requests)
    return 0


class LangGraphSession(PlaygroundSession):
    def __init__(self, graph: Any, max_iterations: int) -> None:
        # A checkpointer of our own, so that nothing is written to the user's database.
        self.graph = graph.copy({"checkpointer": InMemorySaver(serde=_CopySerializer())})
        self.state_type = graph.builder.state_schema
        self._config = {
            "configurable": {"thread_id": "playground"},
            "recursion_limit": max_iterations,
        }
        self._checkpoints: list[Any] = []  # one for each fork point
        self._last_checkpoint_id = ""
        self._is_single_step = False

    def get_node_names(self) -> list[str]:
        return list(self.graph.builder.nodes)

    def get_state(self, step: int | None = None) -> Any:
        config = self._config if step is None else self._get_checkpoint_config(step)
        return self.graph.get_state(config).values

    def get_request(self) -> Request:
        interrupts = self.graph.get_state(self._config).interrupts
        if not interrupts:
            return None
        return "approval" if _count_approval_requests(interrupts[0].value) else "answer"

    def start(self, state: Any, values: FieldValues, breakpoints: Breakpoints) -> None:
        if isinstance(state, dict):
            state = values
        elif is_dataclass(state) and not isinstance(state, type):
            state = replace(state, **values)
        else:
            state = type(state).model_validate(values, by_name=True)
        self.trace = self._record(state, breakpoints)

    def resume(self, edits: FieldValues, breakpoints: Breakpoints, response: Any) -> None:
        snapshot = self.graph.get_state(self._config)
        interrupts = snapshot.interrupts
        call_count = _count_approval_requests(interrupts[0].value) if interrupts else 0
        if not interrupts or (call_count and response is None):
            # A pending Send holds values from before the edit, such as a tool call's arguments.
            has_sends = any(get_send_index(task) is not None for task in snapshot.tasks)
            reroute = (self._is_single_step or has_sends) and not interrupts
            self._continue_trace(self.trace, edits, breakpoints, reroute)
            return
        if call_count:
            response = {"decisions": [{"type": "approve" if response else "reject"}] * call_count}
        # By id, so that a falsy answer counts and parallel interrupts are answered in turn.
        answers = {interrupts[0].id: response}
        command: Command[Any] = Command(resume=answers, update=self._to_writes(edits))
        self.trace = self.trace.join(self._record(command, breakpoints))

    def fork(self, step: int, edits: FieldValues, breakpoints: Breakpoints) -> None:
        # A copy has none of the pending writes, such as answers, of the earlier run.
        self.graph.update_state(self._get_checkpoint_config(step), None, as_node="__copy__")
        self._continue_trace(self.trace.until(step), edits, breakpoints, reroute=True)

    def _continue_trace(
        self, trace: Trace, edits: FieldValues, breakpoints: Breakpoints, reroute: bool
    ) -> None:
        """Apply `edits` after the last step of `trace`, and run on."""
        scheduled = self.graph.get_state(self._config).next
        command = self._apply_edits(edits, len(trace.steps), reroute)
        checkpoint_count = sum("unfinished" not in step for step in trace.data["steps"]) + 1
        del self._checkpoints[checkpoint_count:]
        snapshot = self.graph.get_state(self._config)
        pause_before = breakpoints.get_interrupts(self.get_node_names())["interrupt_before"]
        # LangGraph ignores interrupt_before in a resume's first step, even on a new route.
        if any(node in pause_before and node not in scheduled for node in snapshot.next):
            self._is_single_step = False
            self.trace = trace.join(self._create_paused_trace(snapshot))
        else:
            self.trace = trace.join(self._record(command, breakpoints))

    def _create_paused_trace(self, snapshot: Any) -> Trace:
        """Return a run of no steps, which holds the state and next nodes of a StateSnapshot."""
        builder = create_builder(self.graph)
        builder.data["input"] = builder.snapshotter.snapshot_state(snapshot.values)
        builder.data["unknown"] = ["route"]
        return builder.build({"kind": "paused", "next": list(dict.fromkeys(snapshot.next))})

    def _apply_edits(self, edits: FieldValues, step: int, reroute: bool) -> Command[Any] | None:
        """Write `edits` after `step`, or return the input that does."""
        if not edits:
            return None
        node_names = self.trace.steps[step - 1] if step else [START]
        # update_state runs one node's routers again, and forgets what other nodes scheduled.
        if reroute and len(node_names) == 1 and self.graph.builder.branches.get(node_names[0]):
            self.graph.update_state(self._config, self._to_writes(edits), as_node=node_names[0])
            return None
        return Command(update=self._to_writes(edits))

    def _to_writes(self, edits: FieldValues) -> FieldValues:
        """The form holds whole values, which must not pass through a field's reducer."""
        return {
            name: value if isinstance(self.graph.channels[name], LastValue) else Overwrite(value)
            for name, value in edits.items()
        }

    def _record(self, graph_input: Any, breakpoints: Breakpoints) -> Any:
        self._is_single_step = breakpoints.single_step
        interrupts = breakpoints.get_interrupts(self.get_node_names())
        trace = record(self.graph, graph_input, self._config, **interrupts)
        for checkpoint in reversed(list(self.graph.get_state_history(self._config))):
            checkpoint_id = checkpoint.config["configurable"]["checkpoint_id"]  # grows with time
            if checkpoint_id > self._last_checkpoint_id and checkpoint.metadata["source"] == "loop":
                self._checkpoints.append(checkpoint.config)
                self._last_checkpoint_id = checkpoint_id
        return trace

    def _get_checkpoint_config(self, step: int) -> Any:
        return self._checkpoints[self.count_completed_steps(step)]
