from tutor.course import (
    Case,
    Exercise,
    Expect,
    Mistake,
    Outcome,
    Wrong,
    as_expected,
    run_graph,
    steps_of,
)
from tutor.levels.diagnostics import (
    diagnose_run_past,
    match_error_text,
    match_error_type,
    match_sole_finding,
    matches_text,
)

ANA = {"customer": "Ana", "message": "My pizza is late!"}
HAND_OVER_NAMES = ("handOver", "hand_over")
SECOND_DRAFT = "Sorry, your pizza is late."
HAND_OVER_REPLY = "A colleague will contact you"


has_reached_step_limit = match_error_type("MaxIterationsExceededError")


def judge_give_up(case: Case, outcome: Outcome) -> Wrong | None:
    """The step is omitted, so that the player opens at the router's last choice."""
    if wrong := as_expected(case, outcome):
        return Wrong(wrong.message)
    if outcome.path != ["write", "check"] * 2:
        return Wrong("The run must write and check twice. Leave `help_desk` as it is.")
    return None


give_up = Exercise(
    name="give-up",
    title="Give up sooner",
    answer="help_desk",
    cases=[
        Case(
            "Ana's ticket",
            ANA,
            Expect(fields={"attempts": 2, "reply": SECOND_DRAFT}),
        )
    ],
    trial=run_graph(),
    judge=judge_give_up,
    mistakes=[
        Mistake(
            match_error_text("'int' and 'str'"),
            '`MAX_ATTEMPTS` holds text, and the router needs a number. Write 2, not "2".',
        ),
        Mistake(
            lambda case, outcome: outcome.state["attempts"] == 1 and not outcome.problem,
            "The desk gave up after only 1 attempt. `MAX_ATTEMPTS` is the number of drafts that it "
            "may write, and it should write 2.",
        ),
        Mistake(
            lambda case, outcome: outcome.state["attempts"] == 3 and not outcome.problem,
            "The desk still writes 3 drafts, so `MAX_ATTEMPTS` is above 2. Set it in the answer "
            "cell, under exactly that name, and run that cell. The lesson's cell sets it back "
            "to 5 each time that one runs.",
        ),
    ],
    hints=[
        "`help_desk` reads `MAX_ATTEMPTS` each time that it builds a desk.",
        "Give the variable a new value above the `invoke` line, in uppercase as before.",
        "Write `MAX_ATTEMPTS = 2`, and run the cell.",
    ],
    praise="The loop stops after two drafts. Notice that the reply went out with a problem left.",
)


def expect_calls(call_count: int, reached: bool) -> Expect:
    return Expect(visits={"call": call_count}, fields={"calls": call_count, "reached": reached})


keep_count = Exercise(
    name="keep-count",
    title="Repair the loop that forgets to count",
    answer="chase_driver",
    cases=[
        Case("the driver never answers", {"answers_on": 99}, expect_calls(3, False)),
        Case("the driver answers the first call", {"answers_on": 1}, expect_calls(1, True)),
        Case("the driver answers the second call", {"answers_on": 2}, expect_calls(2, True)),
        Case("the driver answers the third call", {"answers_on": 3}, expect_calls(3, True)),
        Case("the driver would answer a fourth call", {"answers_on": 4}, expect_calls(3, False)),
    ],
    trial=run_graph(),
    judge=as_expected,
    mistakes=[
        Mistake(
            lambda case, outcome: not outcome.problem and "call" not in outcome.path,
            "The node that rings the driver must keep the name `call`.",
        ),
        Mistake(
            lambda case, outcome: (
                has_reached_step_limit(case, outcome) and outcome.state["calls"] <= 1
            ),
            "`calls` never climbs, so the router never sees 3. Each round must return a state "
            "in which `calls` is one higher than before.",
        ),
        Mistake(
            has_reached_step_limit,
            "`calls` climbs, but the loop has no exit when the driver never answers. The "
            "router must also return `END` after 3 calls.",
        ),
        Mistake(
            lambda case, outcome: (
                not outcome.problem and outcome.state["calls"] != outcome.path.count("call")
            ),
            "`calls` does not match the number of calls that were made. Add exactly 1 in each "
            "round, and return it in the state.",
        ),
        Mistake(
            lambda case, outcome: not outcome.problem and outcome.path.count("call") == 4,
            "The desk makes a fourth call. The router must return `END` as soon as `chase.calls "
            ">= 3`.",
        ),
        Mistake(
            lambda case, outcome: (
                not outcome.problem
                and case.input["answers_on"] <= outcome.state["calls"]
                and not outcome.state["reached"]
            ),
            "The driver answered, but `reached` is still false. The node must return both "
            "`calls` and `reached` in its copy.",
        ),
    ],
    hints=[
        "Step through the run above. Which field should change in each round, and does not?",
        "`this_call` is an ordinary variable. It is gone as soon as the node returns.",
        "Add `calls=this_call` to the `replace(...)` that the node returns.",
    ],
    praise="The count now travels in the state, so the router can see it.",
)


