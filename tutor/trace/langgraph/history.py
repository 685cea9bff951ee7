"""Building the trace of a past LangGraph run from its checkpoints."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.constants import START

from tutor.engine.errors import CheckpointNotFoundError, ConfigError
from tutor.engine.runtime.executor import await_result
from tutor.trace.builder import RunBuilder, mark_unknown, select_run
from tutor.trace.diff import diff
from tutor.trace.error_text import sanitize_error_text
from tutor.trace.format import Ending, State, Topology, Visit
from tutor.trace.joining import reconcile_routes
from tutor.trace.langgraph.async_detection import is_bound_to_event_loop, rebind_checkpointer
from tutor.trace.langgraph.internals import (
    CONTROL_WRITES,
    ERROR,
    ERROR_SOURCE_NODE,
    INTERRUPT,
    NULL_TASK_ID,
    TASKS,
    Write,
    find_targets,
    get_send_index,
    read_checkpoint,
)
from tutor.trace.langgraph.recorder import convert_config, create_builder
from tutor.trace.langgraph.run import add_send_data
from tutor.trace.langgraph.topology import EdgeIndex, find_subgraph, to_plain_str
from tutor.trace.snapshot import Snapshotter
from tutor.trace.trace import Trace


def load_langgraph_trace(graph: Any, config: Any, run_index: int) -> Trace:
    builder = create_builder(graph)
    configurable = convert_config(config).get("configurable", {})
    if not isinstance(graph.checkpointer, BaseCheckpointSaver) or "thread_id" not in configurable:
        raise ConfigError(
            "load_trace reads a thread's checkpoints, so it needs a graph compiled with a "
            'checkpointer and the run\'s config, such as {"configurable": {"thread_id": "42"}}.'
        )

    def load(checkpointer: Any) -> Trace:
        thread = ThreadCheckpoints(
            checkpointer, str(configurable["thread_id"]), builder.snapshotter
        )
        runs = thread.find_runs("", configurable.get("checkpoint_id"))
        if not runs:
            raise CheckpointNotFoundError(
                f"The {type(checkpointer).__name__} has no checkpoint for {configurable!r:.200}. "
                "Use the same thread_id and the same checkpointer as the run did."
            )
        loader = RunLoader(graph, builder.data["graph"], thread, select_run(runs, run_index))
        builder.data["input"] = loader.input_state
        return builder.build(loader.load(RunBuilder(builder.data, loader.input_state)))

    async def load_on_background_loop() -> Trace:
        return await asyncio.to_thread(load, rebind_checkpointer(graph.checkpointer))

    if is_bound_to_event_loop(graph.checkpointer):
        trace: Trace = await_result(load_on_background_loop())
        return trace
    return load(graph.checkpointer)


def _get_id(config: Any) -> str | None:
    return config["configurable"]["checkpoint_id"] if config else None


class ThreadCheckpoints:
    """All checkpoints of a thread. They form a tree in each namespace, which a fork branches."""

    def __init__(self, checkpointer: Any, thread_id: str, snapshotter: Snapshotter) -> None:
        self.checkpointer = checkpointer
        self.snapshotter = snapshotter
        self.by_namespace: dict[str, dict[str, CheckpointTuple]] = defaultdict(dict)
        self.completed_ids: set[str | None] = set()  # their step finished, on some branch
        for saved in [*checkpointer.list({"configurable": {"thread_id": thread_id}})]:
            namespace = saved.config["configurable"].get("checkpoint_ns", "")
            self.by_namespace[namespace][saved.checkpoint["id"]] = saved
            if saved.metadata["source"] == "loop":
                self.completed_ids.add(_get_id(saved.parent_config))

    def find_runs(self, namespace: str, last_id: str | None = None) -> list[list[CheckpointTuple]]:
        """Split the branch that ends at `last_id`, or the latest one, at each input or gap."""
        checkpoints = self.by_namespace.get(namespace, {})
        saved = checkpoints.get(last_id or max(checkpoints, default=""))
        runs: list[list[CheckpointTuple]] = [[]]
        while saved:
            runs[-1].append(saved)
            parent = checkpoints.get(_get_id(saved.parent_config) or "")
            metadata: Any = saved.metadata
            # With durability="exit", the steps in a gap were never written.
            if parent and (
                metadata["source"] == "input" or metadata["step"] > parent.metadata["step"] + 1
            ):
                runs.append([])
            saved = parent
        return [run[::-1] for run in reversed(runs) if run]


class RunLoader:
    def __init__(
        self, graph: Any, topology: Topology, thread: ThreadCheckpoints, run: list[CheckpointTuple]
    ) -> None:
        self._graph, self._thread, self._checkpoints = graph, thread, run
        self._edge_index = EdgeIndex(topology)
        # The first checkpoint precedes START's task, which writes the input.
        has_input = len(run) > 1 and [c.metadata["source"] for c in run[:2]] == ["input", "loop"]
        self.input_state = self._read_state(run[1] if has_input else run[0])

    def load(self, run: RunBuilder) -> Ending:
        ending: Ending = {"kind": "finished"}
        children = [*self._checkpoints[1:], None]
        for saved, child in zip(self._checkpoints, children, strict=True):
            tasks = self._read(saved, []).tasks
            writes: dict[str, list[Write]] = defaultdict(list)
            for task_id, channel, value in saved.pending_writes or ():
                writes[task_id].append((channel, value))
            if saved.metadata["source"] == "update":
                self._apply_update(run, saved, tasks)
            if child and child.metadata["source"] == "loop":
                self._add_finished_step(run, saved, tasks, writes, self._read_state(child))
            elif child is None:
                ending = self._add_last_step(run, saved, tasks, writes)
            elif saved.checkpoint["id"] not in self._thread.completed_ids:
                self._add_abandoned_step(run, saved, tasks, writes, self._read_state(child))
        return ending

    def _read(self, saved: CheckpointTuple, task_ids: Sequence[str]) -> Any:
        """Return the StateSnapshot with the writes of these tasks applied."""
        pending_writes = [write for write in saved.pending_writes or () if write[0] in task_ids]
        saved = saved._replace(pending_writes=pending_writes)
        return read_checkpoint(self._graph, self._thread.checkpointer, saved)

    def _read_state(self, saved: CheckpointTuple, task_ids: Sequence[str] = ()) -> State:
        values = self._read(saved, task_ids).values
        named = values if isinstance(values, dict) else {"value": values}
        return self._thread.snapshotter.snapshot_state(named)

    def _apply_update(self, run: RunBuilder, saved: CheckpointTuple, tasks: Any) -> None:
        run.add_edit(self._read_state(saved))
        if steps := run.data["steps"]:
            steps[-1]["paused"] = True
            reconcile_routes(steps[-1], {task.name for task in tasks}, self._edge_index.topology)

    def _add_finished_step(
        self, run: RunBuilder, saved: Any, tasks: Any, writes: dict[str, list[Write]], state: State
    ) -> None:
        if any(task.name == START for task in tasks):
            self._add_edges(run, tasks, writes, {})
            return
        # A task keeps its interrupt or error when a resume finishes it.
        resumed = [task for task in tasks if _has_stopped(writes[task.id])]
        if resumed:
            self._start_step(run, saved, tasks, writes, stopped=resumed, has_inner=False)
            run.data["steps"][-1]["paused"] = any(INTERRUPT in dict(writes[t.id]) for t in resumed)
        if NULL_TASK_ID in writes:  # the update of a Command that resumed the run
            run.add_edit(self._read_state(saved, [NULL_TASK_ID]))
        visits = self._start_step(run, saved, tasks, writes, listed=resumed)
        self._add_goto_visits(run, tasks, writes[NULL_TASK_ID])
        run.finish_step(state)
        self._add_edges(run, tasks, writes, visits)

    def _add_goto_visits(self, run: RunBuilder, tasks: Any, input_writes: list[Write]) -> None:
        """The `goto` of a Command that resumed the run adds tasks that the checkpoint lacks."""
        scheduled = {task.name for task in tasks if get_send_index(task) is None}
        for write in input_writes:
            for node in find_targets([write]):
                if node in self._edge_index.nodes and (write[0] == TASKS or node not in scheduled):
                    visit: Visit = {"node": to_plain_str(node), "start": 0, "end": 0}
                    mark_unknown(visit, "route", "time", "calls")
                    run.data["steps"][-1]["visits"].append(visit)

    def _add_abandoned_step(
        self, run: RunBuilder, saved: Any, tasks: Any, writes: dict[str, list[Write]], edited: State
    ) -> None:
        """An update followed. It may keep the writes of the tasks that had finished."""
        if stopped := [task for task in tasks if _has_stopped(writes[task.id])]:
            self._start_step(run, saved, tasks, writes, stopped=stopped)
            state = self._read_state(saved, [task.id for task in tasks if task not in stopped])
            kept = {key: state[key] for key in diff(run.state, edited) if key in state}
            run.set_state(run.state | kept)

    def _add_last_step(
        self, run: RunBuilder, saved: Any, tasks: Any, writes: dict[str, list[Write]]
    ) -> Ending:
        if not tasks:
            return {"kind": "finished"}
        if saved.checkpoint["id"] in self._thread.completed_ids:  # the config selects this one
            return {"kind": "paused", "next": _get_names(tasks)}
        snapshot = self._read(saved, [*writes])
        stopped = [task for task in tasks if _is_pending(task, writes)]
        if NULL_TASK_ID in writes:
            run.add_edit(self._read_state(saved, [NULL_TASK_ID]))
        if started := [
            task
            for task in tasks
            if task.name != START and (writes[task.id] or self._find_inner_runs(saved, task))
        ]:
            self._start_step(run, saved, tasks, writes, stopped=stopped, listed=started)
            run.set_state(self._read_state(saved, [*writes]))
        for task in stopped:
            if error := dict(writes[task.id]).get(ERROR):
                message = sanitize_error_text(f"Node {task.name!r} raised {error}")
                return {"kind": "failed", "node": to_plain_str(task.name), "message": message}
        ending: Ending = {"kind": "paused", "next": _get_names(stopped)}
        if questions := [interrupt.value for interrupt in snapshot.interrupts]:
            question = questions if len(questions) > 1 else questions[0]
            ending["question"] = self._thread.snapshotter.snapshot_value(question)
        return ending

    def _start_step(
        self,
        run: RunBuilder,
        saved: Any,
        tasks: Any,
        writes: dict[str, list[Write]],
        stopped: Sequence[Any] = (),
        listed: Sequence[Any] = (),
        has_inner: bool = True,
    ) -> dict[str, Visit]:
        """List the tasks `listed`, by default all. Those in `stopped` did not finish.

        Without `has_inner`, a stopped task's subgraph is left to the visit that resumes it.
        """
        visits: dict[str, Visit] = {t.id: {"node": to_plain_str(t.name), "start": 0} for t in tasks}
        sends, snapshot = saved.checkpoint["channel_values"].get(TASKS), self._thread.snapshotter
        add_send_data(
            (visits[task.id], snapshot.snapshot_value(sends[index].arg))
            for task in tasks
            if (index := get_send_index(task)) is not None
        )
        stopped_ids, step_visits = {task.id for task in stopped}, []
        for task in listed or tasks:
            visit, by_channel = visits[task.id], dict(writes[task.id])
            step_visits.append(visit)
            mark_unknown(visit, "time", "calls")
            if ERROR_SOURCE_NODE in by_channel or (task.id in stopped_ids and ERROR in by_channel):
                visit["error"] = sanitize_error_text(str(by_channel.get(ERROR)))
            elif task.id not in stopped_ids:
                visit["end"] = 0
            if ERROR_SOURCE_NODE in by_channel:  # its error handler ran in the same step
                handler = self._graph.nodes[task.name].error_handler_node
                step_visits.append({"node": handler, "start": 0, "end": 0})
                mark_unknown(step_visits[-1], "route", "time", "calls")
            if has_inner or task.id not in stopped_ids:
                self._add_inner(run.state, saved, task, visit)
        run.start_step(step_visits)
        return visits

    def _find_inner_runs(self, saved: Any, task: Any) -> list[list[CheckpointTuple]]:
        outer = saved.config["configurable"].get("checkpoint_ns", "")
        return self._thread.find_runs(f"{outer}|{task.name}:{task.id}".removeprefix("|"))

    def _add_inner(self, outer_state: State, saved: Any, task: Any, visit: Visit) -> None:
        topology = self._edge_index.nodes[task.name].get("graph")
        if topology and (runs := self._find_inner_runs(saved, task)):
            loader = RunLoader(
                find_subgraph(self._graph, task.name), topology, self._thread, runs[-1]
            )
            loader.load(RunBuilder.create_inner(visit, outer_state, loader.input_state))

    def _add_edges(
        self, run: RunBuilder, tasks: Any, writes: dict[str, list[Write]], visits: dict[str, Visit]
    ) -> None:
        for task in tasks:
            source, task_writes = to_plain_str(task.name), writes[task.id]
            if ERROR_SOURCE_NODE in dict(task_writes):
                targets = [self._graph.nodes[source].error_handler_node]
            elif _is_pending(task, writes):  # the checkpointer did not keep its writes
                targets = []
                mark_unknown(visits.get(task.id, run.data), "route")
            else:
                targets = self._edge_index.resolve_targets(source, find_targets(task_writes), False)
            for target in targets:
                run.add_edge(source, target)
                self._edge_index.declare_edge(source, target)


def _has_stopped(writes: list[Write]) -> bool:
    channels = {channel for channel, _ in writes}
    return INTERRUPT in channels or (ERROR in channels and ERROR_SOURCE_NODE not in channels)


def _is_pending(task: Any, writes: dict[str, list[Write]]) -> bool:
    return all(channel in CONTROL_WRITES for channel, _ in writes[task.id])


def _get_names(tasks: Any) -> list[str]:
    return list(dict.fromkeys(to_plain_str(task.name) for task in tasks))
