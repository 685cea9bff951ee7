from dataclasses import dataclass, replace

import pytest

import tutor
from tests.widgets.driver import get_form_values, send_action
from tutor import END, START, StateGraph, pause


@dataclass(frozen=True)
class Order:
    log: tuple[str, ...] = ()
    amount: int = 0
    approved: bool = False
    extra: object = None


def create_builder(names, state_type=Order, **functions):
    """A chain of nodes from START. By default, a node appends its name to the log."""
    graph, previous = StateGraph(state_type), START
    for name in names.split():
        log_name = lambda order, name=name: replace(order, log=(*order.log, name))  # noqa: E731
        if name != "END":
            graph.node(name, functions.get(name, log_name))
        graph.edge(previous, END if name == "END" else name)
        previous = name
    return graph


def build_chain(names, **options):
    return create_builder(f"{names} END", **options).compile()


def build_help_desk(max_attempts=None):
    graph = create_builder("write check")
    limit = 2 * (3 if max_attempts is None else max_attempts)
    graph.conditional_edge(
        "check", lambda o: "write" if len(o.log) < limit else END, ["write", END]
    )
    return graph.compile()


def build_retry_loop(back_to, max_count=2):
    graph = create_builder("greet call")
    graph.edge("call", graph.loop("retry", back_to=back_to, max_count=max_count, then=END))
    return graph.compile()


def build_router():
    graph = create_builder("a")
    for name in "bc":
        graph.node(name, lambda order: order) >> END
    graph.conditional_edge("a", lambda order: "c" if order.amount > 20 else "b", ["b", "c"])
    return graph.compile()


def test_a_parameter_that_defaults_to_none_may_be_filled_or_left_empty(open_playground):
    widget = open_playground(build_help_desk, Order())
    for text, step_count in [("", 6), ("1", 2), (" ", 6)]:
        view = send_action(widget, "run", settings={"max_attempts": text})
        assert f"Finished in {step_count} steps." in view["status"]
    assert "tutor-player" in widget.screen["html"]


def test_labels_choices_and_initial_values(open_playground):
    widget = open_playground(
        build_retry_loop,
        Order(),
        settings={"max_count": 3},
        labels={"back_to": "Loop back to"},
        choices={"back_to": ["greet", "call"]},
    )
    dropdown = widget.view["settings"]["controls"][0]
    assert (dropdown["label"], dropdown["options"]) == ("Loop back to", ["greet", "call"])
    send_action(widget, "run", settings={"back_to": 1})
    assert widget.session.trace.state["log"] == ["greet", "call", "call", "call"]


def test_single_steps_with_an_edit_that_the_router_sees(open_playground):
    widget = open_playground(build_router(), Order())
    assert send_action(widget, "step")["verb"] == "Resume"
    assert send_action(widget, "step", state={"amount": "50"})["verb"] == "Run"
    trace = widget.session.trace
    assert (trace.path, trace.ending["kind"]) == (["a", "c"], "finished")
    assert [edit.step for edit in trace.edits] == [1]


def test_a_breakpoint_pauses_once_in_each_iteration(open_playground):
    widget = open_playground(build_help_desk, Order(), pause_before="check")
    assert widget.view["nodes"] == [["write", False], ["check", True]]
    lengths = []
    for action_type in ("step", "run", "run", "run"):
        send_action(widget, action_type, pauseBefore=["check"])
        lengths.append(len(widget.session.trace.path))
    assert lengths == [1, 3, 5, 6]


def test_resuming_a_node_that_pauses_itself_and_going_back_over_it(open_playground):
    def ask(order):
        print("asking")
        return order if order.approved else pause("May I pay?")

    widget = open_playground(build_chain("price ask pay", ask=ask), Order())
    view = send_action(widget, "run")
    assert ("May I pay?" in view["status"], view["output"]) == (True, "asking\n")
    view = send_action(widget, "run", state={"approved": True})
    labels = [label for _, label in view["forkPoints"]]
    assert labels == ["the start", "step 1: price", "step 3: ask", "step 4: pay"]
    values = get_form_values(send_action(widget, "go_back", step=3)["edit"])
    assert (values["log"], values["approved"]) == ("price", True)
    send_action(widget, "run")
    assert widget.session.trace.path == ["price", "ask", "ask", "pay"]


@pytest.mark.parametrize(("decision", "result"), [("approve", "paid 5"), ("refuse", "Refused")])
def test_a_decision_applies_only_to_the_call_that_was_shown(open_playground, decision, result):
    def refund(euros: int) -> str:
        """Pay a refund."""
        return f"paid {euros}"

    script = [tutor.call("refund", euros=5), tutor.call("refund", euros=500), "Done."]
    agent = tutor.tool_agent(tutor.ScriptedModel(script), [refund], ask_first=[refund])
    widget = open_playground(agent, tutor.Chat().say("Cold pizza"))
    assert not widget.view["needsApproval"]
    view = send_action(widget, "run")
    assert view["needsApproval"]
    for _ in range(2):
        send_action(widget, decision, view["revision"])
    messages = widget.session.trace.state["messages"]
    assert [m["content"][: len(result)] for m in messages if m["role"] == "tool"] == [result]
    assert "euros=500" in widget.view["status"]


