"""The trace format: one run as JSON data.

Version 2 only adds optional keys, so a version 1 trace is also a valid version 2 trace.
All times are seconds since the recording began.
"""

from typing import Any, Literal, NotRequired, TypedDict

VERSION = 2

# A state as JSON. An object with fields becomes {"$type": "Message", "role": ...}, and a value
# that JSON cannot represent becomes {"$repr": "nan"}. A message has "name" if its speaker is named.
State = dict[str, Any]

# The change to one value. It has exactly one key: {"set": new value}, {"append": the suffix added
# to a list or string}, {"fields": Changes inside a dict} or {"drop": True}.
Change = dict[str, Any]
Changes = dict[str, Change]

# [source, target]. A graph's terminals are named "__start__" and "__end__".
Edge = list[str]


class NodeSpec(TypedDict):
    name: str
    label: NotRequired[str]  # drawn instead of the name
    source: NotRequired[str]
    router_source: NotRequired[str]
    defer: NotRequired[bool]
    max_count: NotRequired[int]  # marks a Loop node
    graph: NotRequired[Topology]  # marks a subgraph


class EdgeSpec(TypedDict):
    source: str
    target: str
    # route: a router's target. jump, then: a Loop's two edges. undeclared: observed in the run.
    kind: Literal["plain", "route", "jump", "then", "undeclared"]
    label: NotRequired[str]


class Topology(TypedDict):
    nodes: list[NodeSpec]  # without the terminals
    edges: list[EdgeSpec]


class Report(TypedDict):
    at: float
    kind: Literal["progress", "text"]  # text: a chunk of a model's streamed response
    value: Any


class PromptData(TypedDict):
    """The messages of one model call, as a difference from an earlier call's."""

    base: NotRequired[int]  # the index of an earlier item of TraceData["prompts"]
    # In order: a message, or [start, stop] for that slice of the base's messages.
    parts: list[dict[str, Any] | list[int]]


class ModelCallData(TypedDict):
    start: float
    duration: float
    prompt: int  # an index into TraceData["prompts"]
    response: NotRequired[dict[str, Any]]  # a message; absent if the call failed
    input_tokens: NotRequired[int]  # absent if the model did not report it
    output_tokens: NotRequired[int]
    error: NotRequired[str]


class ToolCallData(TypedDict):
    start: float
    duration: float
    id: str  # the id in the model's request, or ""
    name: str
    arguments: Any
    result: NotRequired[Any]  # absent if the call failed or paused
    error: NotRequired[str]


class StoreOperationData(TypedDict):
    """One read or write of a long-term store."""

    at: float
    operation: Literal["get", "search", "put", "delete"]
    namespace: list[str]
    key: NotRequired[str]  # absent for a search
    query: NotRequired[str]
    # get: the value read, or None. put: the value written. search: {key: value} of the results.
    value: NotRequired[Any]


class SendData(TypedDict):
    """The Send that created a task."""

    payload: Any
    index: int  # from 0, among the Sends to this node in this step
    count: int


class FailedAttempt(TypedDict):
    start: float
    end: float
    error: str


class Visit(TypedDict):
    """One execution of a node."""

    node: str
    start: float
    end: NotRequired[float]  # absent while it runs, and if it never finished
    reports: NotRequired[list[Report]]
    count: NotRequired[int]  # a Loop's passes so far
    exhausted: NotRequired[bool]  # the Loop reached its max_count here
    error: NotRequired[str]
    cached: NotRequired[bool]  # LangGraph's cache had the result, so the function did not run
    inner: NotRequired[Inner]
    send: NotRequired[SendData]
    retries: NotRequired[list[FailedAttempt]]  # the attempts before the last one
    model_calls: NotRequired[list[ModelCallData]]
    tool_calls: NotRequired[list[ToolCallData]]
    store_operations: NotRequired[list[StoreOperationData]]
    runs: NotRequired[list[NestedRun]]
    # What was not observed. route: the step may lack edges from this node. time: start and end
    # are placeholders. calls: it may have made calls and retries that are not listed.
    unknown: NotRequired[list[Literal["route", "time", "calls"]]]


class Step(TypedDict):
    visits: list[Visit]  # several if nodes ran in parallel; Send can repeat a node
    changes: Changes  # from the state after the previous step and its edits
    arrows: list[Edge]  # the edges taken after the step
    unfinished: NotRequired[bool]  # still running, or it failed or paused midway
    paused: NotRequired[bool]  # in a joined trace: the run paused here and was resumed


class EditData(TypedDict):
    """A change made to the state from outside the graph, at a pause or fork."""

    step: int  # it applies after this step and before the next; 0 is the input
    changes: Changes
    arrows: NotRequired[list[Edge]]  # those of the step's edges that were taken after the edit
    # Nobody made this change: the checkpoint lacked an earlier change in place.
    restored: NotRequired[bool]


class RunData(TypedDict):
    """The keys that a run has at every level of nesting."""

    entry: list[Edge]  # the edges taken before the first step
    steps: list[Step]  # numbered from 1 everywhere; step 0 is the input
    edits: NotRequired[list[EditData]]  # in order
    # route: `entry` may lack edges, as when routers chose again during an edit before the resume.
    unknown: NotRequired[list[Literal["route"]]]


class Inner(RunData):
    """The run of a subgraph that is drawn inside its node."""

    changes: Changes  # from the outer state before the step to the subgraph's input


class NestedRun(RunData):
    """The run of a graph that a tool or a node's own code invoked."""

    graph: Topology
    state_type: str
    input: State
    ending: Ending
    tool_call: NotRequired[int]  # the index in the visit's tool_calls of the call that invoked it


class Ending(TypedDict):
    kind: Literal["finished", "paused", "failed", "running"]
    message: NotRequired[str]
    error: NotRequired[str]  # the error's class name
    node: NotRequired[str]  # the node that failed
    next: NotRequired[list[str]]  # the nodes that a resume would run
    question: NotRequired[Any]  # the value given to pause() or interrupt()
    findings: NotRequired[list[list[str | None]]]  # the error's [code, node] pairs


class Notice(TypedDict):
    """A mistake that did not stop the run, such as a list changed in place."""

    step: int
    message: str


class TraceData(RunData):
    version: int
    graph: Topology
    state_type: str
    input: State
    limit: int | None  # the step limit
    ending: Ending
    notices: list[Notice]
    truncated: NotRequired[bool]  # a value exceeded a limit, past which no change is observed
    unedited: NotRequired[bool]  # it resumed from a checkpoint that nobody had edited
    prompts: NotRequired[list[PromptData]]  # of all model calls, nested runs included
