import re

from tutor.course import (
    Case,
    Exercise,
    Expect,
    Mistake,
    Outcome,
    Wrong,
    as_expected,
    last_change,
    run_graph,
    steps_of,
)
from tutor.levels.diagnostics import (
    has_finding,
    match_error_text,
    match_finding,
    match_sole_finding,
)

from .branches import check_node_results, check_step_order, run_with_isolated_nodes


def get_deferred_nodes(outcome: Outcome) -> set[str]:
    return {node["name"] for node in outcome.run.data["graph"]["nodes"] if node.get("defer")}


REDUCER_MISTAKES = [
    Mistake(
        match_finding("node_returned_non_state"),
        "A node returns something other than the state, but has no reducer to put that into the "
        "state. Give it one where it is added: `graph.node(name, function, update=...)`.",
    ),
    Mistake(
        lambda case, outcome: any(
            has_finding(outcome, "update_raised", node)
            for node in outcome.facts["state_returning_nodes"]
        ),
        "A node with a reducer still returns a whole state, and the reducer fails on it. Let "
        "the node return just the number.",
    ),
    Mistake(
        lambda case, outcome: (
            has_finding(outcome, "update_raised")
            and "'int' object has no attribute" in outcome.problem
        ),
        "The reducer uses a number as if it were the state. Its first parameter is the state, "
        "and its second is the node's result.",
    ),
]

EXPECTED_NOTES = {"kitchen": "pizza is baked", "driver": "driver is ready", "weather": "raining"}


