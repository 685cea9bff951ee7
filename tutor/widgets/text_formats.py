"""How a value is formatted for a text box, and parsed from the user's input."""

import ast
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pprint import pformat
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin

lazy from pydantic import TypeAdapter, ValidationError

from tutor._core.errors import TutorError
from tutor.widgets.langchain_messages import dump_messages, is_message_list, load_messages

MAX_INPUT_LENGTH = 100_000  # characters in one box


class FormError(TutorError):
    """The input is invalid. The message continues a sentence that starts with the label."""


@dataclass(frozen=True)
class TextFormat:
    text: str
    parse: Callable[[str], Any]
    # Enter adds a line in "lines" and "code" alone.
    kind: Literal["text", "lines", "code"] = "text"
    placeholder: str = ""


def get_text_format(value: Any, annotation: Any) -> TextFormat | None:
    """The format of `value`, or None if no text parses back to that value."""
    value_type, is_optional = split_optional(annotation)
    text_format = _select_format(value, value_type)
    if text_format is None or len(text_format.text) > MAX_INPUT_LENGTH:
        return None
    may_be_none = value is None or (is_optional and value != "")

    def parse(text: str) -> Any:
        if len(text) > MAX_INPUT_LENGTH:
            raise FormError(f"is too long. A box takes {MAX_INPUT_LENGTH:,} characters.")
        return None if may_be_none and not text.strip() else text_format.parse(text)

    placeholder = "None" if may_be_none else text_format.placeholder
    return TextFormat(
        "" if value is None else text_format.text, parse, text_format.kind, placeholder
    )


def split_optional(annotation: Any) -> tuple[Any, bool]:
    """`int | None` is split into int and True."""
    if get_origin(annotation) is not Union or NoneType not in get_args(annotation):
        return annotation, False
    others = [arg for arg in get_args(annotation) if arg is not NoneType]
    return (others[0] if len(others) == 1 else annotation), True


def _select_format(value: Any, annotation: Any) -> TextFormat | None:
    value_type = annotation if value is None else type(value)
    if value_type is str:
        return TextFormat(value or "", str)
    if value_type is float or (value_type is int and float in (annotation, *get_args(annotation))):
        return TextFormat(str(value), _parse_float)
    if value_type is int:
        return TextFormat(str(value), _parse_int)
    is_string_list = value_type in (list, tuple) and get_args(annotation) in [(str,), (str, ...)]
    if is_string_list and all(type(item) is str for item in value or ()):
        text = "\n".join(value or ())
        if value is None or _parse_lines(value_type, text) == value:
            return TextFormat(text, partial(_parse_lines, value_type), "lines", "One on each line")
    if is_message_list(value):
        text = pformat(dump_messages(value), width=70, sort_dicts=False)
        return TextFormat(text, _parse_messages, "code")
    return _get_literal_format(value, annotation)


def _parse_messages(text: str) -> list[Any]:
    items = _parse_literal(text)
    try:
        return load_messages(items)
    except LookupError, TypeError, ValueError:
        example = "[{'type': 'human', 'content': 'Hello'}]"
        raise FormError(f"needs a list of messages, such as {example}.") from None


def _parse_int(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise FormError(f"needs a whole number, such as 3, {_describe_input(text)}.") from None


def _parse_float(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise FormError(f"needs a number, such as 2.5, {_describe_input(text)}.")


def _parse_lines(value_type: type, text: str) -> Any:
    return value_type(line for line in text.splitlines() if line.strip())


def _parse_literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.strip())
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        raise FormError(
            f"needs a Python value, {_describe_input(text)}. Put text in quotes, and close each "
            "bracket."
        ) from None


def _describe_input(text: str) -> str:
    return f"not {text.strip()[:40]!r}" if text.strip() else "and its box is empty"


def _get_literal_format(value: Any, annotation: Any) -> TextFormat | None:
    if value is None and annotation is Any:
        return TextFormat("", _parse_literal, "code")
    # The value may not match its annotation, and pydantic may support neither.
    for value_type in [type(value)] if annotation is Any else [annotation, type(value)]:
        with suppress(Exception):
            adapter = TypeAdapter(value_type)
            parse = partial(_parse_and_validate, adapter)
            if value is None:
                return TextFormat("", parse, "code")
            for literal in (value, adapter.dump_python(value, mode="json", warnings=False)):
                text = pformat(literal, width=70, sort_dicts=False)
                with suppress(FormError):
                    if parse(text) == value:
                        return TextFormat(text, parse, "code")
    return None


def _parse_and_validate(adapter: Any, text: str) -> Any:
    try:
        return adapter.validate_python(_parse_literal(text))
    except ValidationError as error:
        first_error = error.errors()[0]
        location = "".join(f"[{part!r}]" for part in first_error["loc"])
        raise FormError(
            f"does not fit{f' at {location}' * bool(location)}. {first_error['msg']}."
        ) from None
