"""Snapshots in which LangChain's messages have the same JSON as ours."""

from typing import Any

from langchain_core.messages import BaseMessage

from tutor.trace.format import State
from tutor.trace.snapshot import Snapshotter

_ROLES = {"human": "user", "ai": "assistant", "AIMessageChunk": "assistant"}
# Types of content blocks. Providers also spell them as in "image_url" and "input_audio".
_ATTACHMENT_KINDS = "image", "audio", "video", "file", "document", "media"


def _format_blocks(message: BaseMessage) -> str:
    """Return the text of a message's content blocks, with a placeholder for each attachment."""
    block_types = [str(block.get("type")) for block in message.content if isinstance(block, dict)]
    placeholders = [
        f"[{kind} not recorded]"
        for block_type in block_types
        for kind in _ATTACHMENT_KINDS
        if kind in (block_type, block_type.removeprefix("input_"), block_type.removesuffix("_url"))
    ]
    return "\n".join(filter(None, [str(message.text), *placeholders]))


class LangChainSnapshotter(Snapshotter):
    def convert_fields(self, record: Any) -> State:
        if BaseMessage not in type(record).__mro__:  # isinstance is slow on pydantic's classes
            return super().convert_fields(record)
        fields, convert = vars(record), self.convert  # so is getattr of a missing field
        content = fields["content"]
        self._watch_items(content)
        calls = [
            *self._watch_items(fields.get("tool_calls")),
            *self._watch_items(fields.get("invalid_tool_calls")),
        ]
        json = {
            "$type": "Message",
            "role": _ROLES.get(fields["type"]) or convert(fields.get("role", fields["type"])),
            "content": convert(content if isinstance(content, str) else _format_blocks(record)),
            "tool_calls": [
                {
                    "$type": "ToolCall",
                    "id": convert(call["id"] or ""),
                    "name": convert(call["name"] or ""),
                    "arguments": convert(call["args"]),
                    "approved": False,
                }
                for call in calls
            ],
            "tool_call_id": convert(fields["tool_call_id"]) if "tool_call_id" in fields else "",
        }
        if fields["name"] and "tool_call_id" not in fields:  # a ToolMessage's name is the tool's
            json["name"] = convert(fields["name"])
        return json

    def _watch_items(self, items: Any) -> Any:
        """Watch a message's list of content blocks or tool calls, which `convert` does not get."""
        if items is None or isinstance(items, str):
            return ()
        for container in (items, *items):
            if isinstance(container, list | dict):
                self.detector.watch_container(container)
        return items
