import pytest

import tutor
from tests.blocks.samples import ORDERS, order_number
from tests.widgets.driver import send_action
from tutor.blocks import parse_agent
from tutor.widgets.chat_widget import MAX_LINES, ChatWidget

LOOKUP = """
blocks:
  - block_id: lookup
    turns:
      - turn_id: 1
        type: wait
        wait_token: kitchen
        edges:
          - conditions: [{source: external, field: city, expected_value: 'Rome, Italy'}]
            connect_to: {turn_id: 2}
      - {turn_id: 2, content: Found it.}
      - {turn_id: spare}
"""


def test_a_wait_turn_is_answered_with_fields():
    chat = ChatWidget(parse_agent(LOOKUP))
    assert "nothing leads there: turn spare" in chat.view["notes"][0]
    assert "waits for an outside system" in send_action(chat, "reply", text="hello?")["error"]
    assert send_action(chat, "reply", text="found=no")["facts"]["Misses"] == "1, no limit"
    send_action(chat, "reply", text="found = yes, city = Rome, Italy")
    assert chat.call.messages == ["Found it."]


def test_a_failing_tool_is_shown_and_the_call_continues():
    chat = ChatWidget(parse_agent(ORDERS, tools=[lambda reply: {"order_number": int(reply)}]))
    assert "raised ValueError on '<b>'" in send_action(chat, "reply", text="<b>")["error"]
    assert send_action(chat, "reply", text="42")["error"] == ""
    assert chat.call.turn_id == "200"


def test_replies_typed_ahead_count_only_in_the_turn_that_was_shown():
    chat = ChatWidget(parse_agent(ORDERS, tools=[order_number]))
    revision = chat.view["revision"]
    for text in ["eh", "42", "is anyone there"]:
        view = send_action(chat, "reply", revision, text=text)
    assert [text for speaker, text in view["lines"] if speaker == "caller"] == ["eh", "42"]
    assert "“is anyone there” was not sent" in view["error"]


def test_a_reply_typed_straight_after_new_call_goes_to_the_new_call():
    chat = ChatWidget(parse_agent(ORDERS, tools=[order_number]))
    view = send_action(chat, "reply", text="42")
    send_action(chat, "new_call", view["revision"])
    assert (
        send_action(chat, "reply", view["startRevision"], text="eh")["facts"]["Misses"] == "1 of 3"
    )


def test_a_long_call_says_how_many_lines_it_omits():
    chat = ChatWidget(parse_agent(ORDERS.replace(": 3", ": 999"), tools=[order_number]))
    for _ in range(MAX_LINES // 2):
        chat.call.say("eh")
    assert send_action(chat, "reply", text="eh")["notes"] == ["3 earlier lines left out."]


def test_it_takes_only_an_agent():
    with pytest.raises(tutor.ConfigError, match="parse_agent"):
        tutor.chat(ORDERS)
