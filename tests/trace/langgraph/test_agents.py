"""LangChain's own create_agent, on a fake chat model."""

import asyncio
import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ModelRetryMiddleware,
    wrap_model_call,
    wrap_tool_call,
)
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState
from langgraph.types import Command

import tutor
from tests.trace.langgraph.graphs import (
    assert_valid,
    create_builder,
    create_config,
    format_taken_edges,
    get_first_visit,
    join_notices,
)

QUESTION = {"messages": [("user", "Any basil?")]}


class FakeModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def create_model(*responses):
    """A response is text, an exception to raise, or a list of (tool name, arguments)."""

    def create_message(index, response):
        if isinstance(response, Exception):
            raise response
        usage = {"input_tokens": 10 + index, "output_tokens": 2, "total_tokens": 12 + index}
        if isinstance(response, str):
            return AIMessage(response, usage_metadata=usage)
        calls = [
            {"name": name, "args": arguments, "id": f"{name}-{index}-{call_index}"}
            for call_index, (name, arguments) in enumerate(response)
        ]
        return AIMessage("", tool_calls=calls, usage_metadata=usage)

    return FakeModel(messages=map(create_message, range(len(responses)), responses, strict=True))


def count_stock(item: str) -> int:
    """Count an item."""
    return len(item)


def create_stock_agent(*items, **options):
    model = create_model([("count_stock", {"item": item}) for item in items], "Enough.")
    return create_agent(model, [count_stock], system_prompt="Be brief.", **options)


def create_supervisor():
    """A supervisor whose tools invoke two agents."""
    stock_agent = create_stock_agent("basil", name="stock")
    billing_agent = create_agent(create_model("12 euros."), [], name="billing")

    def ask_stock(question: str) -> str:
        """Ask the stock agent."""
        return stock_agent.invoke({"messages": [("user", question)]})["messages"][-1].text

    def ask_billing(question: str) -> str:
        """Ask the billing agent."""
        return billing_agent.invoke({"messages": [("user", question)]})["messages"][-1].text

    calls = [("ask_stock", {"question": "Basil?"}), ("ask_billing", {"question": "Price?"})]
    model = create_model(calls, "Yes, for 12 euros.")
    return create_agent(model, [ask_stock, ask_billing], name="supervisor")


def get_contents(messages):
    return [message["content"] for message in messages]


def test_routes_and_calls_without_middleware():
    trace = assert_valid(tutor.record(create_stock_agent("basil", "ham"), QUESTION))
    assert trace.steps == [["model"], ["tools", "tools"], ["model"]]
    assert format_taken_edges(trace.data) == [
        "START>model",
        "model>tools",
        "tools>model",
        "model>END",
    ]
    assert join_notices(trace) == ""
    first, second = trace.model_calls
    assert (first.step, first.node, first.input_tokens, first.output_tokens) == (1, "model", 10, 2)
    assert get_contents(second.messages) == ["Be brief.", "Any basil?", "", "5", "3"]
    assert (second.response["content"], second.input_tokens) == ("Enough.", 11)
    visit = get_first_visit(trace, 3)
    assert 0 < second.duration <= visit["end"] - visit["start"]
    calls = sorted((c.id, c.name, c.arguments, c.result, c.node) for c in trace.tool_calls)
    assert calls == [
        ("count_stock-0-0", "count_stock", {"item": "basil"}, "5", "tools"),
        ("count_stock-0-1", "count_stock", {"item": "ham"}, "3", "tools"),
    ]


def test_middleware_that_jumps_to_the_end():
    limit = ModelCallLimitMiddleware(run_limit=1, exit_behavior="end")
    trace = assert_valid(tutor.record(create_stock_agent("basil", middleware=[limit]), QUESTION))
    before, after = (f"ModelCallLimitMiddleware.{hook}_model" for hook in ("before", "after"))
    assert format_taken_edges(trace.data) == [
        f"START>{before}",
        f"{before}>model",
        f"model>{after}",
        f"{after}>tools",
        f"tools>{before}",
        f"{before}>END",
    ]
    assert (len(trace.model_calls), join_notices(trace)) == (1, "")


