"""What recording a LangGraph run costs, as a ratio to LangGraph's own streamed run."""

import asyncio
import operator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from random import Random
from statistics import median
from time import process_time
from typing import Annotated, TypedDict

from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel

import tutor

TARGET = 1.5
CONFIG = {"recursion_limit": 10_000, "configurable": {"thread_id": "t"}}


class Count(TypedDict):
    attempts: int
    problem: str


class Search(Count):
    pages: list


@dataclass
class DataCount:
    attempts: int


class ModelCount(BaseModel):
    attempts: int


class Boxes(TypedDict):
    boxes: Annotated[list, operator.add]


def create_help_desk(attempts, **options):
    builder = StateGraph(Count)
    builder.add_node("write", lambda state: {"attempts": state["attempts"] + 1})
    builder.add_node("check", lambda state: {"problem": "again" * (state["attempts"] < attempts)})
    builder.add_edge(START, "write").add_edge("write", "check")
    builder.add_conditional_edges(
        "check", lambda s: "write" if s["problem"] else END, ["write", END]
    )
    return builder.compile(**options)


def create_fan_out(width):
    builder = StateGraph(Boxes).add_node("bake", lambda number: {"boxes": [number]})
    builder.add_conditional_edges(START, lambda state: [Send("bake", n) for n in range(width)])
    return builder.compile()


def create_tool_loop(calls):
    def count_stock(pizza: str) -> str:
        """Say how many are left."""
        return "3"

    def call_model(state):
        call_count = len(state["messages"]) // 2
        tool_calls = [{"id": str(call_count), "name": "count_stock", "args": {"pizza": "funghi"}}]
        return {
            "messages": AIMessage("Looking.", tool_calls=tool_calls if call_count < calls else [])
        }

    builder = (
        StateGraph(MessagesState)
        .add_node("model", call_model)
        .add_node("tools", ToolNode([count_stock]))
    )
    builder.add_edge(START, "model").add_edge("tools", "model")
    return builder.add_conditional_edges("model", tools_condition).compile()


def create_chat(length):
    builder = StateGraph(Boxes).add_node("say", lambda state: {"boxes": [AIMessage("Hello.")]})
    builder.add_conditional_edges("say", lambda s: "say" if len(s["boxes"]) < length else END)
    return builder.add_edge(START, "say").compile()


def create_nested_help_desk():
    return StateGraph(Count).add_node("desk", create_help_desk(3)).add_edge(START, "desk").compile()


def create_loop(node, schema=Count, **options):
    """One node that runs until `attempts` is 6."""

    def choose_next(state):
        attempts = state["attempts"] if isinstance(state, dict) else state.attempts
        return "go" if attempts < 6 else END

    builder = StateGraph(schema).add_node("go", node).add_edge(START, "go")
    return builder.add_conditional_edges("go", choose_next).compile(**options)


def increment(state):
    return {"attempts": state["attempts"] + 1}


async def increment_async(state):
    return increment(state)


def increment_field(state):
    return {"attempts": state.attempts + 1}


def end_with(action):
    return lambda state: increment(state) if state["attempts"] < 5 else action()


def create_command_loop():
    def run_node(state):
        return Command(update=increment(state), goto="go" if state["attempts"] < 5 else END)

    return StateGraph(Count).add_node("go", run_node).add_edge(START, "go").compile()


def create_search(document_count):
    def run_node(state):
        if state["attempts"]:
            return increment(state)
        pages = [Document("Dough. " * 150, metadata={"page": n}) for n in range(document_count)]
        return {**increment(state), "pages": pages}

    return create_loop(run_node, Search)


