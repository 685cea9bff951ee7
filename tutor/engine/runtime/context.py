"""The context of a run, and the functions that code inside a node calls to reach it."""

import itertools
import threading
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from tutor.engine.config import GraphConfig
from tutor.engine.errors import ConfigError
from tutor.engine.events import Event, EventKind, Listener, NestedEvent, Result, Task
from tutor.engine.runtime.run_state import PartialStep, RunState

if TYPE_CHECKING:
    from tutor.engine.checkpoint.writer import CheckpointWriter
    from tutor.engine.graph.compiled import CompiledGraph

_BEFORE_STEP_COMPLETES = {"step_started", "loop_count", "loop_exhausted"}
_partial_step_lock = threading.Lock()  # a node may call run_once from several threads
_nested_run_ids = itertools.count(1)


@dataclass(slots=True)
class Run:
    """One invoke or resume of a graph, or one visit to a subgraph."""

    graph: CompiledGraph[Any]
    run_state: RunState
    config: GraphConfig
    listener: Listener | None = None
    writer: CheckpointWriter | None = None
    parent_tasks: tuple[Task, ...] = ()  # the enclosing subgraph tasks, outermost first
    within: tuple[str, ...] = ()  # their nodes
    scope: tuple[str, ...] = ()  # their ids

    def enter_subgraph(self, graph: CompiledGraph[Any], task: Task, run_state: RunState) -> Run:
        path = (*self.parent_tasks, task), (*self.within, task.node), (*self.scope, task.id)
        return Run(graph, run_state, self.config, self.listener, self.writer, *path)

    def emit(
        self,
        kind: EventKind,
        node: str | None = None,
        value: Any = None,
        task: Task | None = None,
        tasks: Sequence[Task] = (),
    ) -> None:
        if self.listener:
            step = self.run_state.step + (task is not None or kind in _BEFORE_STEP_COMPLETES)
            state, within, scope = self.run_state.state, self.within, self.scope
            fields = kind, step, node, value, state, within, scope, task, tasks
            self.listener(tuple.__new__(Event, fields))  # twice as fast as Event(*fields)

    def get_partial_step(self) -> PartialStep:
        """Return the record of the current step's finished work, which is created on first use."""
        run_state = self.run_state
        with _partial_step_lock:
            if run_state.partial_step is None:
                tasks = self.graph.routing_table.select_ready(run_state.pending)
                run_state.partial_step = PartialStep(tasks)
            return run_state.partial_step


# The run, node and task whose function is executing. A router has its source node and no task.
# Setting it is a tenth of a step's cost, so node and task stay None where nothing would use them.
current_caller: ContextVar[tuple[Run, str | None, Task | None] | None] = ContextVar(
    "current_caller", default=None
)
_current_operation: ContextVar[str | None] = ContextVar("current_operation", default=None)


class Pause(BaseException):
    """Not an Exception, so that a node's own `except Exception` does not catch it."""

    def __init__(self, question: Any) -> None:
        self.question = question
        self.node: str | None = None  # set as it leaves the node


def pause(question: Any = None) -> NoReturn:
    """Pause the run. On `resume`, this node starts again from its first line."""
    if current_caller.get() is None:
        raise ConfigError("pause() works only inside a node, while a graph runs it.")
    raise Pause(question)


def report(value: Any, kind: Literal["progress", "text"] = "progress") -> None:
    """Send a value to the run's stream or recorder. Without either, do nothing."""
    if kind not in ("progress", "text"):
        raise ConfigError(
            f"report takes one value, and {kind!r:.40} came as a second. Combine them into one "
            'string: report(f"{name}: {value}").'
        )
    emit_event(kind, value)


def emit_event(kind: EventKind, value: Any) -> None:
    """Send an event from the current node to the run's listener, if there is one."""
    run, node, task = current_caller.get() or (None, None, None)
    if run and node:
        run.emit(kind, node, value, task)


def get_task_input() -> Any:
    """Return the current task's input, which is the state or a payload, or None outside a run."""
    run, _, task = current_caller.get() or (None, None, None)
    if task and task.send_index is not None:
        return task.payload
    return run.run_state.state if run else None


def run_once[T](key: str, function: Callable[[], T]) -> T:
    """Call `function` and checkpoint its result under `key` until the current task finishes.

    When a resume restarts the task, the same key returns that result and calls nothing.
    """
    run, _, task = current_caller.get() or (None, None, None)
    if not (run and task and run.writer):
        return _call_operation(key, function)
    partial = run.get_partial_step()
    results = partial.operations.setdefault(task.id, {})
    # A task may use one key several times, and each use is an operation of its own.
    counter = partial.key_counters.setdefault((task.id, key), itertools.count())
    stored_key = f"{next(counter)} {key}"
    if stored_key in results:
        return results[stored_key]  # type: ignore[no-any-return]
    result = _call_operation(key, function)
    if run.run_state.partial_step is partial:  # a thread may outlive the task that started it
        results[stored_key] = result
        run.writer.write_operation(run, task, stored_key, result)
    return result


def _call_operation[T](key: str, function: Callable[[], T]) -> T:
    token = _current_operation.set(key)
    try:
        return function()
    finally:
        _current_operation.reset(token)


def run_nested(run: Run, run_graph: Callable[[Run], Result[Any]]) -> Result[Any]:
    """Run a graph that a node invoked, and forward its events to that node's run."""
    caller = current_caller.get()
    if not (caller and caller[0].listener and caller[1]):
        return run_graph(run)
    outer_run, node, task = caller
    run_id, key, own_listener = next(_nested_run_ids), _current_operation.get(), run.listener

    def forward_event(event: Event) -> None:
        outer_run.emit("nested_event", node, NestedEvent(run_id, run.graph, key, event), task)
        if own_listener and event.kind != "failed":
            own_listener(event)

    run.listener = forward_event
    token = _current_operation.set(None)
    try:
        return run_graph(run)
    except Exception as error:
        run.emit("failed", None, error)
        raise
    finally:
        _current_operation.reset(token)
