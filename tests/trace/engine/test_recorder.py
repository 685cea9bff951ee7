import asyncio
import json
import threading
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tutor
from tests.engine.graphs import (
    TIMEOUT,
    Order,
    add_to_log,
    build_graph,
    build_routed_graph,
    create_config,
    create_flaky_node,
    define_graph,
    route_by_amount,
    set_fields,
)
from tests.engine.random_graphs import RandomGraph
from tutor import END, START, GraphConfig, Send, Trace, pause, record, report
from tutor.engine.events import StoreOperation
from tutor.engine.runtime.context import emit_event
from tutor.trace.trace import Edit

HIGH_LIMIT = GraphConfig(max_iterations=5000)


def get_notices(trace):
    return [notice["message"] for notice in trace.data["notices"]]


def append_in_place(order):
    order.extra.append(len(order.extra))
    return order


def test_a_run_as_data():
    trace = record(
        build_routed_graph(route_by_amount, {"b": "small", "c": "large"}), Order(amount=50)
    )
    assert (trace.path, trace.ending) == (["a", "c"], {"kind": "finished"})
    assert [state["log"] for state in trace.states()] == [[], ["a"], ["a", "c"]]
    assert trace.data["entry"] == [[START, "a"]]
    assert [step["arrows"] for step in trace.data["steps"]] == [[["a", "c"]], [["c", END]]]
    route = {"source": "a", "target": "b", "kind": "route", "label": "small"}
    assert route in trace.data["graph"]["edges"]
    assert trace.data["graph"]["nodes"][0]["router_source"].startswith("def route_by_amount")


@settings(max_examples=60)
@given(st.integers(0, 10**9))
def test_a_trace_agrees_with_its_run_and_survives_json(seed):
    graph = RandomGraph(seed, cycles=False, loops=True).build_graph()
    trace, result = record(graph, Order(), HIGH_LIMIT), graph.invoke(Order(), HIGH_LIMIT)
    assert (len(trace.steps), trace.state["log"]) == (result.step, list(result.state.log))
    assert Trace.from_json(json.loads(json.dumps(trace.data))) == trace


def test_parallel_visits_overlap_and_keep_their_own_reports():
    barrier = threading.Barrier(2, timeout=TIMEOUT)

    def create_node(dish):
        return lambda order: report([dish]) or (barrier.wait() < 2 and order)

    graph = build_graph("START a END, START b END", a=create_node("pizza"), b=create_node("salad"))
    a, b = record(graph, Order()).data["steps"][0]["visits"]
    assert max(a["start"], b["start"]) <= min(a["end"], b["end"])
    assert [visit["reports"][0]["value"] for visit in (a, b)] == [["pizza"], ["salad"]]


def test_a_loop_shows_its_count():
    trace = record(build_graph("START a again", again={"back_to": "a", "max_count": 2}), Order())
    visits = [step["visits"][0] for step in trace.data["steps"][1::2]]
    assert [(visit["count"], visit.get("exhausted")) for visit in visits] == [(1, None), (2, True)]
    assert trace.data["graph"]["nodes"][1]["max_count"] == 2


def test_a_subgraph_has_its_own_steps_at_each_visit():
    again = {"back_to": "inner", "max_count": 2}
    trace = record(
        build_graph("START inner again", inner=build_graph("START b c END"), again=again), Order()
    )
    assert trace.path == ["inner", "again"] * 2
    for step in trace.data["steps"][::2]:
        inner = step["visits"][0]["inner"]["steps"]
        assert [part["changes"]["log"] for part in inner] == [{"append": ["b"]}, {"append": ["c"]}]


def test_a_failed_run_is_recorded_up_to_the_node_even_inside_a_subgraph():
    inner = build_graph("START b c END", c=lambda order: 1 / order.amount)
    trace = record(build_graph("START a inner z END", inner=inner), Order())
    assert (trace.path, trace.data["steps"][-1]["unfinished"]) == (["a", "inner"], True)
    assert (trace.ending["error"], trace.ending["node"]) == ("NodeExecutionError", "inner")
    assert "Node 'c' failed" in trace.ending["message"]
    assert "1 / order.amount" in trace.ending["message"]


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: record(define_graph("START a END"), Order()), "not compiled"),
        (lambda: record(build_graph, Order()), r"call it: build_graph\(\)"),
        (lambda: record(define_graph("START a END").compile, Order()), "Add its brackets"),
        (lambda: record(None, Order()), "return graph.compile"),
        (lambda: record(build_graph("START a END")), "starts from"),
        (lambda: record(build_graph("START a END"), create_config()), "no checkpoints"),
        (lambda: record(build_graph("START a END"), Order(), max_iterations=3), "in a GraphConfig"),
        (lambda: record(build_graph("START a END"), Order(), update=set_fields()), "no update="),
    ],
)
def test_a_run_that_never_started_raises(invalid_call, message):
    with pytest.raises(tutor.TutorError, match=message):
        invalid_call()


