from dataclasses import replace

import pytest

from tutor import END, START, StateGraph
from tutor.agents.loop import tool_agent
from tutor.agents.messages import Chat, Message
from tutor.agents.scripted import ScriptedModel, call
from tutor.agents.state import add_messages

SCRIPT = [call("get_time"), "One.", call("get_time"), "Two.", call("get_time"), "Three."]


def get_time():
    """Return the time."""
    return "noon"


def get_lines(messages):
    return [m.content or m.tool_calls[0].id for m in messages if m.role == "assistant"]


@pytest.mark.parametrize("kept_count", [1, 2, 3, 100])
def test_script_continues_when_a_hook_trims_the_prompt(kept_count):
    agent = tool_agent(
        ScriptedModel(SCRIPT), [get_time], before_model=lambda messages, _: messages[-kept_count:]
    )
    chat = Chat()
    for _ in range(3):
        chat = agent.invoke(chat.say("Time?")).state
    assert get_lines(chat.messages) == ["call_1", "One.", "call_2", "Two.", "call_3", "Three."]


def test_script_continues_when_the_state_is_trimmed():
    agent, chat, lines = tool_agent(ScriptedModel(SCRIPT), [get_time]), Chat(), []
    for _ in range(3):
        chat = agent.invoke(Chat(chat.messages[-1:]).say("Time?")).state
        lines += get_lines(chat.messages[-3:])
    assert lines == ["call_1", "One.", "call_2", "Two.", "call_3", "Three."]


def test_script_continues_when_a_users_own_node_trims():
    model, graph = ScriptedModel(["One.", "Two."]), StateGraph(Chat)
    ask = graph.node("ask", lambda chat: add_messages(chat, model.reply(chat.messages[-1:])))
    START >> ask >> END
    chat = graph.compile().invoke(Chat().say("A")).state
    assert get_lines(graph.compile().invoke(chat.say("B")).state.messages) == ["One.", "Two."]


def test_reply_of_another_script_counts_as_one_line():
    hello = Message("user", "Hello")
    other = ScriptedModel(["a", "b", "c"]).reply(
        [hello, Message("assistant"), Message("assistant")]
    )
    assert ScriptedModel(["One.", "Two."]).reply([hello, other]).content == "Two."


def test_messages_stored_without_counts_are_counted():
    model = ScriptedModel(["One.", "Two."])
    first = replace(model.reply([]), provider_fields=None)
    assert model.reply([first]).content == "Two."
