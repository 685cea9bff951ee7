"""Token counts of model calls."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from tutor.trace.format import ModelCallData, Step, Visit
from tutor.view.markup import format_count


@dataclass
class TokenUsage:
    call_count: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    is_partial: bool = False  # a call reported no count, or some calls were not observed

    def add_call(self, call: ModelCallData) -> Self:
        self.call_count += 1
        self.input_tokens += call.get("input_tokens", 0)
        self.output_tokens += call.get("output_tokens", 0)
        self.is_partial |= "input_tokens" not in call or "output_tokens" not in call
        return self

    def describe_tokens(self) -> str:
        if self.is_partial and not self.input_tokens and not self.output_tokens:
            return "tokens unknown"
        counts = f"{format_count(self.input_tokens, 'token')} in, {self.output_tokens:,} out"
        return f"at least {counts}" if self.is_partial else counts

    def describe_calls(self) -> str:
        return f"{format_count(self.call_count, 'model call')}: {self.describe_tokens()}"


def sum_usage(visits: Iterable[Visit]) -> TokenUsage:
    """Include the visits of subgraphs and nested runs."""
    usage = TokenUsage()
    for visit in _walk_visits(visits):
        usage.is_partial |= "calls" in visit.get("unknown", ())
        for call in visit.get("model_calls", ()):
            usage.add_call(call)
    return usage


def list_visits(steps: list[Step]) -> list[Visit]:
    return [visit for step in steps for visit in step["visits"]]


def _walk_visits(visits: Iterable[Visit]) -> Iterator[Visit]:
    for visit in visits:
        yield visit
        if "inner" in visit:
            yield from _walk_visits(list_visits(visit["inner"]["steps"]))
        for run in visit.get("runs", ()):
            yield from _walk_visits(list_visits(run["steps"]))
