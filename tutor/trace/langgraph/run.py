"""Recording the steps of one run of one LangGraph graph: the top graph, or one that it invokes."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from langgraph.constants import END, START
from langgraph.errors import GraphBubbleUp, GraphInterrupt, GraphRecursionError, ParentCommand
from langgraph.types import Command

from tutor._core.tracebacks import get_user_frames
from tutor.engine.graph.handles import format_node_name, format_node_names
from tutor.trace.builder import RunBuilder, TraceBuilder
from tutor.trace.error_text import find_failing_line, format_error, sanitize_error_text
from tutor.trace.format import Ending, NestedRun, State, TraceData, Visit
from tutor.trace.langgraph import mistakes
from tutor.trace.langgraph.internals import ERROR, find_targets, get_send_index, read_state
from tutor.trace.langgraph.topology import EdgeIndex, get_routers, to_plain_str
from tutor.trace.notices import describe_restarts

_NO_CHECKPOINTER = (
    "This graph has no checkpointer, so the run cannot be resumed. Give it one: "
    "compile(checkpointer=InMemorySaver())."
)


def add_send_data(visits_and_payloads: Iterable[tuple[Visit, Any]]) -> None:
    """Number the visits that Sends created in one step. The payloads are snapshots."""
    pairs = [*visits_and_payloads]
    counts, indexes = Counter(visit["node"] for visit, _ in pairs), Counter[str]()
    for visit, payload in pairs:
        node = visit["node"]
        visit["send"] = {"payload": payload, "index": indexes[node], "count": counts[node]}
        indexes[node] += 1


@dataclass(slots=True)
class TaskRecord:
    """What has been observed of one LangGraph task, which is one visit."""

    task: Any
    visit: Visit
    run: LoopRecorder
    finished_earlier: bool  # before the resume, so it does not run now
    input_fields: dict[str, Any]  # as they were before it ran
    started: bool = False
    attempt_start: float = 0
    attempt_end: float = 0
    output: Any = None
    error: BaseException | None = None  # of the latest attempt; an interrupt is one too
    chose_end: bool = False
    children: list[LoopRecorder] = field(default_factory=list)  # the graphs that it invoked


class LoopRecorder:
    def __init__(
        self, builder: TraceBuilder, data: TraceData | NestedRun, loop: Any, graph: Any
    ) -> None:
        self.data, self.loop, self.graph = data, loop, graph
        self.records: dict[str, TaskRecord] = {}  # of the latest step, by task id
        self.edge_index = EdgeIndex(data["graph"])
        self.callers: tuple[str, ...] = ()  # the enclosing nodes
        self.inner_of: tuple[Visit, State] | None = None  # if drawn as a subgraph: its outer state
        self._builder = builder
        self._tasks: dict[str, Any] = {}  # the loop's own dict, which an error handler joins
        self._resumes_edit = loop.checkpoint_metadata.get("source") == "update"
        self._state_keys = {*graph.builder.channels, *graph.builder.managed}
        self.steps = RunBuilder(data, {})
        # A Command's update is an edit to the state in the checkpoint.
        self._has_update = isinstance(loop.input, Command) and loop.input.update is not None
        self._unedited_state = self._take_snapshot() if self._has_update else None

    def start(self) -> None:
        is_resumed = self.loop.checkpoint_metadata.get("source") != "input" or (
            self.loop.input is None or isinstance(self.loop.input, Command)
        )
        if not is_resumed:  # START's task has yet to write the input
            self._set_input({})
            return
        state = self._take_snapshot()
        self._set_input(state if self._unedited_state is None else self._unedited_state)
        self.steps.add_edit(state)
        if self._resumes_edit:
            self.steps.data["unknown"] = ["route"]
        elif self.data is self._builder.data:
            self._builder.data["unedited"] = True

    def start_step(self) -> None:
        self._tasks, self.records = self.loop.tasks, {}
        records = [self._add_record(task) for task in self._tasks.values()]
        snapshot_value = self._builder.snapshotter.snapshot_value
        if sent := [record for record in records if get_send_index(record.task) is not None]:
            add_send_data((record.visit, snapshot_value(record.task.input)) for record in sent)
        if any(record.task.name != START for record in records):
            self.steps.start_step([r.visit for r in records if _is_visible(r)])

    def find_record(self, task_id: str) -> TaskRecord | None:
        """Return None for a function decorated with @task, which is part of its caller's visit."""
        if task_id not in self.records and (task := self._tasks.get(task_id)):
            is_handler = getattr(self.graph.nodes.get(task.name), "is_error_handler", False)
            if is_handler and (step := self.steps.unfinished_step):
                step["visits"].append(self._add_record(task).visit)
        return self.records.get(task_id)

    def start_attempt(self, record: TaskRecord) -> None:
        visit, now = record.visit, self._builder.get_time()
        if record.started and "error" in visit:
            retries = visit.setdefault("retries", [])
            start, end = record.attempt_start, record.attempt_end
            retries.append({"start": start, "end": end, "error": visit.pop("error")})
            self._move_inner_to_runs(record)
        else:
            visit["start"] = now
        record.started, record.attempt_start = True, now
        record.error, record.chose_end = None, False

    def finish_attempt(self, record: TaskRecord, output: Any, error: BaseException | None) -> None:
        record.output, record.error, record.attempt_end = output, error, self._builder.get_time()
        if isinstance(error, ParentCommand):  # Command(graph=Command.PARENT) is raised
            record.output, record.error = error.args[0], None
        if record.error is None:
            record.visit["end"] = record.attempt_end
        elif not isinstance(record.error, GraphBubbleUp):
            record.visit["error"] = format_error(record.error)

    def finish_step(self) -> None:
        before, state = self.steps.state, self._take_snapshot()
        if self.steps.unfinished_step:
            self.steps.finish_step(state)
            self._notice_mutations(before, state)
        else:
            self._set_input(state)
        for record in self.records.values():
            if not record.started:
                record.visit["end"], record.visit["cached"] = record.visit["start"], True
            self._add_edges(record)
            if record.started and record.task.name != START:
                self._notice_dropped_values(record)

    def finish(self, error: BaseException | None) -> None:
        """Set the ending. LangGraph reports no `error` when the top graph is interrupted."""
        if step := self.steps.unfinished_step:
            before, state = self.steps.state, self._take_snapshot()
            self.steps.set_state(state)
            step["visits"] = [r.visit for r in self.records.values() if r.started]
            self._notice_mutations(before, state)
        if isinstance(error, ParentCommand):
            self._leave_for_parent()
        if error is None or isinstance(error, GraphBubbleUp):
            self.data["ending"] = self._describe_pause() or {"kind": "finished"}
        else:
            self.data["ending"] = self._describe_failure(error)

    def _take_snapshot(self) -> State:
        state = read_state(self.loop)
        named = state if isinstance(state, dict) else {"value": state}
        return self._builder.snapshotter.snapshot_state(named)

    def _set_input(self, state: State) -> None:
        self.data["input"] = state
        if self.inner_of:
            entry = self.steps.data["entry"]
            self.steps = RunBuilder.create_inner(*self.inner_of, state)
            self.data["entry"] = self.steps.data["entry"] = entry
            self.data["steps"] = self.steps.data["steps"]
        else:
            self.steps = RunBuilder(self.data, state)

    def _add_record(self, task: Any) -> TaskRecord:
        visit: Visit = {"node": to_plain_str(task.name), "start": self._builder.get_time()}
        has_state_input = task.name != START and get_send_index(task) is None
        input_fields = mistakes.get_input_fields(task.input) if has_state_input else {}
        record = TaskRecord(task, visit, self, bool(task.writes), input_fields)
        self.records[task.id] = record
        return record

    def _move_inner_to_runs(self, record: TaskRecord) -> None:
        """Only the last attempt's subgraph is drawn inside the node."""
        for child in record.children:
            if child.inner_of:
                child.inner_of = None
                del record.visit["inner"]
                record.visit.setdefault("runs", []).append(child.data)  # type: ignore[arg-type]

    def _add_edges(self, record: TaskRecord) -> None:
        node, edge_index = record.visit["node"], self.edge_index
        written = find_targets(record.task.writes)
        handler = self.graph.nodes[node].error_handler_node
        if handler and any(channel == ERROR for channel, _ in record.task.writes):
            self._add_edge(node, handler)
            return
        commands = mistakes.get_commands(record.output)
        chose_end = record.chose_end or any(_goes_to_end(command) for command in commands)
        for target in edge_index.resolve_targets(node, written, chose_end):
            self._add_edge(node, target)
        for target in written:
            if target not in edge_index.nodes:
                message = mistakes.describe_unknown_target(node, target, edge_index.nodes)
                self._builder.add_notice(message)
        for target in edge_index.plain_targets.get(node, ()):
            if target != END and target not in written:
                self._builder.add_notice(mistakes.describe_late_edge(target))

    def _add_edge(self, source: str, target: str) -> None:
        self.steps.add_edge(source, target)
        self.edge_index.declare_edge(source, target)

    def _leave_for_parent(self) -> None:
        if self.steps.unfinished_step:
            self.steps.finish_step(self.steps.state)
        for record in self.records.values():
            if record.started and any(c.graph for c in mistakes.get_commands(record.output)):
                self._add_edge(record.visit["node"], END)

    def _notice_mutations(self, before: State, after: State) -> None:
        written = {channel for task in self._tasks.values() for channel, _ in task.writes}
        step = self.steps.data["steps"][-1]
        for key, change in step["changes"].items():
            if key in written or key not in self._state_keys or key not in before:
                continue
            # An object that has only a repr, such as a client, is expected to change. An
            # ephemeral channel drops its value.
            if "drop" not in change and not _is_repr(after[key]) and step["visits"]:
                nodes = [visit["node"] for visit in step["visits"]]
                self._builder.add_notice(mistakes.describe_mutation(nodes, key), ("mutation", key))

    def _notice_dropped_values(self, record: TaskRecord) -> None:
        node, builder = record.visit["node"], self._builder
        # A subgraph returns all of its keys.
        if "graph" not in self.edge_index.nodes[node] and "__root__" not in self._state_keys:
            for message in mistakes.find_undeclared_keys(node, record.output, self._state_keys):
                builder.add_notice(message)
        if get_send_index(record.task) is not None or record.error:
            return
        for key, value in mistakes.get_input_fields(record.task.input).items():
            if key in record.input_fields and value is record.input_fields[key]:
                continue
            if key in self._state_keys and all(key != name for name, _ in record.task.writes):
                snapshot = builder.snapshotter.snapshot_value
                if snapshot(value) != snapshot(record.input_fields.get(key)):
                    builder.add_notice(mistakes.describe_lost_assignment(node, key))

    def _get_interrupted(self) -> list[TaskRecord]:
        return [r for r in self.records.values() if isinstance(r.error, GraphBubbleUp)]

    def _find_restarting_nodes(self) -> list[str]:
        """A subgraph node with checkpoints resumes where it paused. Any other node restarts."""
        nodes = []
        for record in self._get_interrupted():
            runnable = self.graph.builder.nodes[record.task.name].runnable
            if not hasattr(runnable, "builder") or runnable.checkpointer is False:
                nodes.append(record.visit["node"])
            for child in record.children:
                nodes += child._find_restarting_nodes()
        return nodes

    def _describe_pause(self) -> Ending | None:
        ending: Ending = {"kind": "paused"}
        if interrupted := self._get_interrupted():
            next_nodes = [record.visit["node"] for record in interrupted]
            errors = [r.error for r in interrupted if isinstance(r.error, GraphInterrupt)]
            if questions := [item.value for error in errors for item in error.args[0]]:
                question = questions if len(questions) > 1 else questions[0]
                ending["question"] = self._builder.snapshotter.snapshot_value(question)
            if restarting := self._find_restarting_nodes():
                ending["message"] = describe_restarts(restarting, "interrupt")
        elif self.loop.status in ("interrupt_before", "interrupt_after", "draining"):
            next_nodes = [to_plain_str(task.name) for task in self.loop.tasks.values()]
        else:
            return None
        ending["next"] = list(dict.fromkeys(next_nodes))
        if not self.loop.checkpointer:
            ending["message"] = _NO_CHECKPOINTER
        return ending if next_nodes else None

    def _describe_failure(self, error: BaseException) -> Ending:
        ending: Ending = {"kind": "failed", "error": type(error).__name__}
        message = str(error)
        nodes = [r.visit["node"] for r in self.records.values() if r.error is error]
        if nodes:
            ending["node"] = nodes[0]
            router = ", or its router," if get_routers(self.graph, nodes[0]) else ""
            message = f"Node {format_node_name(nodes[0])}{router} raised {format_error(error)}"
        elif node := _find_unstarted_node(error):
            ending["node"] = node
            previous = list(dict.fromkeys(r.visit["node"] for r in self.records.values()))
            origin = f" that {format_node_names(previous)} left" if previous else ""
            message = (
                f"Node {format_node_name(node)} could not start, because the state{origin} is "
                f"not a valid input for it. {format_error(error)}"
            )
        elif isinstance(error, GraphRecursionError) and not self.loop.tasks:
            message += "\nThe last step did reach END: the limit must be above the steps taken."
        ending["message"] = sanitize_error_text(message + find_failing_line(get_user_frames(error)))
        return ending


def _is_visible(record: TaskRecord) -> bool:
    return not record.finished_earlier and record.task.name != START


def _is_repr(json: Any) -> bool:
    return isinstance(json, dict) and "$repr" in json


def _goes_to_end(command: Command[Any]) -> bool:
    return END in (command.goto if isinstance(command.goto, list | tuple) else [command.goto])


def _find_unstarted_node(error: BaseException) -> str | None:
    """LangGraph identifies the node whose input it could not build only in a note on the error."""
    notes = "\n".join(getattr(error, "__notes__", ()))
    match = re.match(r"Before task with name '(.*?)' and path", notes)
    return match[1] if match else None
