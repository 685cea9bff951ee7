import subprocess
import sys
from dataclasses import dataclass, replace

import pytest

from tests.engine.graphs import Order, build_graph, create_logging_node, define_graph
from tutor import END, START, GraphValidationError, StateGraph


def get_compile_error(graph):
    with pytest.raises(GraphValidationError) as caught:
        graph.compile()
    return str(caught.value)


def test_handles_names_and_the_decorator_build_one_graph():
    graph = StateGraph(Order)
    write = graph.node("write", create_logging_node("write"))

    @graph.node
    def check(order):
        return replace(order, reply="checked")

    START >> write
    graph.edge("write", "check")
    check >> END
    desk = graph.compile()
    assert desk.invoke(Order()).state == Order(log=("write",), reply="checked")
    assert desk.state_type is Order
    assert check(Order()).reply == "checked"


def test_lists_fan_out_and_in():
    graph = define_graph("a, b, c, d")
    last = graph.node("e", create_logging_node("e"))
    graph.node("first", create_logging_node("first")) >> ["a", "b"] >> last >> ["c", "d"]
    for source, target in [(START, "first"), ("c", END), ("d", END)]:
        graph.edge(source, target)
    assert graph.compile().invoke(Order()).state.log == ("first", "a", "b", "e", "c", "d")


def test_compile_lists_every_mistake_at_once():
    graph = define_graph("START write check END, lonely END, START stuck")
    graph.edge("write", "chek")
    graph.node("write", create_logging_node("write"))
    graph.conditional_edge("check", lambda _: END, [END])
    graph.edge("write", StateGraph(Order).node("foreign", create_logging_node("foreign")))
    text = get_compile_error(graph)
    assert text.startswith("This graph has 6 mistakes:")
    for expected in [
        "no node named 'chek'. Did you mean 'check'?",
        "2 nodes are named 'write'",
        "to 'lonely', so it can never run. Add an edge to it, or add it to the targets",
        "'stuck' has no outgoing edge. If the run should stop there, add one to END",
        "'check' has a router and also an unconditional edge to END, so both would be taken",
        "'foreign' belongs to another graph",
    ]:
        assert expected in text


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ("a END", "No edge leaves START"),
        ("START a END a", "An edge leaves END"),
        ("START a START", "An edge leads to START"),
    ],
)
def test_mistakes_at_the_start_and_end(edges, expected):
    assert get_compile_error(define_graph(edges)).startswith(expected)


@pytest.mark.parametrize(
    ("targets", "expected"), [([], "has no targets"), (["END"], "Write END, with no quotes")]
)
def test_mistakes_in_targets(targets, expected):
    graph = define_graph("START a")
    graph.conditional_edge("a", lambda _: END, targets)
    assert expected in get_compile_error(graph)


def test_two_routers_on_one_node():
    graph = define_graph("START a")
    for _ in range(2):
        graph.conditional_edge("a", lambda _: END, [END])
    assert "2 routers" in get_compile_error(graph)


def test_a_subgraph_needs_the_same_state_class():
    @dataclass(frozen=True)
    class Other:
        pass

    inner = StateGraph(Other)
    inner.edge(START, END)
    assert "works on Other" in get_compile_error(define_graph("START a END", a=inner.compile()))


@dataclass
class Mutable:
    reply: str = ""


@pytest.mark.parametrize(
    ("mistake", "expected"),
    [
        (lambda g, a: StateGraph(Order()), "the state's class"),
        (lambda g, a: StateGraph(Mutable), "frozen=True"),
        (lambda g, a: StateGraph(dict), "frozen=True"),
        (lambda g, a: g.node("b", Order()), "no parentheses"),
        (lambda g, a: g.node(lambda order: order), "has no name"),
        (lambda g, a: g.node(create_logging_node("b"), "b"), "The name comes first"),
        (lambda g, a: g.node("b", define_graph("START x END")), r"Add .compile\(\)"),
        (
            lambda g, a: g.node("b", create_logging_node("b"), update="log"),
            "update= of 'b' needs a function",
        ),
        (lambda g, a: a >> create_logging_node, "Make it a node first"),
        (lambda g, a: create_logging_node >> a, "Make it a node first"),
        (lambda g, a: START >> "a", "which graph"),
        (
            lambda g, a: g.conditional_edge(a, g.node(create_logging_node), [END]),
            "A router is not a node",
        ),
        (lambda g, a: g.conditional_edge(a, create_logging_node, None), "Expected a node's handle"),
        (
            lambda g, a: g.conditional_edge(a, create_logging_node, create_logging_node),
            "Make it a node first",
        ),
        (lambda g, a: g.earlier_nodes("aa"), "Did you mean 'a'"),
        (lambda g, a: g.invoke(Order()), r"not compiled.*graph.compile\(\)"),
        (lambda g, a: g.stream(Order()), "not compiled"),
    ],
)
def test_mistakes_named_on_their_own_line(mistake, expected):
    graph = StateGraph(Order)
    with pytest.raises(GraphValidationError, match=expected):
        mistake(graph, graph.node("a", create_logging_node("a")))


def test_a_graph_changed_after_compile():
    graph = define_graph("START a END")
    desk = graph.compile()
    outer = build_graph("START inner END", inner=desk)
    graph.node("b", create_logging_node("b"))
    for attempt in (desk.invoke, outer.invoke, desk.edge):
        with pytest.raises(GraphValidationError, match=r"changed after compile.*compile\(\) again"):
            attempt(Order())
    graph.edge("a", "b")
    graph.edge("b", END)
    assert graph.compile().invoke(Order()).state.log == ("a", "b")
    assert desk.invoke(Order()).state.log == ("a",)


def test_each_mistake_has_a_finding():
    with pytest.raises(GraphValidationError) as caught:
        define_graph("START a END a, START stuck, lonely END").compile()
    assert caught.value.findings == (
        ("edge_from_end", None),
        ("unreachable_node", "lonely"),
        ("no_outgoing_edge", "stuck"),
    )


@pytest.mark.kernel
def test_a_graph_draws_itself_although_the_engine_imports_no_view():
    code = """
import sys
from dataclasses import make_dataclass
from tutor import END, START, StateGraph
graph = StateGraph(make_dataclass("Empty", [], frozen=True))
START >> graph.node("bake", lambda state: state) >> END
assert "tutor.view" not in sys.modules
print(graph.compile()._repr_html_())
"""
    html = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "image/svg+xml" in html
    assert "bake" in html
