import threading
from dataclasses import dataclass, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutor import (
    END,
    START,
    GraphConfig,
    MaxIterationsExceededError,
    MemoryCheckpointer,
    SqliteCheckpointer,
    StateGraph,
    TutorError,
)
from tutor.agents.loop import add_tool_loop, tool_agent
from tutor.agents.messages import Chat, Message, ToolCall
from tutor.agents.scripted import ScriptedModel, call
from tutor.agents.state import add_messages, approve, refuse
from tutor.agents.tools import Tool

HELLO = Chat().say("Hello")


class Shop:
    def __init__(self):
        self.log = []

    def find_order(self, number: int):
        """Look an order up."""
        self.log.append(("find_order", number))
        return {42: "baking"}[number]

    def refund(self, number: int):
        """Refund an order."""
        self.log.append(("refund", number))
        return "paid"

    def create_agent(self, script, **options):
        tools = [self.find_order, self.refund]
        return tool_agent(ScriptedModel(script), tools, ask_first=[self.refund], **options)


def create_config():
    return GraphConfig(thread_id="t", checkpointer=MemoryCheckpointer())


def create_sqlite_config(directory):
    return GraphConfig(thread_id="t", checkpointer=SqliteCheckpointer(directory / "chat.db"))


def get_texts(result):
    return [message.content for message in result.state.messages[1:] if message.content]


def test_failed_call_returns_to_the_model_and_the_others_still_run():
    calls = [call("find_order", number=7), call("find_order", number=42)]
    agent = Shop().create_agent([calls, "Found one."])
    result = agent.invoke(HELLO)
    assert get_texts(result) == ["Error: KeyError: 7", "baking", "Found one."]
    assert [m.tool_call_id for m in result.state.messages[2:4]] == ["call_1", "call_2"]
    assert agent.invoke(HELLO) == result


def test_text_is_streamed_in_chunks():
    events = Shop().create_agent([" It is\nbaking. "]).stream(HELLO)
    assert [e.value for e in events if e.kind == "text"] == [" ", "It ", "is\n", "baking. "]


def test_instructions_reach_the_model_and_stay_out_of_the_state():
    model = ScriptedModel(lambda messages: " ".join(m.role for m in messages))
    result = tool_agent(model, [], instructions="Be kind.").invoke(HELLO)
    assert get_texts(result) == ["system user"]


def test_model_that_never_answers_reaches_the_step_limit():
    with pytest.raises(MaxIterationsExceededError):
        Shop().create_agent(lambda messages: call("find_order", number=42)).invoke(HELLO)


def test_each_call_needs_its_own_approval_across_checkpoints(tmp_path):
    shop, script = Shop(), [call("refund", number=1), call("refund", number=1), "Done."]

    def resume(update=None):
        return shop.create_agent(script).resume(create_sqlite_config(tmp_path), update)

    result = shop.create_agent(script).invoke(HELLO, create_sqlite_config(tmp_path))
    assert result.question == "Allow refund(number=1)?"
    assert resume().paused  # no update is not an approval
    assert resume(lambda chat: approve(chat, "other")).paused
    assert shop.log == []
    assert resume(approve).paused
    assert shop.log == [("refund", 1)]
    result = resume(lambda chat: refuse(chat, "Once is enough."))
    assert get_texts(result) == ["paid", "Refused by a person. Once is enough.", "Done."]
    assert shop.log == [("refund", 1)]


@settings(max_examples=30)
@given(st.lists(st.sampled_from([None, approve, refuse]), min_size=1, max_size=5))
def test_every_call_is_answered_once_and_only_allowed_ones_run(decisions):
    calls = [call("refund" if d else "find_order", number=n) for n, d in enumerate(decisions)]
    shop, config = Shop(), create_config()
    agent = shop.create_agent([calls, "Done."])
    result = agent.invoke(HELLO, config)
    for number, decide in enumerate(decisions, 1):
        if decide:
            assert result.paused and shop.log == []
            result = agent.resume(config, lambda chat: decide(chat, call_id=f"call_{number}"))  # noqa: B023
    assert [n for _, n in shop.log] == [n for n, d in enumerate(decisions) if d is not refuse]
    answered_ids = sorted(m.tool_call_id for m in result.state.messages if m.role == "tool")
    assert answered_ids == [f"call_{index + 1}" for index in range(len(decisions))]


