"""The trip planner. Its judge asks only for what the brief says, so any design may pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tutor.course import Case, Exercise, Mistake, Outcome, Wrong, last_change
from tutor.levels.diagnostics import check_node_names, is_paused, match_error_text, matches_text
from tutor.trace.format import Step
from tutor.trace.trace import Trace

from .interrupts import get_latest_state, run_with_edits

PRICES = {"Naples": (80, 50), "Turin": (40, 90)}  # the fare, and a room for one night


def make_trip_case(city: str, nights: int, budget: int, message: str = "") -> Case:
    """The traveller resumes once without approving, and then approves."""
    case_input = {
        "state": {"city": city, "nights": nights, "budget": budget},
        "edits": [{"approved": False}, {"approved": True}],
    }
    name = f"{nights} night{'s' * (nights > 1)} in {city} with {budget} euros"
    return Case(name, case_input, message=message)


def iterate_steps(steps: Sequence[Step]) -> Iterator[set[str]]:
    """Yield the node names of each step, including the steps of subgraphs."""
    for step in steps:
        yield {visit["node"] for visit in step["visits"]}
        for visit in step["visits"]:
            if "inner" in visit:
                yield from iterate_steps(visit["inner"]["steps"])


def check_lookups(run: Trace) -> Wrong | None:
    steps = list(iterate_steps(run.data["steps"]))
    if any({"train", "hotel"} <= step for step in steps):
        return None
    for name in ("train", "hotel"):
        if not any(name in step for step in steps):
            wrong = check_node_names(run, [name]) or Wrong(
                f"The city is in the price lists, and the run never reached `{name}` (rule 2)."
            )
            return replace(wrong, run=0)
    return Wrong(
        "`train` and `hotel` must run in the same step (rule 2). Fan out to them with `>> "
        "[train, hotel]`.",
        run=0,
    )


def has_stuck_nights(case: Case, outcome: Outcome) -> bool:
    return (
        outcome.problem.startswith("MaxIterationsExceededError")
        and outcome.state["total"] > outcome.state["budget"]
        and outcome.state["nights"] == case.input["state"]["nights"]
    )


def judge_trip(case: Case, outcome: Outcome) -> Wrong | None:
    request = case.input["state"]
    if request["city"] not in PRICES:
        return _check_rejection(
            outcome, "unknown city", f"{request['city']} is not in the price lists"
        )
    if wrong := check_lookups(outcome.runs[0]):
        return wrong
    fare, room = PRICES[request["city"]]
    nights = min(request["nights"], (request["budget"] - fare) // room)
    if nights >= 1:
        return _check_booking(outcome, request["budget"], nights, fare, room)
    if is_paused(outcome.runs[0]) and get_latest_state(outcome.runs[0])["nights"] < 1:
        return Wrong(
            "Your planner offers a trip with no nights. Shorten a trip only while it has more "
            "than one, and otherwise give up (rule 4).",
            run=0,
        )
    return _check_rejection(
        outcome, "too expensive", f"Even one night comes to {fare + room} euros"
    )


def _check_rejection(outcome: Outcome, status: str, reason: str) -> Wrong | None:
    if len(outcome.runs) > 1:
        return Wrong(f'{reason}, so the run should end as "{status}", with no pause.', run=0)
    if not matches_text(outcome.state["status"], status):
        return Wrong(
            f'{reason}, so `status` should end as "{status}". '
            f"It is {outcome.state['status']!r:.80}."
        )
    return None


def _check_booking(
    outcome: Outcome, budget: int, nights: int, fare: int, room: int
) -> Wrong | None:
    state, total = get_latest_state(outcome.run), fare + nights * room
    if state["nights"] != nights or matches_text(state["status"], "too expensive"):
        advice = " A total that is exactly the budget still fits." * (total == budget)
        return Wrong(
            f"The longest stay that fits is {nights} of the nights asked for, at {total} euros. "
            f"Your planner ends with `nights` at {state['nights']!r:.80} and `status` "
            f"{state['status']!r:.80}, after a `total` of {state['total']!r:.80} (rules 3 and 4)."
            f"{advice}",
            last_change(outcome.runs[0], "nights"),
            run=0,
        )
    if state["total"] != total:
        return Wrong(
            f"`total` ends as {state['total']!r:.80}, and should be {fare} + {nights} * {room} = "
            f"{total}: the fare, plus the room for each of the final `nights` (rule 3).",
            last_change(outcome.runs[0], "total"),
            run=0,
        )
    if len(outcome.runs) == 1:
        return Wrong("The trip fits the budget, and the run never paused for approval (rule 5).")
    offer = get_latest_state(outcome.runs[0])
    if (offer["nights"], offer["total"]) != (nights, total):
        return Wrong(
            f"The traveller is asked to approve with `nights` at {offer['nights']!r:.80} and "
            f"`total` at {offer['total']!r:.80}, and then gets {nights} for {total} euros. Work "
            "both out in a node before the one that pauses (rule 5).",
            run=0,
        )
    for index, run in enumerate(outcome.runs[:2]):
        if matches_text(get_latest_state(run)["status"], "booked"):
            return Wrong(
                '`status` is "booked" while `approved` is still false. Set it only after the '
                "`if` that pauses (rule 5).",
                run=index,
            )
    if len(outcome.runs) == 2:
        return Wrong("Resumed with `approved` still false, the run must pause again (rule 5).")
    if is_paused(outcome.run):
        return Wrong(
            "The traveller approved, and the run paused again. Call `pause` only while "
            "`approved` is false."
        )
    if not matches_text(state["status"], "booked"):
        return Wrong(f'After approval `status` should be "booked". It is {state["status"]!r:.80}.')
    return None


trip_planner = Exercise(
    name="trip-planner",
    title="Build a trip planner",
    answer="trip_planner",
    cases=[
        make_trip_case("Naples", 2, 500),
        make_trip_case("Naples", 4, 200),
        make_trip_case("Turin", 3, 220),
        make_trip_case("Turin", 5, 150),
        make_trip_case("Naples", 3, 100),
        make_trip_case("Atlantis", 2, 500),
    ],
    trial=run_with_edits,
    judge=judge_trip,
    mistakes=[
        Mistake(
            match_error_text("KeyError: 'Atlantis'"),
            "Atlantis is not in the price lists, and it was looked up all the same. For such a "
            "city, the run must end without the lookups (rule 1).",
        ),
        Mistake(
            has_stuck_nights,
            "Your loop never ends: `total` is above the budget, and `nights` stays as it was. "
            "Each round must take one off `nights` (rule 4).",
        ),
    ],
    hints=[
        "Build the usual run first: `START >> [train, hotel] >> total >> book >> END`. Play it, "
        "and then add one rule at a time.",
        "Rule 4 is a router after `total` with three targets: book, shorten or give up. The node "
        "that shortens has an edge back to `total`.",
        "Rule 1 is a router after `START`. It can pick only one target, so put a node that does "
        "nothing before the two lookups, as `help_desk` does with `look_up`.",
        "The router after `total`: if `trip.total <= trip.budget`, book. Otherwise shorten if "
        "`trip.nights > 1`, and else give up. `book` begins with `if not trip.approved:` and a "
        "`pause(...)`, like `refund_if_approved`.",
    ],
    praise="A choice, two things at once, a loop and a pause, all from five sentences. Bon voyage!",
)
