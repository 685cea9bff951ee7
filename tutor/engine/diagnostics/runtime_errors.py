"""The errors of a run's input, nodes, reducers and step limit."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from tutor.engine.config import PAUSE_NEEDS_CHECKPOINTER, GraphConfig
from tutor.engine.diagnostics.suggestions import describe_error, format_replace_call, format_type
from tutor.engine.errors import (
    ConfigError,
    MaxIterationsExceededError,
    MergeConflictError,
    NodeExecutionError,
)
from tutor.engine.events import Result, Task
from tutor.engine.graph.handles import END, format_node_name
from tutor.engine.graph.loops import LoopAnalysis
from tutor.engine.graph.nodes import Node
from tutor.engine.graph.send import Send

MAX_CYCLE_NAMES = 12


def create_input_error(state: object, state_type: type) -> ConfigError:
    fix = f"Make one: {state_type.__name__}(...)."
    if state is None or isinstance(state, GraphConfig):
        fix += " To continue from a checkpoint, call resume(config)."
    elif isinstance(state, Result):
        fix = "Pass result.state."
    return ConfigError(
        f"This graph starts from {format_type(state_type)}, not {state!r:.80}. {fix}"
    )


def create_pause_error(node: str | None) -> ConfigError:
    caller = f"Node {format_node_name(node)}" if node else "A reducer"
    return ConfigError(f"{caller} called pause(). {PAUSE_NEEDS_CHECKPOINTER}", node)


def create_node_error(task: Task, error: Exception, argument: Any) -> NodeExecutionError:
    message = f"Node {_format_task(task)} failed with {describe_error(error, argument)}"
    is_sent = task.send_index is not None
    if is_signature_mismatch(error):
        expected = "the Send's payload" if is_sent else "the state"
        message += f"\nA node's function takes one argument, {expected}."
    elif is_sent and isinstance(error, AttributeError) and error.obj is argument:
        message += (
            "\nThe node's argument is the Send's payload, not the state. Put all that it needs "
            "in the payload."
        )
    return _create_error("node_raised", message, task)


def create_result_error(
    task: Task, result: Any, state_type: type, nodes: dict[str, Node]
) -> NodeExecutionError:
    function = nodes[task.node].function
    code = "node_returned_none" if result is None else "node_returned_non_state"
    value = "nothing (None)" if result is None else f"{result!r:.80}"
    use_router = "pass the function to graph.conditional_edge(source, router, targets=[...])."
    if any(isinstance(item, Send) for item in (result if type(result) is list else [result])):
        fix = f"Only a router can return Sends: {use_router}"
    elif task.send_index is not None:
        fix = (
            "A node that receives a Send returns its own result, and needs a reducer to add that "
            f"to the state: graph.node({task.node!r}, function, update=add_result)."
        )
    elif result is None:
        variable = _get_first_parameter(function)
        fix = f"End every branch with `return`, followed by `{variable}` or a changed copy of it."
    elif isinstance(result, dict):
        arguments = ", ".join(f"{key}=..." for key in list(result)[:3])
        value, fix = "a dict", f"Return a changed copy: {_format_copy(function, arguments)}."
    elif isinstance(result, str) and (result in nodes or result == END):
        value = f"the name {format_node_name(result)}"
        fix = f"A router chooses the next node, and a router is not a node: {use_router}"
    else:
        fix = (
            f"Put the value in a copy with {_format_copy(function, 'field=...')}, or give the "
            "node a reducer (update=) that does."
        )
    return _create_error(
        code,
        f"Node {_format_task(task)} returned {value}, but a node must return "
        f"{format_type(state_type)}. {fix}",
        task,
    )


def create_subgraph_input_error(task: Task, argument: Any, state_type: type) -> NodeExecutionError:
    return _create_error(
        "invalid_subgraph_input",
        f"The graph inside {_format_task(task)} starts from {format_type(state_type)}, and "
        f"received {format_type(type(argument))}. Return "
        f"Send({task.node!r}, {state_type.__name__}(...)) from the router.",
        task,
    )


def create_reducer_error(
    task: Task, reducer: Callable[..., Any], error: Exception, state: Any, result: Any
) -> NodeExecutionError:
    state_type = format_type(type(state))
    return _create_error(
        "update_raised",
        f"{_format_reducer(task, reducer)} failed with {describe_error(error, state)}\n"
        f"A reducer takes two arguments: the whole state, here {state_type}, and the node's "
        f"result, here {result!r:.80}. It returns {state_type}.",
        task,
    )


def create_reducer_result_error(
    task: Task, reducer: Callable[..., Any], value: Any, state: Any
) -> NodeExecutionError:
    return _create_error(
        "update_returned_non_state",
        f"{_format_reducer(task, reducer)} returned {value!r:.80}, but it must return "
        f"{format_type(type(state))}. Return a changed copy: {_format_copy(reducer, 'field=...')}.",
        task,
    )


def create_merge_error(task: Task, error: Exception, state: Any) -> NodeExecutionError:
    cause = describe_error(error, state)
    message = f"Merging the result of node {_format_task(task)} failed with {cause}"
    return _create_error("merge_raised", message, task)


def create_conflict_error(first: Task, second: Task, field_name: str) -> MergeConflictError:
    alternative = "" if first.node == second.node else " Or give each its own field."
    return MergeConflictError(
        f"{_format_task(first)} and {_format_task(second)} both changed {field_name!r} in the "
        "same step, so one change would be lost. Let each return only its own result, and merge "
        f"that with a reducer: graph.node(name, function, update=add_result).{alternative}",
        second.node,
        [("merge_conflict", second.node)],
    )


def create_step_limit_error(
    steps: Sequence[Sequence[Task]],
    next_node: str,
    nodes: dict[str, Node],
    loop_counts: dict[str, int],
) -> MaxIterationsExceededError:
    limit = len(steps)
    last_steps = {task.node: index for index, tasks in enumerate(steps) for task in tasks}
    cycle = [name for name, step in last_steps.items() if step >= last_steps.get(next_node, limit)]
    message = f"The run reached its limit of {limit} step{'s' * (limit != 1)}"
    if cycle:
        cycle.sort(key=lambda name: (last_steps[name], name != next_node))
        names = [format_node_name(name) for name in cycle[:MAX_CYCLE_NAMES]]
        names += ["…"] * (len(cycle) > MAX_CYCLE_NAMES)
        message += f" in the cycle {' → '.join([*names, format_node_name(next_node)])}. "
    else:
        message += f", before {format_node_name(next_node)}. "
    loops = LoopAnalysis(nodes)
    active_loops = {
        name: f"{loop_counts.get(name, 0)} of {node.loop.max_count}"
        for name, node in nodes.items()
        if node.loop
        and loop_counts.get(name, 0) < node.loop.max_count
        and next_node in loops.find_body(name, node.loop.back_to)
    }
    for name, progress in active_loops.items():
        message += f"Loop {format_node_name(name)} has passes left: it has made {progress}. "
    if active_loops and (not cycle or active_loops.keys() & cycle):
        message += f"Lower {'its' if len(active_loops) == 1 else 'a'} max_count, or "
    elif cycle:
        message += (
            "Give the cycle an exit: count the rounds in the state, and let a router leave "
            "when there were enough. If it only needs more steps, "
        )
    else:
        message += "If it only needs more steps, "
    message += f"raise the limit: GraphConfig(max_iterations={limit * 2})."
    return MaxIterationsExceededError(message, next_node)


def is_signature_mismatch(error: Exception) -> bool:
    """Return whether the engine's call failed before the function's first line."""
    has_no_frame = error.__traceback__ is not None and error.__traceback__.tb_next is None
    return has_no_frame and isinstance(error, TypeError) and "positional argument" in str(error)


def _create_error(code: str, message: str, task: Task) -> NodeExecutionError:
    return NodeExecutionError(message, task.node, [(code, task.node)])


def _format_task(task: Task) -> str:
    name = format_node_name(task.node)
    if task.send_index is None:
        return name
    return f"{name} (Send {task.send_index + 1} of {task.send_count}: {task.payload!r:.60})"


def _format_reducer(task: Task, reducer: Callable[..., Any]) -> str:
    name = getattr(reducer, "__name__", "<lambda>")
    argument = "its update= function" if name == "<lambda>" else f"update={name}"
    return f"The reducer of node {_format_task(task)}, {argument},"


def _get_first_parameter(function: Callable[..., Any]) -> str:
    function = inspect.unwrap(function)
    if inspect.isfunction(function) and function.__code__.co_argcount:
        return function.__code__.co_varnames[0]
    return "state"


def _format_copy(function: Callable[..., Any], arguments: str) -> str:
    """Return a `replace` call that works inside `function`."""
    namespace = getattr(inspect.unwrap(function), "__globals__", {})
    return format_replace_call(_get_first_parameter(function), arguments, namespace)
