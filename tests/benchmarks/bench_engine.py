"""The engine beside LangGraph, on the same graphs with the same node functions."""

import itertools
import operator
import sqlite3
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, TypedDict

import langgraph.graph as lg
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Send as LangGraphSend

from tests.benchmarks.timing import measure_alternately, measure_in_new_process, print_ratio
from tutor import (
    END,
    START,
    Chat,
    GraphConfig,
    MemoryCheckpointer,
    Message,
    SqliteCheckpointer,
    StateGraph,
    add_messages,
)
lazy from tutor import Send  # bench_release also imports this module under 0.1.0, which lacks it

REPLIES = [
    "Your pizza is late.",
    "Sorry, your pizza is late.",
    "Sorry Ana, your pizza is late. It arrives in 10 minutes.",
]
QUESTION = "Where is my pizza? " * 10
ANSWER = "It left the oven, and the driver is on the way to you. " * 15


@dataclass(frozen=True)
class Ticket:
    customer: str
    message: str
    reply: str = ""
    attempts: int = 0
    problem: str = ""


class TicketDict(TypedDict):
    customer: str
    message: str
    reply: str
    attempts: int
    problem: str


@dataclass(frozen=True)
class Tally:
    total: int = 0


class TallyDict(TypedDict):
    total: Annotated[int, operator.add]


def find_problem(reply, customer):
    if "sorry" not in reply.lower():
        return "say sorry"
    return "" if customer in reply else "use the customer's name"


def build_our_desk():
    graph = StateGraph(Ticket)
    write = graph.node(
        "write", lambda t: replace(t, reply=REPLIES[t.attempts], attempts=t.attempts + 1)
    )
    check = graph.node("check", lambda t: replace(t, problem=find_problem(t.reply, t.customer)))
    START >> write >> check
    graph.conditional_edge(
        check, lambda t: write if t.problem and t.attempts < 5 else END, targets=[write, END]
    )
    return graph.compile()


def build_their_desk(checkpointer=None):
    graph = lg.StateGraph(TicketDict)
    graph.add_node(
        "write", lambda t: {"reply": REPLIES[t["attempts"]], "attempts": t["attempts"] + 1}
    )
    graph.add_node("check", lambda t: {"problem": find_problem(t["reply"], t["customer"])})
    graph.add_edge(lg.START, "write").add_edge("write", "check")
    graph.add_conditional_edges(
        "check",
        lambda t: "write" if t["problem"] and t["attempts"] < 5 else lg.END,
        ["write", lg.END],
    )
    return graph.compile(checkpointer=checkpointer)


def create_desk_runs(our_store=None, their_store=None, **options):
    ours, theirs, ids = build_our_desk(), build_their_desk(their_store), map(str, itertools.count())
    ticket = Ticket("Ana", "My pizza is late!")
    as_dict = dict(vars(ticket))
    assert vars(ours.invoke(ticket).state) == build_their_desk().invoke(as_dict)
    if our_store is None:
        return lambda: ours.invoke(ticket), lambda: theirs.invoke(as_dict)
    return (
        lambda: ours.invoke(ticket, GraphConfig(thread_id=next(ids), checkpointer=our_store)),
        lambda: theirs.invoke(as_dict, {"configurable": {"thread_id": next(ids)}}, **options),
    )


def add_amount(tally, amount=1):
    return replace(tally, total=tally.total + amount)


