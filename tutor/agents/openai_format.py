"""The Chat Completions wire format: encoding a request, and decoding a streamed reply.

`provider` identifies a server. Its provider fields return only to it, as others may reject them.
"""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tutor.agents.errors import ModelError
from tutor.agents.messages import Message, ToolCall, Usage, assign_call_ids
from tutor.agents.structured import get_json_schema
from tutor.agents.tools import Tool
from tutor.engine.runtime.context import report

# Required back by Gemini, DeepSeek and OpenRouter, in that order.
_PROVIDER_FIELD_NAMES = "extra_content", "reasoning_content", "reasoning_details"

_LENGTH_ADVICE = "It reached a token limit. Raise max_tokens, or send fewer messages."
_SERVER_ADVICE = "The server stopped it. Try again."
_ADVICE_BY_INCOMPLETE_FINISH_REASON = {
    "length": _LENGTH_ADVICE,
    "model_length": _LENGTH_ADVICE,
    "content_filter": "The server's content filter stopped it. Reword the request.",
    "abort": _SERVER_ADVICE,
    "error": _SERVER_ADVICE,
    "insufficient_system_resource": _SERVER_ADVICE,
}


def encode_tool(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def encode_schema(schema: type) -> dict[str, Any]:
    # Not "strict", which rejects optional fields. parse_reply validates the reply.
    name = _encode_name(getattr(schema, "__name__", "reply"))
    return {"type": "json_schema", "json_schema": {"name": name, "schema": get_json_schema(schema)}}


def encode_message(message: Message, provider: str) -> dict[str, Any]:
    data: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.name and message.role != "tool":
        data["name"] = _encode_name(message.name)
    if message.tool_call_id:
        data["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        data["tool_calls"] = [_encode_call(call, provider) for call in message.tool_calls]
    return data | dict((message.provider_fields or {}).get(provider, {}))


def _encode_call(call: ToolCall, provider: str) -> dict[str, Any]:
    # Local servers parse the history, and would reject their own model's invalid JSON.
    arguments = json.dumps(call.arguments if isinstance(call.arguments, dict) else {})
    function = {"name": call.name, "arguments": arguments}
    provider_fields = (call.provider_fields or {}).get(provider, {})
    return {"id": call.id, "type": "function", "function": function, **provider_fields}


def _encode_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


@dataclass
class _PartialCall:
    """A tool call that is still arriving in chunks."""

    id: str = ""
    name: str = ""
    arguments: str = ""
    provider_fields: dict[str, Any] = field(default_factory=dict)


def decode_stream(chunks: Iterable[Any], history: Sequence[Message], provider: str) -> Message:
    """Assemble a reply, and report its text as it arrives. An incomplete reply is an error."""
    texts: list[str] = []
    partial_calls: list[_PartialCall] = []
    partial_calls_by_index: dict[int | None, _PartialCall] = {}
    provider_fields: dict[str, Any] = {}
    finish_reason = usage = None
    for chunk in chunks:
        usage = _decode_usage(chunk.usage) or usage
        for choice in (chunk.choices or [])[:1]:
            finish_reason = finish_reason or choice.finish_reason
            if choice.delta is None:
                continue
            if text := choice.delta.content or choice.delta.refusal:
                texts.append(text)
                report(text, kind="text")
            _merge_provider_fields(provider_fields, choice.delta)
            for delta in choice.delta.tool_calls or []:
                partial = partial_calls_by_index.get(delta.index)
                # Some servers give every call the same index, and only the ids differ.
                if partial is None or (delta.id and delta.id != partial.id):
                    partial = partial_calls_by_index[delta.index] = _PartialCall(delta.id or "")
                    partial_calls.append(partial)
                _merge_provider_fields(partial.provider_fields, delta)
                if delta.function:
                    partial.name = partial.name or delta.function.name or ""
                    partial.arguments += delta.function.arguments or ""
    if not finish_reason:
        raise ModelError("The stream ended early, or base_url is not a chat server. Try again.")
    if advice := _ADVICE_BY_INCOMPLETE_FINISH_REASON.get(finish_reason):
        raise ModelError(f"The reply is incomplete (finish_reason={finish_reason!r}). {advice}")
    return Message(
        "assistant",
        "".join(texts),
        assign_call_ids([_decode_call(partial, provider) for partial in partial_calls], history),
        usage=usage,
        provider_fields={provider: provider_fields} if provider_fields else None,
    )


def _decode_usage(usage: Any) -> Usage | None:
    if usage is None or usage.prompt_tokens is None or usage.completion_tokens is None:
        return None
    return Usage(usage.prompt_tokens, usage.completion_tokens)


def _merge_provider_fields(merged: dict[str, Any], delta: Any) -> None:
    for name in _PROVIDER_FIELD_NAMES:
        if (value := getattr(delta, name, None)) is not None:
            is_chunk = name in merged and isinstance(value, str | list)
            merged[name] = merged[name] + value if is_chunk else value


def _decode_call(partial: _PartialCall, provider: str) -> ToolCall:
    arguments: Any = None
    with suppress(ValueError):
        arguments = json.loads(partial.arguments.strip() or "{}")
    return ToolCall(
        partial.id,
        partial.name,
        arguments if isinstance(arguments, dict) else partial.arguments,
        provider_fields={provider: partial.provider_fields} if partial.provider_fields else None,
    )
