import asyncio
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import Field

from tutor.agents.calls import run_call, try_call
from tutor.agents.errors import ModelError, ToolError
from tutor.agents.messages import Chat, Message, ToolCall, waiting_calls
from tutor.agents.state import add_messages
from tutor.agents.tools import Caller, Tool, index_tools


@dataclass
class Pizza:
    size: Literal["small", "large"]


def order(pizza: Pizza, day: date, copy: Annotated[int, Field(description="How many")] = 1):
    """Place an order."""
    return {"what": pizza, "weekday": day.isoweekday(), "copies": copy, "for": "Zoë"}


def test_schema_comes_from_the_signature():
    tool = Tool(order)
    assert (tool.name, tool.description) == ("order", "Place an order.")
    assert tool.parameters["required"] == ["pizza", "day"]
    copy = tool.parameters["properties"]["copy"]
    assert (copy["type"], copy["default"], copy["description"]) == ("integer", 1, "How many")


def test_arguments_are_converted_and_the_result_is_json():
    call = ToolCall("c", "order", {"pizza": {"size": "large"}, "day": "2024-01-01"})
    text = '{"what": {"size": "large"}, "weekday": 1, "copies": 1, "for": "Zoë"}'
    assert run_call(call, [order]) == Message("tool", text, tool_call_id="c")


def test_async_functions_and_methods_are_tools():
    class Shop:
        async def double(self, number: int):
            """Double it."""
            return number * 2

    assert run_call(ToolCall("c", "double", {"number": "21"}), [Shop().double]).content == "42"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (ToolCall("c", "cook"), "no tool 'cook'. The tools are: order"),
        (ToolCall("c", "order", {"pizza": {"size": "huge"}}), "pizza.size: Input should be"),
        (ToolCall("c", "order"), "day: Field required"),
        (ToolCall("c", "order", {"tip": 1}), "tip: Extra inputs"),
    ],
)
def test_invalid_call_is_explained_to_the_model(call, expected):
    assert expected in try_call(call, [order]).content


@pytest.mark.parametrize("fails", [True, False])
def test_key_is_redacted_in_errors_and_results(monkeypatch, fails):
    monkeypatch.setenv("MAPS_API_KEY", "made-up-key-123")

    def locate():
        """Find the driver."""
        if fails:
            raise OSError("/where?key=made-up-key-123")
        return ["/where?key=made-up-key-123"]

    assert "/where?key=[MAPS_API_KEY]" in try_call(ToolCall("c", "locate"), [locate]).content


def test_key_is_redacted_by_add_messages(monkeypatch):
    monkeypatch.setenv("MAPS_API_KEY", "made-up-key-123")
    chat = add_messages(Chat(), Message("tool", "Error: made-up-key-123"))
    assert chat.messages == (Message("tool", "Error: [MAPS_API_KEY]"),)


@pytest.mark.parametrize(
    ("misuse", "expected"),
    [
        (lambda: add_messages(Chat(), Message("tool", "Error", "call_1")), "id by keyword"),
        (lambda: add_messages(Chat(), Message("Error: busy", tool_call_id="c")), "its role"),
        (lambda: waiting_calls(Chat()), r"waiting_calls\(chat.messages\)"),
        (lambda: try_call([order], ToolCall("c", "order")), "must be one ToolCall"),
    ],
)
def test_misplaced_argument_is_explained(misuse, expected):
    with pytest.raises((ModelError, ToolError), match=expected):
        misuse()


def test_caller_parameter_is_hidden_from_the_model_and_required():
    def list_orders(customer: Caller | None = None, limit: int = 1):
        """List the caller's orders."""
        return customer

    call = ToolCall("c", "list_orders")
    assert list(Tool(list_orders).parameters["properties"]) == ["limit"]
    assert run_call(call, [list_orders], caller="ana").content == "ana"
    with pytest.raises(ToolError, match="needs the caller's identity"):
        run_call(call, [list_orders])


def test_async_tool_times_out():
    async def wait_forever():
        """Never return."""
        await asyncio.Event().wait()

    with pytest.raises(ToolError, match="timed out after"):
        run_call(ToolCall("c", "wait_forever"), [Tool(wait_forever, timeout=0.02)])


def test_timeout_error_of_the_tool_itself_is_not_reported_as_the_tools_timeout():
    def query():
        """Query the database."""
        raise TimeoutError("database locked")

    result = try_call(ToolCall("c", "query"), [Tool(query, timeout=60)])
    assert result.content == "Error: TimeoutError: database locked"


def undocumented(number: int):
    return number


def untyped(number):
    """Has no hint."""


def variadic(*numbers: int):
    """Takes many."""


def take_range(pattern: range):
    """Takes what JSON cannot say."""


@pytest.mark.parametrize(
    ("tools", "expected"),
    [
        ([undocumented], "no docstring"),
        ([untyped], "'number' of the tool 'untyped' has no type hint"),
        ([variadic], "by name"),
        ([lambda: 1], "with def"),
        (["order"], "no quotes"),
        (order, "in a list"),
    ],
)
def test_invalid_tool_is_rejected_with_the_fix(tools, expected):
    with pytest.raises(ToolError, match=expected):
        index_tools(tools)


def test_two_tools_cannot_share_a_name():
    with pytest.raises(ToolError, match="Two tools are called 'today'"):
        index_tools([create_tool_function(), create_tool_function()])


def create_tool_function():
    def today():
        """Give the date."""

    return today


def test_annotation_without_a_json_form_is_reported():
    with pytest.raises(ToolError, match="type hints of the tool 'take_range'"):
        _ = Tool(take_range).parameters


def test_undefined_annotation_is_reported_with_its_tool():
    def stock(pizza: string):  # noqa: F821
        """Say how many are left."""

    with pytest.raises(ToolError, match="type hints of the tool 'stock'"):
        Tool(stock).parse_arguments({"pizza": "funghi"})


def create_echo_tool(default):
    def echo(value: object = default) -> str:
        """Repeat the value."""
        return repr(value)

    return Tool(echo)


def test_tools_of_one_name_keep_their_own_defaults():
    for default in (1, True, 1.0, (1,), (True,), [], "1"):
        result = run_call(ToolCall("1", "echo"), [create_echo_tool(default)])
        assert result.content == repr(default)


def test_editing_the_schema_of_one_tool_leaves_that_of_an_equal_tool():
    create_echo_tool(1).parameters["properties"].clear()
    assert list(create_echo_tool(1).parameters["properties"]) == ["value"]
