from tutor.course import Case, Exercise, Expect, Mistake, Outcome, Wrong, as_expected, run_graph
from tutor.levels.diagnostics import check_node_names, get_node_names, match_sole_finding


def diagnose_missing_target(node: str) -> Mistake:
    return Mistake(
        match_sole_finding("unreachable_node", node),
        f"`{node}` is not in the router's `targets`, so nothing can lead to it. List it there, "
        "beside the others.",
    )


def judge_route(case: Case, outcome: Outcome) -> Wrong | None:
    return check_node_names(outcome.run, case.expect.path) or as_expected(case, outcome)


def judge_menu(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := judge_route(case, outcome):
        return wrong
    if "Pizza Shop" not in str(outcome.state["reply"]):
        return Wrong("The reply is not signed. `sign` must keep its function, `sign_reply`.")
    return None


EXPECTED_REPLIES = {
    "menu": "margherita",
    "track": "on its way",
    "refund": "money back",
    "ask": "tell us",
}


def make_message_case(message: str, node: str) -> Case:
    expect = Expect(path=["read", node, "sign"], contains={"reply": EXPECTED_REPLIES[node]})
    return Case(f'"{message}"', {"customer": "Cleo", "message": message}, expect)


menu = Exercise(
    name="menu",
    title="Answer menu questions",
    answer="menu_desk",
    cases=[
        make_message_case("What is on the menu?", "menu"),
        make_message_case("MENU, PLEASE", "menu"),
        make_message_case("Where is my pizza?", "track"),
        make_message_case("I want my money back.", "refund"),
        make_message_case("Good evening.", "ask"),
        make_message_case("The menu said 9 euros. I want my money back.", "refund"),
    ],
    trial=run_graph(),
    judge=judge_menu,
    mistakes=[
        diagnose_missing_target("menu"),
        Mistake(
            lambda case, outcome: outcome.path == ["read", "menu"] and not outcome.problem,
            "The menu goes out unsigned. The edge from `menu` must lead to `sign`.",
        ),
        Mistake(
            match_sole_finding("no_outgoing_edge", "menu"),
            "`menu` has no outgoing edge. Its reply must be signed, so draw one to `sign`.",
        ),
        Mistake(
            lambda case, outcome: (
                "menu" in case.expect.path
                and outcome.path[1] == "ask"
                and "menu" in get_node_names(outcome.run)
            ),
            "A menu question still goes to `ask`. When `ticket.topic` is "
            '"menu", the router must return `menu` before it reaches `return ask`.',
        ),
        Mistake(
            lambda case, outcome: "menu" not in case.expect.path and "menu" in outcome.path,
            'This ticket went to `menu`, but its topic is not "menu". '
            'Only `ticket.topic == "menu"` may lead there.',
        ),
    ],
    hints=[
        "See how `refund` is put in. It appears in four places, and `menu` needs the same four.",
        "They are `graph.node(...)`, a `return` in the router, `targets`, and an edge to `sign`.",
        'Above `return ask`, write `if ticket.topic == "menu":` and under it `return menu`. Then '
        "add `menu` to `targets`, and draw `menu >> sign`.",
    ],
    praise="A new route takes a node, a line in the router, a target and an edge out.",
)


def make_claim_case(euros: int, *nodes: str) -> Case:
    fields = {"euros": euros, "logged": True, "approved": "manager" in nodes, "paid": True}
    expect = Expect(path=["log", *nodes], fields=fields)
    return Case(f"a claim of {euros} euros", {"euros": euros}, expect)


missing_target = Exercise(
    name="missing-target",
    title="Repair the refund desk",
    answer="refund_desk",
    cases=[
        make_claim_case(8, "pay"),
        make_claim_case(20, "pay"),
        make_claim_case(21, "manager", "pay"),
        make_claim_case(90, "manager", "pay"),
    ],
    trial=run_graph(),
    judge=judge_route,
    mistakes=[
        Mistake(
            lambda case, outcome: case.input["euros"] == 20 and "manager" in outcome.path,
            "A claim of exactly 20 euros needs no manager. Only one of more than 20 does.",
        ),
        Mistake(
            lambda case, outcome: case.input["euros"] < 20 and "manager" in outcome.path,
            "A small claim goes to the manager. Up to 20 euros the router must choose `pay`, "
            "and `targets` has to allow that.",
        ),
        Mistake(
            lambda case, outcome: case.input["euros"] > 20 and outcome.path == ["log", "pay"],
            "A large claim was paid without the manager. Above 20, the router must choose "
            "`manager`.",
        ),
        Mistake(
            lambda case, outcome: not outcome.problem and "pay" not in outcome.path,
            "The run ended, and the claim was never paid. Every path must lead to `pay`.",
        ),
    ],
    hints=[
        "Look at the diagram above. Which edge would a small claim need, and is it there?",
        "The router can return two different nodes. How many are in its `targets`?",
        "Write `targets=[manager, pay]`.",
    ],
    praise="The router and its targets agree again, and the diagram has the edge that was missing.",
)


def make_order_case(km: int, pizzas: int, vehicle: str, message: str = "") -> Case:
    path = ["pack", vehicle] if vehicle else ["pack"]
    expect = Expect(path=path, fields={"vehicle": vehicle})
    case_input = {"km": km, "pizzas": pizzas}
    return Case(f"{pizzas} pizzas, {km} km away", case_input, expect, points=0.5, message=message)


def diagnose_route(km: int, pizzas: int, path: list[str], say: str) -> Mistake:
    case_input = {"km": km, "pizzas": pizzas}
    return Mistake(
        lambda case, outcome: (
            case.input == case_input
            and outcome.path == path != case.expect.path
            and not outcome.problem
        ),
        say,
    )


BIKE_PATH, CAR_PATH = ["pack", "bike"], ["pack", "car"]

dispatch = Exercise(
    name="dispatch",
    title="Choose the bike or the car",
    answer="dispatch",
    cases=[
        make_order_case(1, 2, "bike"),
        make_order_case(7, 6, "car"),
        make_order_case(2, 5, "car"),
        make_order_case(4, 2, "car"),
        make_order_case(3, 2, "bike"),
        make_order_case(2, 4, "bike"),
        make_order_case(10, 2, "car"),
        make_order_case(11, 2, ""),
        make_order_case(12, 6, ""),
    ],
    trial=run_graph(),
    judge=judge_route,
    mistakes=[
        diagnose_missing_target("bike"),
        diagnose_missing_target("car"),
        diagnose_route(
            2,
            5,
            BIKE_PATH,
            "5 pizzas do not fit on the bike. It takes at most 4, at any distance.",
        ),
        diagnose_route(
            4,
            2,
            BIKE_PATH,
            "4 km is too far for the bike. It goes at most 3 km, with any order.",
        ),
        diagnose_route(
            3, 2, CAR_PATH, 'Exactly 3 km is near enough for the bike: "at most 3" is `<= 3`.'
        ),
        diagnose_route(2, 4, CAR_PATH, 'Exactly 4 pizzas fit on the bike: "at most 4" is `<= 4`.'),
        diagnose_route(
            10, 2, ["pack"], "Exactly 10 km is still delivered. Only more than 10 is too far."
        ),
        Mistake(
            lambda case, outcome: case.input["km"] > 10 and "car" in outcome.path,
            "This order is too far away, and the car took it. Above 10 km the router must "
            "return `END`, before it reaches any other `return`.",
        ),
        Mistake(
            lambda case, outcome: {"bike", "car"} <= set(outcome.path),
            "Both `bike` and `car` ran. Only the router should lead to them, and the edge out of "
            "each goes to `END`.",
        ),
    ],
    hints=[
        "Add the two nodes first. Each is one `replace`, like `pack`.",
        "Write a router with the three rows of the table, in that order. Two tests that must both "
        "hold are joined with `and`.",
        "Take `>> END` off `pack`, and write `graph.conditional_edge(pack, after_pack, "
        "targets=[bike, car, END])`. Both `bike` and `car` need an edge to `END`.",
    ],
    praise="Every order takes the right route, even one that is exactly on a limit.",
)

EXERCISES = [menu, missing_target, dispatch]
