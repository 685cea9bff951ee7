from tutor.course import Case

BEN = {"customer": "Ben", "message": "Where is my order?"}

HIDDEN = {
    "hand-over": [
        Case(
            "Ben, with 2 attempts allowed",
            BEN | {"max_attempts": 2},
            message="The hand-over must work for every customer, and not only for Ana.",
        )
    ]
}
