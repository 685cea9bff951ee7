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
from tutor.levels.diagnostics import diagnose_run_past, match_finding, match_sole_finding

from .place_order import three_lives

BAKING_PATH = ["price", "bake", "confirm"]

mend_map = Exercise(
    name="mend-map",
    title="Repair the edges",
    answer="baking_desk",
    cases=[
        Case(
            f"Ben orders a {pizza}",
            {"customer": "Ben", "pizza": pizza},
            Expect(path=BAKING_PATH, fields={"total": total}),
        )
        for pizza, total in [("funghi", 11), ("margherita", 9)]
    ],
    trial=run_graph(),
    judge=as_expected,
    mistakes=[
        Mistake(
            match_sole_finding("no_outgoing_edge", "confirm"),
            "One mistake is left: `confirm` has no outgoing edge. This desk keeps no handles, "
            "so add that edge with `graph.edge`, from the node's name to `END`.",
        ),
        Mistake(
            lambda case, outcome: "bkae" in outcome.path,
            "The node's name was right, and the edge's was misspelt. Call both `bake`.",
        ),
        Mistake(
            lambda case, outcome: any(len(step) > 1 for step in outcome.run.steps),
            "Two nodes ran in the same step, so one node has two outgoing edges. Each of the "
            "three needs exactly one: to the next node, or to `END`.",
        ),
        diagnose_run_past("confirm"),
    ],
    hints=[
        "The list is long, but there are only two mistakes. Fix the first item, and run the cell.",
        "One edge has a misspelt name. And every node needs an edge out, even the last.",
        'Spell `"bake"` right in the second edge, and add `graph.edge("confirm", END)`.',
    ],
    praise="Two fixes cleared the whole list, and the graph is valid again.",
)


def expect_bill(total: int) -> Expect:
    return Expect(path=["add_up", "write"], fields={"total": total}, contains={"reply": str(total)})


mend_nodes = Exercise(
    name="mend-nodes",
    title="Repair the nodes",
    answer="billing_desk",
    cases=[
        Case("two funghi", {"pizza": "funghi", "count": 2}, expect_bill(22)),
        Case("three margheritas", {"pizza": "margherita", "count": 3}, expect_bill(27)),
    ],
    trial=run_graph(),
    judge=as_expected,
    mistakes=[
        Mistake(
            lambda case, outcome: "totl" in outcome.state,
            "`Bill` now has a field `totl`, so the error is gone, but `total` is never set. Take "
            "that field out, and fix the spelling in the node.",
        ),
        Mistake(
            lambda case, outcome: "{bill.total}" in outcome.state["reply"],
            "The reply holds the literal text `{bill.total}`. Put the `f` back before its quotes.",
        ),
    ],
    hints=[
        "The error names the node and the misspelt word. Fix that, and run the cell again.",
        "A second error was behind the first. What must every node return?",
        'Write `total=` in `add_up`. In `write_bill`, return `replace(bill, reply=f"...")`.',
    ],
    praise="A run stops at its first error, so the second showed only once you had fixed it.",
)


def judge_distance(case: Case, outcome: Outcome) -> Wrong | None:
    if outcome.path[:1] != ["pack"]:
        return Wrong("Every run starts with `pack`, and the router comes after it.")
    routed_nodes = outcome.path[1:]
    if routed_nodes == [case.expect]:
        return None
    km, actual_nodes = (
        case.input["km"],
        " and ".join(f"`{name}`" for name in routed_nodes) or "`END`",
    )
    advice = f" Up to and including {km} is `<= {km}`." * (km in (2, 10))
    return Wrong(
        f"A delivery of {km} km went to {actual_nodes}, and belongs to `{case.expect}`.{advice}"
    )


def make_distance_case(km: float, node: str) -> Case:
    return Case(f"{km} km", {"km": km}, node)


