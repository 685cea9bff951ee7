import copy
import json
from collections import deque
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum, IntEnum
from fractions import Fraction
from typing import Any

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from tutor import Chat, Message, ToolCall
from tutor.trace.diff import apply_changes, diff
from tutor.trace.scalars import MAX_REPR_LENGTH, MAX_TEXT_LENGTH
from tutor.trace.snapshot import MAX_VALUE_COUNT, Snapshotter, snapshot_state, snapshot_value


@dataclass(frozen=True)
class Card:
    holder: Any
    number: str = field(default="", repr=False)
    nickname: str = field(default="", metadata={"omit_default": True})


class BrokenRepr:
    def __repr__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (float("nan"), {"$repr": "nan"}),
        (float("-inf"), {"$repr": "-inf"}),
        (np.float32("nan"), {"$repr": "nan"}),
        (Decimal("NaN"), {"$repr": "NaN"}),
        (2**60, {"$repr": str(2**60)}),
        (Enum("Size", "BIG").BIG, {"$repr": "Size.BIG"}),
        (IntEnum("Size", "BIG").BIG, {"$repr": "Size.BIG"}),
        (date(2027, 1, 4), {"$repr": "2027-01-04"}),
        (np.timedelta64(4, "D"), {"$repr": "np.timedelta64(4,'D')"}),
        (np.array([1, 2]), {"$repr": "array([1, 2])"}),
        (object(), {"$repr": "<object object>"}),
        ({BrokenRepr(): {BrokenRepr()}}, {"<BrokenRepr>": [{"$repr": "<BrokenRepr>"}]}),
        ({1: "one", ("a", 2): None}, {"1": "one", "('a', 2)": None}),
        ({3, 1, 2}, [1, 2, 3]),
        (deque([(1,)]), [[1]]),
        (frozendict(size=30), {"size": 30}),
        (Card("Ana", "4111"), {"$type": "Card", "holder": "Ana"}),
        (Card("Ana", nickname="A"), {"$type": "Card", "holder": "Ana", "nickname": "A"}),
        ("half \ud83c", "half \\ud83c"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_that_json_cannot_represent(value, expected):
    assert snapshot_value(value) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.int64(4), 4),
        (np.uint8(0), 0),
        (np.array(4), 4),
        (np.float32(0.1), 0.1),
        (np.float64(2.5), 2.5),
        (np.True_, True),
        (np.False_, False),
        (np.str_("ham"), "ham"),
        (Fraction(8, 2), 4),
        (Fraction(1, 4), 0.25),
        (Decimal("12.50"), 12.5),
    ],
    ids=repr,
)
def test_a_scalar_of_another_type_becomes_the_plain_value(value, expected):
    state = snapshot_state({"field": value, "nested": Card([value])})
    assert state["field"] == state["nested"]["holder"][0] == expected
    assert type(state["field"]) is type(expected)


def test_a_state_with_no_fields_is_one_value():
    assert snapshot_state([1]) == {"value": [1]}


def test_a_cycle_is_truncated_and_a_shared_value_is_not():
    shared, cycle = [1], []
    cycle += [shared, shared, cycle]
    assert snapshot_value(cycle) == [[1], [1], {"$repr": "<list: holds itself>"}]


def test_huge_values_are_truncated():
    deep = doubling = [0]
    frozen_doubling = Card(0)
    for _ in range(2000):
        deep, doubling = [deep], [doubling, doubling]
        frozen_doubling = Card((frozen_doubling, frozen_doubling))
    for value in (
        deep,
        doubling,
        frozen_doubling,
        10**5000,
        "x" * 10**7,
        [0] * 10**6,
        b"x" * 10**6,
    ):
        assert len(json.dumps(snapshot_value(value), allow_nan=False)) < 60 * MAX_VALUE_COUNT


@pytest.mark.parametrize(
    "value", ["x" * (MAX_TEXT_LENGTH + 1), (0,) * MAX_VALUE_COUNT], ids=["str", "tuple"]
)
def test_a_value_that_grows_past_the_limit_is_not_stored_again(value):
    before = snapshot_state({"field": value})
    assert "left out" in json.dumps(before)
    assert diff(before, snapshot_state({"field": value + value[:1]})) == {}


