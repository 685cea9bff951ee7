"""Merging the results of one step into the next state."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from tutor.engine.events import Task
from tutor.engine.graph.nodes import Node
from tutor.engine.graph.state_type import is_state
from tutor.engine.runtime.run_state import PartialStep
lazy from tutor.engine.diagnostics import runtime_errors


def merge_results(
    state: Any, tasks: Sequence[Task], nodes: dict[str, Node], step: PartialStep
) -> Any:
    """Apply each result in task order: through the node's reducer, or as its changed fields."""
    writers: dict[str, Task] = {}  # the last task that changed each field
    for task in tasks:
        previous, reducer = state, nodes[task.node].update
        if reducer:
            result = step.results[task.id]
            try:
                state = reducer(previous, result)
            except Exception as error:
                raise runtime_errors.create_reducer_error(
                    task, reducer, error, previous, result
                ) from error
            if type(state) is not type(previous) and not is_state(state, type(previous)):
                raise runtime_errors.create_reducer_result_error(task, reducer, state, previous)
        else:
            changes = step.changes[task.id]
            for name in changes:
                if name in writers:
                    raise runtime_errors.create_conflict_error(writers[name], task, name)
            try:
                state = replace(previous, **changes)
            except Exception as error:  # from the state's __post_init__
                raise runtime_errors.create_merge_error(task, error, previous) from error
        if step.changes:  # reducers alone cannot conflict
            writers |= dict.fromkeys(find_changed_fields(previous, state), task)
    return state


def find_changed_fields(before: Any, after: Any) -> dict[str, Any]:
    changes = {}
    for field in fields(before):
        old, new = getattr(before, field.name), getattr(after, field.name, None)
        if old is not new and field.init and _is_different(old, new):
            changes[field.name] = new
    return changes


def _is_different(old: Any, new: Any) -> bool:
    try:
        return type(old) is not type(new) or bool(old != new)
    except Exception:  # != on an array or a data frame has no truth value
        return True
