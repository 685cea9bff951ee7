"""OpenAIModel through the real SDK, against a chat server on loopback."""

import json
import socket
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tutor
from tests.agents.chat_server import KEY, create_call_delta, create_stream
from tutor import GraphConfig, NodeExecutionError, SqliteCheckpointer
from tutor.agents.errors import ContextLimitError, ModelError
from tutor.agents.loop import tool_agent
from tutor.agents.messages import Chat, Message, ToolCall, Usage
from tutor.agents.openai import OpenAIModel
from tutor.agents.state import approve
from tutor.agents.structured import parse_reply

pytestmark = pytest.mark.kernel

HELLO = [Message("user", "Hello")]


def order_status(number: int) -> str:
    """Say where an order is."""
    return f"Order {number} is in the oven."


def test_tool_loop_follows_the_chat_protocol(server):
    server.responses += [
        create_stream(
            create_call_delta(id="a", name="order_status"),
            create_call_delta(arguments='{"number": 42}'),
        ),
        create_stream({"content": "In the "}, {"content": "oven."}),
    ]
    agent = tool_agent(OpenAIModel("tiny", temperature=0), [order_status], instructions="Be brief.")
    trace = tutor.record(agent, Chat().say("Where is 42?"))
    assert trace.path == ["model", "tools", "model"]
    assert trace.state["messages"][-1]["content"] == "In the oven."
    reports = trace.data["steps"][2]["visits"][0]["reports"]
    assert [(r["kind"], r["value"]) for r in reports] == [("text", "In the "), ("text", "oven.")]
    request = server.requests[1]
    assert server.headers[1]["Authorization"] == f"Bearer {KEY}"
    assert (request["model"], request["temperature"]) == ("tiny", 0)
    assert request["tools"][0]["function"]["parameters"]["required"] == ["number"]
    function = {"name": "order_status", "arguments": '{"number": 42}'}
    assert request["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Where is 42?"},
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": "a", "type": "function", "function": function}],
        },
        {"role": "tool", "content": "Order 42 is in the oven.", "tool_call_id": "a"},
    ]


@settings(max_examples=10)
@given(
    st.lists(st.dictionaries(st.text(), st.text() | st.integers()), max_size=3), st.integers(1, 9)
)
def test_calls_are_assembled_from_interleaved_chunks(server, calls, chunk_size):
    texts = [json.dumps(arguments) for arguments in calls]
    deltas = [create_call_delta(index, f"id{index}", name="t") for index in range(len(calls))]
    for start in range(0, max(map(len, texts), default=0), chunk_size):
        for index, text in enumerate(texts):
            deltas.append(create_call_delta(index, arguments=text[start : start + chunk_size]))
    server.responses.append(create_stream(*deltas))
    expected = tuple(ToolCall(f"id{i}", "t", arguments) for i, arguments in enumerate(calls))
    assert OpenAIModel("tiny").reply(HELLO, [order_status]).tool_calls == expected


@pytest.mark.parametrize(
    "indexes_and_ids",
    [
        [(0, "a"), (0, "b")],
        [(None, "a"), (None, "b")],
        [(0, None), (1, None)],
        [(0, "a"), (1, "a")],
    ],
)
def test_calls_get_distinct_ids_when_the_server_repeats_them(server, indexes_and_ids):
    deltas = [create_call_delta(index, id, name="t") for index, id in indexes_and_ids]
    server.responses.append(create_stream(*deltas))
    first, second = OpenAIModel("tiny").reply(HELLO).tool_calls
    assert "" != first.id != second.id != ""
    assert first.arguments == second.arguments == {}


@pytest.mark.parametrize("arguments", ['{"number": 4', "[42]"])
def test_invalid_arguments_return_to_the_model_as_an_error(server, arguments):
    delta = create_call_delta(id="a", name="order_status", arguments=arguments)
    server.responses += [create_stream(delta), create_stream()]
    tool_agent(OpenAIModel("tiny"), [order_status]).invoke(Chat().say("Where?"))
    _, request, result = server.requests[1]["messages"]
    assert request["tool_calls"][0]["function"]["arguments"] == "{}"
    assert "not a JSON object" in result["content"]