@pytest.mark.parametrize("update", [None, approve])
def test_finished_call_is_not_repeated_after_an_interrupt(tmp_path, update):
    shop, interrupts = Shop(), [KeyboardInterrupt]

    def send_email():
        """Write to the customer."""
        if interrupts:
            raise interrupts.pop()
        return "sent"

    script = [[call("refund", number=1), call("send_email"), call("refund", number=1)], "Done."]
    agent = tool_agent(ScriptedModel(script), [shop.refund, send_email], ask_first=[shop.refund])
    assert agent.invoke(HELLO, create_sqlite_config(tmp_path)).paused
    with pytest.raises(KeyboardInterrupt):
        agent.resume(create_sqlite_config(tmp_path), approve)
    assert shop.log == [("refund", 1)]
    result = agent.resume(create_sqlite_config(tmp_path), update)
    assert get_texts(result) == ["paid", "sent", "paid", "Done."]
    assert shop.log == [("refund", 1)] * 2  # one for each of the two calls


INTERRUPTED = (
    "This call was interrupted, so it may or may not have taken effect. It was not repeated. "
    "Refused by a person."
)


def interrupt_second_call(shop, config, as_subgraph=False):
    """Return an agent whose run stopped in the second of three calls."""

    def send_email():
        """Write to the customer."""
        raise KeyboardInterrupt

    script = [[call("refund", number=1), call("send_email"), call("refund", number=2)], "Done."]
    agent = tool_agent(ScriptedModel(script), [shop.refund, send_email])
    if as_subgraph:
        graph = StateGraph(Chat)
        START >> graph.node("agent", agent) >> END
        agent = graph.compile()
    with pytest.raises(KeyboardInterrupt):
        agent.invoke(HELLO, config)
    return agent


@pytest.mark.parametrize("as_subgraph", [False, True])
def test_refusing_a_half_run_message_reports_what_each_call_did(tmp_path, as_subgraph):
    shop = Shop()
    agent = interrupt_second_call(shop, create_sqlite_config(tmp_path), as_subgraph)
    result = agent.resume(create_sqlite_config(tmp_path), refuse)
    assert get_texts(result) == ["paid", INTERRUPTED, "Refused by a person.", "Done."]
    assert shop.log == [("refund", 1)]


def test_refusing_after_the_process_died_keeps_the_finished_result():
    shop, config, crashed = Shop(), create_config(), create_config()
    agent = interrupt_second_call(shop, config)
    # A process that dies writes no checkpoint of the failure.
    crashed.checkpointer.append("t", *config.checkpointer.read("t")[:-1])
    result = agent.resume(crashed, lambda chat: refuse(chat).say("Stop."))
    assert get_texts(result) == ["paid", INTERRUPTED, "Refused by a person.", "Stop.", "Done."]


def test_result_that_a_person_supplies_for_the_interrupted_call_is_kept():
    shop, config = Shop(), create_config()
    agent = interrupt_second_call(shop, config)
    supplied = Message("tool", "sent", tool_call_id="call_2")
    result = agent.resume(config, lambda chat: add_messages(chat, supplied))
    results = {m.tool_call_id: m.content for m in result.state.messages if m.role == "tool"}
    assert results == {"call_1": "paid", "call_2": "sent", "call_3": "paid"}
    assert shop.log == [("refund", 1), ("refund", 2)]


def test_repeated_ids_from_a_custom_model_are_replaced():
    class Model:
        def reply(self, messages, tools):
            calls = tuple(ToolCall("same", "refund", {"number": number}) for number in (1, 2))
            return Message("assistant", "Done.", calls if len(messages) == 1 else ())

    shop, config = Shop(), create_config()
    agent = tool_agent(Model(), [shop.refund], ask_first=[shop.refund])
    agent.invoke(HELLO, config)
    assert agent.resume(config, lambda chat: approve(chat, "same")).question == (
        "Allow refund(number=2)?"
    )


