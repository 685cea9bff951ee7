from dataclasses import dataclass
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from tutor.agents.errors import InvalidReplyError, ModelError
from tutor.agents.messages import Message
from tutor.agents.structured import parse_reply


@dataclass(frozen=True)
class Order:
    size: Literal["small", "large"]
    count: int


class Rating(BaseModel):
    stars: int = Field(ge=1, le=5)
    comment: str = ""


@pytest.mark.parametrize(
    "text",
    [
        '{"size": "small", "count": 2}',
        ' {"count": "2", "size": "small", "extra": "```x```"}\n',
        'Here it is:\n```json\n{"size": "small", "count": 2}\n```\nEnjoy!',
    ],
)
def test_reply_becomes_a_typed_value(text):
    assert parse_reply(Message("assistant", text), Order) == Order("small", 2)


def test_pydantic_models_and_lists_are_schemas():
    assert parse_reply('[{"stars": 4}]', list[Rating]) == [Rating(stars=4)]


@pytest.mark.parametrize(
    ("text", "schema", "expected"),
    [
        ('{"size": "huge"}', Order, r"size: .*'large' \(got 'huge'\); count: Field required\."),
        ('{"stars": 6}', Rating, r"not a valid Rating\. stars: .* 5 \(got 6\)"),
        ("Two small ones.", Order, "Invalid JSON"),
        ("", Order, "Invalid JSON"),
        ("[" * 10_000, Order, "Invalid JSON"),
        ('```{"stars": 1}``` or ```{"stars": 5}```', Rating, "Invalid JSON"),
    ],
    ids=range(6),
)
def test_invalid_reply_names_each_problem(text, schema, expected):
    with pytest.raises(InvalidReplyError, match=expected):
        parse_reply(text, schema)


@dataclass
class Misspelt:
    pizza: string  # noqa: F821


@pytest.mark.parametrize(
    "schema", [Order("small", 1), "Order", range, Misspelt, {"type": "object"}]
)
def test_invalid_schema_is_not_reported_as_an_invalid_reply(schema):
    with pytest.raises(ModelError, match="cannot be a schema"):
        parse_reply("{}", schema)
