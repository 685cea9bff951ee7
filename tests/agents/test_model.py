"""The events of model calls and tool calls."""

from dataclasses import dataclass

import pytest

import tutor
from tutor import END, START, NodeExecutionError, StateGraph
from tutor.agents.calls import try_call
from tutor.agents.loop import tool_agent
from tutor.agents.messages import Chat, Message, Usage
from tutor.agents.model import call_model
from tutor.agents.scripted import ScriptedModel, call
from tutor.agents.simulated import SimulatedModel
from tutor.agents.state import add_messages

HELLO = Chat().say("Hello")


class CustomModel:
    def __init__(self, usage=None):
        self.usage = usage

    def reply(self, messages, tools):
        return Message("assistant", messages[0].content, usage=self.usage)


def get_values(graph, kind):
    return [event.value for event in graph.stream(HELLO) if event.kind == kind]


def create_graph(function):
    graph = StateGraph(Chat)
    START >> graph.node("own", function) >> END
    return graph.compile()


def test_calls_in_a_users_own_node_are_recorded():
    def divide(number: int):
        """Divide six."""
        return 6 // number

    def run_round(chat):
        model = ScriptedModel([[call("divide", number=2), call("divide", number=0)]])
        reply = model.reply(chat.messages, [divide])
        return add_messages(chat, reply, *(try_call(c, [divide]) for c in reply.tool_calls))

    (model_call,) = get_values(create_graph(run_round), "model_call")
    assert model_call.messages == HELLO.messages
    assert len(model_call.response.tool_calls) == 2
    assert (model_call.input_tokens, model_call.output_tokens) == (None, None)
    succeeded, failed = get_values(create_graph(run_round), "tool_call")
    assert succeeded[:5] == ("call_1", "divide", {"number": 2}, "3", False)
    assert failed.error and "ZeroDivisionError" in failed.result


@pytest.mark.parametrize(("usage", "expected"), [(None, (None, None)), (Usage(9, 0), (9, 0))])
def test_loop_records_a_custom_model_with_only_the_tokens_it_reported(usage, expected):
    agent = tool_agent(CustomModel(usage), [], instructions="Rules")
    (model_call,) = get_values(agent, "model_call")
    assert [message.content for message in model_call.messages] == ["Rules", "Hello"]
    assert (model_call.input_tokens, model_call.output_tokens) == expected


def test_wrapper_is_recorded_as_the_calls_that_it_makes():
    class Wrapper:
        def reply(self, messages, tools):
            SimulatedModel().reply([Message("user", "Draft")])
            return SimulatedModel().reply([Message("user", "Final")])

    model_calls = get_values(tool_agent(Wrapper(), []), "model_call")
    assert [c.messages[0].content for c in model_calls] == ["Draft", "Final"]


def test_failed_call_is_recorded_with_its_error():
    model_calls = []
    with pytest.raises(NodeExecutionError):
        for event in tool_agent(SimulatedModel(context_limit=1), []).stream(HELLO):
            model_calls += [event.value] if event.kind == "model_call" else []
    assert [(c.response, c.error[:17]) for c in model_calls] == [(None, "ContextLimitError")]


def test_custom_model_gets_a_schema_as_an_instruction():
    @dataclass
    class Order:
        pizza: str

    assert '"pizza"' in call_model(CustomModel(), HELLO.messages, schema=Order).content


def test_new_fields_stay_out_of_a_traces_state_unless_a_speaker_is_named():
    def record_reply(**options):
        return tutor.record(tool_agent(SimulatedModel(), [], **options), HELLO).state["messages"][1]

    assert record_reply().keys() == {"$type", "role", "content", "tool_calls", "tool_call_id"}
    assert record_reply(name="desk")["name"] == "desk"
