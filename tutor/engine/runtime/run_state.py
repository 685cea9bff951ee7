"""RunState: everything that a checkpoint must hold for a run to continue later."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tutor.engine.events import Result, Status, Task
from tutor.engine.graph.nodes import Edge
from tutor.engine.graph.routes import Route


class EncodedState(NamedTuple):
    """A state as its checkpoint stores it, which an edit that mutates the state cannot change."""

    data: Any
    decode: Callable[[Any], Any]


@dataclass(slots=True)
class PartialStep:
    """The finished work of a step in progress, by task id. A resume repeats none of it."""

    tasks: Sequence[Task]
    results: dict[str, Any] = field(default_factory=dict)  # of nodes with a reducer
    changes: dict[str, dict[str, Any]] = field(default_factory=dict)  # of the others, by field
    subgraph_states: dict[str, RunState] = field(default_factory=dict)
    operations: dict[str, dict[str, Any]] = field(default_factory=dict)  # run_once results, by key
    question: Any = None
    # How often this attempt has used each run_once key. It is not checkpointed.
    key_counters: dict[tuple[str, str], Iterator[int]] = field(default_factory=dict)

    def has_finished(self, task: Task) -> bool:
        return task.id in self.results or task.id in self.changes


@dataclass(slots=True)
class RunState:
    """Related fields change in one statement with no calls, which Ctrl-C cannot split."""

    state: Any
    loop_counts: dict[str, int]  # replaced, never mutated
    step: int = 0
    last_tasks: Sequence[Task] = ()  # of the step that completed last
    needs_routing: bool = True  # the edges after that step have not been taken yet
    planned_route: Route | None = None  # chosen before a pause, to be taken on resume
    last_edges: Sequence[Edge] | None = None  # taken after that step
    pending: Sequence[Task] = ()
    # `pending` and `loop_counts` before those edges were taken, which a fork restores.
    pre_routing: tuple[Sequence[Task], dict[str, int]] | None = None
    is_interrupted: bool = False  # by interrupt_before or interrupt_after
    is_interrupt_acknowledged: bool = False  # the pause was checkpointed, so a resume passes it
    partial_step: PartialStep | None = None
    loaded_state: EncodedState | None = None  # from the checkpoint that the run resumed
    unedited_state: EncodedState | None = None  # until an edit has been reported

    @property
    def state_before_edit(self) -> Any:
        return self.unedited_state and self.unedited_state.decode(self.unedited_state.data)

    def to_result(self, status: Status, checkpoint_index: int | None = None) -> Result[Any]:
        if status == "finished":
            return Result(self.state, status, self.step, [], None, checkpoint_index)
        partial = self.partial_step or PartialStep(())
        tasks = [*self.pending, *(self.planned_route.tasks if self.planned_route else ())]
        names = list(dict.fromkeys(task.node for task in tasks if not partial.has_finished(task)))
        state = self.get_innermost().state
        return Result(state, status, self.step, names, partial.question, checkpoint_index)

    def get_innermost(self) -> RunState:
        """Descend into a subgraph if it is the only unfinished task and received the state."""
        if partial := self.partial_step:
            tasks = [task for task in partial.tasks if not partial.has_finished(task)]
            if len(tasks) == 1 and tasks[0].send_index is None:
                inner = partial.subgraph_states.get(tasks[0].id)
                return inner.get_innermost() if inner else self
        return self
