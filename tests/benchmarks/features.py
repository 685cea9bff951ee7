"""A workload for each feature of the Python API. Each takes a size, and returns what to time.

The states have nested dicts and text that is not ASCII, unlike those of the other benchmarks.
"""

import asyncio
import contextlib
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from IPython import get_ipython
from IPython.display import display
from langgraph.checkpoint.memory import InMemorySaver

import tutor
from tests.agents.mcp_server import create_server
from tests.benchmarks import bench_bridge
from tests.benchmarks.release_workloads import CONFIG, build_cycle, count_stock, create_agent_text
from tests.widgets.driver import send_action
from tutor import END, START, Chat, Message, Send, StateGraph
from tutor.agents.skills import call_when
from tutor.blocks import parse_agent
from tutor.widgets.chat_widget import ChatWidget
from tutor.widgets.playground.options import PlaygroundOptions
from tutor.widgets.playground.panel import PlaygroundWidget

TURN = """\
      - turn_id: '{0}'
        content: Sagen Sie „weiter“.
        edges:
          - conditions: [{{nlu: They say next, examples: [weiter]}}]
            connect_to: {{turn_id: '{1}'}}
            kpis: [{{kpi_name: Turn, value: {{default: '{0}'}}}}]
"""
WORKLOADS = {}  # by name: the usual size, and the factory


def register_workload(name, usual_size):
    return lambda factory: WORKLOADS.setdefault(name, (usual_size, factory))[1]


@dataclass(frozen=True)
class Kitchen:
    orders: dict[str, dict] = field(default_factory=dict)
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Basket:
    items: list[dict[str, int]]


def take_order(kitchen, pizza="Käse"):
    order = {"pizza": pizza, "extras": ["Öl", "Basilikum"], "price": 9.5}
    orders = kitchen.orders | {f"order {len(kitchen.orders)}": order}
    return replace(kitchen, orders=orders, lines=(*kitchen.lines, f"{pizza} bestellt ✓"))


build_kitchen = partial(build_cycle, state_type=Kitchen, function=take_order, prefix="Küche ")


def create_directory():
    return Path(tempfile.mkdtemp(dir="."))


def create_stored_config():
    checkpointer = tutor.SqliteCheckpointer(create_directory() / "checkpoints.db")
    return replace(CONFIG, thread_id="order", checkpointer=checkpointer)


def build_agent(call_count, tools=(count_stock,), call=None, **options):
    script = [*[call or tutor.call("count_stock", item="Käse")] * call_count, "Fertig."]
    return tutor.tool_agent(tutor.ScriptedModel(script), tools, **options)


@register_workload("compile and draw, nodes", 10)
def create_drawing(size):
    return lambda: tutor.draw(build_kitchen(size, size))


@register_workload("stream, steps", 20)
def create_stream(size):
    return lambda: list(build_kitchen(size).stream(Kitchen(), CONFIG))


def register_display(show):
    register_workload(f"{show.__name__}, steps", 20)(
        lambda size: lambda: show(build_kitchen(size), Kitchen(), CONFIG)
    )


register_display(tutor.play)
register_display(tutor.predict)
register_display(tutor.step_table)


@register_workload("arecord, steps", 20)
def create_async_recording(size):
    def record_on_new_loop():
        return asyncio.run(tutor.arecord(build_kitchen(size), Kitchen(), CONFIG))

    return lambda: ThreadPoolExecutor(1).submit(record_on_new_loop).result()


@register_workload("play, Sends to a subgraph", 10)
def create_fan_out(size):
    graph = StateGraph(Kitchen)
    cook = graph.node("cook", build_kitchen(2), update=lambda k, _: take_order(k))
    graph.conditional_edge(START, lambda _: [Send(cook, Kitchen())] * size, [cook])
    cook >> END
    graph = graph.compile()
    return lambda: tutor.play(graph, Kitchen(), create_stored_config())


