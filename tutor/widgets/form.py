"""A form with one control for each field of a state, or each parameter of a function.

The form holds no input: the browser submits the controls that the user changed.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from tutor._core.annotations import get_annotations, get_signature
from tutor._core.redaction import redact_secrets
from tutor.engine.errors import ConfigError
from tutor.view.markup import sanitize_text, truncate_text
from tutor.widgets.text_formats import FormError, get_text_format, split_optional

Choices = Iterable[Any] | Mapping[str, Any]
Inputs = Mapping[str, Any]  # by control name: text, a checkbox's bool or a dropdown's index
NO_VALUE = inspect.Parameter.empty


@dataclass(frozen=True)
class FormField:
    name: str
    value: Any
    annotation: Any = Any


def get_state_fields(state: Any, state_type: type | None = None) -> list[FormField]:
    """The fields of a dataclass, pydantic model or dict, except derived and hidden ones."""
    annotations = get_annotations(state_type or type(state))
    if is_dataclass(state):
        values = {f.name: getattr(state, f.name) for f in fields(state) if f.init and f.repr}
    else:
        values = dict(state)
    return [FormField(name, value, annotations.get(name, Any)) for name, value in values.items()]


def get_parameter_fields(function: Callable[..., Any], values: Inputs) -> list[FormField]:
    annotations = get_annotations(function)
    return [
        FormField(name, values.get(name, parameter.default), annotations.get(name, Any))
        for name, parameter in get_signature(function).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


class Control:
    """`view` describes the control to frontend/form.ts, and `parse` reads its input."""

    def __init__(self, field: FormField, label: str, choices: Choices | None) -> None:
        self.label, self.initial_value = label, field.value
        self.parse: Callable[[Any], Any] = bool
        self.view: dict[str, Any] = {"name": field.name, "label": sanitize_text(label)}
        if options := _get_options(field, choices):
            self._use_dropdown(options)
        elif isinstance(field.value, bool):
            self.view |= {"kind": "checkbox", "value": field.value}
        else:
            self._use_text_box(field)

    def _use_dropdown(self, options: list[tuple[str, Any]]) -> None:
        values = [value for _, value in options]
        index = next((i for i, v in enumerate(values) if _is_same(v, self.initial_value)), 0)
        self.initial_value, self.parse = values[index], values.__getitem__
        labels = [truncate_text(redact_secrets(label), 200) for label, _ in options]
        self.view |= {"kind": "dropdown", "value": index, "options": labels}

    def _use_text_box(self, field: FormField) -> None:
        if field.value is NO_VALUE:
            raise ConfigError(
                f"The parameter `{field.name}` has no default, so the playground needs a "
                f"value to start from: settings={{{field.name!r}: ...}}."
            )
        text_format = get_text_format(field.value, field.annotation)
        if text_format is None or redact_secrets(text_format.text) != text_format.text:
            text = f"{type(field.value).__name__} (cannot be edited here)"
            self.view |= {"kind": "readonly", "value": text}
            return
        self.parse = text_format.parse
        self.view |= {
            "kind": text_format.kind,
            "value": sanitize_text(text_format.text),
            "placeholder": text_format.placeholder,
        }

    def copy_initial_value(self) -> Any:
        """A copy where one can be made, since a node may change the value in place."""
        is_copyable = self.view["kind"] not in ("readonly", "dropdown")
        return deepcopy(self.initial_value) if is_copyable else self.initial_value


class Form:
    def __init__(
        self, fields: list[FormField], labels: Mapping[str, str], choices: Mapping[str, Choices]
    ) -> None:
        self.controls = {
            f.name: Control(f, str(labels.get(f.name, f.name)), choices.get(f.name)) for f in fields
        }
        self.invalid_name = ""  # of the control whose input was last rejected

    def create_view(self) -> dict[str, Any]:
        controls = [control.view for control in self.controls.values()]
        return {"controls": controls, "invalidName": self.invalid_name}

    def parse_edits(self, inputs: Inputs) -> dict[str, Any]:
        """The values of the changed controls."""
        edits, self.invalid_name = {}, ""
        for name, control_input in inputs.items():
            try:
                edits[name] = self.controls[name].parse(control_input)
            except FormError as error:
                self.invalid_name = name
                raise FormError(f"“{self.controls[name].label}” {error}") from None
        return edits

    def parse_values(self, inputs: Inputs) -> dict[str, Any]:
        """The values of all controls."""
        values = {name: control.copy_initial_value() for name, control in self.controls.items()}
        return values | self.parse_edits(inputs)


def _get_options(field: FormField, choices: Choices | None) -> list[tuple[str, Any]]:
    """A dropdown's labels and values, or an empty list if the field needs another control."""
    value, (value_type, is_optional) = field.value, split_optional(field.annotation)
    if choices is None:
        value_type = type(value) if isinstance(value, Enum) else value_type
        if get_origin(value_type) is Literal:
            choices = get_args(value_type)
        elif isinstance(value_type, type) and issubclass(value_type, Enum):
            choices = list(value_type)
        elif value_type is bool and (is_optional or value is None or value is NO_VALUE):
            choices = [False, True]
        else:
            return []
        choices = [None] * is_optional + list(choices)
    if isinstance(choices, Mapping):
        options = [(str(label), choice) for label, choice in choices.items()]
    elif isinstance(choices, Iterable) and not isinstance(choices, str):
        options = [(_format_choice(choice), choice) for choice in choices]
    else:
        options = []
    if not options:
        raise ConfigError(f"The choices for `{field.name}` must be a non-empty list.")
    if value is not NO_VALUE and not any(_is_same(choice, value) for _, choice in options):
        options.insert(0, (_format_choice(value), value))
    return options


def _format_choice(choice: Any) -> str:
    if isinstance(choice, Enum):
        return choice.name
    return str(getattr(choice, "__name__", choice)) or "(empty)"


def _is_same(left: Any, right: Any) -> bool:
    """Equality, except that True is not 1."""
    return left is right or (isinstance(left, bool) == isinstance(right, bool) and left == right)