def create_tally_runs(size, topology):
    """`topology` is "chain", "fan-out" or "loop". Either engine counts to `size`."""
    ours, theirs = StateGraph(Tally), lg.StateGraph(TallyDict)
    names = [f"n{index}" for index in range(1 if topology == "loop" else size)]
    for name in names:
        ours.node(name, lambda _: 1, update=add_amount) if topology == "fan-out" else ours.node(
            name, add_amount
        )
        theirs.add_node(name, lambda _: {"total": 1})
    edges = {
        "chain": list(itertools.pairwise([lg.START, *names, lg.END])),
        "fan-out": [(lg.START, name) for name in names] + [(name, lg.END) for name in names],
        "loop": [(lg.START, "n0")],
    }
    for edge in edges[topology]:
        ours.edge(*edge)
        theirs.add_edge(*edge)
    if topology == "loop":
        ours.conditional_edge("n0", lambda t: "n0" if t.total < size else END, ["n0", END])
        theirs.add_conditional_edges("n0", lambda t: "n0" if t["total"] < size else lg.END)
    ours, theirs, config = ours.compile(), theirs.compile(), GraphConfig(max_iterations=size)

    def run_ours():
        assert ours.invoke(Tally(), config).state.total == size

    def run_theirs():
        assert theirs.invoke({"total": 0}, {"recursion_limit": size + 1})["total"] == size

    return run_ours, run_theirs


def create_send_runs(size):
    ours, theirs = StateGraph(Tally), lg.StateGraph(TallyDict)
    ours.node("count", lambda amount: amount, update=add_amount) >> END
    ours.conditional_edge(START, lambda _: [Send("count", 1) for _ in range(size)], ["count"])
    theirs.add_node("count", lambda amount: {"total": amount})
    theirs.add_conditional_edges(
        lg.START, lambda _: [LangGraphSend("count", 1) for _ in range(size)], ["count"]
    )
    ours, theirs = ours.compile(), theirs.compile()

    def run_ours():
        assert ours.invoke(Tally()).state.total == size

    def run_theirs():
        assert theirs.invoke({"total": 0})["total"] == size

    return run_ours, run_theirs


def get_database_size(path):
    with closing(sqlite3.connect(path)) as connection:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return connection.execute(query).fetchone()[0]


def build_our_chat():
    graph = StateGraph(Chat)
    reply = graph.node("reply", lambda chat: add_messages(chat, Message("assistant", ANSWER)))
    START >> reply >> END
    return graph.compile()


def run_our_chat(path, turn_count):
    graph, chat = build_our_chat(), Chat()
    config = GraphConfig(thread_id="chat", checkpointer=SqliteCheckpointer(path))
    for turn in range(turn_count):
        chat = graph.invoke(chat.say(f"{turn} {QUESTION}"), config).state
    assert len(graph.last_result(config).state.messages) == 2 * turn_count
    return get_database_size(path)


def run_their_chat(path, turn_count):
    graph = lg.StateGraph(lg.MessagesState)
    graph.add_node("reply", lambda _: {"messages": [("assistant", ANSWER)]})
    graph.add_edge(lg.START, "reply")
    with SqliteSaver.from_conn_string(str(path)) as saver:
        graph, config = graph.compile(saver), {"configurable": {"thread_id": "chat"}}
        for turn in range(turn_count):
            state = graph.invoke({"messages": [("user", f"{turn} {QUESTION}")]}, config)
    assert len(state["messages"]) == 2 * turn_count
    return get_database_size(path)


def print_growth(name, small, large, limit):
    verdict = "met" if large / small < limit else "MISSED"
    print(f"{name:44} {large / small:7.1f}x  target under {limit}x {verdict}", flush=True)


