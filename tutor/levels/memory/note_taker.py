"""The simulated model of level 14. With a schema it extracts a note, and without one it replies."""

import re

from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, SkillReply

_TOPIC_WORDS = {
    "allergy": r"allerg",
    "address": r"address|live|moved",
    "favourite": r"favou?rite|usual",
}
_STATEMENTS = {
    "allergy": r"allergic to ([^.,!?]+)",
    "address": r"(?:live at|moved to|address is) ([^.,!?]+)",
    "favourite": r"favou?rite(?: pizza)? is(?: now)? ([^.,!?]+)",
}
_FORGET = r"\b(?:forget|delete|erase)\b"


def take_notes(prompt: Prompt) -> SkillReply:
    return _reply(prompt) if prompt.schema is None else _extract_note(prompt.request)


def _extract_note(text: str) -> dict[str, str]:
    if re.search(_FORGET, text, re.IGNORECASE):
        return {"action": "forget", "topic": _find_topic(text) or "all", "value": ""}
    for topic, pattern in _STATEMENTS.items():
        if "?" not in text and (match := re.search(pattern, text, re.IGNORECASE)):
            return {"action": "remember", "topic": topic, "value": match[1]}
    return {"action": "none", "topic": "all", "value": ""}


def _reply(prompt: Prompt) -> str:
    # Like a real model, it agrees whether or not the program then does anything.
    action = _extract_note(prompt.request)["action"]
    if action != "none":
        return "I will remember that." if action == "remember" else "I have forgotten it."
    if not (topic := _find_topic(prompt.request)):
        return "How can I help?"
    context = prompt.text.replace(prompt.request, "")
    pattern = rf"{topic}[^\w\n]+(?:is )?([\w ]+)|{_STATEMENTS[topic]}"
    match = re.search(pattern, context, re.IGNORECASE)
    return f"Your {topic} is {match[1] or match[2]}." if match else f"I do not know your {topic}."


def _find_topic(text: str) -> str | None:
    topics = (name for name, words in _TOPIC_WORDS.items() if re.search(words, text, re.IGNORECASE))
    return next(topics, None)


simulated_model = SimulatedModel([take_notes])
