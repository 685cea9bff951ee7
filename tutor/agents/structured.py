"""Structured output: request a reply that matches a schema, and parse it into a typed value.

A schema is any type that pydantic can validate, such as a dataclass or a BaseModel.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

lazy from pydantic import PydanticUserError, TypeAdapter, ValidationError

from tutor.agents.errors import InvalidReplyError, ModelError
from tutor.agents.messages import Message

_CODE_FENCE = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)


def parse_reply[T](reply: Message | str, schema: type[T]) -> T:
    """Return the JSON in `reply` as an instance of `schema`, or raise InvalidReplyError."""
    text = reply.content if isinstance(reply, Message) else reply
    if not isinstance(text, str):
        raise ModelError(
            f"parse_reply takes the reply first and the schema second, and got {reply!r:.80} "
            "first. Write parse_reply(reply, Order)."
        )
    adapter = _get_adapter(schema)
    # Models often wrap JSON in a Markdown code fence.
    if (
        not text.lstrip().startswith(("{", "[", '"'))
        and len(found := _CODE_FENCE.findall(text)) == 1
    ):
        text = found[0]
    try:
        return adapter.validate_json(text)  # type: ignore[no-any-return]
    except ValidationError as error:
        name = getattr(schema, "__name__", schema)
        message = f"The reply is not a valid {name}. {format_validation_error(error)}"
    raise InvalidReplyError(message)


def format_validation_error(error: ValidationError) -> str:
    """Name each invalid field and its cause, for a person or a model to correct."""
    problems = []
    for detail in error.errors():
        path = ".".join(map(str, detail["loc"]))
        problem = f"{path}: {detail['msg']}" if path else detail["msg"]
        if path and detail["type"] != "missing":
            problem += f" (got {detail['input']!r:.60})"
        problems.append(problem)
    return "; ".join(problems) + "."


def get_json_schema(schema: type) -> dict[str, Any]:
    return _get_adapter(schema).json_schema()


def add_schema_instruction(messages: Sequence[Message], schema: type) -> list[Message]:
    """Put the schema in the system message. Some servers enforce it without showing it."""
    json_schema = json.dumps(get_json_schema(schema), ensure_ascii=False)
    instruction = f"Reply with only JSON that matches this schema: {json_schema}"
    if messages and messages[0].role == "system":  # many chat templates allow only one
        system = replace(messages[0], content=f"{messages[0].content}\n\n{instruction}")
        return [system, *messages[1:]]
    return [Message("system", instruction), *messages]


def _get_adapter(schema: Any) -> TypeAdapter[Any]:
    try:
        if isinstance(schema, type) or hasattr(schema, "__origin__"):
            return _create_adapter(schema)
        cause = "it is not a class"
    except PydanticUserError as error:
        cause = error.message.splitlines()[0].split(". ")[0]
    raise ModelError(
        f"{schema!r:.80} cannot be a schema: {cause}. Pass a dataclass or a pydantic BaseModel, "
        "with no () after its name, whose fields have types such as str, int, Literal and list."
    )


@lru_cache(maxsize=128)
def _create_adapter(schema: Any) -> TypeAdapter[Any]:
    adapter: TypeAdapter[Any] = TypeAdapter(schema)
    adapter.json_schema()  # raises for an undefined annotation, or a type that JSON lacks
    return adapter