def measure_cpu_time(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def print_chat_sizes(directory):
    short, ours = (run_our_chat(directory / f"chat-{count}.db", count) for count in (10, 100))
    theirs = run_their_chat(directory / "their-chat.db", 100)
    verdict = "met" if theirs / ours >= 10 else "MISSED"
    print(
        f"{'100-turn chat, size in SQLite':44} {ours / 1e6:10.3f} MB  peer {theirs / 1e6:10.3f} MB"
        f"  {theirs / ours:7.1f}x  target 10x {verdict}"
    )
    print_growth("Chat size, 100 turns over 10", short, ours, 15)
    times = [measure_cpu_time(run_our_chat, directory / f"time-{n}.db", n) for n in (10, 100)]
    print_growth("Chat CPU time, 100 turns over 10", *times, 15)


def print_long_thread(directory, step_count=3000):
    """Each step adds a message. Every operation opens the file anew, as another process would."""
    graph = StateGraph(Chat)
    START >> graph.node("reply", lambda chat: add_messages(chat, Message("assistant", QUESTION)))
    graph.conditional_edge(
        "reply",
        lambda chat: "reply" if len(chat.messages) < step_count else "end",
        ["reply", "end"],
    )
    graph.node("end", lambda chat: chat) >> END
    graph = graph.compile()
    operations = {
        "invoke": lambda config: graph.invoke(Chat(), config),
        "history": graph.history,
        "fork": lambda config: graph.fork(config, step_count // 2),
        "resume": graph.resume,
    }
    for name, operation in operations.items():
        config = GraphConfig(
            thread_id="long",
            checkpointer=SqliteCheckpointer(directory / "long.db"),
            max_iterations=step_count,
            interrupt_before=["end"],
        )
        seconds = measure_cpu_time(operation, config)
        print(f"{f'{step_count:,} steps of one message: {name}':44} {seconds * 1000:10.3f} ms CPU")


def compile_loops(node_count):
    """Compile a chain in which every tenth node is a Loop that goes back half way."""
    graph, names = StateGraph(Tally), [*map(str, range(node_count)), END]
    graph.edge(START, names[0])
    for index, (name, successor) in enumerate(itertools.pairwise(names)):
        if index % 10 == 9:
            graph.loop(name, back_to=names[index // 2], then=successor)
        else:
            graph.edge(graph.node(name, add_amount), successor)
    graph.compile()


def create_released_workloads(directory):
    """Return our side of the comparisons that release 0.1.0 made too."""
    sizes = (1000, "chain"), (100, "fan-out"), (1000, "fan-out"), (10_000, "loop")
    runs = {
        "Level 3's run": create_desk_runs(),
        "Level 3, checkpoints in memory": create_desk_runs(MemoryCheckpointer()),
        "Level 3, checkpoints in SQLite": create_desk_runs(SqliteCheckpointer(directory / "3.db")),
        **{f"{topology}: {size}": create_tally_runs(size, topology) for size, topology in sizes},
    }
    return {name: ours for name, (ours, _) in runs.items()}


def main():
    print_ratio("Level 3's run", *measure_alternately(*create_desk_runs(), rounds=15), 60)
    print_ratio(
        "1,000-node chain", *measure_alternately(*create_tally_runs(1000, "chain"), rounds=3), 5
    )
    print_ratio("100-way fan-out", *measure_alternately(*create_tally_runs(100, "fan-out")), 5)
    print_ratio(
        "1,000-way fan-out", *measure_alternately(*create_tally_runs(1000, "fan-out"), rounds=3), 5
    )
    print_ratio("1,000-way Send", *measure_alternately(*create_send_runs(1000), rounds=3), 20)
    print_ratio(
        "10,000-step loop", *measure_alternately(*create_tally_runs(10_000, "loop"), rounds=3), 5
    )
    print_ratio(
        "Level 3, checkpoints in memory",
        *measure_alternately(*create_desk_runs(MemoryCheckpointer(), InMemorySaver())),
        5,
    )
    with tempfile.TemporaryDirectory() as directory:
        # Both use WAL with synchronous=FULL, and finish a checkpoint before the next step.
        theirs = SqliteSaver(sqlite3.connect(Path(directory, "theirs.db"), check_same_thread=False))
        runs = create_desk_runs(
            SqliteCheckpointer(Path(directory, "ours.db")), theirs, durability="sync"
        )
        print_ratio("Level 3, checkpoints in SQLite", *measure_alternately(*runs), 2)
        print_chat_sizes(Path(directory))
        print_long_thread(Path(directory))
    times = [min(measure_cpu_time(compile_loops, n) for _ in range(5)) for n in (300, 3000)]
    print_growth("Compiling 300 Loops over 30", *times, 15)
    peer = measure_in_new_process("import langgraph.graph")
    print_ratio(
        "from tutor import StateGraph",
        measure_in_new_process("from tutor import StateGraph"),
        peer,
        10,
    )


if __name__ == "__main__":
    main()