def test_middleware_that_pauses_for_approval():
    approval = HumanInTheLoopMiddleware({"count_stock": True})
    agent = create_stock_agent("basil", middleware=[approval], checkpointer=InMemorySaver())
    paused = tutor.record(agent, QUESTION, create_config())
    assert paused.ending["next"] == ["HumanInTheLoopMiddleware.after_model"]
    decision = Command(resume={"decisions": [{"type": "approve"}]})
    trace = assert_valid(paused.join(tutor.record(agent, decision, create_config())))
    assert (trace.ending, trace.edits, join_notices(trace)) == ({"kind": "finished"}, [], "")
    assert [len(call.messages) for call in trace.model_calls] == [2, 4]
    loaded = tutor.load_trace(agent, create_config())
    assert (loaded.steps, loaded.state) == (trace.steps, trace.state)
    assert format_taken_edges(loaded.data) == format_taken_edges(trace.data)


def test_a_model_call_that_middleware_retries():
    retry = ModelRetryMiddleware(initial_delay=0, jitter=False)
    agent = create_agent(create_model(ConnectionError("down"), "Yes."), [], middleware=[retry])
    failed, succeeded = tutor.record(agent, QUESTION).model_calls
    assert (failed.error, failed.response, failed.input_tokens) == (
        "ConnectionError: down",
        None,
        None,
    )
    assert succeeded.response["content"] == "Yes."


def pass_through(request, handler):
    return handler(request)


async def pass_through_async(request, handler):
    return await handler(request)


@pytest.mark.parametrize("function", [pass_through, pass_through_async])
@pytest.mark.parametrize("decorator", [wrap_model_call, wrap_tool_call])
@pytest.mark.parametrize("count", [1, 2])
def test_middleware_with_only_a_sync_or_an_async_wrapper(decorator, function, count):
    middleware = [decorator(function, name=f"wrapper_{index}") for index in range(count)]
    trace = tutor.record(create_stock_agent("basil", middleware=middleware), QUESTION)
    assert (trace.ending, trace.path) == ({"kind": "finished"}, ["model", "tools", "model"])
    assert [call.result for call in trace.tool_calls] == ["5"]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_supervisor_whose_tools_invoke_two_agents(is_async):
    if is_async:
        trace = asyncio.run(tutor.arecord(create_supervisor(), QUESTION))
    else:
        trace = tutor.record(create_supervisor(), QUESTION)
    stock_visit, billing_visit = assert_valid(trace).data["steps"][1]["visits"]
    [stock_run], [billing_run] = stock_visit["runs"], billing_visit["runs"]
    assert stock_visit["tool_calls"][stock_run["tool_call"]]["name"] == "ask_stock"
    assert format_taken_edges(stock_run) == [
        "START>model",
        "model>tools",
        "tools>model",
        "model>END",
    ]
    assert get_contents(billing_run["input"]["messages"]) == ["Price?"]
    assert billing_run["ending"] == {"kind": "finished"}
    assert sorted(c.name for c in trace.tool_calls) == ["ask_billing", "ask_stock", "count_stock"]
    assert [call.step for call in trace.model_calls] == [1, 2, 2, 2, 3]
    assert (trace.state["messages"][-1]["name"], join_notices(trace)) == ("supervisor", "")


def test_a_supervisor_that_hands_off_to_agents_as_subgraphs():
    @tool
    def transfer_to_billing() -> Command:
        """Hand the customer over."""
        return Command(goto="billing", graph=Command.PARENT)

    front = create_agent(create_model([("transfer_to_billing", {})]), [transfer_to_billing])
    billing = create_agent(create_model("12 euros."), [], name="billing")
    builder = create_builder("START>front billing>END", MessagesState, front=front, billing=billing)
    trace = assert_valid(tutor.record(builder.compile(), QUESTION))
    assert format_taken_edges(trace.data) == ["START>front", "front>billing", "billing>END"]
    assert format_taken_edges(get_first_visit(trace)["inner"])[-1] == "tools>END"
    assert trace.state["messages"][-1]["name"] == "billing"


def test_a_tool_that_fails():
    def count_stock(item: str) -> int:
        """Count an item."""
        raise KeyError(item)

    agent = create_agent(create_model([("count_stock", {"item": "ham"})]), [count_stock])
    trace = tutor.record(agent, QUESTION)
    assert (trace.ending["node"], trace.tool_calls[0].error) == ("tools", "KeyError: 'ham'")


def test_the_trace_is_linear_in_the_conversation():
    def measure_size(call_count):
        model = create_model(*[[("count_stock", {"item": "ham"})]] * call_count, "Done.")
        trace = tutor.record(create_agent(model, [count_stock]), QUESTION)
        assert len(trace.model_calls[-1].messages) == 2 * call_count + 1
        return len(json.dumps([trace.data["steps"], trace.data["prompts"]]))

    assert measure_size(40) < 4.2 * measure_size(10)
