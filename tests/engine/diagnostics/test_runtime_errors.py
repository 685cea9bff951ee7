"""Each mistake that beginners make while a graph runs gets its cause and its fix."""

import asyncio
from dataclasses import replace

import pytest

import tutor
from tests.engine.graphs import (
    Order,
    build_graph,
    build_routed_graph,
    create_config,
    route_by_amount,
    set_fields,
)
from tutor import END, GraphConfig, MemoryCheckpointer, pause
from tutor.engine.diagnostics.suggestions import suggest_fix


def assign_field(order):
    order.reply = "hi"


def assign_item(order):
    order["reply"] = "hi"


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (lambda o: replace(o, replly=""), "no field named 'replly'. Did you mean 'reply'?"),
        (lambda o: o.amuont, "no field named 'amuont'. Did you mean 'amount'?"),
        (lambda o: o.zzz, "Its fields are 'log', 'reply'"),
        (lambda o: None, "returned nothing (None), but a node must return"),
        (lambda o: {"reply": ""}, "Return a changed copy: replace(o, reply=...)"),
        (lambda o: "b", "a router is not a node"),
        (lambda o: END, "a router is not a node"),
        (lambda o: "Sorry!", "give the node a reducer (update=)"),
        (lambda o: o["reply"], "Read a field with a dot"),
        (lambda o: o.log.append(1), "A tuple is immutable"),
        (lambda o: eval("replace", {}), "from dataclasses import replace"),
        (lambda o: replace(reply=""), "takes the state to copy first"),
        (lambda o: replace(Order, reply=""), "takes the state to copy first"),
        (lambda o: eval("amount", {}), "'amount' is a field. Read it from the state"),
        (lambda o: type("Order", (), {}).amount, "receives: o.amount"),
        (lambda o: tutor.report("km", 5), "report takes one value, and 5 came as a second"),
        (assign_field, "replace(order, reply=...)"),
        (assign_item, "is not a dict. Make a changed copy"),
        (lambda: None, "takes one argument, the state"),
        (lambda o: 1 / 0, "failed with ZeroDivisionError: division by zero"),
        ({"function": str, "update": lambda o, r: None}, "its update= function, returned None"),
        ({"function": str, "update": lambda o: o}, "takes two arguments"),
    ],
)
def test_an_error_in_a_node(node, expected):
    with pytest.raises(tutor.NodeExecutionError) as caught:
        build_graph("START a b END", a=node).invoke(Order())
    assert expected in str(caught.value)
    assert caught.value.node == "a"
    assert "'a'" in str(caught.value)


def test_a_wrong_call_inside_a_node_is_not_blamed_on_its_def_line():
    with pytest.raises(tutor.NodeExecutionError) as caught:
        build_graph("START a END", a=lambda order: route_by_amount()).invoke(Order())
    assert "takes one argument" not in str(caught.value)
    assert isinstance(caught.value.__cause__, TypeError)


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("a", "not one of its targets ('b', 'c'). Add it: targets=['b', 'c', 'a']."),
        (END, "Add it: targets=['b', 'c', END]."),
        ("END", "with no quotes"),
        ("B", "Did you mean 'b'?"),
        ("nowhere", "No node has that name"),
        (None, "must end in a `return`"),
        (route_by_amount, "returned the function `route_by_amount`"),
        (["b", "c"], "picks one target"),
        (Order(), "only chooses the next node"),
        (True, "returns a node's handle, its name or END"),
    ],
)
def test_a_choice_outside_the_targets(choice, expected):
    with pytest.raises(tutor.InvalidRouteError, match="The router after 'a'") as caught:
        build_routed_graph(lambda _: choice).invoke(Order())
    assert expected in str(caught.value)


@pytest.mark.parametrize(
    ("router", "expected"),
    [
        (lambda o: o.amuont, "Did you mean 'amount'"),
        (lambda: "b", "takes one argument"),
        (lambda o: pause(), "Pause in a node"),
    ],
)
def test_a_router_that_fails(router, expected):
    with pytest.raises(tutor.RouterError, match=expected):
        build_routed_graph(router).invoke(Order(), create_config())


DESK = build_graph("START pay END")