@pytest.mark.parametrize("finish_reason", ["length", "content_filter", "error"])
@pytest.mark.parametrize(
    "delta", [{"content": "Half an"}, create_call_delta(id="a", name="refund")]
)
def test_incomplete_reply_is_an_error_and_runs_no_tool(server, finish_reason, delta):
    refunds = []

    def refund(euros: int = 100):
        """Pay money back."""
        refunds.append(euros)

    server.responses += [create_stream(delta, finish_reason=finish_reason), create_stream()]
    with pytest.raises(NodeExecutionError, match=f"finish_reason='{finish_reason}'") as caught:
        tool_agent(OpenAIModel("tiny"), [refund]).invoke(Chat().say("Refund me"))
    assert isinstance(caught.value.__cause__, ModelError)
    assert refunds == []


def test_provider_fields_return_to_their_server_across_a_checkpoint(server, tmp_path):
    signature = {"extra_content": {"google": {"thought_signature": "c2lnbg=="}}}
    server.responses += [
        create_stream(
            {"reasoning_content": "Look "},
            {"reasoning_content": "it up.", "token_id": 7},
            create_call_delta(0, "a", signature, name="order_status", arguments='{"number": 1}'),
        ),
        create_stream({"content": "Baking."}),
        create_stream(),
    ]
    agent = tool_agent(OpenAIModel("tiny"), [order_status], ask_first=[order_status])
    configs = [
        GraphConfig(thread_id="t", checkpointer=SqliteCheckpointer(tmp_path / "chat.db"))
        for _ in range(2)
    ]
    assert agent.invoke(Chat().say("Where?"), configs[0]).paused
    chat = agent.resume(configs[1], approve).state
    sent = server.requests[1]["messages"][1]
    assert sent["reasoning_content"] == "Look it up."
    assert sent["tool_calls"][0]["extra_content"] == signature["extra_content"]
    assert "token_id" not in sent

    OpenAIModel("tiny", base_url=server.url.replace("127.0.0.1", "localhost")).reply(chat.messages)
    assert "reasoning_content" not in str(server.requests[2])
    assert "extra_content" not in str(server.requests[2])


def test_usage_is_what_the_server_reported_or_unknown(server):
    usage = {"prompt_tokens": 31, "completion_tokens": 7, "total_tokens": 38}
    server.responses += [create_stream(usage=usage), create_stream()]
    assert OpenAIModel("tiny").reply(HELLO).usage == Usage(31, 7)
    assert server.requests[0]["stream_options"] == {"include_usage": True}
    assert OpenAIModel("tiny").reply(HELLO).usage is None


def test_request_is_repeated_without_stream_options_if_the_server_rejects_them(server):
    server.responses += [(422, "Extra input: stream_options"), create_stream({"content": "Hi"})]
    assert OpenAIModel("tiny").reply(HELLO).content == "Hi"
    assert "stream_options" not in server.requests[1]


def test_schema_goes_in_the_response_format_and_the_system_message(server):
    @dataclass
    class Order:
        count: int

    server.responses.append(create_stream({"content": '{"count": 2}'}))
    reply = OpenAIModel("tiny").reply([Message("system", "Be exact."), *HELLO], schema=Order)
    assert parse_reply(reply, Order) == Order(2)
    request = server.requests[0]
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["count"]
    system, _ = request["messages"]
    assert system["content"].startswith("Be exact.") and '"count"' in system["content"]


