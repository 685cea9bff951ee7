"""LangChain's messages as plain data that a person can edit."""

from typing import Any

lazy from langchain_core.messages import messages_from_dict


def is_message_list(value: Any) -> bool:
    """Decided without importing LangChain, which is an extra."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(type(item).__module__.startswith("langchain_core.messages") for item in value)
    )


def dump_messages(messages: list[Any]) -> list[dict[str, Any]]:
    return [
        {"type": message.type, "content": message.content}
        | {name: value for name, value in message.model_dump().items() if value}
        for message in messages
    ]


def load_messages(items: Any) -> list[Any]:
    return messages_from_dict([{"type": item["type"], "data": item} for item in items])
