"""A tool is a function. A model sees only its name, docstring and parameter annotations."""

import inspect
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Annotated, Any, get_args, get_type_hints

lazy from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PydanticUserError,
    ValidationError,
    create_model,
)

from tutor._core.annotations import get_signature
from tutor.agents.errors import ToolError
from tutor.agents.structured import format_validation_error

_NAME_PATTERN = re.compile(r"[A-Za-z0-9_-]{1,64}")  # what model servers accept
_CALLER_MARKER = sentinel("CALLER")

# A parameter with this annotation is hidden from the model, and receives the caller's identity.
Caller = Annotated[str, _CALLER_MARKER]
type Fields = tuple[tuple[str, tuple[Any, Any]], ...]  # each name, with its annotation and default


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    timeout: float | None = field(default=None, kw_only=True)  # seconds for one call

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise ToolError(
                f"A tool is a function, and this is a {type(self.function).__name__}. Pass the "
                "function itself, with no quotes and no () after it: [order_status]."
            )
        if not _NAME_PATTERN.fullmatch(self.name):
            raise ToolError(
                f"A model calls a tool by its name, and {self.name!r} cannot be one. Write the "
                "tool with def, and name it with up to 64 of a-z, A-Z, 0-9 and _."
            )
        validate_timeout(self.timeout)
        self._validate_definition()

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The arguments that a model may send, as a JSON schema."""
        schema: dict[str, Any] = json.loads(_format_json_schema(self._arguments_model))
        return schema

    @cached_property
    def caller_parameters(self) -> list[str]:
        """The names of the parameters that are annotated with `Caller`."""
        return [name for name in self._signature if _is_caller(self._annotations[name])]

    def parse_arguments(self, arguments: dict[str, Any] | str) -> dict[str, Any]:
        """Validate a model's arguments, convert their types, and fill in the defaults."""
        if isinstance(arguments, str):
            raise ToolError(f"The arguments for {self.name} are not a JSON object.")
        model = self._arguments_model
        try:
            values = model.model_validate(arguments)
        except ValidationError as error:
            problems = format_validation_error(error)
            raise ToolError(f"Wrong arguments for {self.name}. {problems}") from None
        return {str(info.alias): getattr(values, key) for key, info in model.model_fields.items()}

    def _validate_definition(self) -> None:
        if not self.description:
            raise ToolError(
                f"The tool '{self.name}' has no docstring, so a model cannot tell what it is for. "
                'Add one as its first line: """Say what the tool does."""'
            )
        for name, parameter in self._signature.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise ToolError(
                    f"A model passes arguments by name, so the tool '{self.name}' cannot take "
                    f"'{name}' with *, ** or /. Declare each parameter by name."
                )
            if parameter.annotation is parameter.empty:
                raise ToolError(
                    f"The parameter '{name}' of the tool '{self.name}' has no type hint, so a "
                    f"model cannot tell what to send. Add one, such as {name}: str or {name}: int."
                )

    @cached_property
    def _signature(self) -> dict[str, inspect.Parameter]:
        return dict(get_signature(self.function).parameters)

    @cached_property
    def _annotations(self) -> dict[str, Any]:
        try:
            return get_type_hints(self.function, include_extras=True)
        except NameError as error:
            raise self._create_annotation_error() from error

    def _get_fields(self) -> dict[str, tuple[Any, Any]]:
        """Return each argument's annotation and default. The default `...` means required."""
        return {
            name: (self._annotations[name], ... if p.default is p.empty else p.default)
            for name, p in self._signature.items()
            if name not in self.caller_parameters
        }

    @cached_property
    def _arguments_model(self) -> type[BaseModel]:
        fields = tuple(self._get_fields().items())
        try:
            hash(fields)
            create = _create_arguments_model
        except TypeError:  # a default such as []
            create = _create_arguments_model.__wrapped__  # type: ignore[assignment]
        try:
            return create(self.name, fields, repr(fields))
        except (NameError, PydanticUserError) as error:
            raise self._create_annotation_error() from error

    def _create_annotation_error(self) -> ToolError:
        return ToolError(
            f"A model cannot send what the type hints of the tool '{self.name}' require. Use "
            "str, int, float, bool, Literal, enums, dates, lists or dataclasses of those."
        )


Tools = Iterable[Tool | Callable[..., Any]]


def index_tools(tools: Tools) -> dict[str, Tool]:
    """Return the tools by name, with each plain function wrapped in a Tool."""
    if callable(tools) or isinstance(tools, str | Tool):
        raise ToolError("Tools go in a list, even a single one: [order_status].")
    tools_by_name: dict[str, Tool] = {}
    for item in tools:
        tool = item if isinstance(item, Tool) else Tool(item)
        if tools_by_name.setdefault(tool.name, tool) != tool:
            raise ToolError(f"Two tools are called '{tool.name}'. Rename one.")
    return tools_by_name


# These two take far longer than a call, and tools that are closures are defined again and again.
@lru_cache(maxsize=256)
def _create_arguments_model(name: str, fields: Fields, fields_text: str) -> type[BaseModel]:
    """`fields_text` is in the cache key, since a default of 1 equals one of True."""
    # Aliases let a parameter have a name that pydantic reserves, such as `json`.
    definitions: dict[str, Any] = {
        f"field{index}": (annotation, Field(default, alias=alias))
        for index, (alias, (annotation, default)) in enumerate(fields)
    }
    return create_model(name, __config__=ConfigDict(extra="forbid"), **definitions)


@lru_cache(maxsize=256)
def _format_json_schema(model: type[BaseModel]) -> str:
    return json.dumps(model.model_json_schema())


def validate_timeout(timeout: object) -> None:
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise ToolError(f"A tool's timeout is a number of seconds above 0, not {timeout!r:.40}.")


def _is_caller(annotation: Any) -> bool:
    # Recursive, so that `Caller | None` is not offered to the model either.
    return annotation is _CALLER_MARKER or any(map(_is_caller, get_args(annotation)))
