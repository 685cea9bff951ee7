from tutor.course import Case

HIDDEN = {
    "transfer": [
        Case(
            "six different misses",
            ["what?", "hello", "", "the big one", "um", "pardon"],
            "800005",
            message="Any six replies with no order number must lead to the transfer and its KPI.",
        )
    ],
    "no-receipt": [
        Case(
            "a miss, no receipt, and another name",
            ["what?", "Sorry, I have NO receipt.", "It is under Okafor"],
            "200",
            message="Any reply in turn 150 must lead to turn 200, also after an earlier miss.",
        )
    ],
}
