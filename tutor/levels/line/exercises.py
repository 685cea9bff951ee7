from tutor.course import Case, Exercise, Expect, Mistake, Outcome, Wrong, as_expected, run_graph
from tutor.levels.diagnostics import has_finding, match_error_text, match_finding

SIGNATURE = "Yours, the Pizza Shop"
DESSERT = "Dessert is on us"


def check_path(outcome: Outcome, names: list[str]) -> Wrong | None:
    for step, node_name in enumerate(outcome.path, 1):
        if node_name not in names:
            expected = ", ".join(f"`{name}`" for name in names)
            return Wrong(
                f"One of your nodes is named {node_name!r:.80}. The names must be {expected}. A "
                "node's "
                "name is the text in quotes in `graph.node(...)`.",
                step,
            )
    return as_expected(Case("", expect=Expect(path=names)), outcome)


def list_edge_mistakes(*nodes: str) -> list[Mistake]:
    """The engine's own messages mention routers and parallel nodes, which later levels teach."""
    return [
        Mistake(
            match_finding("edge_from_end"),
            "Nothing comes after `END`. It must be last in the line of `>>`, and appear only "
            "there.",
        ),
        *(
            Mistake(
                match_finding("unreachable_node", node),
                f"No path leads from `START` to `{node}`, so it can never run. Every handle "
                "belongs in the line of edges once, and each edge is written with two `>`.",
            )
            for node in nodes
        ),
        Mistake(
            lambda case, outcome: any(len(step) > 1 for step in outcome.run.steps),
            "Your path forks: two edges have the same source, so two nodes ran at once. Keep a "
            "single line of `>>` from `START` to `END`, with every node in it once.",
        ),
    ]


def judge_sign(case: Case, outcome: Outcome) -> Wrong | None:
    if outcome.path == ["estimate", "write", "greet"]:
        return Wrong("No node named `sign` ran. Add it with `graph.node`, and draw its edges.")
    if wrong := check_path(outcome, ["estimate", "write", "greet", "sign"]):
        return wrong
    before, reply = (str(state["reply"]) for state in list(outcome.run.states())[-2:])
    if SIGNATURE not in reply:
        return Wrong(
            f'`sign` ran, but the reply is not signed "{SIGNATURE}". Give it the function '
            "`sign_reply`, and leave that function as it was."
        )
    if before not in reply or case.input["customer"] not in reply:
        return Wrong("The signature must be added to the customer's own reply, not replace it.")
    if str(minutes := 10 * case.input["pizzas"]) not in before:
        return Wrong(
            f"The reply no longer says that the order takes {minutes} minutes. The other three "
            "nodes must keep their functions."
        )
    return None


sign = Exercise(
    name="sign",
    title="Sign the reply",
    answer="signing_desk",
    cases=[
        Case("Ana orders 2 pizzas", {"customer": "Ana", "pizzas": 2}),
        Case("Ben orders 5 pizzas", {"customer": "Ben", "pizzas": 5}),
    ],
    trial=run_graph(),
    judge=judge_sign,
    mistakes=[
        *list_edge_mistakes("estimate", "write", "greet", "sign"),
        Mistake(
            lambda case, outcome: outcome.path.index("sign") < outcome.path.index("write"),
            "`sign` ran too early: `write` came later, and overwrote the signature. Put `sign` "
            "last, between `greet` and `END`.",
        ),
        Mistake(
            match_error_text("sign_reply() missing 1 required positional argument"),
            "Pass the function itself, with no parentheses after `sign_reply`. The graph calls "
            "it when the node runs.",
        ),
        Mistake(
            match_error_text("name 'sign' is not defined"),
            "There is no handle named `sign` yet. Above the edges, add the node and keep what "
            "you get back: `sign = graph.node(...)`.",
        ),
    ],
    hints=[
        "It takes two changes: add the node, and put it into the line of edges.",
        'Under the other nodes, and indented like them: `sign = graph.node("sign", sign_reply)`.',
        "The line of edges must now end in `greet >> sign >> END`.",
    ],
    praise="The desk does a new job, and you did not have to touch the other three.",
)


