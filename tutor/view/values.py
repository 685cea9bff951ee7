"""A trace's values, truncated to what a page can show."""

import json
from collections.abc import Sized
from itertools import islice
from typing import Any

from tutor.trace.format import Changes
from tutor.view.markup import format_count, sanitize_text, truncate_text

MAX_TEXT_LENGTH = 5_000
MAX_ITEMS = 500
MAX_DEPTH = 12
MAX_SAFE_INTEGER = 2**53  # JavaScript rounds integers above this
MAX_SUMMARY_ITEMS = 20


def limit_text(text: str) -> str:
    if len(text) <= MAX_TEXT_LENGTH:
        return sanitize_text(text)
    omitted = format_count(len(text) - MAX_TEXT_LENGTH, "more character")
    return f"{sanitize_text(text[:MAX_TEXT_LENGTH])}… ({omitted} omitted)"


def limit_value(value: Any, depth: int = 0) -> Any:
    """Return a bounded copy that marks its omissions, and that JavaScript shows as Python does."""
    if isinstance(value, str):
        return limit_text(value)
    if value is None or (isinstance(value, int) and abs(value) <= MAX_SAFE_INTEGER):
        return value
    if isinstance(value, int) and value.bit_length() > MAX_TEXT_LENGTH:
        return {"$repr": "(a very large integer omitted)"}
    if not isinstance(value, (list, dict)):  # `list | dict` would be built again for each value
        return {"$repr": limit_text(repr(value))}
    if depth >= MAX_DEPTH:
        return {"$repr": "(deeper values omitted)"}
    if isinstance(value, list):
        items = [limit_value(item, depth + 1) for item in value[:MAX_ITEMS]]
        return [*items, _mark_omitted_items(value)] if len(value) > MAX_ITEMS else items
    fields = {
        limit_text(str(key)): limit_value(item, depth + 1)
        for key, item in islice(value.items(), MAX_ITEMS)
    }
    return fields | {"…": _mark_omitted_items(value)} if len(value) > MAX_ITEMS else fields


def limit_changes(changes: Changes, depth: int = 0) -> Changes:
    limited: Changes = {}
    for key, change in changes.items():
        name = limit_text(str(key))
        if "set" in change:
            limited[name] = {"set": limit_value(change["set"], depth + 1)}
        elif "append" in change:
            limited[name] = {"append": limit_value(change["append"], depth + 1)}
        elif "fields" not in change:
            limited[name] = {"drop": True}
        elif depth + 1 < MAX_DEPTH:
            limited[name] = {"fields": limit_changes(change["fields"], depth + 1)}
    return limited


def summarize_value(value: Any, max_length: int = 70) -> str:
    """Format a result of `limit_value` on one line, in Python's notation."""
    if isinstance(value, str):
        return json.dumps(truncate_text(value, max_length), ensure_ascii=False)
    if isinstance(value, list):
        items = (summarize_value(item, max_length) for item in value[:MAX_SUMMARY_ITEMS])
        return truncate_text(f"[{', '.join(items)}]", max_length)
    if isinstance(value, dict):
        return truncate_text(_summarize_dict(value, max_length), max_length)
    return str(value)


def summarize_call(name: object, arguments: Any, max_length: int = 70) -> str:
    """Return text such as `find_order(number=42)`. `arguments` is a result of `limit_value`."""
    if isinstance(arguments, dict):
        items = islice(arguments.items(), MAX_SUMMARY_ITEMS)
        arguments = ", ".join(f"{key}={summarize_value(item, max_length)}" for key, item in items)
    return f"{truncate_text(str(name), max_length)}({truncate_text(str(arguments), max_length)})"


def is_message(value: dict[str, Any]) -> bool:
    return "content" in value and ("role" in value or "$type" in value)


def _mark_omitted_items(container: Sized) -> dict[str, str]:
    return {"$repr": f"({format_count(len(container) - MAX_ITEMS, 'more item')} omitted)"}


def _summarize_dict(value: dict[str, Any], max_length: int) -> str:
    if "$repr" in value:
        return str(value["$repr"])
    if value.get("type") == "tool_call" and {"name", "args"} <= value.keys():  # LangChain's
        return summarize_call(value["name"], value["args"], max_length)
    if is_message(value):
        return _summarize_message(value, max_length)
    fields = [
        (key, summarize_value(item, max_length))
        for key, item in islice(value.items(), MAX_SUMMARY_ITEMS)
        if key != "$type"
    ]
    if "$type" in value:
        return f"{value['$type']}({', '.join(f'{key}={text}' for key, text in fields)})"
    return "{" + ", ".join(f"{summarize_value(key)}: {text}" for key, text in fields) + "}"


def _summarize_message(message: dict[str, Any], max_length: int) -> str:
    speaker, calls = message.get("role") or message.get("$type"), message.get("tool_calls")
    if message.get("name"):
        speaker = f"{message['name']} ({speaker})"
    if calls and isinstance(calls, list) and all(isinstance(call, dict) for call in calls):
        return f"{speaker} calls {', '.join(str(call.get('name', 'a tool')) for call in calls)}"
    return f"{speaker}: {summarize_value(message['content'], max_length)}"
