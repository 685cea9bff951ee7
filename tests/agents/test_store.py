import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tutor
from tutor import END, START, MemoryStore, SqliteStore, StateGraph, StoreError

NAMES = st.sampled_from(["a", "b", "a,b", '"', "%", "\x00", "\ud800"])
OPERATIONS = st.tuples(
    st.lists(NAMES, min_size=1, max_size=2).map(tuple),
    NAMES,
    st.none() | st.text() | st.lists(st.integers()),
    st.booleans(),
)


@settings(max_examples=50)
@given(st.lists(OPERATIONS))
def test_a_store_behaves_as_a_dict_of_dicts(operations):
    store, expected = MemoryStore(), {}
    for namespace, key, value, is_put in operations:
        values = expected.setdefault(namespace, {})
        if is_put:
            store.put(namespace, key, value)
            values[key] = value
        else:
            store.delete(namespace, key)
            values.pop(key, None)
        assert store.get(namespace, key, "absent") == values.get(key, "absent")
    for namespace, values in expected.items():
        assert list(store.search(namespace).items()) == list(values.items())
    assert store.list_namespaces() == sorted(name for name in expected if expected[name])


def test_concurrent_writers_to_one_file_lose_nothing(tmp_path):
    def write(number):
        SqliteStore(tmp_path / "notes.db").put("orders", str(number), number)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(24)))
    assert sorted(SqliteStore(tmp_path / "notes.db").search("orders").values()) == [*range(24)]


def test_a_deleted_value_is_gone_from_the_file(tmp_path):
    store = SqliteStore(tmp_path / "notes.db")
    store.put("ana", "address", "12 Mill Lane")
    store.delete("ana", "address")
    assert b"Mill Lane" not in (tmp_path / "notes.db").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((("customers", ""), "key", 1), "non-empty strings"),
        ((("customers", 17), "key", 1), "non-empty strings"),
        (("customers", None, 1), "A key is"),
        (("customers", "key", [{"orders": {42: "cold"}}]), "key 42 must be a string"),
        (("customers", "key", {1, 2}), "JSON data"),
    ],
)
def test_invalid_arguments_are_named(arguments, message):
    with pytest.raises(StoreError, match=message):
        MemoryStore().put(*arguments)


def test_an_unusable_or_newer_file_is_named_and_left_alone(tmp_path):
    path = tmp_path / "notes.db"
    path.write_text("a shopping list")
    with pytest.raises(StoreError, match="not a database"):
        SqliteStore(path)
    assert path.read_text() == "a shopping list"
    path.unlink()
    SqliteStore(path)
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.execute("UPDATE store_format SET version = 99")
    with pytest.raises(StoreError, match="version 99"):
        SqliteStore(path)


def test_reads_and_writes_are_in_the_trace_and_can_share_a_file_with_checkpoints(tmp_path):
    @dataclass(frozen=True)
    class Visit:
        pass

    def use_store(visit):
        store.put("ana", "allergy", "peanuts")
        store.search("ana")
        store.delete("ana", "allergy")
        return visit

    store, graph = SqliteStore(tmp_path / "shop.db"), StateGraph(Visit)
    START >> graph.node("remember", use_store) >> END
    checkpointer = tutor.SqliteCheckpointer(tmp_path / "shop.db")
    config = tutor.GraphConfig(thread_id="t", checkpointer=checkpointer)
    operations = tutor.record(graph.compile(), Visit(), config).store_operations
    assert [(o.node, o.operation, o.value) for o in operations] == [
        ("remember", "put", "peanuts"),
        ("remember", "search", {"allergy": "peanuts"}),
        ("remember", "delete", None),
    ]
