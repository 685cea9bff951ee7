from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from typing import Any, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutor.widgets.form import Form, FormField, get_state_fields
from tutor.widgets.text_formats import MAX_INPUT_LENGTH, FormError, get_text_format

Size = Enum("Size", "SMALL LARGE")


@dataclass(frozen=True)
class Pizza:
    size: Size
    toppings: tuple[str, ...] = ()


def parse_input(value, annotation, text):
    form = Form([FormField("it", value, annotation)], {"it": "The box"}, {})
    return form.parse_values({"it": text})["it"]


@pytest.mark.parametrize(
    ("value", "annotation", "text", "expected"),
    [
        ("a", str, "two\nlines ", "two\nlines "),
        ("a", str, "", ""),
        ("a", str | None, "", None),
        (None, str | None, "12", "12"),
        (1, int, " -20 ", -20),
        (0, float, "2.5", 2.5),
        (None, int | None, "3", 3),
        (None, Any, "'x'", "x"),
        ((), tuple[str, ...], "ham\r\n\r\nolives\r\n", ("ham", "olives")),
        (["a\nb"], list[str], "['c']", ["c"]),
        ((), tuple, "[1, 'a']", (1, "a")),
        ({"a": 1}, dict[str, int], "{'b': 2}", {"b": 2}),
        (date(2027, 1, 4), date, "'2027-02-01'", date(2027, 2, 1)),
        (Pizza(Size.SMALL), Pizza, "{'size': 2, 'toppings': ['a']}", Pizza(Size.LARGE, ("a",))),
    ],
)
def test_what_is_typed_becomes_a_value_of_the_fields_kind(value, annotation, text, expected):
    assert repr(parse_input(value, annotation, text)) == repr(expected)


@pytest.mark.parametrize(
    ("value", "annotation", "text", "message"),
    [
        (1, int, "", "a whole number, such as 3, and its box is empty"),
        (1, int, "2.5", "a whole number"),
        (1, int, "9" * 5000, "a whole number"),
        (1.0, float, "2,5", "a number, such as 2.5, not '2,5'"),
        (1.0, float, "nan", "a number"),
        (None, Any, "three", "Put text in quotes"),
        ((), tuple, "print('ran')", "a Python value"),
        ((), tuple, "(" * 5000, "close each bracket"),
        ((), tuple, "5", "does not fit. Input should be a valid tuple"),
        (Pizza(Size.SMALL), Pizza, "{'size': 9}", r"does not fit at \['size'\]"),
        ("", str, "x" * (MAX_INPUT_LENGTH + 1), "too long"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_input_is_named_with_its_label(value, annotation, text, message):
    with pytest.raises(FormError, match=f"^“The box” .*{message}"):
        parse_input(value, annotation, text)


def test_each_field_gets_the_control_that_suits_it():
    @dataclass(frozen=True)
    class State:
        size: Size = Size.LARGE
        crust: Literal["thin", "deep"] = "deep"
        paid: bool = False
        liked: bool | None = None
        oven: Any = len
        card: str = field(default="4111", repr=False)
        total: int = field(default=0, init=False)

    form = Form(get_state_fields(State()), {}, {})
    kinds = [control.view["kind"] for control in form.controls.values()]
    assert kinds == ["dropdown", "dropdown", "checkbox", "dropdown", "readonly"]
    assert State(**form.parse_values({})) == State()
    assert form.parse_edits({"size": 0, "liked": 1}) == {"size": Size.SMALL, "liked": False}


def test_a_field_that_holds_an_api_key_is_not_shown_and_keeps_its_value(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    form = Form([FormField("header", "Bearer sk-0123456789")], {}, {})
    assert "sk-0123456789" not in str(form.create_view())
    assert form.parse_values({}) == {"header": "Bearer sk-0123456789"}


def test_choices_may_have_texts_and_never_lose_the_present_value():
    form = Form([FormField("tries", 7)], {}, {"tries": {"few": 1, "many": 9}})
    assert form.controls["tries"].view["options"] == ["7", "few", "many"]
    assert form.parse_values({}) == {"tries": 7}


@settings(max_examples=80)
@given(
    st.recursive(
        st.text() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
        max_leaves=6,
    ),
    st.sampled_from([Any, list[str], tuple[str, ...], dict]),
)
def test_a_box_gives_back_the_value_it_shows_whatever_the_annotation(value, annotation):
    text_format = get_text_format(value, annotation)
    assert text_format.parse(text_format.text) == value


def test_a_type_statement_gives_its_choices_beside_a_misspelt_annotation():
    type Crust = Literal["thin", "deep"]

    @dataclass(frozen=True)
    class Order:
        crust: Crust = "thin"
        note: Txt = ""  # noqa: F821

    form = Form(get_state_fields(Order()), {}, {})
    assert form.controls["crust"].view["options"] == ["thin", "deep"]
    assert form.parse_values({}) == {"crust": "thin", "note": ""}
