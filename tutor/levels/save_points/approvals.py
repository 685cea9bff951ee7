"""The two exercises whose answer is a graph that interrupts itself with `pause`."""

from collections.abc import Mapping, Sequence
from typing import Any

from tutor.course import Case, Exercise, Outcome, Wrong, graph_from, run_and_resume
from tutor.levels.diagnostics import is_paused

from .monitoring import record_calls
from .payments import PIZZA_PRICE, check_payment_count, get_notebook_value


def make_input(customer: str, pizzas: int, *approvals: bool, **extra_input: int) -> dict[str, Any]:
    """`approvals` has the value of `approved` for each resume."""
    return {
        "refund": {"customer": customer, "pizzas": pizzas},
        "approvals": approvals,
    } | extra_input


def run_with_approvals(
    answer: Any, argument: Any, case_input: Mapping[str, Any], texts: Sequence[str] = ()
) -> Outcome:
    """Resume each pause with the next approval. `totals` has the counts after each run."""
    edits = [{"approved": approved} for approved in case_input["approvals"]]
    runs, totals = [], []
    pay_out, refund_class = (get_notebook_value(answer, name) for name in ("pay_out", "Refund"))
    with record_calls(payments=pay_out, states=refund_class.__init__) as calls:
        for run in run_and_resume(
            lambda: graph_from(answer, argument), case_input["refund"], edits
        ):
            runs.append(run)
            totals.append(
                {
                    "payment_count": len(calls["payments"]),
                    "has_paid_state": any(fields.get("paid") for fields in calls["states"]),
                    "text_count": len(texts),
                }
            )
    return Outcome(runs, {"totals": totals, "texts": texts})


def check_approval_and_payment(case: Case, outcome: Outcome) -> Wrong | None:
    """The run must pause once for each of the case's approvals, and then pay once."""
    expected_amount, totals = case.input["refund"]["pizzas"] * PIZZA_PRICE, outcome.facts["totals"]
    for index, run in enumerate(outcome.runs):
        if is_paused(run) and run.state["paid"]:
            return Wrong(
                "The money had left the till when the run paused. Pause before `pay`.", run=index
            )
        if is_paused(run) and (totals[index]["payment_count"] or totals[index]["has_paid_state"]):
            return Wrong(
                "The refund was paid before `pause` was called. The state does not show it, "
                "because a node that pauses returns nothing, but a real payment would be made "
                "without approval, and again on `resume`. Pay only after the `if` that pauses.",
                run=index,
            )
    if len(outcome.runs) <= len(case.input["approvals"]):
        if len(outcome.runs) == 1:
            return Wrong(
                f"The run never paused, and {expected_amount} euros need the manager's approval."
            )
        return Wrong(
            "The run was resumed with `approved` still false, and it went on all the same. It "
            "must pause again until the refund is approved."
        )
    if is_paused(outcome.run):
        return Wrong(
            "The manager approved, and the run paused again. A node that paused starts over, so "
            "it must call `pause` only while `refund.approved` is false."
        )
    if outcome.state["paid"] != expected_amount:
        return Wrong(
            f"The customer is owed {expected_amount} euros, and `paid` ends as "
            f"{outcome.state['paid']!r:.80}. Every refund must go through `price` and then "
            "`pay`, once."
        )
    if str(expected_amount) not in str(outcome.state["reply"]):
        return Wrong("The customer is not told what was paid. Keep `tell` after `pay`.")
    return check_payment_count(totals[-1]["payment_count"])


def run_texting_trial(answer: Any, case_input: Mapping[str, Any]) -> Outcome:
    texts: list[str] = []

    def send(*words: object) -> None:
        texts.append(" ".join(map(str, words)))

    return run_with_approvals(answer, send, case_input, texts)