@pytest.mark.parametrize(
    ("mistake", "expected"),
    [
        (lambda: GraphConfig(checkpointer=MemoryCheckpointer()), "there is none. Add one"),
        (lambda: GraphConfig(thread_id="t"), "no checkpointer"),
        (lambda: GraphConfig(interrupt_before=["pay"]), "needs a checkpointer"),
        (lambda: create_config(checkpointer=MemoryCheckpointer), "needs its parentheses"),
        (lambda: create_config(checkpointer="checkpoints.db"), "is not a checkpointer"),
        (lambda: create_config(thread_id=42), "must be a string"),
        (lambda: GraphConfig(max_iterations=0), "integer of at least 1"),
        (lambda: DESK.invoke(Order(), create_config(interrupt_before="pai")), "Did you mean 'pay'"),
        (lambda: DESK.invoke(Order(), {"thread_id": "t"}), "must be a GraphConfig"),
        (lambda: DESK.invoke({"reply": ""}), r"Make one: Order\(...\)"),
        (lambda: DESK.invoke(None, create_config()), r"call resume\(config\)"),
        (lambda: DESK.invoke(DESK.invoke(Order())), "Pass result.state"),
        (lambda: DESK.resume(GraphConfig()), "without a checkpointer"),
        (
            lambda: build_graph("START a END", a=pause).invoke(Order()),
            "'a' called pause.*checkpointer",
        ),
        (pause, "only inside a node"),
    ],
)
def test_an_invalid_config(mistake, expected):
    with pytest.raises(tutor.ConfigError, match=expected):
        mistake()


@pytest.mark.parametrize(
    ("update", "expected"),
    [
        (set_fields(aproved=True), "Did you mean 'approved'"),
        (lambda order: None, "returned None"),
        ({"approved": True}, "pass a function"),
    ],
)
def test_a_wrong_update_leaves_the_checkpoint_as_it_was(update, expected):
    config = create_config(interrupt_before=["pay"])
    DESK.invoke(Order(), config)
    with pytest.raises(tutor.ConfigError, match=expected):
        DESK.resume(config, update)
    assert [checkpoint.status for checkpoint in DESK.history(config)] == ["paused"]


def reuse_function_name(graph):
    sign = graph.node("sign", sign)  # noqa: F821
    sign >> END


def omit_quotes(graph):
    sign = graph.node(sign, assign_field)  # noqa: F821
    sign >> END


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (reuse_function_name, "`sign` names both the function and its handle"),
        (omit_quotes, 'needs quotes: graph.node("sign", ...)'),
        (lambda graph: graph.node("a", assign_field, assign_field), "update=add_result"),
        (lambda graph: graph.node("a", assign_field()), "`assign_field`, with no parentheses"),
        (
            lambda graph: graph.conditional_edge("a", route_by_amount()),
            "`route_by_amount`, with no parentheses",
        ),
    ],
)
def test_a_python_error_while_building(build, expected):
    with pytest.raises((NameError, TypeError)) as caught:
        build(tutor.StateGraph(Order))
    assert expected in suggest_fix(caught.value)


def test_asyncio_run_in_a_node_while_a_loop_is_running():
    sleeping = asyncio.sleep(0)

    async def cell():
        build_graph("START a END", a=lambda order: asyncio.run(sleeping)).invoke(Order())

    with pytest.raises(tutor.NodeExecutionError, match=r"already runs an event loop.*`await`"):
        asyncio.run(cell())
    sleeping.close()


def add_cost(order, cost):
    return order + cost


@pytest.mark.parametrize(
    ("reducer", "name", "code"),
    [
        (add_cost, "update=add_cost", "update_raised"),
        (min, "update=min", "update_raised"),
        (lambda order, cost: cost, "its update= function", "update_returned_non_state"),
    ],
)
def test_a_failing_reducer_is_named_and_its_node_is_not_blamed(reducer, name, code):
    with pytest.raises(tutor.NodeExecutionError) as caught:
        build_graph("START a END", a={"function": lambda _: 12, "update": reducer}).invoke(Order())
    assert str(caught.value).startswith(f"The reducer of node 'a', {name},")
    assert caught.value.findings == ((code, "a"),)


def skip_assignment(order):
    try:
        reply = str(1 / order.amount)
    except ZeroDivisionError as error:
        print(error)
    return replace(order, reply=reply)


def increment_field(order):
    amount += 1  # noqa: F821
    return replace(order, amount=amount)


@pytest.mark.parametrize(
    ("node", "expected", "unexpected"),
    [
        (skip_assignment, "did not complete its assignment", "is a field"),
        (increment_field, "receives: order.amount", "assignment"),
        (lambda order: order.reply == refund, 'add quotes: "refund"', "is a field"),  # noqa: F821
        (lambda order: order.reply == refund(), "is not defined", "quotes"),  # noqa: F821
        (lambda order: "write" >> "check", 'graph.edge("source", "target")', "is a field"),
        (lambda chat: None, "followed by `chat`", "replace"),
        (lambda order: {"reply": ""}, "replace(order, reply=...)", "import"),
        (eval("lambda chat: 5", {}), "from dataclasses import replace", "replace(state"),
    ],
)
def test_advice_fits_the_function_that_failed(node, expected, unexpected):
    with pytest.raises(tutor.NodeExecutionError) as caught:
        build_graph("START a END", a=node).invoke(Order())
    assert expected in str(caught.value)
    assert unexpected not in str(caught.value)