def test_speaker_names_are_sent_in_the_form_that_servers_accept(server):
    server.responses.append(create_stream())
    OpenAIModel("tiny").reply([Message("assistant", "Hello", name="front desk"), *HELLO])
    assert [m.get("name") for m in server.requests[0]["messages"]] == ["front_desk", None]


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ((401, f"Incorrect key {KEY[:8]}***{KEY[-4:]}"), "refused the key in OPENAI_API_KEY"),
        ((403, "Project p1 has no access to model tiny"), "403: Project p1 has no access"),
        ((403, f"Key {KEY[:8]}***{KEY[-8:]} is outside its region"), "[key] is outside its region"),
        ((404, "no such model"), "Check the model's name"),
        ((500, f"Bad header: Bearer {KEY}"), "Bad header: Bearer [OPENAI_API_KEY]"),
        ((200, f'data: {{"error": {{"message": "Lost {KEY}"}}}}\n\n'), "Lost [OPENAI_API_KEY]"),
        (create_stream({"content": "Half"}, finish_reason=None), "ended early"),
        ((200, "<html>Welcome</html>"), "not a chat server"),
    ],
)
def test_failure_is_explained_and_leaks_no_key(server, tmp_path, response, expected):
    server.responses += [response, response]
    model = OpenAIModel("tiny", max_retries=0)
    agent = tool_agent(model, [])
    with pytest.raises(NodeExecutionError) as caught:
        agent.invoke(Chat().say("Hello"))
    assert caught.value.__cause__.__context__ is None
    config = GraphConfig(thread_id="t", checkpointer=SqliteCheckpointer(tmp_path / "chat.db"))
    trace = tutor.record(agent, Chat().say("Hello"), config)
    assert expected in trace.ending["message"]
    stored = "".join(file.read_text("latin-1") for file in tmp_path.iterdir() if file.is_file())
    assert "Hello" in stored
    for text in (json.dumps(trace.data), stored, str(caught.value), repr(vars(model))):
        assert KEY[:8] not in text
        assert KEY[-8:] not in text


@pytest.mark.parametrize("code", ["context_length_exceeded", "exceed_context_size_error"])
def test_context_overflow_has_its_own_error(server, code):
    server.responses.append((400, json.dumps({"error": {"message": "Too long", "type": code}})))
    with pytest.raises(ContextLimitError, match="Too long"):
        OpenAIModel("tiny").reply(HELLO)


def test_another_server_gets_a_key_only_when_one_is_named(server, monkeypatch):
    monkeypatch.setenv("SHOP_PASS", " pasted-with-a-newline\r\n")
    server.responses += [create_stream(), create_stream()]
    OpenAIModel("tiny", base_url=server.other_url).reply(HELLO)
    OpenAIModel("tiny", base_url=server.other_url, key_variable="SHOP_PASS").reply(HELLO)
    keys = [headers["Authorization"] for headers in server.headers]
    assert keys == ["Bearer no-key", "Bearer pasted-with-a-newline"]


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("OPENAI_ORG_ID", "private-1"),
        ("OPENAI_PROJECT_ID", "private-1"),
        ("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: private-1\nX-Team: private-2"),
        ("OPENAI_CUSTOM_HEADERS", "AUTHORIZATION: Bearer private-1"),
        ("OPENAI_CUSTOM_HEADERS", "User-Agent: private-1"),
    ],
)
def test_headers_from_the_environment_reach_only_the_default_server(
    server, monkeypatch, variable, value
):
    monkeypatch.setenv(variable, value)
    server.responses += [create_stream(), create_stream()]
    OpenAIModel("tiny").reply(HELLO)
    OpenAIModel("tiny", base_url=server.other_url, extra_headers={"X-Team": "own"}).reply(HELLO)
    default_headers, other_headers = server.headers
    assert "private" in str(default_headers)
    assert "private" not in str(other_headers)
    assert other_headers["X-Team"] == "own"
    assert other_headers["Content-Type"] == "application/json"


@pytest.mark.parametrize(("key", "expected"), [("", "holds no key"), (f"“{KEY}”", "non-ASCII")])
def test_missing_or_malformed_key_is_reported_before_any_request(
    server, monkeypatch, key, expected
):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(ModelError, match=expected):
        OpenAIModel("tiny").reply(HELLO)
    assert server.requests == []


@pytest.mark.parametrize(
    "options",
    [
        {"api_key": KEY},
        {"key_variable": KEY},
        {"base_url": f"http://me:{KEY}@127.0.0.1/v1"},
        {"base_url": f"http://127.0.0.1/v1?key={KEY}"},
        {"base_url": KEY},
    ],
)
def test_key_in_the_code_is_rejected_and_not_quoted(options):
    with pytest.raises(ModelError) as caught:
        OpenAIModel("tiny", **options)
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(("listens", "expected"), [(False, "Cannot connect"), (True, "timeout of")])
def test_unreachable_or_unresponsive_server_is_named(listens, expected):
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if listens:
            listener.listen()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        model = OpenAIModel("tiny", base_url=url, max_retries=0, timeout=0.1 if listens else 30)
        with pytest.raises(ModelError, match=expected):
            model.reply(HELLO)
