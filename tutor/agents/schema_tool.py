"""Tools that a JSON schema describes, such as those of an MCP server."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, Literal

from tutor.agents.errors import ToolError
from tutor.agents.tools import Tool

_OMITTED = sentinel("OMITTED")
_PYTHON_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "array": list,
    "object": dict,
    "null": type(None),
}


def create_tool(
    function: Callable[..., Any],
    *,
    name: str,
    description: str,
    parameters: dict[str, Any],
    timeout: float | None = None,
) -> Tool:
    """Return a tool that calls `function(**arguments)`, described by the JSON schema `parameters`.

    The names and JSON types of the top-level arguments are validated and converted, so that a
    policy and `function` see the same values. Other constraints are for `function` to check.
    """
    return _SchemaTool(function, name, description, parameters, timeout=timeout)


@dataclass(frozen=True)
class _SchemaTool(Tool):
    _name: str
    _description: str = field(repr=False)
    _schema: dict[str, Any] = field(repr=False, hash=False)

    @property
    def name(self) -> str:
        return self._name

    @property
    def description(self) -> str:
        return self._description

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return {"type": "object", "properties": {}} | self._schema

    @cached_property
    def caller_parameters(self) -> list[str]:
        return []

    def parse_arguments(self, arguments: dict[str, Any] | str) -> dict[str, Any]:
        extra = {}
        if isinstance(arguments, dict) and self._schema.get("additionalProperties"):
            declared = self.parameters["properties"]
            extra = {key: value for key, value in arguments.items() if key not in declared}
            arguments = {key: value for key, value in arguments.items() if key in declared}
        parsed = super().parse_arguments(arguments)
        return {key: value for key, value in parsed.items() if value is not _OMITTED} | extra

    def _validate_definition(self) -> None:
        if not isinstance(self._schema, dict) or self.parameters["type"] != "object":
            raise ToolError(
                f"The parameters of the tool '{self.name}' must be a JSON schema with "
                f'"type": "object", not {self._schema!r:.80}.'
            )

    def _get_fields(self) -> dict[str, tuple[Any, Any]]:
        required = self._schema.get("required", ())
        properties = dict.fromkeys(required, True) | self.parameters["properties"]
        fields = {}
        for name, schema in properties.items():
            default = schema.get("default", _OMITTED) if isinstance(schema, dict) else _OMITTED
            fields[name] = _get_annotation(schema), ... if name in required else default
        return fields


def _get_annotation(schema: Any) -> Any:
    if not isinstance(schema, dict):  # `true` is a schema too
        return Any
    if schema.get("enum"):
        return Literal[*schema["enum"]]
    types = schema.get("type", [])
    annotations = [
        *(_PYTHON_TYPES.get(name, Any) for name in ([types] if isinstance(types, str) else types)),
        *map(_get_annotation, schema.get("anyOf") or schema.get("oneOf") or ()),
    ]
    return reduce(operator.or_, annotations) if annotations else Any
