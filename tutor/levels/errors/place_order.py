"""The exercise whose answer retries a graph that the trial supplies."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tutor.course import Case, Exercise, Mistake, Outcome, Wrong, call, explain_error
from tutor.engine.checkpoint.stores import MemoryCheckpointer
from tutor.engine.config import GraphConfig
from tutor.engine.errors import CheckpointNotFoundError, InvalidRouteError, NodeExecutionError
from tutor.engine.graph.builder import StateGraph
from tutor.engine.graph.handles import END, START
from tutor.levels.diagnostics import match_error_type, matches_text
from tutor.trace.recorder import load_trace

MAX_ATTEMPTS = 3
SUCCESS_REPLY = "Your pizza is on its way, {}."
FAILURE_REPLY = "Please ring the shop"


@dataclass(frozen=True)
class Order:
    customer: str
    pizza: str
    total: int = 0
    reply: str = ""


def run_order_trial(answer: Any, case_input: Mapping[str, Any]) -> Outcome:
    facts: dict[str, Any] = {"charge_count": 0, "ring_count": 0, "raised": "", "text": None}

    def charge(order: Order) -> Order:
        facts["charge_count"] += 1
        return replace(order, total=11)

    def ring(order: Order) -> Order:
        facts["ring_count"] += 1
        if facts["ring_count"] <= case_input["failure_count"]:
            raise ConnectionError("the line is busy")
        return replace(order, reply=SUCCESS_REPLY.format(order.customer))

    graph = StateGraph(Order)
    START >> graph.node(charge) >> graph.node(ring)
    graph.conditional_edge(
        "ring", lambda _: None if case_input.get("has_broken_router") else END, [END]
    )
    config = GraphConfig(thread_id="order", checkpointer=MemoryCheckpointer())
    desk, error_text = graph.compile(), ""
    try:
        result = call(answer, desk, Order(case_input["customer"], "funghi"), config)
    except (NodeExecutionError, InvalidRouteError) as error:
        facts["raised"] = type(error).__name__
    except Exception as error:
        error_text = explain_error(error)
    else:
        facts["type"] = type(result).__name__
        facts["text"] = result if isinstance(result, str) else None
    try:
        runs = [load_trace(desk, config)]
    except CheckpointNotFoundError:  # the answer never passed `config` to `invoke`
        runs = []
    return Outcome(runs, facts, error_text)


def judge_order(case: Case, outcome: Outcome) -> Wrong | None:
    facts, failure_count = outcome.facts, case.input["failure_count"]
    if facts["charge_count"] == 0:
        return Wrong("The order never ran. Call `invoke` on the parameter `desk`.")
    if facts["charge_count"] > 1:
        return Wrong(
            f"The card was charged {facts['charge_count']} times. `invoke` starts again from "
            "`START`, "
            "so use it for the first try only, and `resume` for the others."
        )
    if case.input.get("has_broken_router") and facts["raised"] != "NodeExecutionError":
        if facts["raised"]:
            return None
        return Wrong(
            "This desk has a broken router, and your function hid the error. Catch only "
            "`NodeExecutionError`, so that a bug gets seen."
        )
    if facts["ring_count"] > MAX_ATTEMPTS:
        return Wrong(
            f"Your function made {facts['ring_count']} tries. Stop at 3, counting the first."
        )
    if facts["raised"]:
        return Wrong(
            f"The error of try {facts['ring_count']} got out of your function. Every try needs "
            "to be "
            "under a `try`, each `resume` too."
        )
    if facts["ring_count"] < min(failure_count + 1, MAX_ATTEMPTS):
        return Wrong(f"Your function gave up after try {facts['ring_count']}. It has 3 in all.")
    expected = (
        SUCCESS_REPLY.format(case.input["customer"])
        if failure_count < MAX_ATTEMPTS
        else FAILURE_REPLY
    )
    if facts["text"] is None:
        description = (
            "nothing" if facts["type"] == "NoneType" else f"a value of type `{facts['type']}`"
        )
        return Wrong(
            f"Your function returns {description}. Here it should return the text {expected!r}."
        )
    if not matches_text(facts["text"], expected):
        source = "the `reply` of the finished run, " * (failure_count < MAX_ATTEMPTS)
        return Wrong(f"Your function returns {facts['text']!r:.200}, and not {source}{expected!r}.")
    return None


three_lives = Exercise(
    name="three-lives",
    title="Three lives",
    answer="place_order",
    cases=[
        Case("the line is free", {"customer": "Ben", "failure_count": 0}),
        Case("the line is busy once", {"customer": "Ana", "failure_count": 1}),
        Case("the line is busy twice", {"customer": "Ben", "failure_count": 2}),
        Case("the line is busy nine times", {"customer": "Ben", "failure_count": 9}),
        Case(
            "the desk has a bug", {"customer": "Ben", "failure_count": 0, "has_broken_router": True}
        ),
        Case(
            "a bug shows on the second try",
            {"customer": "Ben", "failure_count": 1, "has_broken_router": True},
        ),
    ],
    trial=run_order_trial,
    judge=judge_order,
    may_fail=True,  # a right answer leaves the run failed when the line stays busy
    mistakes=[
        Mistake(
            match_error_type("AlreadyCompletedError"),
            "Your function resumes a run that has finished. Return as soon as a try works.",
        ),
        Mistake(
            match_error_type("CheckpointNotFoundError"),
            "There is nothing to resume yet. The first try must be `desk.invoke(order, "
            "config)`: without the config, it writes no checkpoint.",
        ),
    ],
    hints=[
        "Start from the cell under 'Continue?' that has two lives, and put its `try` in a loop.",
        "In the loop, call `invoke` when `attempt` is 0, and `resume` otherwise. Return the reply "
        "straight from there.",
        "Under `except NodeExecutionError:` there is nothing to do but `pass`, and the loop goes "
        'on. After the loop, return "Please ring the shop".',
    ],
    praise="A busy line gets another try, a bug gets seen, and the card is charged once.",
)
