"""Updates of any state that has a `messages` field."""

from dataclasses import replace
from typing import Any

from tutor._core.redaction import redact_secrets
from tutor.agents.errors import ModelError
from tutor.agents.messages import Message, ToolCall, waiting_calls

_REFUSAL = "Refused by a person."


def add_messages[S](state: S, *messages: Message) -> S:
    """Return a copy of `state` with `messages` appended."""
    for message in messages:
        _validate_message(message)
    old: Any = state
    return replace(old, messages=(*old.messages, *map(_redact_message, messages)))  # type: ignore[no-any-return]


def approve[S](state: S, call_id: str | None = None) -> S:
    """An update for `resume`: allow every waiting call, or only the one with `call_id`."""
    selected = _select_calls(state, call_id)
    if not selected:
        return state
    old: Any = state
    messages = list(old.messages)
    # An approval applies to the newest request only.
    index = max(index for index, message in enumerate(messages) if message.tool_calls)
    calls = [replace(c, approved=True) if c in selected else c for c in messages[index].tool_calls]
    messages[index] = replace(messages[index], tool_calls=tuple(calls))
    return replace(old, messages=tuple(messages))  # type: ignore[no-any-return]


def refuse[S](state: S, reason: str = "", call_id: str | None = None) -> S:
    """An update for `resume`: reject every waiting call, or one. The model reads `reason`."""
    text = f"{_REFUSAL} {reason}".strip()
    calls = _select_calls(state, call_id)
    return add_messages(state, *(Message("tool", text, tool_call_id=call.id) for call in calls))


def mark_interrupted(result: Message) -> Message:
    """If `result` is a refusal, add that its call had started. Any other result is unchanged."""
    if not result.content.startswith(_REFUSAL):
        return result
    warning = "This call was interrupted, so it may or may not have taken effect."
    return replace(result, content=f"{warning} It was not repeated. {result.content}")


def _select_calls(state: Any, call_id: str | None) -> list[ToolCall]:
    # No match is not an error: `resume` also applies its update to a subgraph's parent.
    return [call for call in waiting_calls(state.messages) if call_id in (None, call.id)]


def _redact_message(message: Message) -> Message:
    """A user's own loop may quote an error that contains an API key."""
    content = redact_secrets(message.content)
    return message if content == message.content else replace(message, content=content)


def _validate_message(message: object) -> None:
    if not isinstance(message, Message):
        raise ModelError(
            f"add_messages takes messages, and got a {type(message).__name__}. Create one, such "
            'as Message("tool", "the text", tool_call_id=request.id).'
        )
    if message.role not in ("system", "developer", "user", "assistant", "tool"):
        raise ModelError(
            'The first argument of Message is its role: "system", "user", "assistant" or "tool", '
            f"not {message.role!r:.60}. The text comes second."
        )
    if not isinstance(message.content, str):
        raise ModelError(
            f"A message holds text, not a {type(message.content).__name__}. Wrap it in str()."
        )
    if isinstance(message.tool_calls, str):
        raise ModelError(
            "The third argument of Message is tool_calls, and this one is a str. To answer a "
            'call, pass its id by keyword: Message("tool", "the text", tool_call_id=request.id).'
        )
