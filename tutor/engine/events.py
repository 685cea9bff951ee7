"""The events that a run sends to its listener, and the Result that it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Status = Literal["running", "paused", "failed", "finished"]

# Each kind, with the content of its `value`.
EventKind = Literal[
    "run_started",  # the nodes that a resumed run was about to run
    "state_edited",  # the state before the `update` of a resume or fork
    "step_started",  # the node of each task in the step
    "node_started",
    "progress",  # the value that the node reported
    "text",  # a chunk of a model's response
    "model_call",  # a ModelCall
    "tool_call",  # a ToolCallRecord
    "store_operation",  # a StoreOperation
    "nested_event",  # a NestedEvent
    "node_finished",  # the node's return value
    "node_failed",  # the error
    "loop_count",  # the Loop's pass count
    "loop_exhausted",  # the Loop's max_count
    "state_updated",
    "arrow_taken",  # the edge's target
    "step_finished",  # sent after the step's checkpoint is written
    "paused",  # the Result
    "finished",  # the Result
    "failed",  # the error; only inside a NestedEvent, because a caller gets the exception
]


@dataclass(frozen=True, slots=True)
class Task:
    """One call of a node. Its input is the state or, if a Send created it, `payload`."""

    id: str  # unique in its step: "cook", or "cook[0]" for a Send
    node: str
    send_index: int | None = None  # among the step's Sends to this node; None without a Send
    send_count: int = 0
    payload: Any = None


class Event(NamedTuple):
    kind: EventKind
    step: int
    node: str | None
    value: Any
    state: Any
    within: tuple[str, ...]  # the enclosing subgraph nodes, outermost first
    scope: tuple[str, ...] = ()  # the task id of each node in `within`
    task: Task | None = None  # set from node_started to node_finished or node_failed
    tasks: Sequence[Task] = ()  # set in step_started


Listener = Callable[[Event], None]


class NestedEvent(NamedTuple):
    """An event of a graph that a node, or a tool that it calls, invokes."""

    run_id: int  # the same for all events of one invocation
    graph: Any
    operation_key: str | None  # the key of the enclosing run_once call
    event: Event


class ModelCall(NamedTuple):
    messages: Sequence[Any]
    response: Any  # a Message, or None if the call failed
    input_tokens: int | None  # None if the model did not report it
    output_tokens: int | None
    duration: float  # seconds
    error: str | None = None


class ToolCallRecord(NamedTuple):
    id: str
    name: str
    arguments: Any
    result: str
    error: bool
    duration: float  # seconds


class StoreOperation(NamedTuple):
    operation: Literal["get", "search", "put", "delete"]
    namespace: tuple[str, ...]
    key: str | None = None
    query: str | None = None
    value: Any = None


@dataclass(slots=True)
class Result[S]:
    """A run at its end, at a pause, or at one of its checkpoints."""

    state: S
    status: Status
    step: int  # the number of completed steps
    next_nodes: list[str]  # the nodes that a resume would run
    question: Any = None  # the argument of pause()
    save: int | None = None  # the checkpoint's index in the thread's history

    @property
    def paused(self) -> bool:
        return self.status == "paused"

    def __getattr__(self, name: str) -> Any:
        message = f"A Result has no {name!r}."
        if name != "state" and name in getattr(self.state, "__dataclass_fields__", ()):
            message += f" The fields are in its state: write result.state.{name}."
        raise AttributeError(message)
