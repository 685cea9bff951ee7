import json
from dataclasses import dataclass, replace

import pytest

import tutor
from tests.engine.graphs import Order, add_to_log, build_graph, create_config, set_fields
from tutor import SqliteCheckpointer
from tutor.engine.checkpoint import log

REPLY = build_graph(
    "START reply END", reply=lambda order: add_to_log(order, {"text": "answer " * 100})
)


def run_chat(config, turn_count):
    order = Order()
    for turn in range(turn_count):
        order = REPLY.invoke(add_to_log(order, {"text": f"question {turn}"}), config).state
    return order


def copy_thread(config, edit_records=list):
    """Return a config whose checkpointer has no cached head, as in a new process."""
    copy = create_config()
    copy.checkpointer.append("t", *edit_records(config.checkpointer.read("t")))
    return copy


def test_a_conversation_takes_linear_space():
    sizes = []
    for turn_count in (10, 100, 400):
        run_chat(config := create_config(), turn_count)
        sizes.append(sum(map(len, config.checkpointer.read("t"))) / turn_count)
    assert max(sizes) < 1.5 * sizes[0]


def test_history_forks_and_resumes_cross_snapshots(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MIN_PATCH_BUDGET", 0)
    final = run_chat(create_config(checkpointer=SqliteCheckpointer(tmp_path / "chat.db")), 40)
    config = create_config(checkpointer=SqliteCheckpointer(tmp_path / "chat.db"))
    assert 2 < sum("snapshot" in json.loads(text) for text in config.checkpointer.read("t")) < 10
    history = REPLY.history(config)
    assert [each.state.log for each in history] == [final.log[:n] for n in range(1, 81)]
    assert REPLY.last_result(config).state == final
    assert REPLY.resume(REPLY.fork(config, history[50])).state.log == final.log[:52]


def test_two_connections_take_turns_on_one_thread(tmp_path):
    configs = [
        create_config(checkpointer=SqliteCheckpointer(tmp_path / "chat.db")) for _ in range(2)
    ]
    order = run_chat(configs[0], 5)
    for turn in range(6):
        order = REPLY.invoke(replace(order, amount=turn % 3), configs[turn % 2]).state
        assert [REPLY.last_result(config).state for config in configs] == [order] * 2


@dataclass
class MutableItem:
    value: int


@pytest.mark.parametrize(
    ("item", "mutate"),
    [
        ({"a": 1}, lambda item: item.update(a=True)),
        ({"a": 1}, lambda item: item.update(b=item.pop("a"))),
        (([],), lambda item: item[0].append(1)),
        ([[0] * 20], lambda item: item[0].__setitem__(9, 1)),
        ({1}, lambda item: item.add(2)),
        (MutableItem(1), lambda item: setattr(item, "value", 2)),
    ],
)
def test_a_mutation_deep_inside_a_long_sequence_is_checkpointed(item, mutate):
    graph = build_graph("START a b c END", b=lambda order: mutate(item) or order)
    order = Order(extra=(*["x" * 100] * 20, item))
    before = repr(order.extra)
    graph.invoke(order, config := create_config())
    stored = [repr(each.state.extra) for each in graph.history(config)]
    assert stored == [before] * 2 + [repr(order.extra)] * 2


def test_many_edited_resumes_take_linear_space():
    graph, config = build_graph("START a a"), create_config(interrupt_before=["a"])
    graph.invoke(Order(extra=list(range(5000))), config)
    for amount in range(20):
        graph.resume(config, set_fields(amount=amount))
    first, *others = map(len, config.checkpointer.read("t"))
    assert sum(others) < first


@pytest.mark.parametrize(
    "edit_records",
    [
        lambda records: records[:-2] + records[-1:],
        lambda records: records[-1:],
        lambda records: [text.replace("question 3", "question X") for text in records],
    ],
    ids=["missing patch", "missing snapshot", "altered patch"],
)
def test_a_broken_chain_is_reported_and_a_new_run_can_start(edit_records):
    run_chat(config := create_config(), 6)
    broken = copy_thread(config, edit_records)
    with pytest.raises(tutor.CheckpointCorruptedError, match="missing or was altered"):
        REPLY.last_result(broken)
    assert REPLY.invoke(Order(), broken) == REPLY.last_result(broken)


def test_a_failed_checkpoint_names_the_error_without_secrets(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-1234567890")
    graph = build_graph("START a END", a=lambda _: int("sk-1234567890"))
    with pytest.raises(tutor.NodeExecutionError):
        graph.invoke(Order(), config := create_config())
    name, node, message = json.loads(config.checkpointer.read("t")[-1])["snapshot"]["failure"]
    assert (name, node, "[SHOP_API_KEY]" in message) == ("NodeExecutionError", "a", True)
