"""Small LangGraph graphs, and compact views of their traces."""

import json
import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from tutor import Trace

EMPTY = {"log": []}
TERMINALS = {"START": START, "END": END}


class Log(TypedDict):
    log: Annotated[list, operator.add]


def create_logging_node(entry):
    return lambda state: {"log": [entry]}


def ask_for_refund(state):
    return {"log": [interrupt("Refund?")]}


def create_builder(edges, schema=Log, **functions):
    """`edges` is like "START>a a>b". A node with no function appends its name to the log."""
    builder = StateGraph(schema)
    pairs = [edge.split(">") for edge in edges.split()]
    names = {name for pair in pairs for name in pair} | set(functions)
    for name in sorted(names - TERMINALS.keys()):
        builder.add_node(name, functions.get(name) or create_logging_node(name))
    for source, target in pairs:
        builder.add_edge(TERMINALS.get(source, source), TERMINALS.get(target, target))
    return builder


def create_config(thread_id="1"):
    return {"configurable": {"thread_id": thread_id}}


def format_edge(source, target):
    return f"{source}>{target}".replace(START, "START").replace(END, "END")


def format_taken_edges(run):
    """Return one string for the entry, and one for each step."""
    groups = [run["entry"], *(step["arrows"] for step in run["steps"])]
    return [" ".join(sorted(format_edge(*edge) for edge in group)) for group in groups]


def get_first_visit(trace, step=1):
    return trace.data["steps"][step - 1]["visits"][0]


def join_notices(trace):
    return " ".join(notice["message"] for notice in trace.data["notices"])


def assert_valid(trace):
    assert Trace.from_json(json.loads(json.dumps(trace.data))) == trace
    return trace
