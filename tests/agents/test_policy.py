from dataclasses import dataclass

import pytest

from tutor import GraphConfig, MemoryCheckpointer, TutorError
from tutor.agents.loop import tool_agent
from tutor.agents.messages import Message
from tutor.agents.policy import Allow, AskFirst, Deny
from tutor.agents.scripted import ScriptedModel, call
from tutor.agents.state import approve
from tutor.agents.tools import Caller


@dataclass(frozen=True)
class Session:
    customer: str = "ana"
    messages: tuple[Message, ...] = (Message("user", "Refund me"),)


class Till:
    def __init__(self):
        self.refunds = []
        self.config = GraphConfig(thread_id="t", checkpointer=MemoryCheckpointer())

    def refund(self, number: int, customer: Caller, euros: int = 50):
        """Pay money back."""
        self.refunds.append((customer, number))
        return "paid"

    def start_run(self, calls, policy, customer="ana", **options):
        self.agent = tool_agent(
            ScriptedModel([calls, "Done."]),
            [self.refund],
            state_type=Session,
            policy=policy,
            get_caller=lambda session: session.customer,
            **options,
        )
        return self.agent.invoke(Session(customer), self.config)


def get_results(result):
    return [message.content for message in result.state.messages if message.role == "tool"]


def allow_own_orders(call, caller):
    return (
        Allow() if {1: "ana", 2: "bo"}[call.arguments["number"]] == caller else Deny("Not yours.")
    )


@pytest.mark.parametrize(("customer", "number"), [("ana", 1), ("bo", 2)])
def test_policy_decides_each_call_with_the_callers_identity(customer, number):
    till = Till()
    calls = [call("refund", number=1), call("refund", number="2")]  # "2" arrives converted
    result = till.start_run(calls, allow_own_orders, customer)
    assert till.refunds == [(customer, number)]
    assert sorted(get_results(result)) == ["Denied by policy. Not yours.", "paid"]


def test_model_cannot_supply_the_identity_or_reach_the_policy_with_invalid_calls():
    till = Till()
    calls = [call("refund", number=2, customer="bo"), call("refund"), call("other")]
    results = get_results(till.start_run(calls, allow_own_orders))
    assert till.refunds == []
    assert [text[:6] for text in results] == ["Error:"] * 3


def test_ask_first_decision_sees_defaults_and_pauses_before_any_call():
    def ask_above_20(call, caller):
        return AskFirst() if call.arguments["euros"] > 20 else Allow()

    till = Till()
    calls = [call("refund", number=1, euros=5), call("refund", number=2)]
    assert till.start_run(calls, ask_above_20).question == "Allow refund(number=2)?"
    assert till.refunds == []
    till.agent.resume(till.config, approve)
    assert till.refunds == [("ana", 1), ("ana", 2)]


def test_approval_does_not_override_a_denial_and_allow_does_not_skip_ask_first():
    till = Till()
    calls = [call("refund", number=1), call("refund", number=2)]
    result = till.start_run(calls, allow_own_orders, ask_first=[till.refund])
    assert result.question == "Allow refund(number=1)?"
    till.agent.resume(till.config, approve)
    assert till.refunds == [("ana", 1)]


@pytest.mark.parametrize("later_decision", [Deny(), AskFirst()])
def test_policy_sees_the_effects_of_earlier_calls_of_the_same_message(later_decision):
    till = Till()
    till.start_run(
        [call("refund", number=1)] * 2, lambda *_: later_decision if till.refunds else Allow()
    )
    assert till.refunds == [("ana", 1)]


@pytest.mark.parametrize("policy", [lambda *_: None, lambda *_: True, lambda *_: Deny, lambda: 1])
def test_faulty_policy_fails_the_run_and_allows_nothing(policy):
    till = Till()
    with pytest.raises(TutorError):
        till.start_run([call("refund", number=1)], policy)
    assert till.refunds == []