def test_a_key_in_an_error_or_in_source_is_redacted(monkeypatch):
    def raise_error(order):
        raise ValueError("bad key sk-not-a-real-one \ud83c")

    monkeypatch.setenv("SHOP_API_KEY", "sk-not-a-real-one")
    data = record(build_graph("START a END", a=raise_error), Order()).data
    text = json.dumps(data, ensure_ascii=False).encode()
    assert (text.count(b"sk-not"), text.count(b"[SHOP_API_KEY]")) == (0, 4)


def test_a_node_that_changes_a_list_in_place_is_named_once_and_earlier_steps_stay_true():
    trace = record(
        build_graph("START a b END", a=append_in_place, b=append_in_place), Order(extra=[])
    )
    assert [state["extra"] for state in trace.states()] == [[], [0], [0, 1]]
    [message] = get_notices(trace)
    assert message.startswith("Node 'a' changed 'extra' in place")
    assert "[*state.extra, item]" in message


@pytest.mark.parametrize("choice", ["b", END])
@pytest.mark.parametrize("nested", [False, True])
def test_a_router_that_changes_a_dict_in_place(choice, nested):
    graph = build_routed_graph(lambda order: order.extra.update(seen=1) or choice, ["b", "c", END])
    trace = record(build_graph("START x END", x=graph) if nested else graph, Order(extra={}))
    assert [state["extra"] for state in trace.states()][:2] == [{}, {"seen": 1}]
    [message] = get_notices(trace)
    assert message.startswith("The router after 'a' changed 'extra' in place")
    assert "{**state.extra, key: value}" in message


def test_a_change_in_place_before_a_failure():
    trace = record(
        build_graph("START a END", a=lambda order: order.extra.append(1)), Order(extra=[])
    )
    assert (trace.ending["kind"], len(get_notices(trace))) == ("failed", 1)


def test_copies_are_not_noticed():
    graph = build_graph("START a END", a=lambda order: replace(order, extra=[*order.extra, {}]))
    assert get_notices(record(graph, Order(extra=[{"a": [float("nan")]}, object()]))) == []


@pytest.mark.parametrize("end", ["END", "again"])
def test_an_uneven_join_is_noticed_once_also_inside_a_loop(end):
    edges = f"START top a b join after {end}, top c join"
    trace = record(build_graph(edges, again={"back_to": "top", "max_count": 2}), Order())
    [message] = get_notices(trace)
    assert message.startswith("'join' ran twice, because its branches (from 'b', 'c')")
    assert "defer=True" in message


@pytest.mark.parametrize(
    "edges",
    [
        "START a join END, START b join",
        "START top a again, top b join END, top c join",
        "START a top again, START b top",
    ],
)
def test_even_joins_and_loops_are_not_noticed(edges):
    assert (
        get_notices(record(build_graph(edges, again={"back_to": "top", "max_count": 3}), Order()))
        == []
    )


def test_a_node_that_paused_itself_warns_of_repeated_side_effects():
    ending = record(
        build_graph("START a END, START b END", a=lambda _: pause("?")), Order(), create_config()
    ).ending
    assert (ending["kind"], ending["question"], ending["next"]) == ("paused", "?", ["a"])
    assert ending["message"].startswith("'a' paused itself")
    assert "happens twice" in ending["message"]


def test_a_resumed_step_lists_only_the_nodes_that_ran_again():
    graph, config = (
        build_graph("START a END, START b END", a=create_flaky_node(2, set_fields(amount=1))),
        create_config(),
    )
    parts = [record(graph, Order(), config), record(graph, config), record(graph, config)]
    assert [part.path for part in parts] == [["a", "b"], ["a"], ["a"]]
    assert parts[0].join(parts[1]).join(parts[2]).state == parts[2].state
    assert (parts[2].state["log"], parts[2].state["amount"]) == (["b"], 1)


def test_watch_sees_the_trace_grow():
    sizes = []
    record(
        build_graph("START a b END"), Order(), watch=lambda data: sizes.append(len(data["steps"]))
    )
    assert list(dict.fromkeys(sizes)) == [0, 1, 2]


def test_size_grows_with_what_changed():
    def measure_size(passes, extra):
        def extend_state(order):
            return replace(add_to_log(order, "entry"), reply=order.reply + "x" * 100)

        graph = build_graph(
            "START a again", a=extend_state, again={"back_to": "a", "max_count": passes}
        )
        return len(json.dumps(record(graph, Order(extra=extra), HIGH_LIMIT).data["steps"]))

    assert measure_size(400, dict.fromkeys(range(1000), "big")) < 4.4 * measure_size(100, None)


def assert_valid(trace):
    assert Trace.from_json(json.loads(json.dumps(trace.data))) == trace
    return trace


