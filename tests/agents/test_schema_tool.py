import pytest

from tutor.agents.calls import try_call
from tutor.agents.errors import ToolError
from tutor.agents.messages import ToolCall
from tutor.agents.schema_tool import create_tool

SCHEMA = {
    "type": "object",
    "properties": {
        "order-id": {"type": "integer"},
        "size": {"enum": ["small", "large"], "default": "small"},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "address": {"$ref": "#/$defs/Address"},
    },
    "required": ["order-id"],
}


def call_tool(arguments, schema=SCHEMA):
    tool = create_tool(lambda **values: values, name="order", description="", parameters=schema)
    assert tool.parameters.items() >= schema.items()
    return try_call(ToolCall("c", "order", arguments), [tool]).content


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"order-id": "7"}, '{"order-id": 7, "size": "small"}'),
        ({"order-id": 7, "note": None, "address": {"a": 1}}, '"note": null, "address": {"a": 1}'),
        ({}, "order-id: Field required"),
        ({"order-id": "seven"}, "order-id: Input should be a valid integer"),
        ({"order-id": 7, "size": "huge"}, "size: Input should be"),
        ({"order-id": 7, "tip": 1}, "tip: Extra inputs"),
        ("{", "not a JSON object"),
    ],
)
def test_arguments_are_validated_and_converted(arguments, expected):
    assert expected in call_tool(arguments)


def test_schema_may_be_empty_or_allow_any_argument():
    assert call_tool({}, {}) == "{}"
    assert call_tool({"tip": 1}, {"additionalProperties": True}) == '{"tip": 1}'


def test_schema_must_describe_an_object():
    with pytest.raises(ToolError, match="must be a JSON schema"):
        call_tool({}, {"type": "array"})
