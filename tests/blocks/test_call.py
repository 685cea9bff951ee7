import json
import subprocess
import sys
from itertools import takewhile
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.blocks.samples import ORDERS, order_number, replace_once
from tutor import GraphConfig, MemoryCheckpointer, SqliteCheckpointer, Trace, TutorError
from tutor.agents.scripted import ScriptedModel
from tutor.blocks import AgentFileError, CallError, Kpi, load_agent, parse_agent
from tutor.blocks.conditions import match_pattern


def echo_reply(reply):
    return {"said": reply}


def build_agent(*turns, tools=(echo_reply,), **block):
    """Turns are (id, *edges) or dicts. Each says its own id."""
    turns = [
        t if isinstance(t, dict) else {"turn_id": t[0], "content": t[0], "edges": t[1:]}
        for t in turns
    ]
    file = {"blocks": [{"block_id": "main", "turns": turns, **block}]}
    return parse_agent(json.dumps(file), tools=tools)


def make_condition(value, field="said", source="tools", **more):
    return {"source": source, "field": field, "expected_value": value, **more}


def make_edge(target, *conditions, **more):
    return {"conditions": conditions, "connect_to": {"turn_id": target}, **more}


def make_looping(threshold, target="out"):
    return {"threshold": threshold, "messages": ["enough"], "connect_to": {"turn_id": target}}


def make_kpi(name):
    return {"kpi_name": name, "value": {"default": "1"}}


def build_orders_agent(text=ORDERS, **options):
    return parse_agent(text, tools=[order_number], **options)


def get_edge_labels(agent):
    edges = agent.start().trace.data["graph"]["edges"]
    return {(e["source"], e["target"]): e["label"] for e in edges if "label" in e}


def test_the_first_edge_that_holds_wins_and_the_loop_edge_comes_last_wherever_it_stands():
    first = (
        "a",
        {"type": "loop"},
        make_edge("b", make_condition("p*")),
        make_edge("c", make_condition("*a")),
    )
    agent = build_agent(first, ("b",), ("c",))
    assert [agent.run([reply]).turn_id for reply in ("pizza", "cola", "beer")] == ["b", "c", "a"]


def test_all_conditions_of_an_edge_must_hold():
    agent = build_agent(("a", make_edge("b", make_condition("p*"), make_condition("*a"))), ("b",))
    assert [agent.run([reply]).turn_id for reply in ("pizza", "pie", "cola")] == ["b", "a", "a"]


@pytest.mark.parametrize(
    ("value", "expected", "result"),
    [
        ("YES", "yes", True),
        ("Straße", "STRASSE", True),
        (" yes ", "yes", True),
        ("yes please", "yes", False),
        ("A-42", "a*2", True),
        ("two\nlines", "*", True),
        ("", "*", False),
        ("  ", "*", False),
        ("ab", "a?", False),
        ("a", "[ab]", False),
        ("[ab]?", "[ab]?", True),
        ("a" * 5000, "*a" * 40 + "b", False),
    ],
    ids=range(12),
)
def test_expected_value(value, expected, result):
    assert match_pattern(value, expected) is result


@pytest.mark.parametrize(("value", "turn"), [(0, "b"), (False, "b"), (None, "a"), ([], "a")])
def test_a_star_needs_a_value(value, turn):
    agent = build_agent(
        ("a", make_edge("b", make_condition("*"))), ("b",), tools=[lambda reply: {"said": value}]
    )
    assert agent.run(["hi"]).turn_id == turn


def test_fields_last_for_one_reply():
    asks = [(id, make_edge(to, make_condition("*", "order_number"))) for id, to in ("ab", "bc")]
    assert build_agent(*asks, ("c",), tools=[order_number]).run(["42", "eh"]).turn_id == "b"


def test_a_block_runs_only_the_tools_it_lists():
    def broken(reply):
        raise AssertionError

    text = replace_once("    name: Orders", "    tools: [order_number]")
    assert parse_agent(text, tools=[broken, order_number]).run(["42"]).turn_id == "200"


@pytest.mark.parametrize(("reply", "cause"), [("x", "raised ValueError"), ("7", "Return a dict")])
def test_a_failing_tool_leaves_the_call_as_it_was(reply, cause):
    def number(words):
        return int(words) or {"order_number": 0}

    call = parse_agent(ORDERS, tools=[number]).start()
    with pytest.raises(CallError, match=f"The tool 'number' .*{cause}"):
        call.say(reply)
    assert (call.misses, len(call.transcript)) == (0, 1)
    assert call.say("0") == ["Thank you."]