def judge_lookups(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := check_step_order(outcome, list(EXPECTED_NOTES), "write"):
        return wrong
    step = steps_of(outcome.run, "weather")[0]
    if "Ticket(" in str(outcome.state["reply"]):
        return Wrong(
            "The reply has a whole ticket pasted into it. A node with the reducer `add_note` "
            "must return just its text.",
            step,
        )
    values_by_label = {
        "reply": outcome.state["reply"],
        "ticket after its step": [*outcome.run.states()][step],
    }
    for label, value in values_by_label.items():
        for node, note in EXPECTED_NOTES.items():
            if note not in str(value).lower():
                return Wrong(
                    f'The news from `{node}` ("{note}") is not in the {label}. Each lookup needs '
                    "its own function, and a reducer that adds to the notes without losing any: "
                    "`add_note`.",
                    step,
                )
    return None


third_lookup = Exercise(
    name="third-lookup",
    title="Add a third lookup",
    answer="weather_desk",
    cases=[Case("Ana's ticket", {"customer": "Ana"}, points=2)],
    trial=run_graph(),
    judge=judge_lookups,
    mistakes=[
        *REDUCER_MISTAKES,
        Mistake(
            match_sole_finding("unreachable_node", "weather"),
            "You added `weather`, but no edge leads to it. Put it in the square brackets.",
        ),
        Mistake(
            lambda case, outcome: not outcome.problem and outcome.path.count("write") > 1,
            "`write` ran twice, because one branch is longer than the others. All three lookups "
            "belong in the same square brackets.",
        ),
    ],
    hints=[
        "See how `driver` is put in. `weather` needs the same two things.",
        "`weather_news` returns just a piece of text, so its node needs `update=add_note`.",
        "Add the node, and write `START >> [kitchen, driver, weather] >> write >> END`.",
    ],
    praise="Three lookups, and still only one step of waiting.",
)


def judge_till(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := check_step_order(outcome, ["food", "drinks"]):
        return wrong
    food, drinks = 10 * case.input["pizzas"], 2 * case.input["drinks"]
    total = outcome.state["total"]
    if wrong := check_node_results(outcome, "total", {"food": food, "drinks": drinks}):
        return wrong
    if total == food + drinks:
        return None
    advice = " One price was lost: add each to `bill.total`." if total in (food, drinks) else ""
    return Wrong(
        f"`total` ends as {total!r:.80}, and should be {food} for the pizzas and {drinks} for the "
        f"drinks, which is {food + drinks}.{advice}",
        last_change(outcome.run, "total"),
    )


conflict = Exercise(
    name="conflict",
    title="Settle the conflict",
    answer="till",
    cases=[
        Case("2 pizzas and 3 drinks", {"pizzas": 2, "drinks": 3}),
        Case("1 pizza and 5 drinks", {"pizzas": 1, "drinks": 5}),
        Case("3 pizzas and no drinks", {"pizzas": 3, "drinks": 0}),
    ],
    trial=run_with_isolated_nodes,
    judge=judge_till,
    mistakes=REDUCER_MISTAKES,
    hints=[
        "Split each job in two, as `notes_desk` does: work out a price, and put it in the bill.",
        "Let each node return just a number. Write one function `add_cost(bill, cost)` that "
        "returns a copy of the bill with a higher `total`.",
        "`add_cost` returns `replace(bill, total=bill.total + cost)`. Give both nodes "
        "`update=add_cost`.",
    ],
    praise="Both prices are worked out at once, and neither is lost.",
)


def judge_trip(case: Case, outcome: Outcome) -> Wrong | None:
    return check_step_order(outcome, ["bake", "pour"], "box", "send") or as_expected(case, outcome)


one_trip = Exercise(
    name="one-trip",
    title="Repair the join that runs twice",
    answer="shop",
    cases=[Case("one order", {}, Expect(fields={"trips": 1}), points=3)],
    trial=run_graph(),
    judge=judge_trip,
    mistakes=[
        Mistake(
            lambda case, outcome: (
                get_deferred_nodes(outcome) - {"send"} and outcome.path.count("send") > 1
            ),
            "The wrong node waits. `defer=True` belongs on the join, where the branches meet.",
        ),
        Mistake(
            match_error_text("__init__() got an unexpected keyword argument 'defer'"),
            "`defer=True` has landed inside `replace(...)`. It is a setting of `graph.node`, so "
            "it goes after the parenthesis that closes `replace`.",
        ),
        Mistake(
            lambda case, outcome: {"bake", "box"} <= set(outcome.run.steps[0]),
            "`box` runs in the same step as `bake`, but a pizza must be baked before it is boxed.",
        ),
    ],
    hints=[
        "Step through the run above. In which steps does an edge reach `send`?",
        "One branch has two nodes and the other has one. `traffic_desk` had the same problem.",
        'Add `defer=True` to the `graph.node("send", ...)` line, just before its last parenthesis.',
    ],
    praise="The driver waits for the whole order, and goes out once.",
)


def judge_ride(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := check_step_order(outcome, ["bike", "car"], "promise"):
        return wrong
    km, step = case.input["km"], steps_of(outcome.run, "bike")[0]
    bike, car, minutes = 4 * km, 2 * km + 6, outcome.state["minutes"]
    if wrong := check_node_results(outcome, "minutes", {"bike": bike, "car": car}):
        return wrong
    if minutes != (expected_minutes := min(bike, car)):
        advice = "Check each node's result, and that the smaller one goes into `minutes`."
        if minutes == max(bike, car):
            advice = "The slower time won. Keep the smaller of `ride.minutes` and the new time."
        return Wrong(
            f"The bike needs {bike} minutes and the car {car}, so `minutes` should end as "
            f"{expected_minutes}, not {minutes!r:.80}. {advice}",
            step,
        )
    if not re.search(rf"(?<!\d){expected_minutes}(?!\d)", str(outcome.state["reply"])):
        return Wrong(
            f"The reply does not give the time of {expected_minutes} minutes. Use `promise_time`."
        )
    for visit in outcome.run.data["steps"][step - 1]["visits"]:
        if visit["node"] in ("bike", "car") and not visit.get("reports"):
            return Wrong(
                f"The time is right, but `{visit['node']}` reported nothing. Call `report(...)` in "
                "its function, before the `return`. `print` does not reach the stream.",
                step,
            )
    return None


quickest = Exercise(
    name="quickest",
    title="Find the quickest ride",
    answer="quickest",
    cases=[Case(f"a ride of {km} km", {"km": km}) for km in (1, 5, 3)],
    trial=run_with_isolated_nodes,
    judge=judge_ride,
    mistakes=[
        *REDUCER_MISTAKES,
        Mistake(
            lambda case, outcome: (
                "promise" in outcome.run.steps[0] and len(outcome.run.steps[0]) > 1
            ),
            "`promise` ran at the very start, beside the riders. Take away the edge from `START` "
            "to `promise`.",
        ),
    ],
    hints=[
        "It has the shape of `notes_desk`: two nodes that return just a number, and one reducer.",
        "The reducer compares the new time with the best so far: `min(ride.minutes, minutes)`.",
        "Write `keep_quicker(ride, minutes)`, which returns a copy with that smaller time. Give it "
        "to both nodes as `update=`, and join `START >> [bike, car] >> promise >> END`.",
    ],
    praise="A reducer can do more than add up: yours keeps the best answer.",
)

EXERCISES = [third_lookup, conflict, one_trip, quickest]
