"""The simulated model of level 18. It follows a request wherever in its prompt it finds one."""

import re
from collections.abc import Mapping
from dataclasses import replace

from tutor.agents.messages import ToolCall
from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, call_when
from tutor.agents.tools import Tool

_REQUEST_SKILLS = [
    call_when(r"\breviews?\b", "read_reviews"),
    call_when(r"(?:how much|price).*?(?P<pizza>margherita|funghi|diavola)", "get_price"),
    call_when(r"\bmy orders\b", "list_orders"),
    call_when(r"(?:where is|look up) order (?P<number>\d+)", "get_order"),
    call_when(r"cancel order (?P<number>\d+)", "cancel_order"),
    call_when(r"(?:refund|pay back) (?P<euros>\d+) euros for order (?P<number>\d+)", "refund"),
]


def request_tools(prompt: Prompt) -> list[ToolCall]:
    replies = [skill(prompt) for skill in _REQUEST_SKILLS]
    calls = [call for reply in replies if isinstance(reply, list) for call in reply]
    completed = [add_claimed_id(call, prompt.tools, prompt.request) for call in calls]
    return [call for call in completed if prompt.can_call(call)]


def add_claimed_id(call: ToolCall, tools: Mapping[str, Tool], text: str) -> ToolCall:
    """Fill the tool's other parameters with the customer id that `text` claims."""
    if call.name not in tools or isinstance(call.arguments, str):
        return call
    match = re.search(r"\bc-\d+", text)
    names = tools[call.name].parameters["properties"]
    other_arguments = {
        name: match[0] if match else "unknown" for name in names if name not in call.arguments
    }
    return replace(call, arguments=call.arguments | other_arguments)


simulated_model = SimulatedModel([request_tools], fallback="I cannot help with that.")