def test_an_edge_leads_to_a_block_and_publishes_and_that_block_has_its_own_limit():
    call = parse_agent("""
        blocks:
          - block_id: hello
            looping: {threshold: 1, connect_to: {block_id: hello}}
            turns:
              - turn_id: 1
                edges:
                  - connect_to: {block_id: pay}
                    kpis: [{kpi_name: Came, value: {default: yes}}]
          - block_id: pay
            turns: [{turn_id: 2, content: Card?, edges: [{type: loop}]}]
    """).run(["hi", "eh", "eh"])
    assert (call.messages, call.kpis) == (["Card?"] * 3, [Kpi("Came", "yes")])


def test_leaving_a_turn_resets_its_count():
    agent = build_agent(
        ("a", make_edge("b", make_condition("go"))),
        ("b", make_edge("a")),
        ("out",),
        looping=make_looping(2),
    )
    assert agent.run(["eh", "go", "back", "eh"]).turn_id == "a"
    assert agent.run(["eh", "go", "back", "eh", "eh"]).turn_id == "out"


def test_a_miss_with_no_loop_edge_and_an_edge_back_to_its_own_turn_both_count():
    agent = build_agent(
        ("a", make_edge("a", make_condition("again"))), ("out",), looping=make_looping(3)
    )
    assert agent.run(["again", "eh", "again"]).messages == ["a", "a", "a", "enough", "out"]


def test_a_fallback_into_its_own_turn_starts_the_count_again():
    call = build_agent(("a", {"type": "loop", "content": "?"}), looping=make_looping(2, "a")).run(
        [""] * 4
    )
    assert call.messages == ["a", "?", "enough", "a", "?", "enough", "a"]


@pytest.mark.parametrize("on_condition", [False, True])
def test_looping_on_an_ordinary_edge_bounds_a_circle_of_turns(on_condition):
    limit = {"looping": make_looping(3)}
    back = (
        make_edge("a", make_condition("no", **limit))
        if on_condition
        else make_edge("a", make_condition("no"), **limit)
    )
    agent = build_agent(("a", make_edge("b")), ("b", back | {"kpis": [make_kpi("Back")]}), ("out",))
    call = agent.run(["x", "no"] * 9)
    assert call.messages == ["a", "b", "a", "b", "a", "b", "enough", "out"]
    assert call.kpis == [Kpi("Back", "1")] * 2
    assert get_edge_labels(agent)["turn b", "fallback 1"] == "3rd time: said = no"


def test_a_loop_condition_that_stays_in_its_turn_has_a_limit_of_its_own():
    cross = {"nlu": "The caller is cross", "examples": ["useless"], "looping": make_looping(1)}
    agent = build_agent(
        ("a", {"type": "loop", "conditions": [cross]}), ("out",), looping=make_looping(3)
    )
    assert [agent.run([reply]).turn_id for reply in ("eh", "Useless!")] == ["a", "out"]


@pytest.mark.parametrize(
    ("reply", "turn"),
    [("PERSON, real!", "900"), ("a person", "100"), ("unreal personal", "100"), ("", "100")],
)
def test_without_a_model_all_words_of_an_example_must_be_in_the_reply(reply, turn):
    assert build_orders_agent().run([reply]).turn_id == turn


@pytest.mark.parametrize(
    ("answer", "turn"), [("**Yes.**", "900"), ("no", "100"), ("Yesterday", "100"), ("", "100")]
)
def test_a_model_judges_in_place_of_the_examples(answer, turn):
    asked = []
    model = ScriptedModel(lambda messages: asked.append(messages) or answer)
    assert build_orders_agent(model=model).run(["a real person"]).turn_id == turn
    ((task, reply),) = asked
    assert "The caller asks for a person" in task.content
    assert (reply.role, reply.content) == ("user", "a real person")


WAIT = {
    "turn_id": "wait",
    "type": "wait",
    "wait_token": "lookup",
    "content": "One moment.",
    "edges": [make_edge("b", make_condition("true", "found", "external"))],
}