def judge_hand_over(case: Case, outcome: Outcome) -> Wrong | None:
    """Draft 3 is the first to pass `check`, or draft 2 if `customer` is empty."""
    limit, customer = case.input["max_attempts"], case.input["customer"]
    required_draft_count = 3 if customer else 2
    write_steps = steps_of(outcome.run, "write")
    hand_over_steps = [step for name in HAND_OVER_NAMES for step in steps_of(outcome.run, name)]
    if not write_steps or "check" not in outcome.path:
        return Wrong("Keep the nodes `write` and `check`, under those names.")
    if len(write_steps) > limit:
        return Wrong(
            f"With a limit of {limit}, your desk wrote {len(write_steps)} drafts. The router "
            "must leave the loop as soon as `ticket.attempts >= max_attempts`. "
            "That is the desk's own parameter, in lowercase.",
            write_steps[limit],
        )
    if len(write_steps) < min(limit, required_draft_count):
        return Wrong(
            f"Your desk stopped too early: after draft {len(write_steps)}, with a limit of "
            f"{limit}. "
            "While there is a problem and `ticket.attempts` is below `max_attempts`, write again.",
            hand_over_steps[0] if hand_over_steps else None,
        )
    if limit < required_draft_count:
        return _check_hand_over(outcome, hand_over_steps, customer)
    if hand_over_steps:
        return Wrong(
            "A good reply was handed over. The router must return `END` whenever `problem` is "
            "empty, even on the last attempt.",
            hand_over_steps[0],
        )
    if len(write_steps) > required_draft_count:
        return Wrong(
            f"Draft {required_draft_count} was good, and the desk wrote another. End as soon as "
            "`problem` is "
            "empty.",
            write_steps[required_draft_count],
        )
    third_draft = f"Sorry {customer}, your pizza is late. It arrives in 10 minutes."
    expected_reply = third_draft if customer else SECOND_DRAFT
    return as_expected(Case(case.name, expect=Expect(fields={"reply": expected_reply})), outcome)


def _check_hand_over(outcome: Outcome, hand_over_steps: list[int], customer: str) -> Wrong | None:
    if not hand_over_steps:
        if other_nodes := [name for name in outcome.path if name not in ("write", "check")]:
            return Wrong(f"Your new node is named {other_nodes[0]!r}. Name it `handOver`.")
        return Wrong(
            "The attempts ran out with a problem left, and the run never reached `handOver`. "
            "The router must return that node here, instead of `END`."
        )
    step, state = hand_over_steps[0], outcome.state
    if step < len(outcome.run.steps):
        return Wrong("The run goes on after `handOver`. Its edge must lead to `END`.", step)
    if not matches_text(state["reply"], HAND_OVER_REPLY):
        return Wrong(
            f'`handOver` must set `reply` to "{HAND_OVER_REPLY}", and the reply is '
            f"{state['reply']!r:.200}.",
            step,
        )
    if state["customer"] != customer:
        return Wrong(
            f"The ticket was {customer}'s, and `customer` is now {state['customer']!r:.80}. "
            "`handOver` must copy the ticket in its own parameter.",
            step,
        )
    return None


hand_over = Exercise(
    name="hand-over",
    title="Hand over to a person",
    answer="careful_desk",
    cases=[
        Case("Ana, with 2 attempts allowed", ANA | {"max_attempts": 2}),
        Case("Cleo, with 1 attempt allowed", ANA | {"customer": "Cleo", "max_attempts": 1}),
        Case("Ana, with 3 attempts allowed", ANA | {"max_attempts": 3}),
        Case("Ana, with 5 attempts allowed", ANA | {"max_attempts": 5}),
        Case(
            "a customer who gave no name, so that draft 2 is good, with 2 attempts allowed",
            ANA | {"customer": "", "max_attempts": 2},
        ),
    ],
    trial=run_graph("max_attempts"),
    judge=judge_hand_over,
    mistakes=[
        *(
            Mistake(
                match_sole_finding("unreachable_node", name),
                f"You added `{name}`, but it is not in the router's `targets`, so nothing can "
                "lead to it. List it there, beside `write` and `END`.",
            )
            for name in HAND_OVER_NAMES
        ),
        *map(diagnose_run_past, HAND_OVER_NAMES),
        Mistake(
            has_reached_step_limit,
            "Your loop has no exit: it repeated until the step limit stopped it. The router "
            "must leave when `problem` is empty, and when the attempts have run out.",
        ),
    ],
    hints=[
        "There are now three routes after `check`: finish, hand over, or write again.",
        "A new node needs four things: `graph.node(...)`, a `return` in the router, an entry in "
        "`targets`, and an edge out.",
        'In the router, first return `END` if `ticket.problem == ""`. Then return your new node '
        "if `ticket.attempts >= max_attempts`. Otherwise return `write`.",
    ],
    praise="Poor replies go to a person, and good ones go to the customer.",
)

EXERCISES = [give_up, keep_count, hand_over]
