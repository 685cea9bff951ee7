"""The exercise in which large refunds wait for the manager."""

from collections import Counter
from contextlib import suppress
from typing import Any

import tutor
from tutor import GraphConfig, MemoryCheckpointer
from tutor.course import Case, Exercise, Mistake, Outcome, Wrong, graph_from
from tutor.levels.diagnostics import is_paused, match_error_text

from .scripts import (
    USE_PARAMETERS_ADVICE,
    VALID_LOOKUP,
    check_model_finished,
    make_initial_state,
    make_scripted_model,
)

MAX_PAUSE_COUNT = 4


class ComparisonProbe:
    """Replaces a function, and records whether it is compared with a string."""

    def __init__(self) -> None:
        self.was_compared = False

    def __eq__(self, other: object) -> bool:
        self.was_compared |= isinstance(other, str)
        return False


def run_refunds_trial(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """`request.name == refund` is false and raises nothing, so a second run probes for it."""
    outcome = record_tool_calls(answer, case_input)
    namespace, probe = getattr(answer, "__globals__", {}), ComparisonProbe()
    if "refund" in namespace and "pause" not in outcome.facts["log"]:
        function, namespace["refund"] = namespace["refund"], probe
        try:
            with suppress(Exception):  # the probe can be compared, and nothing else
                record_tool_calls(answer, case_input)
        finally:
            namespace["refund"] = function
    return Outcome(outcome.runs, {**outcome.facts, "compares_with_function": probe.was_compared})


def record_tool_calls(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """The fact `log` lists the events, in order: "pause", "look", or the euros of a refund."""
    log: list[str | int] = []

    def order_status(number: int) -> str:
        """Say where an order is."""
        log.append("look")
        return "It was delivered."

    def refund(number: int, euros: int) -> str:
        """Pay money back for an order."""
        log.append(euros)
        return f"Paid back {euros} euros."

    def find_meals(euros: int) -> str:
        """Say what a customer can get for some money."""
        log.append("look")
        return "Three pizzas."

    graph = graph_from(
        answer, make_scripted_model(case_input["rounds"]), [order_status, refund, find_meals]
    )
    config = GraphConfig(thread_id="check", checkpointer=MemoryCheckpointer())
    run = tutor.record(graph, make_initial_state(graph), config)
    while is_paused(run) and log.count("pause") < MAX_PAUSE_COUNT:
        log.append("pause")
        decide = tutor.approve if case_input["manager"] == "yes" else tutor.refuse
        run = run.join(tutor.record(graph, None, config, update=decide))
    return Outcome([run], {"log": log})


def judge_refunds(case: Case, outcome: Outcome) -> Wrong | None:
    """`case.expect` is one valid log. Harmless calls may also run before the pause."""
    log, expected_log = outcome.facts["log"], case.expect
    if is_paused(outcome.run):
        return Wrong(
            "The manager has answered, and the run pauses again and again. A resumed node starts "
            "from its first line, so pause only for a waiting call that is not `approved`."
        )
    if log.count("pause") > expected_log.count("pause"):
        return Wrong(
            "The run paused when it should not. Pause only for a call named `refund` whose "
            "`euros` are more than 20. Exactly 20 needs no approval."
        )
    for index, event in enumerate(log):
        if isinstance(event, int) and event > 20:
            if case.input["manager"] == "no" and "pause" in log[:index]:
                return Wrong(
                    "The manager said no, and the refund was paid. Run only waiting calls."
                )
            required_pause_count = (
                expected_log[: expected_log.index(event)].count("pause")
                if event in expected_log
                else 1
            )
            if log[:index].count("pause") < required_pause_count:
                return Wrong(
                    f"{event} euros were paid before the manager was asked. Before the tools "
                    "run, the run must pause if any waiting call has the `name` "
                    '"refund", has more than 20 `euros`, and is not `approved`.'
                )
    if Counter(log) - Counter(expected_log):
        return Wrong(
            "A tool ran twice. A node that pauses starts again from its first line, and repeats "
            "what it had done. Pause before any tool runs, best in a node of its own."
        )
    if wrong := check_model_finished(outcome):
        return wrong
    if Counter(expected_log) - Counter(log):
        return Wrong(
            f"A call that was allowed never ran, or the pause is missing. {USE_PARAMETERS_ADVICE}"
        )
    return None


def make_refund_call(euros: int) -> list[Any]:
    return ["refund", {"number": 42, "euros": euros}]


def make_input(*rounds: list[Any], manager: str = "yes") -> dict[str, Any]:
    return {"rounds": rounds, "manager": manager}


ask_first = Exercise(
    name="ask-first",
    title="Ask the manager about large refunds",
    answer="careful_agent",
    cases=[
        Case(
            "30 euros, and the manager says yes", make_input([make_refund_call(30)]), ["pause", 30]
        ),
        Case(
            "21 euros, and the manager says no",
            make_input([make_refund_call(21)], manager="no"),
            ["pause"],
        ),
        Case("exactly 20 euros", make_input([make_refund_call(20)]), [20]),
        Case("only a look at the order", make_input([VALID_LOOKUP]), ["look"]),
        Case(
            "a look and 30 euros at once",
            make_input([VALID_LOOKUP, make_refund_call(30)]),
            ["pause", "look", 30],
        ),
        Case(
            "30 euros and a look at once",
            make_input([make_refund_call(30), VALID_LOOKUP]),
            ["pause", 30, "look"],
        ),
        Case(
            "two refunds of 15 euros at once",
            make_input([make_refund_call(15), make_refund_call(15)]),
            [15, 15],
        ),
        Case("another tool with 50 `euros`", make_input([["find_meals", {"euros": 50}]]), ["look"]),
        Case(
            "30 euros, and later 40",
            make_input([make_refund_call(30)], [make_refund_call(40)]),
            ["pause", 30, "pause", 40],
        ),
    ],
    trial=run_refunds_trial,
    judge=judge_refunds,
    mistakes=[
        Mistake(
            lambda case, outcome: outcome.facts["compares_with_function"],
            "Your code compares a text with the function `refund`, and those are never equal. A "
            "call's name is text, so it needs quotes: "
            '`request.name == "refund"`.',
        ),
        Mistake(
            match_error_text("KeyError: 'euros'"),
            "This call is to another tool, which has no `euros` among its arguments. "
            'Ask first whether `request.name == "refund"`.',
        ),
        Mistake(
            match_error_text("'dict' object has no attribute 'euros'"),
            '`arguments` is a dict, so read it with square brackets: `request.arguments["euros"]`.',
        ),
    ],
    hints=[
        "Put a new node between `model` and `tools`. It either pauses or returns `chat` unchanged.",
        "In that node, go through `waiting_calls(chat.messages)`. Three things must be true of a "
        "request before you pause: its name, its euros, and that it is not approved.",
        'Pause if `request.name == "refund" and request.arguments["euros"] > 20 and not '
        "request.approved`. Send the router to your node, and add an edge from it to `use`.",
    ],
    praise="Small refunds go straight through, and large ones wait for a person.",
)
