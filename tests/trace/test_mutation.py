"""A snapshotter reuses earlier JSON. Whatever has changed, it must equal a new snapshotter's."""

import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage
from pydantic import BaseModel, ConfigDict

from tutor import Message, ToolCall
from tutor.trace.langgraph.messages import LangChainSnapshotter
from tutor.trace.snapshot import MAX_VALUE_COUNT, Snapshotter


@dataclass
class Note:
    text: Any


@dataclass(slots=True)
class SlottedNote:
    text: Any


@dataclass(frozen=True)
class Versioned:
    text: Any = field(compare=False)


class ValidatedNote(BaseModel):
    model_config = ConfigDict(validate_assignment=True)  # an assignment replaces its __dict__
    text: Any


@dataclass(frozen=True)
class Shelf:
    items: Any


def create_ai_message():
    call = {"id": "1", "name": "refund", "args": {"text": "old"}}
    return AIMessage([{"type": "text", "text": "old"}], tool_calls=[call])


def set_text(note, text):
    note.text = text


# How to create an item, and how to change it in place.
ITEM_KINDS = {
    "dict": (lambda: {"text": ["old"]}, lambda it, text: it["text"].append(text)),
    "set": (lambda: {"old"}, set.add),
    "array": (lambda: Note(np.array(0)), lambda it, text: np.add(it.text, 1, out=it.text)),
    "dataclass": (lambda: Note("old"), set_text),
    "slots": (lambda: SlottedNote("old"), set_text),
    "pydantic": (lambda: ValidatedNote(text="old"), set_text),
    "equal field": (lambda: Note(Versioned("old")), lambda it, text: set_text(it, Versioned(text))),
    "equal item": (
        lambda: Shelf([Versioned("old")]),
        lambda it, text: it.items.__setitem__(0, Versioned(text)),
    ),
    "equal item of a long list": (
        lambda: Shelf([Versioned("old")] * 20),
        lambda it, text: it.items.__setitem__(9, Versioned(text)),
    ),
    "arguments": (
        lambda: Message("assistant", "", (ToolCall("1", "refund", {}),)),
        lambda it, text: it.tool_calls[0].arguments.update(text=text),
    ),
    "content": (create_ai_message, lambda it, text: setattr(it, "content", text)),
    "blocks": (create_ai_message, lambda it, text: it.content[0].update(text=text)),
    "args": (create_ai_message, lambda it, text: it.tool_calls[0]["args"].update(text=text)),
    "call name": (create_ai_message, lambda it, text: it.tool_calls[0].update(name=text)),
    "invalid calls": (
        create_ai_message,
        lambda it, text: it.invalid_tool_calls.append({"id": text, "name": "", "args": ""}),
    ),
}
CONTAINERS = [list, tuple, lambda items: {sys.intern(f"key {id(item)}"): item for item in items}]


@pytest.mark.parametrize("create_container", CONTAINERS)
@pytest.mark.parametrize("kind", ITEM_KINDS)
def test_a_change_in_the_middle_of_a_long_container_is_seen(kind, create_container):
    create_item, mutate = ITEM_KINDS[kind]
    items, snapshotter = [create_item() for _ in range(30)], LangChainSnapshotter()
    state = Shelf(create_container(items))
    snapshotter.snapshot_state(state)
    before, detector = snapshotter.snapshot_state(state), snapshotter.detector
    mutate(items[15], "new")
    assert detector.may_have_changed()
    after = snapshotter.snapshot_state(state)
    assert before != after == LangChainSnapshotter().snapshot_state(state)


@given(
    st.lists(st.sampled_from(list(ITEM_KINDS)), min_size=1, max_size=2),
    st.sampled_from(CONTAINERS),
    st.lists(
        st.tuples(st.sampled_from(["append", "mutate", "remove"]), st.integers(0)), max_size=20
    ),
)
def test_any_sequence_of_changes_is_seen(kinds, create_container, operations):
    def create_entry(number):
        create_item, mutate = ITEM_KINDS[kinds[number % len(kinds)]]
        return create_item(), mutate

    entries, snapshotter = [*map(create_entry, range(22))], LangChainSnapshotter()
    for index, (operation, number) in enumerate(operations):
        item, mutate = entries[number % len(entries)]
        if operation == "append":
            entries.append(create_entry(number))
        elif operation == "remove":
            del entries[number % len(entries)]
        else:
            mutate(item, f"text {index}")
        state = Shelf(create_container([item for item, _ in entries]))
        assert snapshotter.snapshot_state(state) == LangChainSnapshotter().snapshot_state(state)


@pytest.mark.parametrize("create_container", CONTAINERS)
def test_only_the_new_items_of_a_growing_container_are_converted(create_container):
    items, snapshotter = [{"number": [index]} for index in range(50)], Snapshotter()

    def list_converted(count):
        json = snapshotter.snapshot_state(Shelf(create_container(items[:count])))["items"]
        return [*json.values()] if isinstance(json, dict) else json

    before, after = list_converted(40), list_converted(50)
    assert after == items
    assert [*map(id, before)] == [*map(id, after[:40])]


def test_a_reused_part_counts_towards_the_limit():
    items, snapshotter = tuple(range(MAX_VALUE_COUNT - 100)), Snapshotter()
    snapshotter.snapshot_value(items)
    for value in (items + tuple(range(200)), [[0] * 200, items]):
        assert snapshotter.snapshot_value(value) == Snapshotter().snapshot_value(value)
    assert snapshotter.has_truncated
