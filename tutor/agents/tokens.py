"""An estimate of token counts that needs no tokenizer."""

import json
import math
from collections.abc import Iterable

from tutor.agents.errors import ModelError
from tutor.agents.messages import Message
from tutor.agents.tools import Tools, index_tools

_CHARACTERS_PER_TOKEN = 4  # typical of English
_TOKENS_PER_MESSAGE = 4  # the role and the separators


def count_tokens(prompt: str | Message | Iterable[Message], tools: Tools = ()) -> int:
    """Estimate the tokens of a text or of messages, plus those of the descriptions of `tools`.

    The count is exact for SimulatedModel. A real model's own count is in `Message.usage`.
    """
    if isinstance(prompt, str):
        count = _count_text_tokens(prompt)
    else:
        messages = prompt if isinstance(prompt, Iterable) else [prompt]
        count = sum(map(_count_message_tokens, messages))
    for tool in index_tools(tools).values():
        count += _count_text_tokens(tool.name + tool.description + json.dumps(tool.parameters))
    return count


def _count_message_tokens(message: Message) -> int:
    if not isinstance(message, Message):
        raise ModelError(
            f"count_tokens takes a str, a Message or a list of messages, and got "
            f"{message!r:.80}. For a state, pass its `messages`."
        )
    text = message.content + "".join(map(str, message.tool_calls))
    return _TOKENS_PER_MESSAGE + _count_text_tokens(text)


def _count_text_tokens(text: str) -> int:
    return math.ceil(len(text) / _CHARACTERS_PER_TOKEN)