def test_a_wait_turn_takes_only_its_own_token():
    call = build_agent(
        WAIT, ("b", make_edge("c", make_condition("7", "eta", "external"))), ("c",)
    ).start()
    assert call.waiting_for == "lookup"
    with pytest.raises(CallError, match=r"call\.deliver\('lookup'"):
        call.say("hello?")
    with pytest.raises(CallError, match="waits for 'lookup'"):
        call.deliver("other", {"found": True})
    assert call.deliver("lookup", {"found": False}) == ["One moment."]
    assert call.misses == 1
    assert call.deliver("lookup", {"found": True, "eta": 7}) == ["b"]
    with pytest.raises(CallError, match="waits for the caller"):
        call.deliver("lookup", {})
    assert call.say("") == ["c"]
    assert call.transcript[-4:] == [
        ("system", "lookup: {'found': 'True', 'eta': '7'}"),
        ("agent", "b"),
        ("caller", ""),
        ("agent", "c"),
    ]


def test_a_delivery_replaces_the_one_before():
    assert (
        build_agent(WAIT, ("b", make_edge("wait"))).run([{"found": True}, "x", {}]).turn_id
        == "wait"
    )


def test_an_ended_call_takes_no_reply():
    with pytest.raises(CallError, match="ended in turn '200'"):
        build_orders_agent().run(["42"]).say("hello?")


def test_a_long_call_meets_no_step_limit_and_its_checkpoints_do_not_grow():
    agent = build_agent(("a", {"type": "loop"}))
    call = agent.run(["eh"] * 300)
    assert (call.misses, len(call.trace.path), len(call.messages)) == (300, 301, 301)
    checkpoints = call.config.checkpointer.read("call")
    assert len(checkpoints[-1]) < len(checkpoints[3]) + 10
    assert get_edge_labels(agent) == {("turn a", "turn a"): "miss, no limit"}


def test_the_diagram_labels_each_transition():
    assert get_edge_labels(build_orders_agent()) == {
        ("turn 100", "turn 200"): "has order_number",
        ("turn 100", "turn 900"): "“The caller asks for a person”",
        ("turn 100", "turn 100"): "miss",
        ("turn 100", "fallback 1"): "3rd miss",
    }


def test_a_turn_that_nothing_leads_to_is_listed_and_left_off_the_diagram():
    agent = build_agent(("a",), ("spare",))
    assert (agent.unreachable, agent.graph.get_node_names()) == (["spare"], ["turn a"])


def test_the_trace_shows_each_reply_in_the_step_of_the_turn_that_heard_it():
    trace = Trace.from_json(
        json.loads(json.dumps(build_orders_agent().run(["a", "b", "c"]).trace.data))
    )
    steps = [(state["heard"], state["misses"]) for state in trace.states()]
    assert steps == [("", 0), ("a", 1), ("b", 2), ("c", 3), ("c", 0), ("c", 0)]
    assert [step["arrows"] for step in trace.data["steps"]][1:3] == [
        [["turn 100", "turn 100"]],
        [["turn 100", "fallback 1"]],
    ]


def test_the_count_survives_into_another_process(tmp_path):
    (tmp_path / "agent.yaml").write_text(ORDERS)
    first_process = """
from tutor import GraphConfig, SqliteCheckpointer
from tutor.blocks import load_agent
call = load_agent("agent.yaml", tools=[lambda reply: {}]).start(
    GraphConfig(thread_id="ana", checkpointer=SqliteCheckpointer("calls.db")))
call.say("eh"), call.say("what")
"""
    subprocess.run([sys.executable, "-c", first_process], cwd=tmp_path, check=True)
    config = GraphConfig(thread_id="ana", checkpointer=SqliteCheckpointer(tmp_path / "calls.db"))
    call = build_orders_agent().resume(config)
    assert (call.misses, call.transcript[3], call.trace.path) == (2, ("caller", "what"), [])
    assert call.say("eh")[0] == "Let me find a colleague for you."
    assert call.trace.path == ["fallback 1", "turn 900"]


@pytest.mark.parametrize("lost", [1, 2])
def test_a_call_interrupted_inside_a_fallback_finishes_it_once(lost):
    complete_call = build_orders_agent().run(["eh"] * 3)
    config = GraphConfig(thread_id="cut", checkpointer=MemoryCheckpointer())
    config.checkpointer.append("cut", *complete_call.config.checkpointer.read("call")[:-lost])
    call = build_orders_agent().resume(config)
    assert (call.transcript, call.kpis) == (complete_call.transcript, complete_call.kpis)


