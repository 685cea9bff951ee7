"""The messages of model calls as differences, so that a trace is linear in a conversation."""

from collections.abc import Hashable, Iterable
from typing import Any

from tutor.trace.format import PromptData

MAX_MESSAGE_COUNT = 50_000  # in one prompt

Messages = list[dict[str, Any]]


class PromptEncoder:
    """Appends to `prompts`, which holds the prompts of one trace."""

    def __init__(self, prompts: list[PromptData]) -> None:
        self.prompts = prompts
        self._latest: dict[Hashable, tuple[int, Messages]] = {}  # by caller; None is any caller

    def add_prompt(self, caller: Hashable, messages: Messages) -> int:
        """Return the new prompt's index. Its base is the caller's previous prompt, if any."""
        base = self._latest.get(caller) or self._latest.get(None)
        prompt: PromptData = encode_prompt(messages, *base) if base else {"parts": [*messages]}
        self._latest[caller] = self._latest[None] = len(self.prompts), messages
        self.prompts.append(prompt)
        return len(self.prompts) - 1


def encode_prompt(messages: Messages, base_index: int, base: Messages) -> PromptData:
    if base and messages[: len(base)] == base:  # the usual case: the conversation has grown
        return {"base": base_index, "parts": [[0, len(base)], *messages[len(base) :]]}
    parts: list[Any] = []
    first_indexes: dict[str, int] = {}  # by content
    for index, message in enumerate(base):
        first_indexes.setdefault(str(message.get("content")), index)
    for message in messages:
        last = parts[-1] if parts else None
        if isinstance(last, list) and last[1] < len(base) and base[last[1]] == message:
            last[1] += 1
            continue
        start = first_indexes.get(str(message.get("content")))
        parts.append(
            [start, start + 1] if start is not None and base[start] == message else message
        )
    return {"base": base_index, "parts": parts}


def validate_prompts(prompts: Iterable[PromptData]) -> None:
    """Raise ValueError or LookupError unless `decode_prompts` can expand them in bounded space."""
    lengths: list[int] = []
    for prompt in prompts:
        length = 0
        for part in prompt["parts"]:
            start, stop = part if isinstance(part, list) else (0, 1)
            if isinstance(part, list) and not (
                prompt["base"] >= 0 and 0 <= start <= stop <= lengths[prompt["base"]]
            ):
                raise ValueError(f"the slice {part} of prompt {len(lengths)} is outside its base")
            length += stop - start
        if length > MAX_MESSAGE_COUNT:
            raise ValueError(f"prompt {len(lengths)} has more than {MAX_MESSAGE_COUNT} messages")
        lengths.append(length)


def decode_prompts(prompts: Iterable[PromptData]) -> list[Messages]:
    """Return the messages of each prompt."""
    decoded: list[Messages] = []
    for prompt in prompts:
        messages: Messages = []
        for part in prompt["parts"]:
            if isinstance(part, list):
                start, stop = part
                messages += decoded[prompt["base"]][start:stop]
            else:
                messages.append(part)
        decoded.append(messages)
    return decoded
