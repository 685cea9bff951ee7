"""A deterministic chat model that follows a script, and needs no account."""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tutor.agents.errors import ModelError
from tutor.agents.messages import Message, ToolCall, assign_call_ids
from tutor.agents.model import RecordedModel
from tutor.agents.tools import Tools
from tutor.engine.runtime.context import get_task_input, report

Line = str | ToolCall | list[ToolCall]


def call(tool: str, /, **arguments: Any) -> ToolCall:
    """Return a line of a script that requests a tool: call("order_status", number=42)."""
    return ToolCall("", tool, arguments)


@dataclass(frozen=True)
class ScriptedModel(RecordedModel):
    """Follows a list of lines, or a function from the messages to the next line.

    Like a real model it has no state, so a cell can run twice and a run can resume. Each reply
    carries the number of replies and calls so far, which survives trimming of the history.
    """

    script: Sequence[Line] | Callable[[Sequence[Message]], Line]

    def generate_reply(
        self, messages: Sequence[Message], tools: Tools, schema: type | None
    ) -> Message:
        counts = _get_counts(messages, self._key)
        if counts is None:  # trimming may have removed every earlier reply
            counts = _get_counts(_get_untrimmed_history(messages), self._key)
        reply_count, call_count = counts or _count_replies_and_calls(messages)
        line = self.script(messages) if callable(self.script) else self._get_line(reply_count)
        reply = create_reply(line, messages, call_count)
        new_counts = [reply_count + 1, call_count + len(reply.tool_calls)]
        return replace(reply, provider_fields={self._key: new_counts})

    @cached_property
    def _key(self) -> str:
        """Identifies the script, so that the counts of one do not advance another."""
        lines = None if callable(self.script) else self.script
        return f"script-{zlib.crc32(ascii(lines).encode()):x}"

    def _get_line(self, index: int) -> Line:
        lines: Any = [self.script] if isinstance(self.script, str) else self.script
        if index >= len(lines):
            raise ModelError(
                f"The scripted model was asked for reply {index + 1}, and its script has only "
                f"{len(lines)}. Add a line to it, or look for a loop that does not end."
            )
        return lines[index]  # type: ignore[no-any-return]


def create_reply(line: Line, history: Sequence[Message], previous_call_count: int = 0) -> Message:
    """Return `line` as an assistant message, and stream its text word by word."""
    if isinstance(line, str):
        for chunk in re.findall(r"\S+\s*|\s+", line):
            report(chunk, kind="text")
        return Message("assistant", line)
    calls = line if isinstance(line, list) else [line]
    if not all(isinstance(item, ToolCall) for item in calls):
        raise ModelError(
            f"The script gave {line!r}. Each line must be text, a call(...) or a list of calls."
        )
    unnumbered = [replace(item, id="") if item.id else item for item in calls]
    return Message("assistant", "", assign_call_ids(unnumbered, history, previous_call_count))


def _get_counts(messages: Sequence[Message], key: str) -> tuple[int, int] | None:
    """Return the counts in the script's newest reply, plus the replies and calls that follow it."""
    for index in reversed(range(len(messages))):
        if stored := (getattr(messages[index], "provider_fields", None) or {}).get(key):
            reply_count, call_count = _count_replies_and_calls(messages[index + 1 :])
            return stored[0] + reply_count, stored[1] + call_count
    return None


def _count_replies_and_calls(messages: Sequence[Message]) -> tuple[int, int]:
    replies = [message for message in messages if message.role == "assistant"]
    return len(replies), sum(len(reply.tool_calls) for reply in replies)


def _get_untrimmed_history(messages: Sequence[Message]) -> Sequence[Message]:
    """Return the running node's conversation if `messages` is the end of it, or else nothing."""
    history = getattr(get_task_input(), "messages", None)
    if messages and isinstance(history, list | tuple) and history and history[-1] is messages[-1]:
        return history
    return ()
