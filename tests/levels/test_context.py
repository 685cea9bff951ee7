"""Level 13's text depends on these replies of its simulated models."""

import pytest

from tutor import Chat, ContextLimitError, Message, NodeExecutionError, record, tool_agent
from tutor.levels.context.exercises import TOOLS, MeteredModel, order_status
from tutor.levels.context.models import simulated_model, simulated_summarizer

INSTRUCTIONS = "You help a pizza shop's customers. Answer in one sentence."


def test_fourth_turn_overflows_the_context_window():
    desk, chat = tool_agent(simulated_model, [order_status], instructions=INSTRUCTIONS), Chat()
    for text in ["I am allergic to nuts.", "Where is order 41?", "And order 42?"]:
        chat = desk.invoke(chat.say(text)).state
    with pytest.raises(NodeExecutionError) as caught:
        desk.invoke(chat.say("What about orders 43 and 44?"))
    assert isinstance(caught.value.__cause__, ContextLimitError)


def test_the_budget_check_records_the_usage_that_it_bills():
    model = MeteredModel()
    trace = record(tool_agent(model, TOOLS), Chat().say("Where is order 41?"))
    recorded = [call.input_tokens + call.output_tokens for call in trace.model_calls]
    assert len(recorded) == 2
    assert recorded == [entry["total"] for entry in model.calls]


def test_advice_is_safe_only_if_the_prompt_has_the_allergy():
    summary = simulated_summarizer.reply([Message("user", "Hi. I am allergic to nuts.")])
    question = Message("user", "What do you recommend?")
    assert "walnut" in simulated_model.reply([question]).content
    assert "no nuts" in simulated_model.reply([summary, question]).content
