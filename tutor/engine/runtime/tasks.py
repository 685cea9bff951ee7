"""Running the tasks of one step."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tutor.engine.events import Result, Task
from tutor.engine.graph.nodes import Node
from tutor.engine.graph.state_type import is_state
from tutor.engine.runtime.context import Pause, Run, current_caller
from tutor.engine.runtime.executor import await_result, run_concurrently
from tutor.engine.runtime.merge import find_changed_fields, merge_results
from tutor.engine.runtime.run_state import RunState
lazy from tutor.engine.diagnostics import runtime_errors

type RunGraph = Callable[[Run], Result[Any]]  # the scheduler, which a subgraph enters again


def run_tasks(run: Run, tasks: Sequence[Task], run_graph: RunGraph) -> Any:
    """Run the step's unfinished tasks concurrently, and return the next state."""
    task = tasks[0]
    node = run.graph.nodes[task.node]
    if len(tasks) > 1 or node.update or task.send_index is not None:
        return _run_and_merge(run, tasks, run_graph)
    # Fast path: the result is the next state, so there is nothing to merge.
    next_state = _call_node(run, node, task, run.run_state.state, run_graph)
    if run.listener:
        run.emit("node_finished", task.node, next_state, task)
    return next_state


def _run_and_merge(run: Run, tasks: Sequence[Task], run_graph: RunGraph) -> Any:
    nodes, state, step = run.graph.nodes, run.run_state.state, run.get_partial_step()

    def run_task(task: Task) -> None:
        node = nodes[task.node]
        argument = state if task.send_index is None else task.payload
        result = _call_node(run, node, task, argument, run_graph)
        if node.update:
            step.results[task.id] = result
        else:
            step.changes[task.id] = find_changed_fields(state, result)
        # The checkpoint after the step is enough for a node that runs alone.
        if run.writer and (len(tasks) > 1 or task.send_index is not None):
            run.writer.write_task_result(run, task, step)
        if run.listener:
            run.emit("node_finished", task.node, result, task)

    # A task also runs again if its node has gained or lost a reducer since the checkpoint.
    run_concurrently(
        [
            partial(run_task, task)
            for task in tasks
            if task.id not in (step.results if nodes[task.node].update else step.changes)
        ]
    )
    return merge_results(state, tasks, nodes, step)


def _call_node(run: Run, node: Node, task: Task, argument: Any, run_graph: RunGraph) -> Any:
    if run.listener:
        run.emit("node_started", task.node, None, task)
    state_type = run.graph.state_type
    token = None
    if run.listener or run.writer or task.send_index is not None:
        token = current_caller.set((run, task.node, task))
    try:
        if node.subgraph:
            result = _run_subgraph(run, node, task, argument, run_graph)
        else:
            try:
                result = node.function(argument)
                if type(result) is not state_type:
                    result = await_result(result)  # an async node returns a coroutine
            except Exception as error:
                raise runtime_errors.create_node_error(task, error, argument) from error
        if type(result) is not state_type and not (node.update or is_state(result, state_type)):
            raise runtime_errors.create_result_error(task, result, state_type, run.graph.nodes)
    except Exception as error:
        run.emit("node_failed", task.node, error, task)
        raise
    except Pause as pause:
        pause.node = task.node
        raise
    finally:
        if token:
            current_caller.reset(token)
    return result


def _run_subgraph(run: Run, node: Node, task: Task, argument: Any, run_graph: RunGraph) -> Any:
    graph = node.subgraph
    assert graph
    graph.require_unchanged()
    if not is_state(argument, graph.state_type):
        raise runtime_errors.create_subgraph_input_error(task, argument, graph.state_type)
    inner = run.get_partial_step().subgraph_states.setdefault(task.id, RunState(argument, {}))
    result = run_graph(run.enter_subgraph(graph, task, inner))
    if result.paused:
        raise Pause(result.question)
    return result.state