def test_a_resume_with_an_update_starts_with_the_edit():
    graph, config = (
        build_graph("START a b END", a=set_fields(amount=36)),
        create_config(interrupt_before=["b"]),
    )
    record(graph, Order(), config)
    trace = record(graph, config, update=set_fields(amount=20))
    assert (trace.data["input"]["amount"], next(trace.states())["amount"]) == (36, 20)
    assert trace.edits == [Edit(0, {"amount": {"set": 20}})]
    assert "amount" not in trace.data["steps"][0]["changes"]


def test_each_send_has_its_payload_and_its_own_subgraph_run():
    graph_builder = define_graph("START a")
    (
        graph_builder.node("cook", build_graph("START b END"), update=lambda order, cooked: order)
        >> END
    )
    graph_builder.conditional_edge(
        "a", lambda order: [Send("cook", Order(amount=n)) for n in (5, 6)], ["cook"]
    )
    visits = assert_valid(record(graph_builder.compile(), Order())).data["steps"][1]["visits"]
    sends = [visit["send"] for visit in visits]
    assert [(s["payload"]["amount"], s["index"], s["count"]) for s in sends] == [
        (5, 0, 2),
        (6, 1, 2),
    ]
    assert [visit["inner"]["changes"]["amount"] for visit in visits] == [{"set": 5}, {"set": 6}]


def test_the_model_and_tool_calls_of_an_agent_whose_tool_invokes_an_agent():
    expert = tutor.tool_agent(tutor.ScriptedModel(["Three left."]), [])

    def ask_expert(question: str) -> str:
        """Ask the stock agent."""
        return expert.invoke(tutor.Chat().say(question)).state.messages[-1].content

    script = [tutor.call("ask_expert", question="Basil?"), tutor.call("missing"), "Yes."]
    agent = tutor.tool_agent(tutor.ScriptedModel(script), [ask_expert], instructions="Be brief.")
    trace = assert_valid(record(agent, tutor.Chat().say("Any basil?")))
    assert [(c.step, len(c.messages)) for c in trace.model_calls] == [
        (1, 2),
        (2, 1),
        (3, 4),
        (5, 6),
    ]
    assert trace.model_calls[-1].messages[1:] == trace.state["messages"][:-1]
    assert trace.model_calls[-1].response["content"] == "Yes."
    answered, failed = trace.tool_calls
    assert (answered.arguments, answered.result) == ({"question": "Basil?"}, "Three left.")
    assert (failed.result, "no tool 'missing'" in failed.error) == (None, True)
    [run] = trace.data["steps"][1]["visits"][0]["runs"]
    assert (run["tool_call"], run["ending"], len(run["steps"])) == (0, {"kind": "finished"}, 1)


def test_a_graph_that_fails_inside_a_node_is_a_nested_run():
    inner = build_graph("START b END", b=lambda order: 1 / 0)
    trace = assert_valid(
        record(build_graph("START a END", a=lambda order: inner.invoke(order)), Order())
    )
    [run] = trace.data["steps"][0]["visits"][0]["runs"]
    assert (run["ending"]["node"], trace.ending["node"]) == ("b", "a")


def test_a_store_operation_belongs_to_its_visit():
    def recall(order):
        emit_event("store_operation", StoreOperation("get", ("ana",), "allergy", value="nuts"))
        return order

    [read] = assert_valid(record(build_graph("START a b END", b=recall), Order())).store_operations
    assert (read.step, read.node, read.namespace, read.value) == (2, "b", ["ana"], "nuts")


@pytest.mark.parametrize("is_set_by_node", [False, True])
def test_a_key_in_the_state_or_in_streamed_text_is_in_no_output(
    monkeypatch, tmp_path, is_set_by_node
):
    secret = "-".join(["sk", "made", "up", "12345"])

    def copy_key(order):
        monkeypatch.setenv("SHOP_API_KEY", secret)
        for character in secret:
            report(character, "text")
        return replace(order, reply=secret, extra={secret: [secret]})

    if not is_set_by_node:
        monkeypatch.setenv("SHOP_API_KEY", secret)
    trace = record(build_graph("START a END", a=copy_key), Order())
    reports = trace.data["steps"][0]["visits"][0]["reports"]
    assert "".join(chunk["value"] for chunk in reports) == trace.state["reply"] == "[SHOP_API_KEY]"
    tutor.save_html(trace, tmp_path / "run.html")
    tutor.save_svg(trace, tmp_path / "run.svg")
    assert secret not in json.dumps(trace.data)
    for name in ("run.html", "run.svg"):
        text = (tmp_path / name).read_text("utf-8")
        assert ("SHOP_API_KEY" in text, secret in text) == (True, False)


def test_arecord_runs_async_nodes_on_the_callers_event_loop():
    async def run():
        loop = asyncio.get_running_loop()

        async def compare_loops(order):
            return replace(order, approved=asyncio.get_running_loop() is loop)

        return await tutor.arecord(build_graph("START a END", a=compare_loops), Order())

    assert asyncio.run(run()).state["approved"] is True
