import asyncio
import threading
from dataclasses import dataclass, replace

import pytest

import tutor
from tests.engine.graphs import (
    TIMEOUT,
    Order,
    add_to_log,
    build_graph,
    create_config,
    define_graph,
    get_steps,
    set_fields,
)
from tutor import END, START, Send, StateGraph, pause

ORDER = Order(extra=("soup", "pie", "tea"))


def send_items(order):
    return [Send("cook", item) for item in order.extra]


def build_kitchen(cook=str.upper, router=send_items, update=add_to_log):
    graph = define_graph("START plan, cook serve END", cook={"function": cook, "update": update})
    graph.conditional_edge("plan", router, ["cook"])
    return graph.compile()


def test_each_payload_is_a_task_and_the_next_node_runs_once():
    assert get_steps(build_kitchen(), ORDER) == [["plan"], ["cook"] * 3, ["serve"]]
    assert build_kitchen().invoke(ORDER).state.log == ("plan", "SOUP", "PIE", "TEA", "serve")


@pytest.mark.parametrize(
    ("choice", "log"),
    [([], ("plan",)), (Send("cook", None), ("plan", "None", "serve"))],
)
def test_an_empty_list_ends_the_branch_and_one_send_needs_no_list(choice, log):
    result = build_kitchen(str, lambda _: choice).invoke(ORDER)
    assert (result.status, result.state.log) == ("finished", log)


def test_tasks_overlap_and_merge_in_the_order_sent():
    finished = {item: threading.Event() for item in ORDER.extra}
    successors = {"soup": "pie", "pie": "tea"}

    def cook(item):
        assert item == "tea" or finished[successors[item]].wait(TIMEOUT)
        finished[item].set()
        return item

    assert build_kitchen(cook).invoke(ORDER).state.log[1:4] == ORDER.extra


def test_async_tasks_overlap():
    barrier = asyncio.Barrier(3)

    async def cook(item):
        await asyncio.wait_for(barrier.wait(), TIMEOUT)
        return item

    assert build_kitchen(cook).invoke(ORDER).state.log[1:4] == ORDER.extra


def test_events_carry_their_task():
    events = list(build_kitchen(lambda item: tutor.report(item)).stream(ORDER))
    tasks = {event.value: event.task for event in events if event.kind == "progress"}
    pie = tasks["pie"]
    assert (pie.id, pie.send_index, pie.send_count, pie.payload) == ("cook[1]", 1, 3, "pie")
    assert [e.tasks for e in events if e.kind == "step_started"][1] == [
        tasks[i] for i in ORDER.extra
    ]
    edges = [(event.node, event.value) for event in events if event.kind == "arrow_taken"]
    assert edges.count(("plan", "cook")) == edges.count(("cook", "serve")) == 1


def test_a_task_id_never_collides_with_a_node_name():
    graph = define_graph("START a, START b cook[0] END, cook END")
    graph.conditional_edge("a", lambda _: Send("cook", 1), ["cook"])
    assert graph.compile().invoke(Order()).state.log == ("a", "b", "cook[0]", "cook")


def test_a_deferred_join_waits_for_sends_and_for_a_longer_branch():
    graph = define_graph(
        "cook join END, a b c join", join={"function": set_fields(), "defer": True}
    )
    graph.conditional_edge(START, lambda order: [*send_items(order), Send("a", 0)], ["cook", "a"])
    assert get_steps(graph.compile(), ORDER) == [["cook"] * 3 + ["a"], ["b"], ["c"], ["join"]]


def test_sends_repeat_in_each_pass_of_a_loop():
    graph = define_graph("START plan, cook again", again={"back_to": "plan", "max_count": 2})
    graph.conditional_edge("plan", send_items, ["cook"])
    assert graph.compile().invoke(ORDER).state.log == ("plan", "cook", "cook", "cook") * 2


def test_a_resume_repeats_only_the_task_that_failed():
    calls = []

    def cook(item):
        calls.append(item)
        return 1 / 0 if item == "pie" and calls.count(item) == 1 else item

    kitchen, config = build_kitchen(cook), create_config()
    with pytest.raises(tutor.NodeExecutionError, match=r"'cook' \(Send 2 of 3: 'pie'\) failed"):
        kitchen.invoke(ORDER, config)
    assert kitchen.last_result(config).next_nodes == ["cook"]
    assert kitchen.resume(config).state.log == ("plan", "soup", "pie", "tea", "serve")
    assert sorted(calls) == ["pie", "pie", "soup", "tea"]