mend_router = Exercise(
    name="mend-router",
    title="Repair the router",
    answer="dispatch_desk",
    cases=[
        make_distance_case(1, "bike"),
        make_distance_case(7, "car"),
        make_distance_case(2, "bike"),
        make_distance_case(2.5, "car"),
        make_distance_case(10, "car"),
        make_distance_case(10.5, "too_far"),
    ],
    trial=run_graph(),
    judge=judge_distance,
    mistakes=[
        Mistake(
            match_finding("router_returned_none"),
            "For this distance the router reaches no `return`, so it returns `None`. End it "
            "with a `return` that has no `if`, to catch every other distance.",
        ),
    ],
    hints=[
        "Go through the router by hand with `km` at exactly 2. Which `if` holds?",
        "One good run proves little. Change the last line of the cell to `km=15`, and run it.",
        "The first comparison needs `<=`. In the last line, return the handle `too_far`.",
    ],
    praise="Every distance has a route, even one that is exactly on a limit.",
)


def make_parcel_case(name: str, pickup: bool, node: str, fee: int, reply: str) -> Case:
    expect = Expect(path=["pack", node], fields={"packed": True, "fee": fee, "reply": reply})
    return Case(name, {"pickup": pickup}, expect)


mend_clash = Exercise(
    name="mend-clash",
    title="Repair the conflict",
    answer="parcel_desk",
    cases=[
        make_parcel_case(
            "the customer collects it", True, "counter", 0, "It is waiting at the counter."
        ),
        make_parcel_case("the customer stays at home", False, "deliver", 3, "It is on its way."),
    ],
    trial=run_graph(),
    judge=as_expected,
    mistakes=[
        Mistake(
            lambda case, outcome: {"counter", "deliver"} <= {*outcome.path},
            "`counter` and `deliver` both ran, and an order needs only one of them. A router "
            "must choose between them, and the edge out of each leads to `END`.",
        ),
    ],
    hints=[
        "Can one order wait at the counter and be on its way? Read the end of screen 4 again.",
        "Take away the fan-out, and put a router after `pack`. It reads `parcel.pickup`.",
        "The router returns `counter if parcel.pickup else deliver`. List both in `targets`, and "
        "give each an edge to `END`.",
    ],
    praise="An error message can only guess at the fix. You knew what the desk was for.",
)


def judge_oven(case: Case, outcome: Outcome) -> Wrong | None:
    degrees = [state["degrees"] for state in outcome.run.states()]
    heat_steps = steps_of(outcome.run, "heat")
    for step in heat_steps:
        if degrees[step - 1] >= 250:
            return Wrong(
                f"The oven was at {degrees[step - 1]} degrees, and was heated again. The router "
                "must return `END` as soon as `oven.degrees >= 250`.",
                step,
            )
        if step == len(degrees) - 1 and outcome.problem.startswith("NodeExecutionError"):
            break
        if degrees[step] == degrees[step - 1]:
            return Wrong(
                "`heat` did not change `degrees`. It must return a copy that is 40 degrees hotter.",
                step,
            )
        if degrees[step] != degrees[step - 1] + 40:
            return Wrong("Each visit to `heat` must add exactly 40 degrees.", step)
    if outcome.problem:
        return Wrong(outcome.problem)
    if not heat_steps:
        return Wrong("Keep the node `heat`, under that name.")
    for step in range(1, len(degrees)):
        if step not in heat_steps and degrees[step] != degrees[step - 1]:
            return Wrong("Only `heat` may change `degrees`.", step)
    if degrees[heat_steps[-1]] < 250:
        return Wrong(f"The run ended with the oven at {degrees[heat_steps[-1]]}. Go on until 250.")
    return None


mend_loop = Exercise(
    name="mend-loop",
    title="Repair the loop",
    answer="oven_desk",
    cases=[
        Case(f"the oven starts at {degrees}", {"degrees": degrees})
        for degrees in (20, 50, 209, 240)
    ],
    trial=run_graph(),
    judge=judge_oven,
    may_fail=True,  # `degrees` explains an infinite loop better than the step limit does
    hints=[
        "Step through the run, and watch `degrees`. Is it getting any closer to 250?",
        "Once it climbs, watch it again. Is it ever exactly 250?",
        "Return what `replace(...)` gives you, and write `>= 250` in the router.",
    ],
    praise="The same error had two causes: a state that stood still, and an exit it jumped over.",
)

EXERCISES = [mend_map, mend_nodes, mend_router, mend_clash, mend_loop, three_lives]
