"""Real models, through the openai SDK. Ollama, llama.cpp and others speak the same protocol."""

import os
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

lazy from openai import APIConnectionError, APIStatusError, APITimeoutError, omit

from tutor._core.redaction import redact_secrets
from tutor.agents.errors import ContextLimitError, ModelError
from tutor.agents.keys import read_key, register_key_variable
from tutor.agents.messages import Message
from tutor.agents.model import RecordedModel
from tutor.agents.openai_format import decode_stream, encode_message, encode_schema, encode_tool
from tutor.agents.selection import are_real_models_disabled
from tutor.agents.tools import Tools, index_tools

_OPENAI_URL = "https://api.openai.com/v1"
_KEY_ADVICE = "Put the key in the variable that key_variable= names."
_ADVICE_BY_STATUS = {
    403: "Check that your account may use this model.",
    404: "Check the model's name, and that base_url ends with /v1.",
    429: "Wait a little, or check your account's credit.",
}
# The protocol has no common code for this. These are OpenAI's, llama.cpp's and vLLM's.
_CONTEXT_LIMIT = re.compile("context_length_exceeded|exceed_context_size|maximum context length")


class OpenAIModel(RecordedModel):
    """Without `base_url` the server is OpenAI, and the key is read from OPENAI_API_KEY.

    Another server gets a key only if `key_variable` names one. Other `options`, such as
    temperature, go into each request.
    """

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        key_variable: str | None = None,
        timeout: float = 120,
        max_retries: int = 2,
        **options: Any,
    ) -> None:
        if "api_key" in options:
            raise ModelError(
                "A key written in a cell is saved with the notebook. Delete it, put it in an "
                'environment variable, and name that: key_variable="OPENAI_API_KEY".'
            )
        if base_url is None:
            key_variable = key_variable or "OPENAI_API_KEY"
        else:
            _validate_base_url(base_url)
        if key_variable is not None:
            register_key_variable(key_variable)
        self.name, self.base_url, self.key_variable = name, base_url, key_variable
        self.timeout, self.max_retries, self.options = timeout, max_retries, options

    def generate_reply(
        self, messages: Sequence[Message], tools: Tools, schema: type | None
    ) -> Message:
        if are_real_models_disabled():
            raise ModelError(
                f"Checks and grades never call a real model, and this code calls {self!r}. Use "
                "the model that the check passes in, or one from tutor.get_model(...)."
            )
        try:
            from openai import OpenAI
        except ImportError:
            raise ModelError(
                "Real models need the openai package. Install it: pip install openai"
            ) from None
        # Read for each request, so that a model object holds no key.
        key = read_key(self.key_variable) if self.key_variable else "no-key"
        default_url = (os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL).rstrip("/")
        url = (self.base_url or default_url).rstrip("/")
        provider = urlsplit(url).netloc.rpartition("@")[2]
        request = self._create_request(messages, tools, schema, provider)
        try:
            with OpenAI(
                api_key=key, base_url=url, timeout=self.timeout, max_retries=self.max_retries
            ) as client:
                if url != default_url:
                    headers = _get_isolated_headers(client, key)
                    request["extra_headers"] = headers | dict(request.get("extra_headers") or {})
                return decode_stream(_open_stream(client, request), messages, provider)
        except Exception as error:  # the SDK lets its HTTP library's errors through mid-stream
            description = _redact_key(self._describe_error(error), key)
        # Raised outside `except`, so that the SDK's error and its request headers are not chained.
        error_type = ContextLimitError if _CONTEXT_LIMIT.search(description) else ModelError
        raise error_type(f"The model '{self.name}' gave no usable reply. {description[:600]}")

    def _create_request(
        self, messages: Sequence[Message], tools: Tools, schema: type | None, provider: str
    ) -> dict[str, Any]:
        request = {"stream_options": {"include_usage": True}, **self.options, "model": self.name}
        request["messages"] = [encode_message(message, provider) for message in messages]
        if tools_by_name := index_tools(tools):
            request["tools"] = [*map(encode_tool, tools_by_name.values())]
        if schema is not None:
            request["response_format"] = encode_schema(schema)
        return request

    def _describe_error(self, error: Exception) -> str:
        server = self.base_url or "OpenAI"
        if isinstance(error, APITimeoutError):
            return f"{server} sent nothing within the timeout of {self.timeout} seconds."
        if isinstance(error, APIConnectionError):
            return f"Cannot connect to {server}. Check the URL, and that the server is running."
        if not isinstance(error, APIStatusError):
            return str(error) or type(error).__name__
        if error.status_code == 401:  # the body is omitted, as servers quote a rejected key
            if self.key_variable:
                return f"{server} refused the key in {self.key_variable}. Check that key."
            return f"{server} requires a key. {_KEY_ADVICE}"
        advice = _ADVICE_BY_STATUS.get(error.status_code, "")
        if error.status_code == 403 and not self.key_variable:
            advice = "No key was sent."
        return f"{advice} The server returned {error.status_code}: {error.body or ''}".strip()

    def __repr__(self) -> str:
        return f"OpenAIModel({self.name!r})"


def _open_stream(client: Any, request: dict[str, Any]) -> Any:
    try:
        return client.chat.completions.create(**request, stream=True)
    except APIStatusError as error:
        if error.status_code not in (400, 422) or "stream_options" not in str(error.body):
            raise
    # This server rejects the request for usage, so its token counts may stay unknown.
    return client.chat.completions.create(**request | {"stream_options": omit}, stream=True)


def _get_isolated_headers(client: Any, key: str) -> dict[str, Any]:
    """Drop the SDK's default headers: it fills them from variables that are meant for OpenAI."""
    dropped = {name.lower(): omit for name in client.default_headers}
    return dropped | {
        "authorization": f"Bearer {key}",
        "accept": "application/json",
        "content-type": "application/json",
        "user-agent": client.user_agent,
    }


def _redact_key(text: str, key: str) -> str:
    """Also remove partly masked copies of `key`, such as sk-abc***wxyz."""
    text = redact_secrets(text)
    if len(key) < 8:  # a placeholder such as "none"
        return text

    def redact_word(word: re.Match[str]) -> str:
        return "[key]" if key[:8] in word[0] or key[-4:] in word[0] else word[0]

    return re.sub(r"[^\s'\"]+", redact_word, text)


def _validate_base_url(base_url: str) -> None:
    url = urlsplit(base_url)
    if "@" in url.netloc or url.query:
        raise ModelError(f"base_url must hold no password, key or ?query. {_KEY_ADVICE}")
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ModelError('base_url must be an absolute URL, such as "http://localhost:11434/v1".')
