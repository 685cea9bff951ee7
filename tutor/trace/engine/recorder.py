"""Recording a run of our engine from the events that it sends to its listener."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tutor._core.errors import TutorError
from tutor._core.tracebacks import get_user_frames
from tutor.engine.config import GraphConfig
from tutor.engine.errors import ConfigError
from tutor.engine.events import Event, ModelCall, NestedEvent, Result, Task, ToolCallRecord
from tutor.engine.graph.handles import format_node_names
from tutor.trace.builder import RunBuilder, TraceBuilder, Watcher, create_nested_run
from tutor.trace.diff import diff
from tutor.trace.error_text import find_failing_line, sanitize_error_text
from tutor.trace.format import Ending, NestedRun, TraceData, Visit
from tutor.trace.mutation import MutationDetector
from tutor.trace.notices import describe_mutation, describe_nodes, describe_restarts
from tutor.trace.snapshot import Snapshotter
from tutor.trace.topology import get_topology, require_compiled
from tutor.trace.trace import Trace


def record_engine(
    graph: Any,
    state: Any,
    config: Any,
    update: Callable[[Any], Any] | None,
    watch: Watcher | None,
    options: dict[str, Any],
) -> Trace:
    if isinstance(state, GraphConfig) and config is None:
        state, config = None, state
    builder = create_builder(graph, config, watch)
    resume = state is None and config is not None
    if options or (update and not resume):
        raise ConfigError(
            f"This run takes no {next(iter(options), 'update')}=. Settings go in a GraphConfig, "
            "and update= goes with a config and no state, to resume a paused run."
        )
    recorder = EventRecorder(builder, builder.data)

    def handle_event(event: Event) -> None:
        with builder.lock:
            recorder.handle_event(event)
            builder.notify_watcher()

    outcome: Result[Any] | TutorError
    try:
        outcome = graph.run(state, config, update, handle_event, resume)
    except TutorError as error:
        if not recorder.layers:  # the run never started, so there is nothing to show
            raise
        outcome = error
    with builder.lock:
        return builder.build(recorder.finish(outcome))


def create_builder(graph: Any, config: Any, watch: Watcher | None = None) -> TraceBuilder:
    builder = TraceBuilder(Snapshotter(), watch)
    builder.data["graph"] = get_topology(graph, builder.snapshotter.secrets)
    builder.data["state_type"] = require_compiled(graph).state_type.__name__
    builder.data["limit"] = getattr(config, "max_iterations", GraphConfig.max_iterations)
    return builder


def create_visit(task: Task, start: float, snapshotter: Snapshotter) -> Visit:
    visit: Visit = {"node": task.node, "start": start}
    if task.send_index is not None:
        payload = snapshotter.snapshot_value(task.payload)
        visit["send"] = {"payload": payload, "index": task.send_index, "count": task.send_count}
    return visit


@dataclass
class Layer:
    """The recording of the top graph, or of one subgraph task."""

    run: RunBuilder
    state_object: Any  # the engine's, at the latest snapshot
    detector: MutationDetector  # of that snapshot
    visits: dict[str, Visit] = field(default_factory=dict)  # of the latest step, by task id
    started: set[str] = field(default_factory=set)  # task ids

    def remove_unstarted_visits(self) -> None:
        """A resumed step does not run the tasks that had finished."""
        if step := self.run.unfinished_step:
            step["visits"] = [visit for id, visit in self.visits.items() if id in self.started]


class EventRecorder:
    """Records one invocation of a graph, with its subgraphs, into `data`."""

    def __init__(
        self, builder: TraceBuilder, data: TraceData | NestedRun, callers: tuple[str, ...] = ()
    ) -> None:
        self.layers: dict[tuple[str, ...], Layer] = {}  # by Event.scope
        self._builder, self._data, self._callers = builder, data, callers
        self._nested_recorders: dict[int, EventRecorder] = {}  # by NestedEvent.run_id
        self._tool_runs: list[tuple[Visit, str, NestedRun]] = []  # with the operation key

    def handle_event(self, event: Event) -> None:
        scope = event.scope
        if event.kind == "run_started":
            self._start_layer(scope, event.state)
            return
        layer = self.layers[scope]
        match event.kind:
            case "state_edited":  # it directly follows run_started, which had the edited state
                layer = self._start_layer(scope, event.value)
                layer.run.add_edit(self._take_snapshot(layer, event.state))
            case "step_started":
                self._detect_mutation(layer)
                now, snapshotter = self._builder.get_time(), self._builder.snapshotter
                layer.visits = {t.id: create_visit(t, now, snapshotter) for t in event.tasks}
                layer.started = set()
                layer.run.start_step([*layer.visits.values()])
            case "state_updated":
                layer.remove_unstarted_visits()
                self._detect_mutation(layer)
                layer.run.finish_step(self._take_snapshot(layer, event.state))
            case "arrow_taken":
                layer.run.add_edge(event.node or "", event.value)
            case "finished" if scope:
                self._detect_mutation(layer)  # by the subgraph's last router
            case _ if event.task:
                if event.task.id in layer.visits:  # a tool that timed out may outlive its step
                    layer.started.add(event.task.id)
                    self._update_visit(layer.visits[event.task.id], event)
            case _ if event.node:  # from a Loop, or from the router after this node
                visits = [visit for visit in layer.visits.values() if visit["node"] == event.node]
                if visits:
                    self._update_visit(visits[-1], event)

    def finish(self, outcome: Result[Any] | BaseException) -> Ending:
        for scope, layer in reversed(self.layers.items()):  # a subgraph names the culprit best
            layer.remove_unstarted_visits()
            if not scope or layer.run.unfinished_step:
                self._detect_mutation(layer)
        if isinstance(outcome, BaseException):
            return self._describe_failure(outcome)
        return self._describe_pause(outcome) if outcome.paused else {"kind": "finished"}

    def _start_layer(self, scope: tuple[str, ...], state: Any) -> Layer:
        snapshot = self._builder.snapshotter.snapshot_state(state)
        if scope:
            outer = self.layers[scope[:-1]]
            run = RunBuilder.create_inner(outer.visits[scope[-1]], outer.run.state, snapshot)
        else:
            self._data["input"] = snapshot
            run = RunBuilder(self._data, snapshot)
        self.layers[scope] = Layer(run, state, self._builder.snapshotter.detector)
        return self.layers[scope]

    def _take_snapshot(self, layer: Layer, state: Any) -> dict[str, Any]:
        snapshot = self._builder.snapshotter.snapshot_state(state)
        layer.state_object, layer.detector = state, self._builder.snapshotter.detector
        return snapshot

    def _update_visit(self, visit: Visit, event: Event) -> None:
        builder, value = self._builder, event.value
        match event.kind:
            case "node_started":
                visit["start"] = builder.get_time()
            case "node_finished":
                visit["end"] = builder.get_time()
            case "node_failed":
                visit["error"] = sanitize_error_text(str(value))
            case "progress" | "text":
                builder.add_report(visit, event.kind, value)
            case "loop_count":
                visit["count"] = value
            case "loop_exhausted":
                visit["exhausted"] = True
            case "model_call":
                self._add_model_call(visit, (*self._callers, *event.within, visit["node"]), value)
            case "tool_call":
                self._add_tool_call(visit, value)
            case "store_operation":
                builder.add_store_operation(
                    visit, value.operation, value.namespace, value.key, value.query, value.value
                )
            case "nested_event":
                self._handle_nested_event(visit, value)

    def _add_model_call(self, visit: Visit, caller: tuple[str, ...], call: ModelCall) -> None:
        data = self._builder.add_model_call(visit, caller, call.messages, call.duration)
        if call.response is not None:
            self._builder.set_response(data, call.response, call.input_tokens, call.output_tokens)
        if call.error:
            data["error"] = sanitize_error_text(call.error)

    def _add_tool_call(self, visit: Visit, call: ToolCallRecord) -> None:
        data = self._builder.add_tool_call(visit, call.id, call.name, call.arguments, call.duration)
        if call.error:
            data["error"] = sanitize_error_text(call.result)
        else:
            data["result"] = self._builder.snapshotter.snapshot_value(call.result)
        for run_visit, operation_key, run in self._tool_runs:
            if run_visit is visit and operation_key.startswith(f"{call.id} "):
                run["tool_call"] = len(visit["tool_calls"]) - 1
        self._tool_runs = [entry for entry in self._tool_runs if "tool_call" not in entry[2]]

    def _handle_nested_event(self, visit: Visit, nested: NestedEvent) -> None:
        builder, event = self._builder, nested.event
        if nested.run_id not in self._nested_recorders:
            if event.kind != "run_started":  # it failed before it started
                return
            topology = get_topology(nested.graph, builder.snapshotter.secrets)
            run = create_nested_run(topology, nested.graph.state_type.__name__)
            visit.setdefault("runs", []).append(run)
            callers = (*self._callers, visit["node"])
            self._nested_recorders[nested.run_id] = EventRecorder(builder, run, callers)
            if nested.operation_key:
                self._tool_runs.append((visit, nested.operation_key, run))
        recorder = self._nested_recorders[nested.run_id]
        if event.kind in ("finished", "paused", "failed") and not event.within:
            recorder._data["ending"] = recorder.finish(event.value)
            del self._nested_recorders[nested.run_id]
        else:
            recorder.handle_event(event)

    def _detect_mutation(self, layer: Layer) -> None:
        """Snapshot the same state object again. Any difference is a change in place."""
        if not layer.detector.may_have_changed():
            return
        snapshot = self._take_snapshot(layer, layer.state_object)
        if not (changes := diff(layer.run.state, snapshot)):
            return
        layer.run.set_state(snapshot)
        culprit = "The router after START"
        if steps := layer.run.data["steps"]:
            nodes = list(dict.fromkeys(visit["node"] for visit in steps[-1]["visits"]))
            culprit = f"The router after {format_node_names(nodes)}"
            if layer.run.unfinished_step:
                culprit = describe_nodes(nodes)
        for name in sorted(changes):
            message = describe_mutation(culprit, name, snapshot.get(name))
            self._builder.add_notice(message, key=("mutation", name))

    def _describe_pause(self, result: Result[Any]) -> Ending:
        ending: Ending = {"kind": "paused", "next": result.next_nodes}
        if result.question is not None:
            ending["question"] = self._builder.snapshotter.snapshot_value(result.question)
        if interrupted := [
            visit["node"]
            for layer in self.layers.values()
            for task_id, visit in layer.visits.items()
            if task_id in layer.started and not visit.keys() & {"end", "inner"}
        ]:
            ending["message"] = describe_restarts(interrupted, "pause")
        return ending

    def _describe_failure(self, error: BaseException) -> Ending:
        message = str(error)
        if error.__cause__:
            message += find_failing_line(get_user_frames(error.__cause__))
        ending: Ending = {
            "kind": "failed",
            "error": type(error).__name__,
            "message": sanitize_error_text(message),
        }
        node = error.node if isinstance(error, TutorError) else None
        failed = [visit["node"] for visit in self.layers[()].visits.values() if "error" in visit]
        if failed and node not in failed:  # the error names a node of a subgraph
            node = failed[0]
        if node:
            ending["node"] = node
        if isinstance(error, TutorError) and error.findings:
            ending["findings"] = [[*finding] for finding in error.findings]
        return ending
