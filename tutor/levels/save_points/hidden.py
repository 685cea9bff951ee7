from tutor.course import Case

CLEO = {"customer": "Cleo", "pizzas": 5}

HIDDEN = {
    "change-amount": [
        Case(
            "Cleo's 60 euros become 0",
            {"refund": CLEO, "amount": 0},
            message="The manager's figure must be paid whatever it is, even when it is nothing.",
        )
    ],
    "big-refunds": [
        Case(
            "60 euros, with a limit of 59",
            {"refund": CLEO, "approvals": [False, False, True], "limit": 59},
            message="Any amount above any limit must wait for as long as it is not approved.",
        )
    ],
    "from-disk": [
        Case(
            "Cleo's refund is waiting",
            {"refund": CLEO, "thread": "order-40", "finished": False},
            message="It must work for any thread and any customer.",
        )
    ],
}