def test_before_model_changes_the_prompt_and_not_the_state():
    def keep_last(messages, chat):
        return [messages[0], Message("user", f"{len(chat.messages)} in all"), messages[-1]]

    model = ScriptedModel(lambda messages: "|".join(m.content for m in messages))
    agent = tool_agent(model, [], instructions="Rules", before_model=keep_last)
    result = agent.invoke(HELLO.say("Two").say("Three"))
    assert get_texts(result) == ["Two", "Three", "Rules|3 in all|Three"]


def test_name_is_the_speaker_of_the_models_messages_only():
    agent = Shop().create_agent([call("find_order", number=42), "Baking."], name="kitchen")
    assert [m.name for m in agent.invoke(HELLO).state.messages] == ["", "kitchen", "", "kitchen"]


def test_tool_timeout_applies_unless_the_tool_has_its_own():
    release = threading.Event()

    def wait_for_driver():
        """Block until the test ends."""
        release.wait()

    def wait_for_oven():
        """Take longer than the loop's timeout."""
        release.wait(0.1)
        return "ready"

    model = ScriptedModel([[call("wait_for_driver"), call("wait_for_oven")], "Done."])
    tools = [wait_for_driver, Tool(wait_for_oven, timeout=60)]
    try:
        texts = get_texts(tool_agent(model, tools, tool_timeout=0.02).invoke(HELLO))
    finally:
        release.set()
    assert texts[0].startswith("Error: The tool 'wait_for_driver' timed out after 0.02 seconds.")
    assert texts[1:] == ["ready", "Done."]


@dataclass(frozen=True)
class Ticket:
    messages: tuple[Message, ...] = ()
    reply: str = ""


@pytest.mark.parametrize("as_subgraph", [False, True])
def test_loop_works_as_part_of_a_larger_graph(as_subgraph):
    shop, config, graph = Shop(), create_config(), StateGraph(Ticket)
    model, tools = ScriptedModel([call("refund", number=1), "Paid."]), [shop.refund]
    send = graph.node("send", lambda ticket: replace(ticket, reply=ticket.messages[-1].content))
    send >> END
    if as_subgraph:
        agent = tool_agent(model, tools, ask_first=tools, state_type=Ticket)
        START >> graph.node("agent", agent) >> send
    else:
        START >> add_tool_loop(graph, model, tools, ask_first=tools, then=send, prefix="desk_")
    desk = graph.compile()
    assert desk.invoke(Ticket(HELLO.messages), config).paused
    assert desk.resume(config, approve).state.reply == "Paid."
    assert shop.log == [("refund", 1)]


@dataclass(frozen=True)
class Note:
    text: str = ""


@pytest.mark.parametrize(
    ("misuse", "expected"),
    [
        (lambda: tool_agent(ScriptedModel([]), [], state_type=Note), "Give Note the field"),
        (lambda: tool_agent("gpt", []), "as an object"),
        (lambda: tool_agent(ScriptedModel([]), [], ask_first=[Shop().refund]), "not among"),
        (lambda: Shop().create_agent(["Hi"]).invoke(Chat("Hello")), "tuple of Message"),
        (lambda: Shop().create_agent(["Hi"]).invoke(Chat(Message("user"))), "last comma"),
        (lambda: Shop().create_agent([]).invoke(HELLO), "script has only 0"),
        (lambda: Shop().create_agent([None]).invoke(HELLO), "Each line must be"),
        (lambda: Shop().create_agent([call("refund", number=1)]).invoke(HELLO), "checkpointer"),
        (lambda: Shop().create_agent([], get_caller="ana"), "get_caller must be a function"),
        (lambda: Shop().create_agent([], tool_timeout="2"), "number of seconds"),
        (
            lambda: Shop().create_agent([], before_model=lambda *_: None).invoke(HELLO),
            "must return",
        ),
    ],
)
def test_misuse_is_explained(misuse, expected):
    with pytest.raises(TutorError, match=expected):
        misuse()
