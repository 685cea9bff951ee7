from dataclasses import dataclass, field, replace

from tutor import END, START, Example, StateGraph


@dataclass(frozen=True)
class Sum:
    value: int = 0
    log: list = field(default_factory=list)


def double_value(state):
    if state.value < 0:
        raise ValueError("The value is negative.")
    return replace(state, value=2 * state.value)


def build_graph(function=double_value):
    graph = StateGraph(Sum)
    START >> graph.node("double", function) >> END
    return graph.compile()


def create_examples(*values):
    return [Example(f"value {value}", Sum(value), 2 * value) for value in values]


def matches_expected(trace, example):
    return trace.state["value"] == example.expected


def accept_all(trace, example):
    return True
