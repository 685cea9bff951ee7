"""Applying the `update` of a resume or fork to a stored RunState."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tutor._core.errors import TutorError
from tutor.engine.errors import ConfigError, MergeConflictError
from tutor.engine.graph.handles import format_node_name
from tutor.engine.graph.state_type import is_state
from tutor.engine.runtime.merge import find_changed_fields
from tutor.engine.runtime.run_state import PartialStep, RunState
lazy from tutor.engine.diagnostics.suggestions import describe_error, format_type


def edit_run_state(run_state: RunState, update: Callable[[Any], Any], state_type: type) -> None:
    """Edit the state that a Result shows, and each `state_type` held by an unfinished task."""
    run_state = run_state.get_innermost()
    old_state, partial = run_state.state, run_state.partial_step or PartialStep(())
    run_state.state = _apply_update(old_state, update)
    run_state.planned_route = None  # the routers choose again
    run_state.unedited_state = run_state.unedited_state or run_state.loaded_state
    edited_fields = find_changed_fields(old_state, run_state.state).keys()
    for task in partial.tasks:
        if overwritten := edited_fields & partial.changes.get(task.id, {}).keys():
            raise MergeConflictError(
                f"{format_node_name(task.node)} has finished its part of this step and changed "
                f"{min(overwritten)!r}, which would overwrite your edit. Make the edit at a "
                "later pause.",
                task.node,
            )
    pending = list(run_state.pending)
    for index, task in enumerate(pending):
        if partial.has_finished(task):
            continue
        if inner := partial.subgraph_states.get(task.id):
            if is_state(inner.state, state_type):
                edit_run_state(inner, update, state_type)
        elif is_state(task.payload, state_type):
            pending[index] = replace(task, payload=_apply_update(task.payload, update))
    run_state.pending = pending


def undo_routing(run_state: RunState) -> None:
    """Undo the last edges, unless the run has paused at or started the tasks they scheduled."""
    if run_state.needs_routing or run_state.is_interrupt_acknowledged or run_state.partial_step:
        return
    if run_state.pre_routing:
        run_state.pending, run_state.loop_counts = run_state.pre_routing
        run_state.needs_routing, run_state.last_edges = True, None
        run_state.is_interrupt_acknowledged = True  # an interrupt_after was passed already


def forget_edits(run_state: RunState) -> None:
    run_state.unedited_state = None
    for inner in run_state.partial_step.subgraph_states.values() if run_state.partial_step else ():
        forget_edits(inner)


def _apply_update(state: Any, update: Callable[[Any], Any]) -> Any:
    if not callable(update):
        raise ConfigError(
            "To edit the checkpointed state, pass a function that returns the edited state: "
            "lambda state: replace(state, approved=True)."
        )
    subject = "The function that edits the checkpointed state"
    try:
        edited = update(state)
    except TutorError:
        raise
    except Exception as error:
        raise ConfigError(f"{subject} failed with {describe_error(error, state)}") from error
    if not is_state(edited, type(state)):
        raise ConfigError(
            f"{subject} returned {edited!r:.80}, but it must return {format_type(type(state))}: "
            "the state that it receives, or a changed copy."
        )
    return edited
