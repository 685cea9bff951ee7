"""Choosing and taking the edges after a step."""

from collections.abc import Collection, Sequence
from typing import Any

from tutor.engine.events import Status, Task
from tutor.engine.graph.handles import START
from tutor.engine.graph.nodes import Node
from tutor.engine.graph.routes import Route
from tutor.engine.graph.send import Send
from tutor.engine.runtime.context import Pause, Run, current_caller
from tutor.engine.runtime.executor import await_result
lazy from tutor.engine.diagnostics import route_errors

_START_NAME = str(START)  # an exact str is a faster dict key than a Handle


def take_edges(run: Run) -> Status:
    """Schedule the next tasks, and return whether the run continues, pauses or has finished."""
    run_state, config, table = run.run_state, run.config, run.graph.routing_table
    if run_state.needs_routing:
        if config.interrupt_after and _interrupt(run, run_state.last_tasks, config.interrupt_after):
            run_state.planned_route = choose_route(run)  # for the Result's next_nodes
            return "paused"
        route = run_state.planned_route or choose_route(run)
        edges, pending = route.edges, route.tasks
        if run_state.pending:
            pending = table.order_tasks([*run_state.pending, *pending])
        loop_counts = run_state.loop_counts
        if loop_counts:
            for edge in edges:
                if edge in table.reset_edges:
                    loop_counts = loop_counts | dict.fromkeys(table.reset_edges[edge], 0)
        if run.listener:
            for source, target in edges:
                run.emit("arrow_taken", source, target)
        run_state.pre_routing = run_state.pending, run_state.loop_counts
        run_state.pending, run_state.loop_counts, run_state.last_edges = pending, loop_counts, edges
        run_state.needs_routing = run_state.is_interrupt_acknowledged = False
        run_state.planned_route = None
    if not run_state.pending:
        return "finished"
    names = config.interrupt_before
    if names and _interrupt(run, table.select_ready(run_state.pending), names):
        return "paused"
    return "running"


def _interrupt(run: Run, tasks: Sequence[Task], names: Collection[str]) -> bool:
    """Mark the run as interrupted if a task's node is in `names`, and return that flag."""
    run_state = run.run_state
    matches = any(task.node in names for task in tasks)
    run_state.is_interrupted = matches and not run_state.is_interrupt_acknowledged
    return run_state.is_interrupted


def choose_route(run: Run) -> Route:
    """Return the edges that leave the last step's nodes. A node with many tasks counts once."""
    tasks, table = run.run_state.last_tasks, run.graph.routing_table
    if len(tasks) <= 1:
        name = tasks[0].node if tasks else _START_NAME
        return table.unconditional.get(name) or _choose_conditional_route(run, name)
    routes = [
        table.unconditional.get(name) or _choose_conditional_route(run, name)
        for name in dict.fromkeys(task.node for task in tasks)
    ]
    edges = [edge for route in routes for edge in route.edges]
    return Route(edges, table.order_tasks([task for route in routes for task in route.tasks]))


def _choose_conditional_route(run: Run, name: str) -> Route:
    node, state = run.graph.nodes[name], run.run_state.state
    routes = run.graph.routing_table.conditional[name]
    if loop := node.loop:
        is_exhausted = run.run_state.loop_counts.get(name, 0) >= loop.max_count
        return routes[loop.then if is_exhausted else loop.back_to]
    assert node.router
    token = current_caller.set((run, name, None)) if run.listener else None
    try:
        choice = node.router(state)
        if not isinstance(choice, str):
            choice = await_result(choice)
    except Exception as error:
        raise route_errors.create_router_error(node, error, state) from error
    except Pause:
        raise route_errors.create_router_pause_error(node) from None
    finally:
        if token:
            current_caller.reset(token)
    if isinstance(choice, str) and (route := routes.get(choice)):
        return route
    return _create_send_route(run, node, choice)


def _create_send_route(run: Run, node: Node, choice: Any) -> Route:
    nodes = run.graph.nodes
    sends = [choice] if isinstance(choice, Send) else choice
    if not isinstance(sends, list | tuple) or not all(isinstance(send, Send) for send in sends):
        raise route_errors.create_route_error(node, choice, nodes)
    tasks = []
    for send in sends:
        is_target = isinstance(send.node, str) and send.node in node.routes
        target = nodes.get(send.node) if is_target else None
        if target is None or target.loop:
            raise route_errors.create_send_error(node, send, nodes)
        tasks.append(Task("", target.name, 0, 0, send.payload))  # order_tasks assigns the ids
    edges = [(node.name, name) for name in dict.fromkeys(task.node for task in tasks)]
    return Route(edges, run.graph.routing_table.order_tasks(tasks))


def count_loop_passes(run: Run, tasks: Sequence[Task]) -> dict[str, int]:
    """Return the Loop counts after a step that ran `tasks`."""
    counts = run.run_state.loop_counts
    for task in tasks:
        if loop := run.graph.nodes[task.node].loop:
            count = min(counts.get(task.node, 0) + 1, loop.max_count)
            counts = counts | {task.node: count}
            run.emit("loop_count", task.node, count)
            if count == loop.max_count:
                run.emit("loop_exhausted", task.node, count)
    return counts
