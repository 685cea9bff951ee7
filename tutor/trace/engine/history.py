"""Building the trace of a past run of our engine from its checkpoints."""

from collections.abc import Sequence
from typing import Any

from tutor.engine.checkpoint.format import Checkpoint
from tutor.engine.checkpoint.history import CheckpointHistory
from tutor.engine.errors import NodeExecutionError
from tutor.engine.events import Status, Task
from tutor.engine.graph.compiled import CompiledGraph
from tutor.engine.runtime.run_state import RunState
from tutor.trace.builder import RunBuilder, mark_unknown, select_run
from tutor.trace.engine.recorder import create_builder, create_visit
from tutor.trace.error_text import sanitize_error_text
from tutor.trace.format import Ending, Step, Visit
from tutor.trace.snapshot import Snapshotter
from tutor.trace.trace import Trace


def load_engine_trace(graph: Any, config: Any, run_index: int) -> Trace:
    builder = create_builder(graph, config)
    builder.data["limit"] = None  # a checkpoint does not hold it
    history = CheckpointHistory(graph, config)
    runs: list[list[Checkpoint]] = []
    for checkpoint in history.read_checkpoints() or [history.read_latest()]:  # the latter raises
        if checkpoint.starts_run or not runs:
            runs.append([])
        runs[-1].append(checkpoint)
    checkpoints, snapshotter = select_run(runs, run_index), builder.snapshotter
    builder.data["input"] = snapshotter.snapshot_state(_get_unedited(checkpoints[0].run_state))
    replayer = CheckpointReplayer(
        graph, RunBuilder(builder.data, builder.data["input"]), snapshotter
    )
    replayer.replay(checkpoints)
    return builder.build(_describe_ending(checkpoints[-1], builder.data["steps"], snapshotter))


class CheckpointReplayer:
    """Appends the steps between consecutive checkpoints of one graph to `run`."""

    def __init__(self, graph: CompiledGraph[Any], run: RunBuilder, snapshotter: Snapshotter):
        self._graph, self._run, self._snapshotter = graph, run, snapshotter
        self._finished_task_ids: set[str] = set()  # listed in an earlier part of the same step
        self._subgraph_histories: dict[str, list[Checkpoint]] = {}  # by task id
        self._resumed_task_ids: set[str] = set()

    def replay(self, history: list[Checkpoint], is_resumed: bool = False) -> None:
        """If `is_resumed`, the first checkpoint is one that an earlier visit has shown."""
        run, first = self._run, history[0].run_state
        step_number = first.step
        routed_step: Step | None = None  # the step that `last_edges` follow; None is the entry
        is_routed = edges_are_shown = is_resumed and not first.needs_routing
        previous_status: Status = "running"
        if is_resumed:
            self._remember_finished_tasks(first)
        for checkpoint in history:
            run_state, status = checkpoint.run_state, checkpoint.status
            if previous_status == "paused" and run.data["steps"]:
                run.data["steps"][-1]["paused"] = True
            if run_state.step > step_number:
                if not is_routed:
                    self._mark_routes_unknown(routed_step)
                routed_step = self._add_finished_step(run_state)
                step_number, is_routed, edges_are_shown = run_state.step, False, False
            self._collect_subgraph_states(checkpoint)
            if stopped_tasks := _get_stopped_tasks(checkpoint):
                self._add_unfinished_step(checkpoint, stopped_tasks)
            state = self._snapshotter.snapshot_state(run_state.state)
            if run_state.state_before_edit is None and (stopped_tasks or status == "failed"):
                run.set_state(state)  # any difference is a change in place
            else:
                run.add_edit(state)
            if run_state.last_edges is not None and not edges_are_shown:
                self._set_edges(routed_step, [[*edge] for edge in run_state.last_edges])
                is_routed = True
            previous_status = status
        if not is_routed and not history[-1].run_state.needs_routing:
            self._mark_routes_unknown(routed_step)

    def _set_edges(self, step: Step | None, edges: list[list[str]]) -> None:
        data = self._run.data
        known_edges = step["arrows"] if step else data["entry"]
        if known_edges != edges:
            known_edges[:] = edges
            for edit in data.get("edits", [])[-1:]:
                if edit["step"] == len(data["steps"]):
                    edit["arrows"] = edges

    def _mark_routes_unknown(self, step: Step | None) -> None:
        """Version 1 checkpoints do not hold the edges taken."""
        if step is None:
            self._run.data["unknown"] = ["route"]
        for visit in step["visits"] if step else ():
            mark_unknown(visit, "route")

    def _add_finished_step(self, run_state: RunState) -> Step:
        loop_counts = run_state.loop_counts
        if run_state.pre_routing and not run_state.needs_routing:
            loop_counts = run_state.pre_routing[1]  # an edge out of a loop resets its count
        for visit in self._start_step(run_state.last_tasks).values():
            visit["end"] = 0
            if loop := self._graph.nodes[visit["node"]].loop:
                visit["count"] = loop_counts.get(visit["node"], 0)
                if visit["count"] == loop.max_count:
                    visit["exhausted"] = True
        self._run.finish_step(self._snapshotter.snapshot_state(_get_unedited(run_state)))
        self._finished_task_ids, self._resumed_task_ids = set(), set()
        self._subgraph_histories = {}
        return self._run.data["steps"][-1]

    def _add_unfinished_step(self, checkpoint: Checkpoint, tasks: Sequence[Task]) -> None:
        visits = self._start_step(tasks)
        self._remember_finished_tasks(checkpoint.run_state)
        for task_id in visits.keys() & self._finished_task_ids:
            visits.pop(task_id)["end"] = 0
        if checkpoint.failure:
            _, node, message = checkpoint.failure
            candidates = [visit for visit in visits.values() if _contains_node(visit, node)]
            if len(candidates) == 1:
                candidates[0]["error"] = sanitize_error_text(message)

    def _start_step(self, tasks: Sequence[Task]) -> dict[str, Visit]:
        visits = {}
        for task in tasks:
            if task.id in self._finished_task_ids:
                continue
            visit = visits[task.id] = create_visit(task, 0, self._snapshotter)
            mark_unknown(visit, "time", "calls")
            subgraph = self._graph.nodes[task.node].subgraph
            if subgraph and (history := self._subgraph_histories.get(task.id)):
                state = self._snapshotter.snapshot_state(history[0].run_state.state)
                inner = RunBuilder.create_inner(visit, self._run.state, state)
                replayer = CheckpointReplayer(subgraph, inner, self._snapshotter)
                replayer.replay(history, is_resumed=task.id in self._resumed_task_ids)
        self._run.start_step([*visits.values()])
        return visits

    def _collect_subgraph_states(self, checkpoint: Checkpoint) -> None:
        partial = checkpoint.run_state.partial_step
        for task_id, inner in partial.subgraph_states.items() if partial else ():
            history = self._subgraph_histories.setdefault(task_id, [])
            history.append(checkpoint._replace(run_state=inner))

    def _remember_finished_tasks(self, run_state: RunState) -> None:
        if partial := run_state.partial_step:
            self._finished_task_ids = {t.id for t in partial.tasks if partial.has_finished(t)}
            self._resumed_task_ids = {*partial.subgraph_states}
            self._subgraph_histories = {
                task_id: [Checkpoint(inner, "running", False)]
                for task_id, inner in partial.subgraph_states.items()
            }


