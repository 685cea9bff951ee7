from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from tests.agents.chat_server import create_stream
from tutor.agents.configured import get_model
from tutor.agents.errors import ModelError
from tutor.agents.loop import tool_agent
from tutor.agents.messages import Chat, Message
from tutor.agents.model import call_model
from tutor.agents.openai import OpenAIModel
from tutor.agents.scripted import ScriptedModel
from tutor.agents.selection import use_default_models

pytestmark = pytest.mark.kernel

DEFAULT = ScriptedModel(["Simulated."])
HELLO = [Message("user", "Hello")]


@pytest.fixture
def selected_server(server, monkeypatch):
    monkeypatch.setenv("TUTOR_MODEL", "tiny ")
    monkeypatch.setenv("TUTOR_MODEL_URL", server.other_url)
    return server


@pytest.mark.parametrize("blank", [None, "", " "])
def test_default_is_returned_when_no_model_is_named(server, monkeypatch, blank):
    if blank is not None:
        monkeypatch.setenv("TUTOR_MODEL", blank)
    assert get_model(DEFAULT) is DEFAULT


def test_variables_select_the_model_its_server_and_its_key(selected_server, monkeypatch):
    selected_server.responses += [create_stream({"content": "Real."})] * 2
    events = list(tool_agent(get_model(DEFAULT), []).stream(Chat().say("Hello")))
    assert [e.value.response.content for e in events if e.kind == "model_call"] == ["Real."]
    assert selected_server.requests[0]["model"] == "tiny"
    monkeypatch.setenv("TUTOR_MODEL_API_KEY", "campus-key-1")
    get_model(DEFAULT).reply(HELLO)
    keys = [headers["Authorization"] for headers in selected_server.headers]
    assert keys == ["Bearer no-key", "Bearer campus-key-1"]


def test_schema_reaches_the_selected_server_once(selected_server):
    @dataclass
    class Order:
        count: int

    selected_server.responses.append(create_stream())
    call_model(get_model(DEFAULT), HELLO, schema=Order)
    (request,) = selected_server.requests
    assert request["response_format"]["json_schema"]["name"] == "Order"
    assert request["messages"][0]["content"].count("matches this schema") == 1


def test_checks_use_the_default_of_a_model_created_earlier_in_any_thread(selected_server):
    model, real = get_model(DEFAULT), OpenAIModel("tiny")
    with use_default_models(), ThreadPoolExecutor() as executor:
        with use_default_models():
            assert get_model(DEFAULT) is DEFAULT
        assert executor.submit(model.reply, HELLO).result().content == "Simulated."
        with pytest.raises(ModelError, match="never call a real model"):
            real.reply(HELLO)
    assert selected_server.requests == []
    selected_server.responses.append(create_stream({"content": "Real."}))
    assert model.reply(HELLO).content == "Real."


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"TUTOR_MODEL": ""}, "TUTOR_MODEL is not"),
        ({"TUTOR_MODEL_URL": "localhost:11434"}, "TUTOR_MODEL_URL must be an absolute URL"),
        ({"TUTOR_MODEL_URL": "", "OPENAI_API_KEY": ""}, "OPENAI_API_KEY holds no key"),
        ({}, "Put the key in TUTOR_MODEL_API_KEY"),
    ],
)
def test_errors_name_the_variable_to_set(selected_server, monkeypatch, variables, expected):
    selected_server.responses.append((401, "Unauthorized"))
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ModelError, match=expected):
        get_model(DEFAULT).reply(HELLO)