def test_a_secret_is_redacted_in_strings_keys_and_reprs_before_truncation(monkeypatch):
    secret = "sk-made-up-123456"
    monkeypatch.setenv("SHOP_API_KEY", secret)
    state = {
        secret: {secret: Card(f"Bearer {secret}")},
        "long": "x" * (MAX_TEXT_LENGTH - 12) + secret,
        "bytes": b"x" * (MAX_REPR_LENGTH - 14) + secret.encode(),
    }
    text = json.dumps(snapshot_state(state))
    assert "sk-made" not in text
    assert text.count("[SHOP_API") == 5


def test_immutable_records_share_their_json_between_snapshots():
    snapshotter, cards = Snapshotter(), tuple(Card(str(index)) for index in range(3))
    before = snapshotter.snapshot_state({"cards": cards})["cards"]
    after = snapshotter.snapshot_state({"cards": (*cards, Card("new"))})["cards"]
    assert [id(json) for json in after[:3]] == [id(json) for json in before]


class Note(BaseModel):
    text: str


@dataclass(slots=True)
class AlwaysEqualNote:
    text: str = field(compare=False)


@pytest.mark.parametrize(
    ("value", "mutate"),
    [
        (["ham"], lambda items: items.append("egg")),
        (bytearray(b"a"), lambda data: data.extend(b"b")),
        (Note(text="a"), lambda note: setattr(note, "text", "b")),
        (AlwaysEqualNote("a"), lambda note: setattr(note, "text", "b")),
        (frozendict(items=[]), lambda mapping: mapping["items"].append(1)),
    ],
)
def test_a_mutation_inside_frozen_records_is_seen(value, mutate):
    snapshotter, state = Snapshotter(), Card((Card((Card(value), Card("constant"))),))
    before = snapshotter.snapshot_state(state)
    mutate(value)
    assert snapshotter.snapshot_state(state) == snapshot_state(state) != before


VALUES = st.recursive(
    st.none() | st.integers(2, 9) | st.text("ab", max_size=2) | st.just("long " * 20),
    lambda inner: st.one_of(
        st.lists(inner, max_size=4),
        st.lists(inner, max_size=4).map(tuple),
        inner.map(Card),
        st.dictionaries(st.sampled_from("abc"), inner),
        st.sets(st.integers(2, 9)),
    ),
    max_leaves=8,
)


def find_containers(value):
    if isinstance(value, list | dict | set):
        yield value
    if isinstance(value, Card):
        yield from find_containers(value.holder)
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from find_containers(item)


@settings(max_examples=60)
@given(st.lists(VALUES, min_size=2, max_size=6), st.randoms(use_true_random=True))
def test_after_any_mutation_snapshots_are_current_and_differences_replay(new_values, random):
    state, snapshotter = {"a": [], "b": {}}, Snapshotter()
    previous = snapshotter.snapshot_state(state)
    for value in new_values * 2:
        container = random.choice(list(find_containers(state)))
        if container and random.random() < 0.3:
            container.popitem() if isinstance(container, dict) else container.pop()
        elif isinstance(container, dict):
            container[random.choice("abc")] = copy.deepcopy(value)
        elif isinstance(container, set):
            container.add(random.randrange(2, 9))
        else:
            container.insert(random.choice([0, len(container)]), copy.deepcopy(value))
        current = snapshotter.snapshot_state(state)
        assert apply_changes(previous, diff(previous, current)) == snapshot_state(state)
        previous = current


@pytest.mark.parametrize(
    "item", ["plain", "key sk-0123456789", "\ud800", "x" * 10**6, 7], ids=range(5)
)
def test_an_item_of_a_long_list_is_converted_as_it_is_alone(item, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    assert snapshot_value(["line"] * 50 + [item]) == ["line"] * 50 + [snapshot_value(item)]


@pytest.mark.parametrize(
    "mutate",
    [
        lambda arguments: arguments.update(order=8),
        lambda arguments: arguments.update(order=np.arange(3)),
        lambda arguments: arguments["items"].append("cola"),
        lambda arguments: arguments["items"][0].clear(),
    ],
)
@pytest.mark.parametrize("item", [{"size": "large"}, {"basil"}])
def test_a_change_deep_inside_a_frozen_record_is_seen(mutate, item):
    arguments = {"order": 7, "items": [copy.copy(item)]}
    chat = Chat((Message("assistant", "", (ToolCall("1", "refund", arguments),)),))
    snapshotter = Snapshotter()
    before = snapshotter.snapshot_state(chat)
    assert snapshotter.snapshot_state(chat) == before
    mutate(arguments)
    assert before != snapshotter.snapshot_state(chat) == snapshot_state(chat)