def test_a_fork_is_independent_of_the_original_call():
    agent = build_orders_agent()
    call = agent.run(["eh"] * 3)
    second_question = [
        checkpoint for checkpoint in agent.graph.history(call.config) if checkpoint.paused
    ][1]
    other = agent.resume(agent.graph.fork(call.config, second_question))
    assert (other.misses, other.say("42"), other.kpis) == (1, ["Thank you."], [])


def test_a_new_call_on_a_thread_starts_clean():
    agent = build_orders_agent()
    call = agent.start(agent.run(["eh"] * 3).config)
    assert (call.messages, call.kpis) == (["What is your order number?"], [])


@settings(max_examples=40)
@given(st.integers(1, 5), st.lists(st.sampled_from(["eh", "", "go"]), max_size=12))
def test_the_fallback_fires_at_the_first_run_of_threshold_misses(threshold, replies):
    turns = (
        ("a", make_edge("b", make_condition("go"))),
        ("b", make_edge("a", make_condition("go"))),
        ("out",),
    )
    call = build_agent(*turns, looping=make_looping(threshold)).run(replies)
    marks = "".join("." if reply == "go" else "x" for reply in replies)
    position = marks.find("x" * threshold)
    assert call.ended == (position >= 0)
    if call.ended:
        assert sum(line.speaker == "caller" for line in call.transcript) == position + threshold
    else:
        assert call.misses == len(list(takewhile("x".__eq__, reversed(marks))))


def test_files_that_cannot_be_read_are_named(tmp_path):
    path = tmp_path / "agent.yaml"
    for content, cause in [
        (ORDERS.encode("utf-16"), "Save it as UTF-8"),
        (b"#" * 3_000_000, "larger than the limit"),
        (b"blocks: []", "Line 1: 'blocks' is empty"),
    ]:
        path.write_bytes(content)
        with pytest.raises(AgentFileError, match=f"(?s)agent.yaml.*{cause}"):
            load_agent(path)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: load_agent("no-such-agent.yaml"), "cannot be read"),
        (lambda: load_agent(ORDERS), "use parse_agent"),
        (lambda: parse_agent({"blocks": []}), "takes YAML text"),
        (lambda: parse_agent(ORDERS, tools=["order_number"]), "takes functions"),
        (lambda: build_orders_agent(model="gpt"), "takes a chat model"),
        (lambda: build_orders_agent().run("hello"), "list of replies"),
        (lambda: build_orders_agent().start().say(42), "A reply is text"),
        (lambda: build_orders_agent().start().say("x" * 10_001), "at most 10,000"),
        (lambda: build_orders_agent().start().deliver("lookup", "yes"), "Deliver a dict"),
        (lambda: build_orders_agent().start("hello"), "a thread and a checkpointer"),
        (lambda: build_agent(("a",)).resume(build_orders_agent().start().config), "no such turn"),
    ],
    ids=range(11),
)
def test_misuse_names_the_cause(mistake, cause):
    with pytest.raises(TutorError, match=cause):
        mistake()


def test_a_kpi_for_each_miss_keeps_the_state_small_and_every_kpi_in_order():
    loop = {"type": "loop", "kpis": [make_kpi("miss"), make_kpi("retry")]}
    fallback = make_looping(7, "a") | {"kpis": [make_kpi("fallback")]}
    call = build_agent(("a", loop), looping=fallback).run(["eh"] * 70)
    assert [kpi.name for kpi in call.kpis] == (["miss", "retry"] * 6 + ["fallback"]) * 10
    assert len(call.state.kpis) <= 22


@pytest.mark.parametrize("prefix", ["", "# exercise: hand-over\n", "\n\nimport re\n"])
def test_an_error_in_a_notebook_cell_has_the_line_number_of_the_cell(prefix, monkeypatch):
    text = "\n" + replace_once("threshold: 3", "threshold: six")
    cell = f'{prefix}agent = parse_agent("""{text}""")'
    shell = SimpleNamespace(history_manager=SimpleNamespace(input_hist_raw=["", cell, "1 + 1"]))
    monkeypatch.setattr("tutor.blocks.agent.get_shell", lambda: shell)
    with pytest.raises(AgentFileError) as caught:
        parse_agent(text)
    assert cell.split("\n")[caught.value.problems[0].line - 1].strip() == "threshold: six"
