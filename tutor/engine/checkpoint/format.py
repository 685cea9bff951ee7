"""A checkpoint as a JSON document. The keys are a stored format, independent of field names."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from tutor.engine.checkpoint.codec import Decoder, Encoder
from tutor.engine.checkpoint.patch import apply_patch, create_patch
from tutor.engine.diagnostics.suggestions import format_type
from tutor.engine.errors import CheckpointError
from tutor.engine.events import Result, Status, Task
from tutor.engine.graph.handles import format_node_name
from tutor.engine.graph.nodes import Edge
from tutor.engine.graph.routes import Route
from tutor.engine.graph.state_type import is_state
from tutor.engine.runtime.run_state import EncodedState, PartialStep, RunState

if TYPE_CHECKING:
    from tutor.engine.graph.compiled import CompiledGraph

type Document = dict[str, Any]


class Checkpoint(NamedTuple):
    run_state: RunState
    status: Status
    starts_run: bool
    starts_fork: bool = False
    failure: tuple[str, str | None, str] | None = None  # the error's class name, node and message

    def to_result(self, index: int | None = None) -> Result[Any]:
        return self.run_state.to_result(self.status, index)


def encode_checkpoint(checkpoint: Checkpoint, encoder: Encoder) -> Document:
    run_state, status, starts_run, starts_fork, failure = checkpoint
    run = encode_run_state(run_state, encoder, is_paused=status == "paused")
    document = {"status": status, "starts_run": starts_run, "starts_fork": starts_fork, "run": run}
    return {**document, "failure": failure} if failure else document


def encode_run_state(run_state: RunState, encoder: Encoder, is_paused: bool) -> Document:
    # Read every field before the first call, because a concurrent subgraph may advance.
    state, unedited, partial = (
        run_state.state,
        run_state.unedited_state,
        run_state.partial_step,
    )
    last_tasks, pending = run_state.last_tasks, run_state.pending
    route, pre_routing = run_state.planned_route, run_state.pre_routing
    document: Document = {
        "step": run_state.step,
        "loop_counts": run_state.loop_counts,
        "needs_routing": run_state.needs_routing,
        "last_edges": run_state.last_edges,
        # If a crash or a failure hid the pause from the caller, the resume must still make it.
        "acknowledged": run_state.is_interrupt_acknowledged
        or (run_state.is_interrupted and is_paused),
    }
    document["last_tasks"] = _encode_tasks(last_tasks, encoder)
    document["pending"] = _encode_tasks(pending, encoder)
    document["pre_routing"] = pre_routing and [
        _encode_tasks(pre_routing[0], encoder),
        pre_routing[1],
    ]
    document["state"] = encoder.encode(state, type(state).__name__)
    if route:
        document["planned_route"] = [route.edges, _encode_tasks(route.tasks, encoder)]
    if unedited:
        document["undo_edit"] = create_patch(document["state"], unedited.data)
    if partial:
        operations = {key: value.copy() for key, value in partial.operations.copy().items()}
        document["partial_step"] = {
            "results": encoder.encode(partial.results.copy(), "The result of node "),
            "changes": encoder.encode(partial.changes.copy(), "The change made by node "),
            "operations": encoder.encode(operations, "The run_once result of node "),
            "question": encoder.encode(partial.question, "The question given to pause()"),
            "subgraphs": {
                task_id: encode_run_state(inner, encoder, is_paused)
                for task_id, inner in partial.subgraph_states.copy().items()
            },
        }
    return document


def _encode_tasks(tasks: Sequence[Task], encoder: Encoder) -> list[Any]:
    encoded: list[Any] = []
    for task in tasks:
        if task.send_index is None:
            encoded.append(task.node)
        else:
            data = encoder.encode(
                task.payload, f"The payload sent to {format_node_name(task.node)}"
            )
            encoded.append([task.id, task.node, task.send_index, task.send_count, data])
    return encoded


class CheckpointDecoder:
    """Decodes documents for one graph. A corrupted one raises a built-in error."""

    def __init__(self, graph: CompiledGraph[Any], thread_id: str) -> None:
        self._graph, self._thread_id = graph, thread_id
        subgraphs = [node.subgraph for node in graph.nodes.values() if node.subgraph]
        state_types = [each.state_type for each in [graph, *subgraphs]]
        self._decode = Decoder(state_types).decode
        self._decode_unshared = lambda data: Decoder(state_types).decode(data)

    def decode_checkpoint(self, document: Document, entries: Sequence[Document] = ()) -> Checkpoint:
        """Decode `document`, and add the work that the journal `entries` after it record."""
        if document["status"] not in get_args(Status):
            raise ValueError(f"unknown status {document['status']!r}")
        run_state = self._decode_run_state(document["run"], self._graph)
        if not is_state(run_state.state, self._graph.state_type):
            raise CheckpointError(
                f"Thread {self._thread_id!r} holds {format_type(type(run_state.state))}, and this "
                f"graph works on {self._graph.state_type.__name__}. Use another thread_id for "
                "this graph."
            )
        subgraph_documents: dict[tuple[str, ...], Document] = {}
        for entry in entries:
            self._apply_entry(entry, run_state, subgraph_documents)
        flags = document["starts_run"], document["starts_fork"]
        failure = tuple(document["failure"]) if "failure" in document else None
        return Checkpoint(run_state, document["status"], *flags, failure)

    def _apply_entry(
        self, entry: Document, run_state: RunState, documents: dict[tuple[str, ...], Document]
    ) -> None:
        graph: CompiledGraph[Any] | None = self._graph
        *scope, (task_id, node) = entry["path"]
        for parent_id, parent_node in scope:
            assert run_state.partial_step
            run_state = run_state.partial_step.subgraph_states[parent_id]
            graph = _get_subgraph(graph, parent_node)
        partial = run_state.partial_step or _create_partial_step(run_state, graph)
        if "result" in entry:
            partial.results[task_id] = self._decode(entry["result"])
        elif "changes" in entry:
            partial.changes[task_id] = self._decode(entry["changes"])
        elif "operation" in entry:
            key, result = entry["operation"]
            partial.operations.setdefault(task_id, {})[key] = self._decode(result)
        else:
            path = tuple(task_id for task_id, _ in entry["path"])
            documents[path] = apply_patch(documents.get(path), entry["subgraph"])
            inner = self._decode_run_state(documents[path], _get_subgraph(graph, node))
            partial.subgraph_states[task_id] = inner

    def _decode_run_state(self, document: Document, graph: CompiledGraph[Any] | None) -> RunState:
        run_state = RunState(
            state=self._decode(document["state"]),
            loop_counts=_decode_counts(document["loop_counts"]),
            step=_require_type(document["step"], int),
            last_tasks=self._decode_tasks(document["last_tasks"]),
            needs_routing=document["needs_routing"],
            pending=self._decode_tasks(document["pending"]),
            is_interrupt_acknowledged=document["acknowledged"],
            loaded_state=EncodedState(document["state"], self._decode_unshared),
        )
        if (edges := document["last_edges"]) is not None:
            run_state.last_edges = _decode_edges(edges)
        if pre_routing := document["pre_routing"]:
            pending, counts = pre_routing
            run_state.pre_routing = self._decode_tasks(pending), _decode_counts(counts)
        if route := document.get("planned_route"):
            run_state.planned_route = Route(_decode_edges(route[0]), self._decode_tasks(route[1]))
        if "undo_edit" in document:
            old_state = apply_patch(document["state"], document["undo_edit"])
            run_state.unedited_state = EncodedState(old_state, self._decode_unshared)
        if data := document.get("partial_step"):
            partial = _create_partial_step(run_state, graph)
            partial.results = dict(self._decode(data["results"]))
            partial.changes = dict(self._decode(data["changes"]))
            partial.operations = dict(self._decode(data["operations"]))
            partial.question = self._decode(data["question"])
            nodes = {task.id: task.node for task in run_state.pending}
            for task_id, inner in data["subgraphs"].items():
                subgraph = _get_subgraph(graph, nodes[task_id])
                partial.subgraph_states[task_id] = self._decode_run_state(inner, subgraph)
        return run_state

    def _decode_tasks(self, data: list[Any]) -> list[Task]:
        tasks = []
        for item in _require_type(data, list):
            if type(item) is str:
                tasks.append(Task(item, item))
            else:
                task_id, node, send_index, send_count, payload = item
                node = _require_type(node, str)
                tasks.append(Task(task_id, node, send_index, send_count, self._decode(payload)))
        return tasks


def _create_partial_step(run_state: RunState, graph: CompiledGraph[Any] | None) -> PartialStep:
    tasks = graph.routing_table.select_ready(run_state.pending) if graph else run_state.pending
    run_state.partial_step = PartialStep(tasks)
    return run_state.partial_step


def _get_subgraph(graph: CompiledGraph[Any] | None, name: str) -> CompiledGraph[Any] | None:
    """The graph may have changed since the checkpoint, and its history must still be readable."""
    return graph.nodes[name].subgraph if graph and name in graph.nodes else None


def _decode_edges(data: list[Any]) -> list[Edge]:
    return [(_require_type(source, str), _require_type(target, str)) for source, target in data]


def _decode_counts(data: dict[str, Any]) -> dict[str, int]:
    return {name: _require_type(count, int) for name, count in data.items()}


def _require_type[T](value: Any, cls: type[T]) -> T:
    if type(value) is not cls:
        raise TypeError(f"expected {cls.__name__}, not {value!r:.40}")
    return value
