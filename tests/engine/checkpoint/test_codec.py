import enum
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.graphs import Order
from tutor import CheckpointError
from tutor.engine.checkpoint.codec import Decoder, Encoder

Size = enum.Enum("Size", "SMALL LARGE")
Crust = enum.StrEnum("Crust", "THIN DEEP")
Topping = enum.Flag("Topping", "HAM OLIVES")


class Address(NamedTuple):
    street: object
    number: object


@dataclass(frozen=True, slots=True)
class Box:
    inside: object
    checked: bool = field(default=False, init=False)


def round_trip(value, reader=Order):
    return Decoder([reader]).decode(json.loads(json.dumps(Encoder().encode(value, "it"))))


keys = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.text(),
    st.binary(),
    st.dates(),
    st.sampled_from(["$", "value", *Size, *Crust, Topping.HAM | Topping.OLIVES, Path("a/b")]),
)
leaves = st.one_of(
    keys,
    st.floats(),
    st.decimals(),
    st.uuids(),
    st.timedeltas(),
    st.times(),
    st.datetimes(timezones=st.none() | st.timezones()),
)
values = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.lists(inner),
        st.lists(inner).map(tuple),
        st.dictionaries(keys, inner),
        st.dictionaries(keys, inner).map(frozendict),
        st.builds(Box, inner),
        st.builds(Address, inner, inner),
    ),
    max_leaves=12,
)


@settings(max_examples=200)
@given(values)
def test_values_survive_a_round_trip(value):
    # repr tells a tuple from a list and 1 from True, and finds NaN equal to itself.
    assert repr(round_trip(value)) == repr(value)


def test_sets_and_huge_numbers():
    value = [{(1, 2), Box(3)}, frozenset(Size), 10**5000]
    back = round_trip(value)
    assert (back == value, type(back[0]), type(back[1])) == (True, set, frozenset)


def test_a_value_that_contains_itself():
    cyclic = []
    cyclic.append(cyclic)
    with pytest.raises(CheckpointError, match="contains itself"):
        round_trip(cyclic)


@pytest.fixture
def cell(monkeypatch):
    """Runs code as a notebook does: again and again in one module."""
    module = ModuleType("cells")
    monkeypatch.setitem(sys.modules, "cells", module)
    exec("from dataclasses import dataclass\nfrom enum import Enum", vars(module))
    return lambda code: exec(code, vars(module)) or module


TICKET = "@dataclass(frozen=True)\nclass Ticket:\n    size: Size\n"
SIZE = "class Size(Enum):\n    BIG = 1\n"


def test_a_checkpoint_gets_the_current_classes(cell):
    cells = cell(SIZE + TICKET)
    old = cells.Ticket(cells.Size.BIG)
    cell(TICKET + "    note: str = 'new'")
    cell(SIZE)  # Ticket's annotation still names the first Size
    assert round_trip(old, cells.Ticket) == cells.Ticket(cells.Size.BIG, "new")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (TICKET + "    note: str", "Ticket.note is newer than the checkpoint. Give it a default"),
        (TICKET.replace("size:", "width:"), "Ticket.size, and the class no longer has"),
    ],
)
def test_a_class_that_no_longer_fits_its_checkpoint(cell, code, expected):
    cells = cell(SIZE + TICKET)
    old = cells.Ticket(cells.Size.BIG)
    with pytest.raises(CheckpointError, match=expected):
        round_trip(old, cell(code).Ticket)


@given(st.lists(st.tuples(st.sampled_from(["add", "mutate", "replace", "remove"]), st.integers(0))))
def test_each_state_of_a_changing_dict_survives_a_round_trip(operations):
    orders = {f"order {index}": {"extras": [index]} for index in range(40)}
    encoder, decoder = Encoder(), Decoder([])
    for index, (operation, number) in enumerate(operations[:30]):
        key = list(orders)[number % len(orders)]
        if operation == "mutate":
            orders[key]["extras"].append((index,))
        elif operation == "remove":
            del orders[key]
        else:
            orders[key if operation == "replace" else f"new {index}"] = {"extras": []}
        assert repr(decoder.decode(encoder.encode(orders, "orders"))) == repr(orders)
        encoder.evict_unused()


def test_only_the_new_entries_of_a_growing_dict_are_encoded():
    orders, encoder = {str(index): [index] for index in range(20)}, Encoder()
    before = encoder.encode(orders, "orders")
    assert encoder.encode(orders | {"new": []}, "orders")["7"] is before["7"]
    with pytest.raises(CheckpointError, match=r"orders\['new'\]\[0\] holds an object"):
        encoder.encode(orders | {"new": [object()]}, "orders")
