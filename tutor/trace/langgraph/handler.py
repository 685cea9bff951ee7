"""The callback handler that passes what LangGraph reports to the recorder of the right run."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple
from uuid import UUID

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.errors import GraphBubbleUp

from tutor.trace.builder import TraceBuilder, create_nested_run
from tutor.trace.error_text import format_error, sanitize_error_text
from tutor.trace.format import ModelCallData, NestedRun, ToolCallData
from tutor.trace.langgraph.internals import Observer
from tutor.trace.langgraph.run import LoopRecorder, TaskRecord
from tutor.trace.langgraph.topology import build_topology, find_subgraph, get_state_type_name


class CallSite(NamedTuple):
    """Where a runnable executes: in a visit, and perhaps in one of its tool calls."""

    record: TaskRecord
    tool_call_index: int | None = None


def _synchronize[F: Callable[..., None]](method: F) -> F:
    """Callbacks arrive on the threads that run the nodes."""

    @wraps(method)
    def call(self: RecordingHandler, *args: Any, **kwargs: Any) -> None:
        with self.builder.lock:
            method(self, *args, **kwargs)

    return call  # type: ignore[return-value]


class RecordingHandler(Observer):
    """Each runnable's execution has a `run_id`. The dicts hold those in progress, by `run_id`."""

    run_inline = True  # in an async run too, so that callbacks keep their order
    raise_error = True  # LangChain would log an error of ours, and the trace would be incomplete
    ignore_chain = False  # read at every event, and the inherited property is slower

    def __init__(self, builder: TraceBuilder) -> None:
        self.builder = builder
        self.top: LoopRecorder | None = None  # set once the run has started
        self._loops: dict[UUID | None, LoopRecorder] = {}
        self._attempts: dict[UUID | None, TaskRecord] = {}
        self._sites: dict[UUID | None, CallSite] = {}
        self._model_calls: dict[UUID, ModelCallData] = {}
        self._tool_calls: dict[UUID, ToolCallData] = {}

    @_synchronize
    def on_loop_loaded(self, loop: Any, graph: Any) -> None:
        run_id = loop.manager.run_id
        if self.top is None:
            self._loops[run_id] = LoopRecorder(self.builder, self.builder.data, loop, graph)
        elif hasattr(graph, "builder") and (site := self._sites.get(run_id)):
            self._loops[run_id] = self._create_child(site, loop, graph)

    @_synchronize
    def on_loop_started(self, loop: Any) -> None:
        if recorder := self._loops.get(loop.manager.run_id):
            self.top = self.top or recorder
            recorder.start()

    @_synchronize
    def on_step_started(self, loop: Any) -> None:
        if recorder := self._loops.get(loop.manager.run_id):
            recorder.start_step()
            self.builder.notify_watcher()

    @_synchronize
    def on_step_finished(self, loop: Any) -> None:
        if recorder := self._loops.get(loop.manager.run_id):
            recorder.finish_step()
            self.builder.notify_watcher()

    def on_route_to_end(self, run_id: UUID) -> None:
        if record := self._attempts.get(run_id):
            record.chose_end = True

    @_synchronize
    def on_chain_start(
        self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **details: Any
    ) -> None:
        if recorder := self._loops.get(parent_run_id):
            # "node:task id" for each level of nesting. The last may be an @task function.
            namespace = details["metadata"].get("langgraph_checkpoint_ns", "").split("|")
            for depth, part in enumerate(reversed(namespace)):
                if record := recorder.find_record(part.rpartition(":")[2]):
                    self._sites[run_id] = CallSite(record)
                    if depth == 0:
                        self._attempts[run_id] = record
                        recorder.start_attempt(record)
                    return
        elif site := self._sites.get(parent_run_id):
            self._sites[run_id] = site

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        self._finish_chain(run_id, outputs, None)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._finish_chain(run_id, None, error)

    def on_retriever_start(self, *args: Any, **details: Any) -> None:
        self.on_chain_start(*args, **details)

    @_synchronize
    def on_chat_model_start(
        self,
        serialized: Any,
        messages: Any,
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        **_: Any,
    ) -> None:
        if site := self._sites.get(parent_run_id):
            self._sites[run_id], visit = site, site.record.visit
            caller = (*site.record.run.callers, visit["node"])
            self._model_calls[run_id] = self.builder.add_model_call(visit, caller, messages[0])

    def on_llm_start(self, serialized: Any, prompts: list[str], **details: Any) -> None:
        self.on_chat_model_start(serialized, [[*map(HumanMessage, prompts)]], **details)

    @_synchronize
    def on_llm_new_token(self, token: Any, *, run_id: UUID, **_: Any) -> None:
        if token and isinstance(token, str) and (site := self._sites.get(run_id)):
            self.builder.add_report(site.record.visit, "text", token)
            self.builder.notify_watcher()

    @_synchronize
    def on_llm_end(self, response: Any, *, run_id: UUID, **_: Any) -> None:
        if call := self._model_calls.pop(run_id, None):
            self._finish_call(run_id, call)
            for generation in response.generations[0][:1]:
                message = getattr(generation, "message", None) or AIMessage(generation.text)
                usage = getattr(message, "usage_metadata", None) or {}
                token_counts = usage.get("input_tokens"), usage.get("output_tokens")
                self.builder.set_response(call, message, *token_counts)

    @_synchronize
    def on_llm_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if call := self._model_calls.pop(run_id, None):
            self._finish_call(run_id, call)
            call["error"] = format_error(error)

    @_synchronize
    def on_tool_start(
        self,
        serialized: Any,
        input_str: str,
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        **details: Any,
    ) -> None:
        if site := self._sites.get(parent_run_id):
            visit, arguments = site.record.visit, details.get("inputs")
            self._tool_calls[run_id] = self.builder.add_tool_call(
                visit,
                details.get("tool_call_id") or "",
                serialized["name"],
                input_str if arguments is None else arguments,
            )
            self._sites[run_id] = CallSite(site.record, len(visit["tool_calls"]) - 1)

    @_synchronize
    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        if call := self._tool_calls.pop(run_id, None):
            self._finish_call(run_id, call)
            if isinstance(output, ToolMessage) and output.status == "error":
                call["error"] = sanitize_error_text(output.text)
            else:
                result = output.content if isinstance(output, ToolMessage) else output
                call["result"] = self.builder.snapshotter.snapshot_value(result)

    @_synchronize
    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if call := self._tool_calls.pop(run_id, None):
            self._finish_call(run_id, call)
            if not isinstance(error, GraphBubbleUp):
                call["error"] = format_error(error)

    @_synchronize
    def on_store_operation(
        self, run_id: UUID, operation: str, arguments: dict[str, Any], result: Any
    ) -> None:
        if site := self._sites.get(run_id):
            if operation == "search":
                value: Any = {item.key: item.value for item in result}
            else:
                value = result.value if result else arguments.get("value")
            namespace = arguments.get("namespace", arguments.get("namespace_prefix", ()))
            key, query = arguments.get("key"), arguments.get("query")
            visit = site.record.visit
            self.builder.add_store_operation(visit, operation, namespace, key, query, value)

    @_synchronize
    def _finish_chain(self, run_id: UUID, output: Any, error: BaseException | None) -> None:
        self._sites.pop(run_id, None)
        if record := self._attempts.pop(run_id, None):
            record.run.finish_attempt(record, output, error)
            self.builder.notify_watcher()
        elif recorder := self._loops.pop(run_id, None):
            recorder.finish(error)

    def _finish_call(self, run_id: UUID, call: ModelCallData | ToolCallData) -> None:
        del self._sites[run_id]
        call["duration"] = round(self.builder.get_time() - call["start"], 6)

    def _create_child(self, site: CallSite, loop: Any, graph: Any) -> LoopRecorder:
        """A node's first run of its subgraph is drawn inside it. Any other is a nested run."""
        record, builder = site.record, self.builder
        visit, outer = record.visit, record.run
        spec = outer.edge_index.nodes.get(visit["node"], {"name": visit["node"]})
        is_inner = (
            "graph" in spec
            and not any(child.inner_of for child in record.children)
            and find_subgraph(outer.graph, visit["node"]).builder is graph.builder
        )
        topology = spec["graph"] if is_inner else build_topology(graph, builder.snapshotter.secrets)
        data: NestedRun = create_nested_run(topology, get_state_type_name(graph))
        if site.tool_call_index is not None:
            data["tool_call"] = site.tool_call_index
        child = LoopRecorder(builder, data, loop, graph)
        child.callers = (*outer.callers, visit["node"])
        if is_inner:
            child.inner_of = visit, outer.steps.state
        else:
            visit.setdefault("runs", []).append(data)
        record.children.append(child)
        return child
