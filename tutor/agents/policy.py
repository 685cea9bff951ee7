"""A policy decides each tool call in code, so its rules hold whatever the model writes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tutor.agents.errors import ToolError
from tutor.agents.messages import ToolCall


@dataclass(frozen=True)
class Allow:
    """Run the call."""


@dataclass(frozen=True)
class Deny:
    """Do not run the call. The model reads `reason`."""

    reason: str = ""


@dataclass(frozen=True)
class AskFirst:
    """Pause until a person approves or refuses the call."""


type Decision = Allow | Deny | AskFirst
type Policy = Callable[[ToolCall, Any], Decision]  # the second argument is the caller's identity


def apply_policy(policy: Policy, call: ToolCall, caller: Any) -> Decision:
    decision = policy(call, caller)
    if not isinstance(decision, Allow | Deny | AskFirst):  # a forgotten return allows nothing
        raise ToolError(
            f"The policy returned {decision!r:.80} for {call}. It must return Allow(), "
            'Deny("the reason") or AskFirst() for every call.'
        )
    return decision
