"""Real `create_agent` graphs in the table, the comparison and the player."""

from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from tests.view.pages import click_button, open_player
from tests.view.runs import find_order
from tutor import record
from tutor.view.comparison import find_first_difference
from tutor.view.table import format_table


class ToolCallingFakeModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def record_agent(numbers=(42,), **options):
    tool_calls = [{"name": "find_order", "args": {"number": n}, "id": uuid4().hex} for n in numbers]
    replies = [AIMessage("", tool_calls=tool_calls), AIMessage("In the oven.")]
    model = ToolCallingFakeModel(messages=iter(replies), disable_streaming=True)
    agent = create_agent(model, [find_order], **options)
    return record(agent, {"messages": [("user", "Order 42?")]})


def test_a_single_tool_call_is_listed_once_and_unreported_tokens_are_unknown():
    table = format_table(record_agent().data)
    assert "(tools called find_order)" in table and "received" not in table
    assert table.endswith("2 model calls: tokens unknown.")


def test_parallel_tool_calls_are_tasks_with_their_arguments():
    table = format_table(record_agent(numbers=(7, 8)).data)
    assert "(tools 2 of 2 received [find_order(number=8)])" in table


def test_two_runs_with_different_generated_ids_do_not_differ():
    difference = find_first_difference(record_agent((7, 8)).data, record_agent((7, 8)).data)
    assert difference.summary == "The runs do not differ."


def test_middleware_names_wrap_between_words_and_the_prompt_has_the_system_message(page):
    trace = record_agent(middleware=[ModelCallLimitMiddleware(run_limit=5)], system_prompt="Hi.")
    root = open_player(page, trace, 1)
    lines = root.locator(".node.lit > text").all_text_contents()
    assert lines == ["ModelCallLimitMiddleware.", "before_model"]
    click_button(root, "Step forward")
    click_button(root, "Prompt")
    assert "tokens unknown" in root.locator(".section").inner_text()
    assert root.locator(".section .message").first.inner_text() == "system\nHi."
