import threading

import pytest
from langchain_core.messages import AIMessage, ChatMessage, HumanMessage, ToolMessage

from tutor.agents.messages import Message, ToolCall
from tutor.trace.langgraph.messages import LangChainSnapshotter
from tutor.trace.scalars import MAX_TEXT_LENGTH
from tutor.trace.snapshot import snapshot_state

MUTATIONS = {
    "content": lambda messages: setattr(messages[0], "content", "Any tonno?"),
    "name": lambda messages: setattr(messages[0], "name", "Ana"),
    "role": lambda messages: setattr(messages[3], "role", "cook"),
    "arguments": lambda messages: messages[1].tool_calls[0]["args"].update(pizza="tonno"),
    "invalid call": lambda messages: messages[1].invalid_tool_calls.extend(messages[1].tool_calls),
    "calls removed": lambda messages: setattr(messages[1], "tool_calls", None),
    "call id": lambda messages: setattr(messages[2], "tool_call_id", "2"),
}
CONTAINERS = {
    "list": lambda message: [message],
    "tuple": lambda message: (message,),
    "mixed list": lambda message: ["a note", message],
    "dict": lambda message: {"last": message},
}


@pytest.mark.parametrize("mutation", MUTATIONS)
def test_a_mutated_message_differs_in_the_next_snapshot(mutation):
    messages = [
        HumanMessage("Any funghi?"),
        AIMessage("", tool_calls=[{"id": "1", "name": "stock", "args": {"pizza": "funghi"}}]),
        ToolMessage("3", tool_call_id="1"),
        ChatMessage("Three left.", role="waiter"),
    ]
    snapshotter = LangChainSnapshotter()
    before = snapshotter.snapshot_state({"messages": messages})
    MUTATIONS[mutation](messages)
    assert snapshotter.snapshot_state({"messages": messages}) != before


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("text", ["Hi", "broken \ud83d", "x" * (MAX_TEXT_LENGTH + 1)], ids=len)
def test_a_langchain_message_has_the_same_json_as_ours(container, text):
    arguments = {"pizza": text, "size": float("nan"), "oven": threading.Lock()}
    theirs = AIMessage("", tool_calls=[{"id": "1", "name": "stock", "args": arguments}])
    theirs.content = text
    ours = Message("assistant", text, (ToolCall("1", "stock", arguments),))
    wrap = CONTAINERS[container]
    expected = snapshot_state({"field": wrap(ours)})
    assert LangChainSnapshotter().snapshot_state({"field": wrap(theirs)}) == expected


def test_only_a_speaker_has_a_name():
    messages = [
        AIMessage("Hi", name="billing"),
        AIMessage("Hi"),
        ToolMessage("3", tool_call_id="1", name="stock"),
    ]
    json = LangChainSnapshotter().snapshot_value(messages)
    assert [message.get("name") for message in json] == ["billing", None, None]


def test_an_attachment_leaves_a_placeholder():
    blocks = [
        {"type": "text", "text": "Is it burnt?"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
        {"type": "input_audio", "input_audio": {"data": "AAAA"}},
        {"type": "tool_use", "id": "1", "name": "look", "input": {}},
    ]
    content = LangChainSnapshotter().snapshot_value(HumanMessage(blocks))["content"]
    assert content == "Is it burnt?\n[image not recorded]\n[audio not recorded]"
