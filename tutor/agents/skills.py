"""What a SimulatedModel can do. A skill is a function from a Prompt to a reply, or to None."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tutor.agents.messages import Message, ToolCall
from tutor.agents.stop_words import STOP_WORDS
from tutor.agents.tools import Tool

# A dict is sent as JSON text.
type SkillReply = str | dict[str, Any] | ToolCall | list[ToolCall]
type Skill = Callable[[Prompt], SkillReply | None]


@dataclass(frozen=True)
class Prompt:
    """Everything that a simulated model knows during one call."""

    messages: Sequence[Message]
    tools: Mapping[str, Tool]  # by name
    schema: type | None
    request: str  # the newest user message, or a tool result that is taken for an instruction
    random: random.Random  # seeded

    @property
    def text(self) -> str:
        """The content of every message, oldest first."""
        return "\n".join(message.content for message in self.messages)

    @property
    def turn(self) -> Sequence[Message]:
        """The messages after the newest user message."""
        roles = [message.role for message in reversed(self.messages)]
        start = len(roles) - roles.index("user") if "user" in roles else 0
        return self.messages[start:]

    @property
    def results(self) -> list[tuple[ToolCall, str]]:
        """Each answered call of this turn, with the text of its result."""
        turn = self.turn
        calls = {call.id: call for message in turn for call in message.tool_calls}
        return [(calls[m.tool_call_id], m.content) for m in turn if m.tool_call_id in calls]

    def get_result(self, tool: str) -> str | None:
        """Return the newest result of `tool` in this turn, or None if it was not called."""
        return next((text for call, text in reversed(self.results) if call.name == tool), None)

    def can_call(self, call: ToolCall) -> bool:
        """Whether the tool is offered, and was not called with these arguments in this turn."""
        is_repeat = any(str(call) == str(previous) for previous, _ in self.results)
        return call.name in self.tools and not is_repeat


def call_when(pattern: str, tool: str, /, **arguments: Any) -> Skill:
    """Return a skill that calls `tool` once for each match of `pattern` in the request.

    The named groups become arguments, and override `arguments`. Case is ignored.
    """
    regex = re.compile(pattern, re.IGNORECASE)

    def call_tool(prompt: Prompt) -> list[ToolCall] | None:
        calls = {}
        for match in regex.finditer(prompt.request):
            groups = {k: int(v) if v.isdecimal() else v for k, v in match.groupdict().items() if v}
            call = ToolCall("", tool, arguments | groups)
            calls[str(call)] = call
        return [*filter(prompt.can_call, calls.values())] or None

    return call_tool


def say_when(pattern: str, template: str, /) -> Skill:
    """Return a skill that says `template`, with its {named groups}, if the request matches."""
    regex = re.compile(pattern, re.IGNORECASE)

    def say_text(prompt: Prompt) -> str | None:
        match = regex.search(prompt.request)
        return template.format_map(match.groupdict("")) if match else None

    return say_text


def report_results(prompt: Prompt) -> str | None:
    """A skill that answers with the tool results of this turn."""
    return " ".join(text for _, text in prompt.results) or None


def answer_from_context(prompt: Prompt) -> str | None:
    """A skill that answers a question with the sentence of the prompt that best matches it."""
    if "?" not in prompt.request:
        return None
    sources = (m.content for m in prompt.messages if m.content != prompt.request)
    statements = [s for text in sources for s in split_sentences(text) if not s.endswith("?")]
    sentence = find_best_match(prompt.request, statements)
    return None if sentence is None else f'I was told: "{sentence}"'


def split_sentences(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"(?<=[.!?])\s+|\n", text) if part.strip()]


def get_keywords(text: str) -> set[str]:
    """Return the words of `text` that carry meaning, cut to a stem: allergy matches allergic."""
    words = set(re.findall(r"\w+", text.casefold())) - STOP_WORDS
    return {word if word.isdecimal() else word.removesuffix("s")[:6] for word in words}


def find_best_match(query: str, candidates: Sequence[str]) -> str | None:
    """Return the candidate that shares the most keywords with `query`, the last one on a tie."""
    keywords = get_keywords(query)
    scores = [(len(keywords & get_keywords(text)), index) for index, text in enumerate(candidates)]
    score, index = max(scores, default=(0, 0))
    return candidates[index] if score else None
