"""The simulated model of level 16. The schema and the system message tell it which part to play."""

import re
from typing import Any

from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, SkillReply
from tutor.agents.structured import get_json_schema

_REMEDIES = {
    "cold": "we will refund it",
    "late": "we will refund the delivery fee",
    "burnt": "we will bake it again",
}


def play_role(prompt: Prompt) -> SkillReply:
    if prompt.schema is None:
        return _investigate(prompt.text)
    if "briefs" in get_json_schema(prompt.schema).get("properties", {}):
        complaints = re.findall(r"order (\d+) was (\w+)", prompt.request, re.IGNORECASE)
        return {"briefs": [{"order": int(n), "problem": problem} for n, problem in complaints]}
    return _take_turn(prompt)


def _investigate(text: str) -> str:
    """Like a real model, it mixes up orders when its prompt has several."""
    numbers = re.findall(r"order\W+(\d+)", text, re.IGNORECASE)
    problems = re.findall("|".join(_REMEDIES), text)
    if not (numbers and problems):
        return "Which order, and what was wrong with it?"
    return f"Order {numbers[0]} was {problems[-1]}, so {_REMEDIES[problems[-1]]}."


def _take_turn(prompt: Prompt) -> dict[str, Any]:
    request, speakers = prompt.request.lower(), {message.name for message in prompt.turn}
    if "You are billing" in prompt.text:
        if "charged" in request:
            return {"text": "I have returned the second payment.", "hand_to": "nobody"}
        if "receipt" in request:  # like a real model, it sometimes names itself
            return {"text": "I have sent your receipt.", "hand_to": "billing"}
        if "new one" in request:
            return {"text": "A free pizza is approved.", "hand_to": "kitchen"}
        return {"text": "That is a matter for the kitchen.", "hand_to": "kitchen"}
    if "new one" in request and "billing" in speakers:
        return {"text": "Your new pizza is in the oven.", "hand_to": "nobody"}
    if "new one" in request:
        return {"text": "Billing must approve a free pizza.", "hand_to": "billing"}
    if "oven" in request:
        return {"text": "Our oven burns wood.", "hand_to": "kitchen"}
    if "topping" in request:
        return {"text": "You can have any topping on the menu.", "hand_to": "nobody"}
    return {"text": "That is a matter for billing.", "hand_to": "billing"}


simulated_model = SimulatedModel([play_role])