def judge_texts(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := check_approval_and_payment(case, outcome):
        return wrong
    text_counts = [totals["text_count"] for totals in outcome.facts["totals"]]
    if text_counts[-1] == 0:
        return Wrong("The manager got no text at all. A node must call `send(...)`.", run=0)
    if text_counts[0] == 0:
        return Wrong(
            "The text is sent only after the pause, so the manager never learns that the run is "
            "waiting for her. Send it before the node that pauses.",
            run=0,
        )
    if text_counts[0] > 1:
        return Wrong(
            f"The manager had {text_counts[0]} texts before the first pause. Only one node "
            "should call "
            "`send`, and it should not be the one that pauses.",
            run=0,
        )
    if text_counts[1] > 1 and not case.input["approvals"][0]:
        return Wrong(
            "The run was resumed with no approval yet, and the manager got another text. Even "
            "inside the `if`, `send` runs each time that the node starts again. Give it a node of "
            "its own.",
            run=1,
        )
    if text_counts[-1] > 1:
        return Wrong(
            f"The manager got {text_counts[-1]} texts. On `resume` the node that paused starts "
            "again "
            "from its first line, so `send` must be in an earlier node."
        )
    text, expected_amount = outcome.facts["texts"][0], case.input["refund"]["pizzas"] * PIZZA_PRICE
    if str(expected_amount) not in text:
        return Wrong(
            f"The manager's text reads {text!r:.200}, and the refund is {expected_amount} euros. "
            "It must hold the value of `refund.amount`, as it is after `price` has run.",
            run=0,
        )
    return None


text_once = Exercise(
    name="text-once",
    title="Repair the desk that texts twice",
    answer="texting_desk",
    cases=[
        Case("Ana's refund is approved at once", make_input("Ana", 3, True)),
        Case("Ana's refund is resumed twice too early", make_input("Ana", 3, False, False, True)),
        Case("Ben's refund is approved at once", make_input("Ben", 2, True)),
    ],
    trial=run_texting_trial,
    judge=judge_texts,
    hints=[
        "Which node starts again on `resume`? Which nodes do not?",
        "Split `ask_manager` in two: one function that sends, and one that pauses.",
        "Write `text_manager(refund)`, which calls `send(...)` and returns `refund`. Make it a "
        "node between `price` and `ask`, and take `send` out of `ask_manager`.",
    ],
    praise="The text has a node of its own, and a node that has finished is never repeated.",
)


def run_limit_trial(answer: Any, case_input: Mapping[str, Any]) -> Outcome:
    return run_with_approvals(answer, case_input["limit"], case_input)


def judge_limit(case: Case, outcome: Outcome) -> Wrong | None:
    limit, expected_amount = case.input["limit"], case.input["refund"]["pizzas"] * PIZZA_PRICE
    paused = is_paused(outcome.runs[0])
    if paused and expected_amount == limit:
        return Wrong(
            f"The run paused for {expected_amount} euros, which is exactly the limit. "
            "The manager is needed only if `refund.amount > limit`."
        )
    if paused and expected_amount < limit:
        return Wrong(
            f"The run paused for {expected_amount} euros, with a limit of {limit}. Pause only when "
            "`refund.amount` is above the parameter `limit`."
        )
    if not paused and expected_amount > limit:
        return Wrong(
            f"The run never paused for {expected_amount} euros, with a limit of {limit}. "
            "After `price`, a node must call `pause` if `refund.amount` is above the parameter "
            "`limit` and `refund.approved` is false."
        )
    return check_approval_and_payment(case, outcome)


big_refunds = Exercise(
    name="big-refunds",
    title="Pause only above an amount",
    answer="trusting_desk",
    cases=[
        Case("36 euros, with a limit of 30", make_input("Ana", 3, True, limit=30)),
        Case("12 euros, with a limit of 30", make_input("Ben", 1, limit=30)),
        Case("48 euros, with a limit of 100", make_input("Ben", 4, limit=100)),
        Case("24 euros, with a limit of 24", make_input("Ben", 2, limit=24)),
        Case("12 euros, with a limit of 11", make_input("Ben", 1, True, limit=11)),
        Case("36 euros, resumed once too early", make_input("Ana", 3, False, True, limit=30)),
    ],
    trial=run_limit_trial,
    judge=judge_limit,
    hints=[
        "`interrupt_before` cannot look at the amount. A node that calls `pause` can.",
        "Add a node between `price` and `pay`. Define its function inside `trusting_desk`, where "
        "it can see `limit`.",
        "In that node, write `if refund.amount > limit and not refund.approved:` and call "
        "`pause(...)` under it. After the `if`, return `refund`.",
    ],
    praise="Small refunds go straight through, and large ones wait for a person.",
)
