"""Building trace data. The recorders of both engines share this."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from time import perf_counter
from typing import Any

from tutor._core.redaction import Secrets, find_secrets, redact_json, redact_secrets
from tutor.engine.errors import ConfigError
from tutor.trace.diff import diff
from tutor.trace.error_text import sanitize_error_text
from tutor.trace.format import (
    VERSION,
    Ending,
    Inner,
    ModelCallData,
    NestedRun,
    RunData,
    State,
    Step,
    StoreOperationData,
    ToolCallData,
    Topology,
    TraceData,
    Visit,
)
from tutor.trace.notices import find_uneven_joins
from tutor.trace.prompts import MAX_MESSAGE_COUNT, PromptEncoder
from tutor.trace.replay import walk_visits
from tutor.trace.snapshot import MAX_VALUE_COUNT, Snapshotter
from tutor.trace.trace import Trace

Watcher = Callable[[TraceData], None]


def create_nested_run(topology: Topology, state_type: str) -> NestedRun:
    return {
        "graph": topology,
        "state_type": state_type,
        "input": {},
        "entry": [],
        "steps": [],
        "ending": {"kind": "running"},
    }


def mark_unknown(data: Any, *aspects: str) -> None:
    """`data` is a Visit or a run."""
    data["unknown"] = list(dict.fromkeys([*data.get("unknown", ()), *aspects]))


def select_run[T](runs: list[T], index: int) -> T:
    if type(index) is not int or index not in range(-len(runs), len(runs)):
        raise ConfigError(
            f"run={index!r} is not the index of a run: this thread has {len(runs)}. The first is "
            "run=0, and the latest is run=-1."
        )
    return runs[index]


class RunBuilder:
    """Appends steps and edits to one run, and computes their changes from snapshots."""

    def __init__(self, data: RunData, state: State) -> None:
        self.data = data
        self.state = state  # the latest snapshot
        self._state_before_step = state

    @classmethod
    def create_inner(cls, visit: Visit, outer_state: State, state: State) -> RunBuilder:
        inner: Inner = {"changes": diff(outer_state, state), "entry": [], "steps": []}
        visit["inner"] = inner
        return cls(inner, state)

    @property
    def unfinished_step(self) -> Step | None:
        steps = self.data["steps"]
        return steps[-1] if steps and "unfinished" in steps[-1] else None

    def start_step(self, visits: list[Visit]) -> None:
        if self.data["steps"]:
            self._state_before_step = self.state
        step: Step = {"visits": visits, "changes": {}, "arrows": [], "unfinished": True}
        self.data["steps"].append(step)

    def set_state(self, state: State) -> None:
        """Credit the new state to the latest step or, before any step, to the first."""
        self.state = state
        if self.data["steps"]:
            self.data["steps"][-1]["changes"] = diff(self._state_before_step, state)

    def finish_step(self, state: State) -> None:
        self.set_state(state)
        del self.data["steps"][-1]["unfinished"]

    def add_edge(self, source: str, target: str) -> None:
        edges = self.data["steps"][-1]["arrows"] if self.data["steps"] else self.data["entry"]
        if [source, target] not in edges:
            edges.append([source, target])
            for edit in self.data.get("edits", [])[-1:]:
                if edit["step"] == len(self.data["steps"]):
                    edit.setdefault("arrows", []).append([source, target])

    def add_edit(self, state: State) -> None:
        if changes := diff(self.state, state):
            edits = self.data.setdefault("edits", [])
            edits.append({"step": len(self.data["steps"]), "changes": changes})
            self.state = self._state_before_step = state


class TraceBuilder:
    """Owns the data of one trace. Nodes run on several threads, so callers hold `lock`."""

    def __init__(self, snapshotter: Snapshotter, watch: Watcher | None = None) -> None:
        self.data: TraceData = {
            "version": VERSION,
            "graph": {"nodes": [], "edges": []},
            "state_type": "",
            "input": {},
            "limit": None,
            "entry": [],
            "steps": [],
            "ending": {"kind": "running"},
            "notices": [],
        }
        self.snapshotter = snapshotter
        self.lock = threading.RLock()
        self._watch = watch
        self._prompt_encoder = PromptEncoder([])
        self._notice_keys: set[Hashable] = set()
        self._start_time = perf_counter()

    def get_time(self, seconds_ago: float = 0) -> float:
        return round(max(perf_counter() - self._start_time - seconds_ago, 0.0), 6)

    def notify_watcher(self) -> None:
        if self._watch:
            self._watch(self.data)

    def add_notice(self, message: str, key: Hashable = None) -> None:
        """Add the notice, unless an earlier one had the same `key` or, by default, message."""
        if (key or message) not in self._notice_keys:
            self._notice_keys.add(key or message)
            step = len(self.data["steps"])
            self.data["notices"].append({"step": step, "message": sanitize_error_text(message)})

    def add_report(self, visit: Visit, kind: Any, value: Any) -> None:
        json = self.snapshotter.snapshot_value(value)
        visit.setdefault("reports", []).append({"at": self.get_time(), "kind": kind, "value": json})

    def add_model_call(
        self, visit: Visit, caller: Hashable, messages: Sequence[Any], duration: float = 0
    ) -> ModelCallData:
        """Calls by one `caller` share a conversation. `duration` is the time elapsed so far."""
        messages = tuple(messages[:MAX_MESSAGE_COUNT])
        max_value_count = MAX_VALUE_COUNT * (1 + len(messages))
        prompt = self.snapshotter.snapshot_value(messages, max_value_count=max_value_count)
        if set(map(type, prompt)) - {dict}:
            prompt = [*map(_wrap_message, prompt)]
        call: ModelCallData = {
            "start": self.get_time(duration),
            "duration": round(float(duration), 6),
            "prompt": self._prompt_encoder.add_prompt(caller, prompt),
        }
        self.data["prompts"] = self._prompt_encoder.prompts
        visit.setdefault("model_calls", []).append(call)
        return call

    def set_response(
        self, call: ModelCallData, response: Any, input_tokens: Any, output_tokens: Any
    ) -> None:
        call["response"] = _wrap_message(self.snapshotter.snapshot_value(response))
        if input_tokens is not None:
            call["input_tokens"] = int(input_tokens)
        if output_tokens is not None:
            call["output_tokens"] = int(output_tokens)

    def add_tool_call(
        self, visit: Visit, call_id: str, name: str, arguments: Any, duration: float = 0
    ) -> ToolCallData:
        snapshot = self.snapshotter.snapshot_value
        call: ToolCallData = {
            "start": self.get_time(duration),
            "duration": round(float(duration), 6),
            "id": snapshot(str(call_id)),
            "name": snapshot(str(name)),
            "arguments": snapshot(arguments),
        }
        visit.setdefault("tool_calls", []).append(call)
        return call

    def add_store_operation(
        self,
        visit: Visit,
        operation: Any,
        namespace: Iterable[str],
        key: str | None,
        query: str | None,
        value: Any,
    ) -> None:
        snapshot = self.snapshotter.snapshot_value
        data: StoreOperationData = {
            "at": self.get_time(),
            "operation": operation,
            "namespace": snapshot([*map(str, namespace)]),
        }
        if key is not None:
            data["key"] = snapshot(str(key))
        if query is not None:
            data["query"] = snapshot(str(query))
        if operation != "delete":
            data["value"] = snapshot(value)
        visit.setdefault("store_operations", []).append(data)

    def build(self, ending: Ending) -> Trace:
        data, secrets = self.data, find_secrets()
        data["ending"] = ending
        if self.snapshotter.has_truncated:
            data["truncated"] = True
        data["notices"] += find_uneven_joins(data)
        for _, visit in walk_visits(data) if secrets else ():
            _redact_streamed_text(visit, secrets)
        if secrets != self.snapshotter.secrets:  # a node has set a variable during the run
            data = redact_json(data, secrets)
        return Trace(data)


def _wrap_message(json: Any) -> dict[str, Any]:
    return json if isinstance(json, dict) else {"content": json}


def _redact_streamed_text(visit: Visit, secrets: Secrets) -> None:
    """Merge the chunks of a streamed response if a secret spans several of them."""
    chunks = [
        report
        for report in visit.get("reports", ())
        if report["kind"] == "text" and isinstance(report["value"], str)
    ]
    text = "".join(chunk["value"] for chunk in chunks)
    if (redacted := redact_secrets(text, secrets)) != text:
        for chunk in chunks:
            chunk["value"] = ""
        chunks[-1]["value"] = redacted
