import operator
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from tests.trace.langgraph.test_agents import QUESTION, create_stock_agent
from tests.widgets.driver import get_form_values, send_action


class Order(TypedDict):
    amount: int
    notes: Annotated[list[str], operator.add]


@dataclass
class DataclassOrder:
    amount: int = 0
    notes: Annotated[list[str], operator.add] = field(default_factory=list)


class ModelOrder(BaseModel):
    amount: int = 0
    notes: Annotated[list[str], operator.add] = []


def build_router(state_type=Order, is_async=False, **options):
    def route(order):
        amount = order["amount"] if isinstance(order, dict) else order.amount
        return "review" if amount > 20 else "pay"

    async def pay(_):
        return {"notes": ["pay"]}

    builder = StateGraph(state_type)
    builder.add_node("price", lambda _: {"notes": ["price"]})
    builder.add_node("review", lambda _: {"notes": ["review"]})
    builder.add_node("pay", pay if is_async else lambda _: {"notes": ["pay"]})
    builder.add_edge(START, "price").add_conditional_edges("price", route, ["review", "pay"])
    return builder.add_edge("review", "pay").compile(**options)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("state", [Order(amount=0, notes=[]), DataclassOrder(), ModelOrder()])
def test_a_step_an_edit_that_the_router_sees_and_a_resume(open_playground, state, is_async):
    state_type = Order if isinstance(state, dict) else type(state)
    widget = open_playground(build_router(state_type, is_async), state)
    view = send_action(widget, "step", state={"amount": "5"})
    assert get_form_values(view["edit"]) == {"amount": "5", "notes": "price"}
    view = send_action(widget, "run", state={"amount": "50", "notes": "edited"})
    trace = widget.session.trace
    assert (view["verb"], trace.path) == ("Run", ["price", "review", "pay"])
    assert trace.state == {"amount": 50, "notes": ["edited", "review", "pay"]}
    assert [edit.step for edit in trace.edits] == [1]


def test_an_edit_at_a_breakpoint_continues_to_that_node(open_playground):
    saver = InMemorySaver()
    widget = open_playground(build_router(checkpointer=saver), Order(amount=0, notes=[]))
    assert "Next: pay" in send_action(widget, "run", pauseBefore=["pay"])["status"]
    send_action(widget, "run", state={"amount": "50"}, pauseBefore=["pay"])
    trace = widget.session.trace
    assert (trace.path, trace.state["amount"]) == (["price", "pay"], 50)
    assert [(edit.step, list(edit.changes)) for edit in trace.edits] == [(1, ["amount"])]
    assert list(saver.list(None)) == []


def test_forking_any_number_of_times(open_playground):
    widget = open_playground(build_router(), Order(amount=0, notes=[]))
    send_action(widget, "run")
    long_path, short_path = ["price", "review", "pay"], ["price", "pay"]
    forks = [(1, 50, long_path), (2, 3, long_path), (0, 1, short_path), (2, 70, short_path)]
    for step, amount, path in [*forks, (1, 30, long_path)]:
        send_action(widget, "go_back", step=step)
        view = send_action(widget, "run", state={"amount": str(amount)})
        trace = widget.session.trace
        assert "Finished" in view["status"]
        assert (trace.path, trace.state) == (path, {"amount": amount, "notes": path})


@pytest.mark.parametrize(("text", "answer"), [("'yes'", "yes"), ("False", "False")])
def test_an_interrupt_is_answered_and_asked_again_after_a_fork(open_playground, text, answer):
    builder = StateGraph(Order)
    builder.add_node("bake", lambda _: Command(goto="ask"), destinations=("ask",))
    builder.add_node("ask", lambda _: {"notes": [str(interrupt("Deliver now?"))]})
    widget = open_playground(builder.add_edge(START, "bake").compile(), Order(amount=0, notes=[]))
    assert "Deliver now?" in send_action(widget, "run")["status"]
    send_action(widget, "run", answer={"answer": text}, state={"amount": "7"})
    assert widget.session.trace.state == {"amount": 7, "notes": [answer]}
    send_action(widget, "go_back", step=1)
    view = send_action(widget, "run", state={"notes": "forked"})
    assert "Deliver now?" in view["status"]
    assert get_form_values(view["edit"]) == {"amount": "0", "notes": "forked"}


def test_a_conversation_is_edited_as_a_whole(open_playground):
    builder = StateGraph(MessagesState)
    builder.add_node("echo", lambda s: {"messages": [AIMessage(s["messages"][-1].content)]})
    graph = builder.add_edge(START, "echo").compile()
    widget = open_playground(graph, {"messages": [("user", "Hello")]})
    view = send_action(widget, "run", pauseBefore=["echo"])
    text = get_form_values(view["edit"])["messages"]
    send_action(widget, "run", state={"messages": text.replace("Hello", "Goodbye")})
    messages = widget.session.trace.state["messages"]
    assert [message["content"] for message in messages] == ["Goodbye", "Goodbye"]


@pytest.mark.parametrize("is_fork", [False, True])
def test_an_edit_that_routes_to_a_breakpoint_pauses_there(open_playground, is_fork):
    widget = open_playground(build_router(), Order(amount=50, notes=[]))
    send_action(widget, "run" if is_fork else "step")
    if is_fork:
        send_action(widget, "go_back", step=1)
    view = send_action(widget, "run", state={"amount": "5"}, pauseBefore=["pay"])
    assert "Next: pay" in view["status"]
    assert get_form_values(view["edit"]) == {"amount": "5", "notes": "price"}
    send_action(widget, "run", pauseBefore=["pay"])
    trace = widget.session.trace
    assert (trace.path, trace.ending) == (["price", "pay"], {"kind": "finished"})
    assert [(edit.step, edit.changes) for edit in trace.edits] == [(1, {"amount": {"set": 5}})]
    assert ["price", "review"] not in trace.data["steps"][0]["arrows"]
    view = send_action(widget, "go_back", step=2)
    assert get_form_values(view["edit"]) == {"amount": "5", "notes": "price\npay"}


@pytest.mark.parametrize(("action", "results"), [("approve", ["3", "5"]), ("refuse", [])])
def test_the_approval_buttons_answer_langchain_middleware(open_playground, action, results):
    approval = HumanInTheLoopMiddleware({"count_stock": True})
    widget = open_playground(create_stock_agent("basil", "ham", middleware=[approval]), QUESTION)
    for _ in range(2):  # Resume approves nothing
        assert send_action(widget, "run")["needsApproval"]
    assert "Finished" in send_action(widget, action)["status"]
    assert sorted(call.result for call in widget.session.trace.tool_calls) == results


@pytest.mark.parametrize("has_approval", [False, True])
def test_a_tool_receives_the_arguments_edited_at_a_pause(open_playground, has_approval):
    middleware = [HumanInTheLoopMiddleware({"count_stock": True})] * has_approval
    widget = open_playground(create_stock_agent("ham", middleware=middleware), QUESTION)
    pause_before = [] if has_approval else ["tools"]
    view = send_action(widget, "run", pauseBefore=pause_before)
    edits = {"messages": get_form_values(view["edit"])["messages"].replace("'ham'", "'olives'")}
    send_action(widget, "approve" if has_approval else "run", state=edits, pauseBefore=pause_before)
    assert [call.arguments for call in widget.session.trace.tool_calls] == [{"item": "olives"}]
