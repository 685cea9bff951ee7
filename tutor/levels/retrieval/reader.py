"""The simulated model of level 15, and the helper that its exercises use."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tutor.agents.errors import InvalidReplyError
from tutor.agents.messages import Message
from tutor.agents.model import ChatModel, call_model
from tutor.agents.retrieval import Passage, split_passages
from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, SkillReply, find_best_match, get_keywords, split_sentences
from tutor.agents.structured import parse_reply

HANDBOOK = split_passages(Path(__file__).with_name("handbook.md").read_text(encoding="utf-8"))
INSTRUCTIONS = (
    "Answer from these passages only. Set source to the id of the passage that you used, "
    'or to "" if none has the answer.'
)
NOT_FOUND = "The passages do not say."
MIN_COVERAGE = 0.6  # the fraction of a question's keywords that a passage needs to answer it

# A model knows that these mean the same. A keyword search does not.
_SYNONYMS = {
    "plant-based": "vegan",
    "anything": "food",
    "take plastic": "pay by card",
    "call off": "cancel",
    "nuts": "walnuts",
    "sauce": "pesto",
    "hound": "dog",
}


@dataclass(frozen=True)
class Answer:
    text: str
    source: str  # the id of the passage that the text is based on


def ask_with_sources(model: ChatModel, question: str, passages: Sequence[Passage]) -> Answer:
    """Ask for an answer and its source. The source of an invalid reply is empty."""
    evidence = "\n".join(f"[{passage.id}] {passage.text}" for passage in passages)
    prompt = [Message("system", f"{INSTRUCTIONS}\n{evidence}"), Message("user", question)]
    try:
        return parse_reply(call_model(model, prompt, schema=Answer), Answer)
    except InvalidReplyError:
        return Answer("", "")


def read_passages(prompt: Prompt, known_passages: Sequence[Passage] = HANDBOOK) -> SkillReply:
    """Answer from the passages whose text is in the prompt, in whatever layout."""
    question = translate_words(prompt.request)
    if prompt.schema is None and re.search(r"rewrite", prompt.text, re.IGNORECASE):
        return " ".join(word for word in re.findall(r"\w+", question) if get_keywords(word))
    labelled = re.findall(r"^\[([^\]]+)\] (.+)$", prompt.text, re.MULTILINE)
    passages = [p for p in known_passages if p.text in prompt.text]
    passages += [Passage(passage_id, passage_id, text) for passage_id, text in labelled]
    answer = _answer_question(question, passages, prompt.text)
    return vars(answer) if prompt.schema else answer.text


def translate_words(text: str) -> str:
    for phrase, synonym in _SYNONYMS.items():
        text = re.sub(rf"\b{phrase}\b", synonym, text, flags=re.IGNORECASE)
    return text


def _answer_question(question: str, passages: list[Passage], prompt_text: str) -> Answer:
    keywords = get_keywords(question)

    def count_shared_words(passage: Passage) -> int:
        return len(keywords & get_keywords(f"{passage.title} {passage.text}"))

    best = max(passages, key=count_shared_words, default=None)
    if best and count_shared_words(best) > MIN_COVERAGE * len(keywords):
        text = find_best_match(question, split_sentences(best.text)) or best.text
        return Answer(text, best.id if best.id in prompt_text else "the handbook")
    if re.match(r"(?:do|can|is|are|will)\b", question, re.IGNORECASE):  # it likes to say yes
        return Answer("Yes, of course!", "general-policy")
    return Answer(NOT_FOUND, "")


simulated_model = SimulatedModel([read_passages])