def test_going_back_and_forking_any_number_of_times(open_playground):
    widget = open_playground(build_router(), Order())
    send_action(widget, "run")
    for step, amount, path in [(1, "50", "ac"), (0, "1", "ab"), (2, "70", "ab"), (1, "30", "ac")]:
        assert send_action(widget, "go_back", step=step)["verb"] == "Fork"
        send_action(widget, "run", state={"amount": amount})
        trace = widget.session.trace
        assert (trace.path, trace.state["amount"]) == (list(path), int(amount))
        assert trace.ending["kind"] == "finished"


def test_an_unchanged_fork_at_the_end_and_starting_over(open_playground):
    widget = open_playground(build_chain("a"), Order())
    send_action(widget, "run")
    send_action(widget, "go_back", step=1)
    assert "Finished in 1 step." in send_action(widget, "run")["status"]
    view = send_action(widget, "start_over")
    assert (widget.session, view["verb"], view["forkPoints"]) == (None, "Run", [])


def test_a_failed_run_is_played_and_can_be_forked_from_its_last_step(open_playground):
    errors = [ValueError("the kitchen is busy")]

    def fail_once(order):
        if errors:
            raise errors.pop()
        return order

    widget = open_playground(build_chain("a b", b=fail_once), Order())
    send_action(widget, "run")
    assert "the kitchen is busy" in widget.screen["html"]
    send_action(widget, "go_back", step=1)
    assert "Finished in 2 steps" in send_action(widget, "run")["status"]


def test_a_list_changed_in_place_is_copied_for_each_run(open_playground):
    graph = build_chain("a", a=lambda order: order.extra.append(1) or order)
    widget = open_playground(graph, Order(extra=[]))
    send_action(widget, "run")
    send_action(widget, "run")
    assert widget.session.trace.state["extra"] == [1]


@pytest.mark.parametrize(
    ("text", "message"), [("many", "“max_count” needs a whole number"), ("0", "at least 1")]
)
def test_an_invalid_setting_gets_a_message(open_playground, text, message):
    widget = open_playground(build_retry_loop, Order(), settings={"back_to": "call"})
    assert message in send_action(widget, "run", settings={"max_count": text})["status"]
    assert "Finished in 3" in send_action(widget, "run", settings={"max_count": "1"})["status"]


def test_an_edit_that_the_state_rejects_keeps_the_pause(open_playground):
    @dataclass(frozen=True)
    class ValidatedOrder(Order):
        def __post_init__(self):
            if self.amount < 0:
                raise ValueError("no debts")

    widget = open_playground(build_chain("a b", state_type=ValidatedOrder), ValidatedOrder())
    send_action(widget, "run", pauseBefore=["b"])
    for text, message in [("1.5", "whole number"), ("-1", "no debts"), ("1", "Finished")]:
        assert message in send_action(widget, "run", state={"amount": text})["status"]


@pytest.mark.parametrize(
    ("error", "message"), [(KeyboardInterrupt, "interrupted"), (SystemExit, "SystemExit")]
)
def test_an_aborted_run_leaves_a_working_playground(open_playground, error, message):
    def abort(order):
        if order.amount:
            raise error
        return order

    widget = open_playground(build_chain("a", a=abort), Order(amount=1))
    assert message in send_action(widget, "run")["status"]
    assert "Finished" in send_action(widget, "run", state={"amount": "0"})["status"]


def test_a_state_that_cannot_be_checkpointed_is_named(open_playground):
    widget = open_playground(build_chain("a"), Order(extra=object()))
    assert send_action(widget, "run")["forkPoints"] == []
    assert "Order.extra holds an object" in widget.screen["html"]


def test_a_broken_builder_is_a_message_and_not_an_error_of_the_cell(open_playground):
    assert "return graph.compile()" in open_playground(lambda: None, Order()).view["status"]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((create_builder("a END"), Order()), {}, "not compiled"),
        ((build_help_desk, Order), {}, "one state"),
        ((build_retry_loop, Order()), {}, "`back_to` has no default"),
        ((build_retry_loop, Order()), {"choices": {"back_to": []}}, "non-empty list"),
        ((build_help_desk, Order()), {"settings": {"max_attempt": 1}}, "mean 'max_attempts'"),
        ((build_help_desk, Order()), {"labels": {"amont": "Sum"}}, "Did you mean 'amount'"),
        ((build_help_desk, Order()), {"pause_before": ["chek"]}, "Did you mean 'check'"),
        ((build_help_desk, Order()), {"max_iterations": 0}, "at least 1"),
    ],
)
def test_invalid_arguments_are_rejected(open_playground, arguments, options, message):
    with pytest.raises(tutor.TutorError, match=message):
        open_playground(*arguments, **options)


def test_headless_it_builds_nothing(open_playground, monkeypatch):
    calls = []
    monkeypatch.setenv("TUTOR_HEADLESS", "1")
    assert (open_playground(lambda: calls.append(1), Order()), calls) == (None, [])
