"""The simulated model of level 17. It calls a tool only if that tool is offered."""

from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, call_when


def apologize_for_error(prompt: Prompt) -> str | None:
    if any(text.startswith("Error:") for _, text in prompt.results):
        return "Sorry, I cannot look that up right now."
    return None


SKILLS = [
    call_when(r"driver\D*(?P<number>\d+)", "locate_driver"),
    call_when(r"where is order (?P<number>\d+)", "order_status"),
    call_when(r"\b(?:open|close)\b", "opening_hours"),
    apologize_for_error,
]

simulated_model = SimulatedModel(SKILLS, follows_tool_results=False)
