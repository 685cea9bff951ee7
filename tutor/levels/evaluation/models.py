"""The level's simulated models: one that errs at a seeded rate, and one with a regression."""

from dataclasses import replace

from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, SkillReply, call_when, say_when

VAGUE_REPLY = "It is all in hand."
REFUND_PATTERN = r"please refund order (?P<number>\d+)"
SEED = 0  # the first run of each of the lesson's examples is right


def confirm_refund(prompt: Prompt) -> SkillReply | None:
    """Confirm a requested refund after any tool result, whichever tool gave it."""
    return (
        say_when(REFUND_PATTERN, "Order {number} is refunded.")(prompt) if prompt.results else None
    )


def replace_call(prompt: Prompt, reply: SkillReply) -> SkillReply:
    """The mistake: a lookup in place of a refund, or a vague reply in place of a lookup."""
    if not isinstance(reply, list):
        return reply
    if reply[0].name == "refund":
        return replace(reply[0], name="order_status")
    return VAGUE_REPLY


SKILLS = (
    confirm_refund,
    call_when(REFUND_PATTERN, "refund"),
    call_when(r"where is order (?P<number>\d+)", "order_status"),
    call_when(r"when .*order (?P<number>\d+)", "arrival_time"),
)


def create_model(error_rate: float = 0.2) -> SimulatedModel:
    """Return a new model, so that a cell gives the same result each time it runs."""
    return SimulatedModel(
        SKILLS, error_rate=error_rate, seed=SEED, mistake=replace_call, follows_tool_results=False
    )


def create_regressed_model() -> SimulatedModel:
    """Return a model that refunds whenever it reads the word, even in "no refund"."""
    refund_eagerly = call_when(r"refund.*order (?P<number>\d+)", "refund")
    return replace(create_model(error_rate=0), skills=(refund_eagerly, *SKILLS))
