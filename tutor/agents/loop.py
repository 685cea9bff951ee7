"""The tool loop: call the model, run the tools it requests, and repeat until it answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, TypedDict, Unpack

from tutor.agents.calls import get_tool, reject_call, try_call
from tutor.agents.errors import ModelError, ToolError
from tutor.agents.messages import Chat, Message, ToolCall, assign_call_ids, waiting_calls
from tutor.agents.model import (
    ChatModel,
    call_model,
    has_built_in_reply,
    validate_messages,
    validate_model,
)
from tutor.agents.policy import Allow, AskFirst, Decision, Deny, Policy, apply_policy
from tutor.agents.state import add_messages, mark_interrupted
from tutor.agents.tools import Tool, Tools, index_tools, validate_timeout
from tutor.engine.errors import GraphValidationError
from tutor.engine.graph.builder import StateGraph
from tutor.engine.graph.compiled import CompiledGraph
from tutor.engine.graph.handles import END, START, Handle
from tutor.engine.runtime.context import pause, run_once

type BeforeModel = Callable[[list[Message], Any], Sequence[Message]]


class LoopOptions(TypedDict, total=False):
    """The options that `tool_agent` passes on to `add_tool_loop`."""

    instructions: str
    ask_first: Tools
    name: str
    before_model: BeforeModel | None
    policy: Policy | None
    get_caller: Callable[[Any], Any] | None
    tool_timeout: float | None


def tool_agent(
    model: ChatModel, tools: Tools, *, state_type: type = Chat, **options: Unpack[LoopOptions]
) -> CompiledGraph[Any]:
    """Return the tool loop as a whole graph. `add_tool_loop` describes the options."""
    graph: StateGraph[Any] = StateGraph(state_type)
    START >> add_tool_loop(graph, model, tools, **options)
    return graph.compile()


def add_tool_loop(
    graph: StateGraph[Any],
    model: ChatModel,
    tools: Tools,
    *,
    instructions: str = "",
    ask_first: Tools = (),
    name: str = "",
    before_model: BeforeModel | None = None,
    policy: Policy | None = None,
    get_caller: Callable[[Any], Any] | None = None,
    tool_timeout: float | None = None,
    then: str = END,
    prefix: str = "",
) -> Handle:
    """Add the loop's nodes to `graph`, and return the handle of the first, "model".

    instructions: the system message of each request.
    ask_first: the tools whose calls pause the run for a person's approval.
    name: the speaker's name on the model's messages.
    before_model(messages, state): returns the messages to send. The state keeps them all.
    policy(call, caller): returns Allow(), Deny(reason) or AskFirst() for each call.
    get_caller(state): returns the identity for `policy` and for `Caller` parameters.
    tool_timeout: the seconds for one call, unless its Tool has a timeout.
    then: the node that follows the model's answer.
    prefix: begins each node's name, so that one graph can hold several loops.
    """
    validate_timeout(tool_timeout)
    tool_list = [
        replace(tool, timeout=tool_timeout) if tool_timeout and not tool.timeout else tool
        for tool in index_tools(tools).values()
    ]
    gate = _CallGate(tool_list, set(index_tools(ask_first)), policy, get_caller)
    _validate_state_type(graph.state_type)
    validate_model(model)
    _validate_hooks(before_model=before_model, policy=policy, get_caller=get_caller)
    system_messages = [Message("system", instructions)] if instructions else []

    def ask_model(state: Any) -> Any:
        if before_model or type(state.messages) is not tuple:  # call_model validates the rest
            validate_messages(state.messages)
        messages: Sequence[Message] = [*system_messages, *state.messages]
        if before_model:
            messages = _apply_before_model(before_model, list(messages), state)
        reply = call_model(model, messages, tool_list)
        if isinstance(reply, Message):  # add_messages explains anything else
            if reply.tool_calls and (before_model or not has_built_in_reply(model)):
                reply = replace(reply, tool_calls=assign_call_ids(reply.tool_calls, state.messages))
            if name:
                reply = replace(reply, name=name)
        return add_messages(state, reply)

    def run_tools(state: Any) -> Any:
        results = [
            _run_call_once(call, partial(gate.answer_call, call, state))
            for call in waiting_calls(state.messages)
        ]
        return add_messages(_restore_results(state), *results)

    # A node of its own, so that no call of a message runs until all of them are decided.
    def request_approval(state: Any) -> Any:
        if calls := gate.get_unapproved_calls(state):
            pause(f"Allow {' and '.join(map(str, calls))}?")
        return state

    def route(state: Any) -> str:
        if gate.get_unapproved_calls(state):
            return approval_node
        return tools_node if waiting_calls(state.messages) else then

    model_node = graph.node(f"{prefix}model", ask_model)
    tools_node = graph.node(f"{prefix}tools", run_tools)
    tools_node >> model_node
    targets = {tools_node: "calls a tool", then: "answers"}
    if gate.ask_first_names or policy:
        approval_node = graph.node(f"{prefix}approval", request_approval)
        approval_node >> tools_node
        targets[approval_node] = "needs a yes"
    graph.conditional_edge(model_node, route, targets)
    return model_node


@dataclass(frozen=True)
class _CallGate:
    """Decides whether each call may run, from `ask_first` and the policy."""

    tools: list[Tool]
    ask_first_names: set[str]
    policy: Policy | None
    get_caller: Callable[[Any], Any] | None

    def __post_init__(self) -> None:
        if unknown_names := self.ask_first_names - {tool.name for tool in self.tools}:
            raise ToolError(
                f"'{min(unknown_names)}' is in ask_first but not among the tools. Add it to both."
            )

    def get_unapproved_calls(self, state: Any) -> list[ToolCall]:
        calls = waiting_calls(state.messages)
        return [call for call in calls if isinstance(self._decide_call(call, state), AskFirst)]

    def answer_call(self, call: ToolCall, state: Any) -> Message:
        # Decided again, as an earlier call of the same message may have changed the decision.
        match self._decide_call(call, state):
            case Deny(reason):
                return reject_call(call, f"Denied by policy. {reason}".strip())
            case AskFirst():
                return reject_call(call, "Not run: this call needs approval. Request it again.")
        return try_call(call, self.tools, caller=self._get_identity(state))

    def _decide_call(self, call: ToolCall, state: Any) -> Decision:
        decision: Decision = Allow()
        if self.policy:
            try:
                # The policy sees the values that the tool would get: 42 where the model wrote "42".
                arguments = get_tool(call, self.tools).parse_arguments(call.arguments)
            except ToolError:
                return Allow()  # try_call returns the same error, and runs nothing
            parsed_call = replace(call, arguments=arguments)
            decision = apply_policy(self.policy, parsed_call, self._get_identity(state))
        if isinstance(decision, Deny):
            return decision
        needs_approval = isinstance(decision, AskFirst) or call.name in self.ask_first_names
        return AskFirst() if needs_approval and not call.approved else Allow()

    def _get_identity(self, state: Any) -> Any:
        return self.get_caller(state) if self.get_caller else None


def _run_call_once(call: ToolCall, answer_call: Callable[[], Message]) -> Message:
    """Checkpoint that `call` has started, and then its result."""
    key = _get_operation_key(call)
    run_once(f"started {key}", lambda: True)
    return run_once(key, answer_call)


def _restore_results(state: Any) -> Any:
    """Correct the answers that a resume's update gave to calls that had already started.

    An update such as `refuse` sees only the state, which gets no result until all calls finish.
    """
    messages = list(state.messages)
    start = next((i for i in reversed(range(len(messages))) if messages[i].tool_calls), None)
    if start is None:
        return state
    calls = {call.id: call for call in messages[start].tool_calls}
    for index, message in enumerate(messages[start:], start):
        if call := calls.get(message.tool_call_id):
            key = _get_operation_key(call)
            if run_once(f"started {key}", lambda: False):  # True only from an earlier attempt
                messages[index] = run_once(key, partial(mark_interrupted, message))
                state = replace(state, messages=tuple(messages))
    return state


def _get_operation_key(call: ToolCall) -> str:
    # The key has the arguments, because a person may edit them before resuming.
    return f"{call.id} {call}"


def _apply_before_model(
    before_model: BeforeModel, messages: list[Message], state: Any
) -> Sequence[Message]:
    result = before_model(messages, state)
    if not isinstance(result, list | tuple) or not all(isinstance(m, Message) for m in result):
        raise ModelError(
            f"before_model must return the list of messages to send, and returned {result!r:.80}."
        )
    return result


def _validate_state_type(state_type: type) -> None:
    if "messages" not in [field.name for field in fields(state_type)]:
        raise GraphValidationError(
            f"A tool loop keeps its conversation in the state. Give {state_type.__name__} the "
            "field `messages: tuple[Message, ...] = ()`."
        )


def _validate_hooks(**hooks: object) -> None:
    for name, hook in hooks.items():
        if hook is not None and not callable(hook):
            raise GraphValidationError(
                f"{name} must be a function, with no () after its name, not {hook!r:.80}."
            )