def judge_dessert(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := check_path(outcome, ["estimate", "write", "dessert"]):
        return wrong
    for name in outcome.run.data["steps"][-1]["changes"].keys() & {"customer", "pizzas", "minutes"}:
        return Wrong(
            f"`dessert` also changed `{name}`. Make the copy with `replace`, which keeps every "
            "field that you do not name."
        )
    minutes = 10 * case.input["pizzas"]
    before, reply = (str(state["reply"]).strip() for state in list(outcome.run.states())[-2:])
    if minutes <= 30:
        if reply == before:
            return None
        return Wrong(
            f"A wait of {minutes} minutes is not more than 30, so the reply should stay as it is. "
            f"It became {reply!r:.200}."
        )
    if reply == before:
        return Wrong(
            f"The wait is {minutes} minutes, and `dessert` left the reply as it was. The `if` "
            "must hold for this wait, and the node must return the copy that `replace` makes."
        )
    if DESSERT.lower() not in reply.lower():
        return Wrong(f'The reply is {reply!r:.200}, and should end with "{DESSERT}."')
    if not reply.startswith(before):
        return Wrong(
            f"The reply is {reply!r:.200}, and must begin with the old reply, {before!r:.80}. "
            'Text such as `f"{ticket.reply} ..."` keeps it.'
        )
    return None


dessert = Exercise(
    name="dessert",
    title="Repair the node that returns nothing",
    answer="generous_desk",
    cases=[
        Case("Ben waits 50 minutes", {"customer": "Ben", "pizzas": 5}),
        Case("Ana waits 20 minutes", {"customer": "Ana", "pizzas": 2}),
        Case("Cleo waits exactly 30 minutes", {"customer": "Cleo", "pizzas": 3}),
        Case("Ana waits 60 minutes", {"customer": "Ana", "pizzas": 6}),
    ],
    trial=run_graph(),
    judge=judge_dessert,
    mistakes=[
        Mistake(
            lambda case, outcome: (
                has_finding(outcome, "node_returned_none", "dessert") and case.input["pizzas"] <= 3
            ),
            "For a short wait, the node returns nothing. When the `if` is skipped and there is "
            "nothing to change, it must return the ticket that it was given.",
        ),
        Mistake(
            match_finding("node_returned_non_state", "dessert"),
            "The node must return a whole ticket. Put the new reply in a copy: `return "
            "replace(ticket, reply=...)`.",
        ),
    ],
    hints=[
        "`replace` makes a copy. What does `offer_dessert` do with that copy?",
        "There are two paths through the function, and each must end in a `return`.",
        "Put `return` before `replace`. Then add `return ticket` below, indented like the `if`.",
    ],
    praise="Every path through the node now returns a ticket.",
)


def judge_till(case: Case, outcome: Outcome) -> Wrong | None:
    """`case.expect` lists the value of `total` after each of the three nodes."""
    rules = {
        "price": "It sets `total` to 10 for each pizza.",
        "discount": "It takes 5 off a total of 30 or more, and leaves a smaller one alone.",
        "delivery": "It adds 3 to the total that it is given.",
    }
    if wrong := check_path(outcome, list(rules)):
        return wrong
    totals = [state["total"] for state in outcome.run.states()]
    for step, (name, expected) in enumerate(zip(rules, case.expect, strict=True), 1):
        if totals[step] != expected:
            return Wrong(
                f"After `{name}`, `total` is {totals[step]!r:.80}, and should be {expected}. "
                f"{rules[name]}",
                step,
            )
    return None


till = Exercise(
    name="till",
    title="Build the till",
    answer="till",
    cases=[
        Case("4 pizzas", {"pizzas": 4}, [40, 35, 38]),
        Case("2 pizzas", {"pizzas": 2}, [20, 20, 23]),
        Case("3 pizzas", {"pizzas": 3}, [30, 25, 28]),
    ],
    trial=run_graph(),
    judge=judge_till,
    mistakes=[
        *list_edge_mistakes("price", "discount", "delivery"),
        Mistake(
            match_finding("node_returned_none", "discount"),
            "`discount` returned nothing. Both branches need a `return`: the copy when there is "
            "a discount, and the bill itself when there is none.",
        ),
        Mistake(
            lambda case, outcome: (
                [state["total"] for state in outcome.run.states()] == [0, 30, 30, 33]
            ),
            'A total of exactly 30 gets the discount too: "30 or more" is `>= 30`.',
        ),
        Mistake(
            match_finding("node_returned_non_state"),
            "A node must return a whole bill. Put the new total in a copy: `return "
            "replace(bill, total=...)`.",
        ),
    ],
    hints=[
        "Write three functions that each take a bill and return one. Try each by itself, as in "
        "`price_pizzas(Bill(pizzas=3))`.",
        "The last two build on the total so far: `replace(bill, total=bill.total + 3)`. The "
        "discount needs an `if`, like `offer_dessert`.",
        "Add each with `graph.node`, and join them: `START >> price >> discount >> delivery >> "
        "END`.",
    ],
    praise="You built a graph of your own: three small jobs, and one line that orders them.",
)

EXERCISES = [sign, dessert, till]
