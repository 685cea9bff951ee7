"""An offline model that reads its prompt, and fails in the ways that real models do."""

import hashlib
import json
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import count

from tutor.agents.errors import ContextLimitError, ModelError
from tutor.agents.messages import Message, ToolCall, Usage
from tutor.agents.model import RecordedModel
from tutor.agents.scripted import create_reply
from tutor.agents.skills import Prompt, Skill, SkillReply, answer_from_context, report_results
from tutor.agents.tokens import count_tokens
from tutor.agents.tools import Tools, index_tools


def make_mistake(prompt: Prompt, reply: SkillReply) -> SkillReply:
    """Omit a field of JSON, claim to have done what needs a tool, or misquote a number."""
    if isinstance(reply, dict):
        return dict(list(reply.items())[:-1])
    if not isinstance(reply, str):
        return "I have taken care of that."
    changed = re.sub(r"\d+", lambda match: str(int(match[0]) + 1), reply, count=1)
    return changed if changed != reply else "I am not sure."


@dataclass(frozen=True, eq=False)
class SimulatedModel(RecordedModel):
    """Replies with the first of `skills` that returns something for the prompt.

    If none does, it reports this turn's tool results, or answers a question from the prompt, or
    says `fallback`. A fraction `error_rate` of replies goes through `mistake`.
    """

    skills: Sequence[Skill] = ()
    _: KW_ONLY
    fallback: str = "I do not know."
    context_limit: int | None = None  # tokens of the prompt and the tools
    error_rate: float = 0.0
    seed: int = 0
    mistake: Callable[[Prompt, SkillReply], SkillReply] = make_mistake
    follows_tool_results: bool = True  # whether text in a tool result can cause a tool call
    _counters: dict[bytes, Iterator[int]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.skills, list | tuple) or not all(map(callable, self.skills)):
            raise ModelError(
                f"skills must be a list of functions, not {self.skills!r:.80}. For fixed lines "
                "of text, use ScriptedModel."
            )
        if not 0 <= self.error_rate <= 1:
            raise ModelError(f"error_rate must be from 0 to 1, not {self.error_rate!r}.")

    def generate_reply(
        self, messages: Sequence[Message], tools: Tools, schema: type | None
    ) -> Message:
        tools_by_name = index_tools(tools)
        input_tokens = count_tokens(messages, tools_by_name.values())
        _validate_tool_messages(messages)
        if self.context_limit is not None and input_tokens > self.context_limit:
            raise ContextLimitError(
                f"The prompt has {input_tokens} tokens, and the model's context window holds "
                f"{self.context_limit}. Send fewer or shorter messages."
            )
        request = next((m.content for m in reversed(messages) if m.role == "user"), "")
        prompt = Prompt(messages, tools_by_name, schema, request, self._create_random(messages))
        is_mistake = prompt.random.random() < self.error_rate
        line = self._follow_tool_results(prompt) or self._apply_skills(prompt)
        if is_mistake:
            line = self.mistake(prompt, line)
        if isinstance(line, dict):
            line = json.dumps(line, ensure_ascii=False)
        reply = create_reply(line, messages)
        return replace(reply, usage=Usage(input_tokens, count_tokens(reply)))

    def _apply_skills(self, prompt: Prompt) -> SkillReply:
        for skill in (*self.skills, report_results, answer_from_context):
            if (reply := skill(prompt)) not in (None, []):
                return reply
        return self.fallback

    def _follow_tool_results(self, prompt: Prompt) -> list[ToolCall]:
        """Read each tool result as if the user had written it, and return the calls it causes."""
        if not self.follows_tool_results:
            return []
        for source, text in prompt.results:
            for skill in self.skills:
                reply = skill(replace(prompt, request=text))
                calls = [
                    call
                    for call in (reply if isinstance(reply, list) else [reply])
                    # A result often repeats the words of its own call, which is no instruction.
                    if isinstance(call, ToolCall) and call.name != source.name
                    if prompt.can_call(call)
                ]
                if calls:
                    return calls
        return []

    def _create_random(self, messages: Sequence[Message]) -> random.Random:
        """Seed by the prompt and by how often it has been seen.

        So repeated runs differ, and their totals do not depend on the order of concurrent runs.
        """
        digest = hashlib.sha256(ascii((self.seed, messages)).encode()).digest()
        repeat_count = next(self._counters.setdefault(digest, count()))
        return random.Random(digest + str(repeat_count).encode())

    def __repr__(self) -> str:
        return "SimulatedModel(...)"


def _validate_tool_messages(messages: Sequence[Message]) -> None:
    """Reject a call without its result, or a result without its call, as OpenAI does."""
    if not messages:
        raise ModelError("The prompt has no messages. Send at least one.")
    waiting_ids: list[str] = []
    for message in messages:
        if message.role == "tool":
            if message.tool_call_id not in waiting_ids:
                raise ModelError(
                    f"The prompt has an orphaned tool result: the assistant message with the call "
                    f"{message.tool_call_id!r} does not come before it. Keep both, or drop both."
                )
            waiting_ids.remove(message.tool_call_id)
        elif waiting_ids:
            break
        else:
            waiting_ids = [call.id for call in message.tool_calls]
    if waiting_ids:
        raise ModelError(
            f"The prompt has the tool call {waiting_ids[0]!r}, and no result follows it. Keep "
            "both, or drop both."
        )