def create_released_workloads():
    question, greeting = {"messages": "Any funghi?"}, {"boxes": [("user", "Hi")]}
    runs = {
        "six steps": (create_help_desk(3), {"attempts": 0}),
        "1,000 steps": (create_help_desk(500), {"attempts": 0}),
        "100-way Send": (create_fan_out(100), {"boxes": []}),
        **{f"{count} tool calls": (create_tool_loop(count), question) for count in (3, 100, 400)},
        **{f"{count} messages": (create_chat(count), greeting) for count in (10, 200)},
        **{f"{count} documents": (create_search(count), {"attempts": 0}) for count in (4, 20, 200)},
    }
    return {
        f"recording LangGraph, {name}": partial(tutor.record, *run, CONFIG)
        for name, run in runs.items()
    }


def measure_ratio(graph, state, rounds, ending="finished", subgraphs=False, run_async=None):
    """Return the stream's median CPU time, and the median of each round's ratio to it."""

    async def run_astream():
        return [part async for part in graph.astream(state, CONFIG)]

    def run_stream():
        if run_async:
            return run_async(run_astream())
        with suppress(ZeroDivisionError):
            return list(graph.stream(state, CONFIG, subgraphs=subgraphs))

    def run_recorded():
        assert tutor.record(graph, state, CONFIG).ending["kind"] == ending

    times, random = {run_stream: [], run_recorded: []}, Random(0)
    for _ in range(rounds):
        for run in random.sample(list(times), 2):  # so that neither always has warm caches
            if graph.checkpointer:
                graph.checkpointer.delete_thread("t")
            start_time = process_time()
            run()
            times[run].append(process_time() - start_time)
    ratios = map(operator.truediv, times[run_recorded], times[run_stream], strict=True)
    return median(times[run_stream]), median(ratios)


def main():
    ticket, question = {"attempts": 0}, {"messages": "Any funghi?"}
    greeting = {"boxes": [("user", "Hi")]}
    interrupting = create_loop(end_with(lambda: interrupt("Refund?")), checkpointer=InMemorySaver())
    with asyncio.Runner() as runner:
        async_result = measure_ratio(
            create_loop(increment_async), ticket, 100, run_async=runner.run
        )
    results = {
        "six-step help desk": measure_ratio(create_help_desk(3), ticket, 300),
        "the same, with a checkpointer": measure_ratio(
            create_help_desk(3, checkpointer=InMemorySaver()), ticket, 200
        ),
        "the same, as a subgraph": measure_ratio(
            create_nested_help_desk(), ticket, 100, subgraphs=True
        ),
        "six steps, dataclass state": measure_ratio(
            create_loop(increment_field, DataCount), ticket, 100
        ),
        "six steps, pydantic state": measure_ratio(
            create_loop(increment_field, ModelCount), ticket, 100
        ),
        "six steps, Command(goto=...)": measure_ratio(create_command_loop(), ticket, 100),
        "six steps, async": async_result,
        "six steps, then interrupt": measure_ratio(interrupting, ticket, 100, "paused"),
        "six steps, then an error": measure_ratio(
            create_loop(end_with(lambda: 1 / 0)), ticket, 100, "failed"
        ),
        "1,000-step loop": measure_ratio(create_help_desk(500), ticket, 7),
        "100-way Send": measure_ratio(create_fan_out(100), {"boxes": []}, 15),
        "agent, 3 tool calls": measure_ratio(create_tool_loop(3), question, 50),
        "agent, 100 tool calls": measure_ratio(create_tool_loop(100), question, 7),
        "agent, 400 tool calls": measure_ratio(create_tool_loop(400), question, 3),
        "one-node chat, 10 messages": measure_ratio(create_chat(10), greeting, 100),
        "one-node chat, 200 messages": measure_ratio(create_chat(200), greeting, 7),
        **{
            f"six steps, {document_count} documents": measure_ratio(
                create_search(document_count), ticket, 50
            )
            for document_count in (4, 20, 200, 2000)
        },
    }
    print(f"CPU time of recording over that of stream(). Target: {TARGET}x at ordinary sizes")
    for name, (stream_seconds, ratio) in results.items():
        print(f"{name:32}{stream_seconds * 1e3:9.2f} ms{ratio:7.2f}x")


if __name__ == "__main__":
    main()
