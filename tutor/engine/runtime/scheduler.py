"""The step loop. Every run goes through `run_graph`, whether it is streamed, async or resumed.

A step has four phases:

1. Run the pending tasks. A task is one call of a node (tasks.py).
2. Merge their results into the next state (merge.py).
3. Take the edges that leave those nodes, which schedules the next tasks (routing.py).
4. Write a checkpoint, if the run has a checkpointer.
"""

from collections.abc import Sequence
from typing import Any

from tutor.engine.events import Result, Status, Task
from tutor.engine.runtime.context import Pause, Run, current_caller
from tutor.engine.runtime.routing import count_loop_passes, take_edges
from tutor.engine.runtime.tasks import run_tasks
lazy from tutor.engine.diagnostics import runtime_errors


def run_graph(run: Run) -> Result[Any]:
    """Run steps until the graph finishes, pauses or fails."""
    token = current_caller.set((run, None, None))
    try:
        status = run_steps(run)
    except Pause as pause:  # a node called pause()
        if not run.writer:
            raise runtime_errors.create_pause_error(pause.node) from None
        status, run.get_partial_step().question = "paused", pause.question
        run.writer.write_checkpoint(run, status)
    except BaseException as error:
        if run.writer:
            run.writer.write_failure(run, error)
        raise
    finally:
        current_caller.reset(token)
    result = run.run_state.to_result(status)
    if run.listener:
        run.emit("paused" if status == "paused" else "finished", None, result)
    return result


def run_steps(run: Run) -> Status:
    run_state, routing_table = run.run_state, run.graph.routing_table
    step_limit = run_state.step + run.config.max_iterations
    completed_steps: list[Sequence[Task]] = []  # so that the limit's error can name the cycle

    status = start_run(run)
    while status == "running":
        tasks = routing_table.select_ready(run_state.pending)
        if run_state.step == step_limit:
            raise runtime_errors.create_step_limit_error(
                completed_steps, tasks[0].node, run.graph.nodes, run_state.loop_counts
            )
        if run.listener:
            run.emit("step_started", None, [task.node for task in tasks], tasks=tasks)

        next_state = run_tasks(run, tasks, run_graph)
        complete_step(run, tasks, next_state)
        completed_steps.append(tasks)
        status = take_edges(run)

        if run.writer:
            run.writer.write_checkpoint(run, status)
        if run.listener:
            run.emit("step_finished")
    return status


def start_run(run: Run) -> Status:
    """Take the edges from START or, on a resume, those that the pause left untaken."""
    run_state = run.run_state
    if run.listener:
        run.emit("run_started", None, [task.node for task in run_state.pending])
        if run_state.unedited_state:
            run.emit("state_edited", None, run_state.state_before_edit)
    status = take_edges(run)
    if run.writer:
        run.writer.write_checkpoint(run, status)
    run_state.unedited_state = None
    return status


def complete_step(run: Run, tasks: Sequence[Task], next_state: Any) -> None:
    run_state, loop_counts = run.run_state, run.run_state.loop_counts
    deferred: Sequence[Task] = ()
    if tasks is not run_state.pending:
        finished_ids = {task.id for task in tasks}
        deferred = [task for task in run_state.pending if task.id not in finished_ids]
    if run.graph.routing_table.has_loops:
        loop_counts = count_loop_passes(run, tasks)

    # These lines make no calls, so Ctrl-C cannot leave the step half recorded.
    run_state.state, run_state.step = next_state, run_state.step + 1
    run_state.pending, run_state.loop_counts = deferred, loop_counts
    run_state.last_tasks, run_state.last_edges, run_state.needs_routing = tasks, None, True
    run_state.partial_step, run_state.is_interrupt_acknowledged = None, False
    if run.listener:
        run.emit("state_updated")
