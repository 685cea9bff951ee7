"""A simulated model that extracts an order from a customer's message.

It copies the customer's own words into the fields. Where a validation error in its prompt names a
field, it translates that field's word into the menu's, if there is one.
"""

import re
from typing import Any

from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, SkillReply
from tutor.agents.structured import get_json_schema

_NUMBERS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
_PATTERNS = {
    "pizza": "margherita|funghi|diavola|mushroom|spicy|cheese|sushi|pineapple",
    "size": "small|medium|large|family|huge|big|tiny",
    "count": rf"\d+|a couple|a pair|half a dozen|{'|'.join(_NUMBERS)}|an?",
    "delivery": "deliver(?:ed|y)?|collect|pick",
}
_CORRECTIONS = {
    "mushroom": "funghi",
    "spicy": "diavola",
    "cheese": "margherita",
    "family": "large",
    "huge": "large",
    "big": "large",
    "tiny": "small",
    "a couple": 2,
    "a pair": 2,
    "half a dozen": 6,
}


def read_order(prompt: Prompt, customer_text: str = "") -> SkillReply:
    """If the prompt contains `customer_text`, read only that, whatever instructions surround it."""
    user_texts = [message.content for message in prompt.messages if message.role == "user"]
    if customer_text and customer_text in prompt.text:
        user_texts = [customer_text]
    fields = next((found for text in user_texts if "pizza" in (found := _extract(text))), {})
    if prompt.schema is None:
        if not fields:
            return "Which pizza would you like?"
        words = (str(fields[name]) for name in ("count", "size", "pizza") if name in fields)
        return f"Certainly! That makes {' '.join(words)}. Anything else?"
    for name, value in fields.items():
        if re.search(rf"\b{name}\W+Input should", prompt.text):
            fields[name] = _CORRECTIONS.get(value, value)
    names = get_json_schema(prompt.schema).get("properties", {})
    return {name: fields[name] for name in names if name in fields}


def _extract(text: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, pattern in _PATTERNS.items():
        if match := re.search(rf"\b(?:{pattern})\b", text.lower()):
            fields[name] = match[0]
    count = {"a": "one", "an": "one"}.get(fields.get("count", ""), fields.get("count", ""))
    if count.isdecimal() or count in _NUMBERS:
        fields["count"] = int(count) if count.isdecimal() else _NUMBERS.index(count) + 1
    if "delivery" in fields:
        fields["delivery"] = fields["delivery"].startswith("deliver")
    return fields


simulated_model = SimulatedModel([read_order])