def test_an_edited_fork_sends_again():
    kitchen, config = build_kitchen(), create_config()
    kitchen.invoke(ORDER, config)
    fork = kitchen.fork(config, 1, set_fields(extra=["jam"]))
    assert kitchen.resume(fork).state.log == ("plan", "JAM", "serve")


def test_an_edit_reaches_a_payload_of_the_state_class():
    kitchen = build_kitchen(
        lambda order: order.reply if order.approved else pause("May I?"),
        lambda order: [Send("cook", replace(order, reply=item)) for item in order.extra],
    )
    assert kitchen.invoke(ORDER, config := create_config()).question == "May I?"
    assert kitchen.resume(config, set_fields(approved=True)).state.log[1:4] == ORDER.extra


@dataclass(frozen=True)
class Dish:
    name: str


def build_dish_graph():
    graph = StateGraph(Dish)
    chop = graph.node("chop", lambda dish: Dish(f"chopped {dish.name}"))
    START >> chop >> graph.node("bake", lambda dish: Dish(f"baked {dish.name}")) >> END
    return graph.compile()


def test_a_subgraph_with_its_own_state_class_pauses_and_resumes_for_each_send():
    kitchen = build_kitchen(
        build_dish_graph(),
        lambda order: [Send("cook", Dish(item)) for item in order.extra],
        lambda order, dish: add_to_log(order, dish.name),
    )
    events = list(kitchen.stream(ORDER, config := create_config(interrupt_before=["bake"])))
    scopes = {(event.within, event.scope) for event in events if event.node == "chop"}
    assert scopes == {(("cook",), (f"cook[{index}]",)) for index in range(3)}
    state = kitchen.resume(config, set_fields(amount=1)).state
    assert state.log[1:4] == tuple(f"baked chopped {item}" for item in ORDER.extra)
    assert state.amount == 1


def test_checkpoints_of_sent_subgraphs_take_linear_space():
    def get_size(count):
        kitchen = build_kitchen(
            build_graph("START a b END"), lambda _: [Send("cook", Order())] * count
        )
        kitchen.invoke(Order(), config := create_config())
        return sum(map(len, config.checkpointer.read("t")))

    assert get_size(100) < 11 * get_size(10)


def test_a_reducer_may_receive_a_result_that_a_checkpoint_cannot_store():
    kitchen = build_kitchen(iter, update=lambda order, letters: add_to_log(order, next(letters)))
    assert kitchen.invoke(ORDER, create_config()).state.log[1:4] == ("s", "p", "t")


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ([Send("serve", 1)], "Add it: targets=['cook', 'serve']"),
        ([Send("cok", 1)], "Did you mean 'cook'?"),
        ([Send("pie", "cook")], "The node comes first: Send('cook', payload)"),
        ([Send(send_items, 1)], "the function `send_items`"),
        ([Send(["cook"], 1)], "The first argument is a node"),
        ([Send(END, 1)], "return an empty list"),
        ([Send("cook", 1), "cook"], "Every item of the list must be a Send"),
        (iter([Send("cook", 1)]), "Return a list"),
    ],
)
def test_an_invalid_send_is_explained(choice, expected):
    with pytest.raises(tutor.InvalidRouteError) as caught:
        build_kitchen(router=lambda _: choice).invoke(ORDER)
    assert expected in str(caught.value)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"update": None}, "needs a reducer"),
        (
            {"update": None, "cook": lambda item: Order(reply=item, extra=ORDER.extra)},
            "both changed",
        ),
        ({"update": None, "cook": lambda item: [Send("a", 1)]}, "Only a router can return Sends"),
        ({"cook": lambda order: order.extra}, "the Send's payload, not the state"),
        ({"cook": lambda order, item: item}, "one argument, the Send's payload"),
        ({"cook": build_dish_graph()}, "Return Send('cook', Dish(...))"),
        ({"router": lambda _: Send("cook", object())}, "payload sent to 'cook' holds an object"),
    ],
)
def test_a_mistake_in_the_receiving_node_is_explained(options, expected):
    with pytest.raises(tutor.TutorError) as caught:
        build_kitchen(**options).invoke(ORDER, create_config())
    assert expected in str(caught.value)
