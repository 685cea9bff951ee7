from tutor.course import Case

REFUNDS = [["refund", {"number": 7, "euros": euros}] for euros in (5, 90)]

HIDDEN = {
    "write-a-tool": [
        Case(
            "6 small pizzas",
            {"size": "small", "count": 6},
            42,
            message="The price must be right for every size and count.",
        )
    ],
    "survive-errors": [
        Case(
            "a tool that the model made up",
            [[["bake", {}]], [["order_status", {"number": 42}]]],
            ["bake", "oven"],
            message="A call to a tool that does not exist must get its error as an answer too.",
        )
    ],
    "ask-first": [
        Case(
            "a small and a large refund at once",
            {"rounds": [REFUNDS], "manager": "yes"},
            ["pause", 5, 90],
            message="A large refund must wait, and a small one beside it must be paid only once.",
        )
    ],
}