@register_workload("SQLite run, fork and history, steps", 20)
def create_fork(size):
    def run_and_fork():
        graph, config = build_kitchen(size), create_stored_config()
        graph.invoke(Kitchen(), config)
        graph.resume(graph.fork(config, size // 2))
        assert len(graph.history(config)) > size

    return run_and_fork


@register_workload("load_trace, steps", 20)
def create_trace_loading(size):
    graph, config = build_kitchen(size), create_stored_config()
    graph.invoke(Kitchen(), config)
    return lambda: tutor.load_trace(graph, config)


@register_workload("compare_traces, steps", 20)
def create_comparison(size):
    traces = [tutor.record(build_kitchen(n), Kitchen(), CONFIG) for n in (size, size + 2)]
    return lambda: tutor.compare_traces(*traces)


@register_workload("save_html and save_svg, steps", 20)
def create_export(size):
    trace, directory = tutor.record(build_kitchen(size), Kitchen(), CONFIG), create_directory()
    return lambda: (
        tutor.save_html(trace, directory / "run.html"),
        tutor.save_svg(trace, directory / "run.svg"),
    )


@register_workload("Trace.from_json and its model calls, calls", 10)
def create_trace_parsing(size):
    text = json.dumps(tutor.record(build_agent(size), Chat().say("Käse?"), CONFIG).data)
    return lambda: tutor.Trace.from_json(json.loads(text)).model_calls


@register_workload("play an agent, tool calls", 10)
def create_agent_run(size):
    return lambda: tutor.play(build_agent(size), Chat().say("Käse?"), CONFIG)


@register_workload("an agent with approvals in SQLite, pauses", 5)
def create_approvals(size):
    def approve_all():
        agent, config = build_agent(size, ask_first=[count_stock]), create_stored_config()
        result = agent.invoke(Chat().say("Käse?"), config)
        while result.paused:
            result = agent.resume(config, tutor.approve)

    return approve_all


@register_workload("a chat with SimulatedModel, turns", 5)
def create_chat(size):
    def run_chat():
        model = tutor.SimulatedModel([call_when("stock", "count_stock", item="Käse")])
        agent, chat = tutor.tool_agent(model, [count_stock]), Chat()
        for turn in range(size):
            chat = agent.invoke(chat.say(f"What is the stock on day {turn}?")).state

    return run_chat


@register_workload("an MCP agent, tool calls", 10)
def create_mcp_run(size):
    def run_agent():
        with tutor.connect_mcp(create_server()) as connection:
            agent = build_agent(size, connection.tools, tutor.call("add", left=2))
            agent.invoke(Chat().say("Add."), CONFIG)

    return run_agent


@register_workload("parse_reply, items", 100)
def create_reply_parsing(size):
    reply = Message("assistant", json.dumps({"items": [{"Käse": 1}] * size}))
    return lambda: tutor.parse_reply(reply, Basket)


@register_workload("a store's put and search, customers", 20)
def create_store_use(size):
    def use_store():
        store = tutor.SqliteStore(create_directory() / "store.db")
        for index in range(size):
            store.put(("customers", str(index)), "allergy", "Nüsse")
            store.search(("customers", str(index)))

    return use_store


@register_workload("index and search, passages", 100)
def create_search(size):
    text = "".join(f"## Regel {n}\nBestellung {n} enthält ein Getränk.\n" for n in range(size))
    return lambda: tutor.SearchIndex(tutor.split_passages(text)).search("Ein Getränk?")


@register_workload("evaluate and its table, runs", 40)
def create_evaluation(size):
    examples = [tutor.Example(str(index), Chat().say("Käse?")) for index in range(size // 10)]

    def has_one_call(trace, example):
        return len(trace.tool_calls) == 1

    def run_evaluation():
        results = tutor.evaluate(build_agent(1), examples, [has_one_call], repetitions=10)
        display(results) if get_ipython() else print(results)

    return run_evaluation


@register_workload("play a LangGraph agent, tool calls", 10)
def create_langgraph_run(size):
    graph = bench_bridge.create_tool_loop(size)
    return lambda: tutor.play(graph, {"messages": "Käse?"}, bench_bridge.CONFIG)


@register_workload("load_trace of LangGraph, tool calls", 10)
def create_langgraph_loading(size):
    graph = bench_bridge.create_tool_loop(size).builder.compile(InMemorySaver())
    graph.invoke({"messages": "Käse?"}, bench_bridge.CONFIG)
    return lambda: tutor.load_trace(graph, bench_bridge.CONFIG)


@register_workload("one playground step, steps before it", 20)
def create_playground_step(size):
    options = PlaygroundOptions(build_kitchen(size), Kitchen(), {}, {}, {}, [], 10_000)
    widget = PlaygroundWidget(options)
    send_action(widget, "run")

    def fork_one_step():
        send_action(widget, "go_back", step=size - 1)
        assert not send_action(widget, "step")["isError"]

    return fork_one_step


@register_workload("load a Block agent, turns", 20)
def create_agent_loading(size):
    text = create_agent_text(size, TURN)
    return lambda: parse_agent(text)


@register_workload("play a Block call, replies", 10)
def create_block_call(size):
    agent = parse_agent(create_agent_text(3, TURN))
    return lambda: tutor.play(agent.run(["weiter"] * size).trace)


@register_workload("one chat reply, replies before it", 10)
def create_chat_reply(size):
    widget = ChatWidget(parse_agent(create_agent_text(3, TURN)))
    for _ in range(size):
        widget.call.say("weiter")
    return lambda: send_action(widget, "reply", text="weiter")


@register_workload("download_work and restore_work, notebooks", 5)
def create_transfer(size):
    directory = create_directory().resolve()
    notebook = (Path(__file__).parents[2] / "notebooks" / "03-loops.ipynb").read_bytes()
    for index in range(size):
        (directory / f"copy-{index}.ipynb").write_bytes(notebook)

    def transfer_work():
        with contextlib.chdir(directory):
            tutor.download_work()
            tutor.restore_work()

    return transfer_work
