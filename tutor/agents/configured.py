"""The model that the environment variables TUTOR_MODEL and TUTOR_MODEL_URL select."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from tutor.agents.errors import ModelError
from tutor.agents.messages import Message
from tutor.agents.model import ChatModel, RecordedModel, call_model, validate_model
from tutor.agents.selection import are_real_models_disabled
from tutor.agents.tools import Tools
lazy from tutor.agents.openai import OpenAIModel

_KEY_VARIABLE = "TUTOR_MODEL_API_KEY"


def get_model(default: ChatModel) -> ChatModel:
    """Return `default`, unless TUTOR_MODEL names a real model.

    TUTOR_MODEL_URL is its server, and TUTOR_MODEL_API_KEY that server's key if it needs one.
    Without a URL the server is OpenAI, and the key is in OPENAI_API_KEY.
    """
    validate_model(default)
    name, url, key = (
        os.environ.get(variable, "").strip()
        for variable in ("TUTOR_MODEL", "TUTOR_MODEL_URL", _KEY_VARIABLE)
    )
    if are_real_models_disabled() or not (name or url):
        return default
    if not name:
        raise ModelError(
            "TUTOR_MODEL_URL is set, and TUTOR_MODEL is not. Set TUTOR_MODEL to the name of a "
            'model on that server, such as "llama3.2", or unset both to use the simulated model.'
        )
    try:
        real = OpenAIModel(
            name, base_url=url or None, key_variable=_KEY_VARIABLE if url and key else None
        )
    except ModelError as error:
        raise ModelError(_name_variables(error)) from None
    return _ConfiguredModel(real, default)


@dataclass(frozen=True)
class _ConfiguredModel(RecordedModel):
    """Chooses at each call, because a check may use an object that was created before it."""

    real: OpenAIModel
    default: ChatModel

    def reply(
        self, messages: Sequence[Message], tools: Tools = (), *, schema: type | None = None
    ) -> Message:
        if are_real_models_disabled():
            return call_model(self.default, messages, tools, schema=schema)
        return super().reply(messages, tools, schema=schema)

    def generate_reply(
        self, messages: Sequence[Message], tools: Tools, schema: type | None
    ) -> Message:
        try:
            return self.real.generate_reply(messages, tools, schema)
        except ModelError as error:
            error.args = (f"{_name_variables(error)} (TUTOR_MODEL selected this model.)",)
            raise

    def __repr__(self) -> str:
        return repr(self.real)


def _name_variables(error: ModelError) -> str:
    """The user set environment variables, so advice about OpenAIModel's parameters names those."""
    message = str(error).replace("base_url", "TUTOR_MODEL_URL")
    return message.replace("the variable that key_variable= names", _KEY_VARIABLE)
