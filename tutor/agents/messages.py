"""A conversation is a tuple of messages, so that a frozen state can hold it.

Checkpoints store this module's path and the field names of its classes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tutor.agents.errors import ModelError


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool. The model itself never runs anything."""

    id: str
    name: str
    # Real models sometimes write invalid JSON. It is kept as a str, and answered with an error.
    arguments: dict[str, Any] | str = field(default_factory=dict)
    approved: bool = False  # set by a person through approve(), never by a model
    provider_fields: dict[str, Any] | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        if isinstance(self.arguments, str):
            return f"{self.name}({self.arguments})"
        return f"{self.name}({', '.join(f'{k}={v!r}' for k, v in self.arguments.items())})"


@dataclass(frozen=True)
class Usage:
    """The token counts that a model reported for one call."""

    input_tokens: int
    output_tokens: int

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()  # what an assistant requests
    tool_call_id: str = ""  # the call that a tool message answers
    name: str = field(default="", kw_only=True, metadata={"omit_default": True})  # the speaker
    # repr=False keeps these two out of a state's JSON in a trace.
    usage: Usage | None = field(default=None, kw_only=True, repr=False, compare=False)
    # Opaque data that a model needs back in later requests, keyed by the model that wrote it.
    provider_fields: dict[str, Any] | None = field(
        default=None, kw_only=True, repr=False, compare=False
    )


@dataclass(frozen=True)
class Chat:
    """The smallest state for an agent. Any frozen dataclass with `messages` also works."""

    messages: tuple[Message, ...] = ()

    def say(self, text: str) -> Chat:
        """Return a copy with one more user message."""
        return Chat((*self.messages, Message("user", text)))


def waiting_calls(messages: Sequence[Message]) -> list[ToolCall]:
    """Return the calls in the model's newest message that have no result yet."""
    if hasattr(messages, "messages"):
        raise ModelError(
            f"waiting_calls takes the messages, and got a {type(messages).__name__}. Write "
            "waiting_calls(chat.messages)."
        )
    answered_ids = set()
    for message in reversed(messages):
        if message.role != "tool":
            return [call for call in message.tool_calls if call.id not in answered_ids]
        answered_ids.add(message.tool_call_id)
    return []


def assign_call_ids(
    calls: Iterable[ToolCall], history: Sequence[Message], previous_count: int = 0
) -> tuple[ToolCall, ...]:
    """Replace each id that is empty or already used, as results and approvals match by id.

    New ids are numbered after `previous_count`, or after the calls in `history` if that is more.
    """
    used_ids = {call.id for message in history for call in message.tool_calls}
    used_ids.update([message.tool_call_id for message in history if message.tool_call_id])
    number = max(previous_count, len(used_ids))
    assigned = []
    for call in calls:
        call_id = call.id
        while not call_id or call_id in used_ids:
            number += 1
            call_id = f"call_{number}"
        used_ids.add(call_id)
        assigned.append(call if call_id == call.id else replace(call, id=call_id))
    return tuple(assigned)
