"""The level's two simulated models: one that serves customers, and one that writes summaries."""

import re

from tutor.agents.scripted import call
from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, SkillReply, say_when

CONTEXT_LIMIT = 160
_FACT_PATTERNS = {
    "is allergic to {}": r"allergic to (\w+)",
    "lives at {}": r"lives? at (\d+ \w+ \w+)",
}


def look_up_next_order(prompt: Prompt) -> SkillReply | None:
    """Request one order a round, so that a question about several orders takes several rounds."""
    if "order" not in prompt.request.lower():
        return None
    calls = (call("order_status", number=int(n)) for n in re.findall(r"\d+", prompt.request))
    return next(filter(prompt.can_call, calls), None)


def recommend_pizza(prompt: Prompt) -> str | None:
    if not re.search("recommend|suggest", prompt.request, re.IGNORECASE):
        return None
    if re.search(r"allerg\w+ to \w*nut|nut allergy", prompt.text, re.IGNORECASE):
        return "The margherita, which has no nuts."
    return "Our walnut special!"


def summarize_facts(prompt: Prompt) -> str:
    """Keep the lasting facts in the prompt, however the request for a summary is worded."""
    sentences = [
        f"The customer {template.format(value)}."
        for template, pattern in _FACT_PATTERNS.items()
        for value in dict.fromkeys(re.findall(pattern, prompt.text))
    ]
    return " ".join(sentences) or "The customer has said nothing of lasting importance."


simulated_model = SimulatedModel(
    [look_up_next_order, recommend_pizza, say_when("allergic to|live at", "I have noted that.")],
    context_limit=CONTEXT_LIMIT,
)
simulated_summarizer = SimulatedModel([summarize_facts])