def _get_unedited(run_state: RunState) -> Any:
    return run_state.state if run_state.state_before_edit is None else run_state.state_before_edit


def _get_stopped_tasks(checkpoint: Checkpoint) -> Sequence[Task]:
    """Return the tasks of the step in which the run paused or failed midway, if it did."""
    run_state = checkpoint.run_state
    if run_state.partial_step and checkpoint.status in ("paused", "failed"):
        return run_state.partial_step.tasks
    if checkpoint.failure and checkpoint.failure[0] == NodeExecutionError.__name__:
        return [task for task in run_state.pending if task.node == checkpoint.failure[1]]
    return ()


def _contains_node(visit: Visit, node: str | None) -> bool:
    inner_steps = visit["inner"]["steps"][-1:] if "inner" in visit else []
    inner_visits = [inner_visit for step in inner_steps for inner_visit in step["visits"]]
    return visit["node"] == node or any(_contains_node(v, node) for v in inner_visits)


def _describe_ending(checkpoint: Checkpoint, steps: list[Step], snapshotter: Snapshotter) -> Ending:
    result = checkpoint.run_state.to_result(checkpoint.status)
    ending: Ending = {"kind": result.status}
    if result.status != "finished":
        ending["next"] = result.next_nodes
    if result.question is not None:
        ending["question"] = snapshotter.snapshot_value(result.question)
    if checkpoint.failure:
        ending["error"], node, message = checkpoint.failure
        ending["message"] = sanitize_error_text(message)
        # The error may name a node of a subgraph.
        failed = [v["node"] for step in steps[-1:] for v in step["visits"] if "error" in v]
        if node := failed[0] if failed else node:
            ending["node"] = node
    elif result.status == "failed":
        ending["message"] = "The run failed. Its version 1 checkpoint does not hold the error."
    return ending
