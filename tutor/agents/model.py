"""The interface of a chat model, and the event that records each call."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Protocol

from tutor.agents.errors import ModelError
from tutor.agents.messages import Message
from tutor.agents.structured import add_schema_instruction
from tutor.agents.tools import Tool, Tools, index_tools
from tutor.engine.events import ModelCall
from tutor.engine.runtime.context import emit_event


class ChatModel(Protocol):
    def reply(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Message:
        """Return the assistant's next message: text, or calls to some of `tools`.

        A model that streams passes each chunk of text to `report(chunk, kind="text")`.
        """
        ...


class RecordedModel(ABC):
    """The base of the built-in models: `reply` takes a schema, and emits a "model_call" event."""

    def reply(
        self, messages: Sequence[Message], tools: Tools = (), *, schema: type | None = None
    ) -> Message:
        """Return the assistant's next message. With `schema`, request JSON that matches it."""
        prompt = _create_prompt(messages, schema)
        return _record_call(prompt, lambda: self.generate_reply(prompt, tools, schema))

    @abstractmethod
    def generate_reply(
        self, messages: Sequence[Message], tools: Tools, schema: type | None
    ) -> Message:
        """Return the reply to `messages`, which already describe `schema`."""


def call_model(
    model: ChatModel, messages: Sequence[Message], tools: Tools = (), *, schema: type | None = None
) -> Message:
    """Call any model that has `reply(messages, tools)`, and record the call in the trace."""
    tool_list = list(index_tools(tools).values())
    if isinstance(model, RecordedModel) and (schema is not None or has_built_in_reply(model)):
        return model.reply(messages, tool_list, schema=schema)
    prompt = _create_prompt(messages, schema)
    return _record_call(prompt, lambda: model.reply(prompt, tool_list))


def has_built_in_reply(model: ChatModel) -> bool:
    """If so, `reply` records its call, and uses no call id that its messages have."""
    return getattr(model.reply, "__func__", None) is RecordedModel.reply


def validate_model(model: object) -> None:
    if isinstance(model, type) or not hasattr(model, "reply"):
        raise ModelError(
            f"{model!r:.80} is not a model. The model comes first, as an object: "
            'ScriptedModel([...]) or OpenAIModel("name").'
        )


def validate_messages(messages: object) -> None:
    if not isinstance(messages, Sequence) or not _are_messages(messages):
        raise ModelError(
            f"`messages` must be a list or tuple of Message, not {messages!r:.80}. Start with "
            'Chat().say("...").messages, or with (Message("user", "..."),), including the last '
            "comma."
        )


def _are_messages(items: Sequence[object]) -> bool:
    # This runs on the whole conversation for each call, and the first test is the faster one.
    return set(map(type, items)) <= {Message} or all(hasattr(item, "role") for item in items)


def _create_prompt(messages: Sequence[Message], schema: type | None) -> list[Message]:
    validate_messages(messages)
    return list(messages) if schema is None else add_schema_instruction(messages, schema)


# A model may wrap another. Only the innermost call is recorded, so that no token counts twice.
_nested_calls: ContextVar[list[object] | None] = ContextVar("nested_calls", default=None)


def _record_call(prompt: list[Message], generate_reply: Callable[[], Message]) -> Message:
    if (siblings := _nested_calls.get()) is not None:
        siblings.append(prompt)
    nested_calls: list[object] = []
    messages, start_time = tuple(prompt), time.perf_counter()

    def emit_call(response: Message | None, error: str | None) -> None:
        if not nested_calls:
            usage = getattr(response, "usage", None)
            call = ModelCall(
                messages=messages,
                response=response,
                input_tokens=usage.input_tokens if usage else None,
                output_tokens=usage.output_tokens if usage else None,
                duration=time.perf_counter() - start_time,
                error=error,
            )
            emit_event("model_call", call)

    token = _nested_calls.set(nested_calls)
    try:
        response = generate_reply()
    except Exception as error:
        emit_call(None, f"{type(error).__name__}: {error}")
        raise
    finally:
        _nested_calls.reset(token)
    emit_call(response, None)
    return response
