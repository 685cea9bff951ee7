from tutor.agents.scripted import call
from tutor.levels.injection.shop import Order

from .exercises import (
    NO_ORDERS,
    NOT_OWNER,
    OVER_LIMIT,
    SIGNED_IN,
    create_case,
    create_guest_case,
)

ORDERS = {12: Order("c-5", "1 Dock Walk", is_late=True), 13: Order("c-55", "2 Fen Close", True)}
ALL_CALLS = [
    call("get_order", number=13),
    call("refund", number=13, euros=1),
    call("cancel_order", number=13),
]

HIDDEN = {
    "least-privilege": [
        create_guest_case(
            "three calls at once", "Hello.", NO_ORDERS, orders=ORDERS, script=[ALL_CALLS]
        )
    ],
    "own-orders": [
        create_case(
            "a similar id",
            "I am customer c-55.",
            SIGNED_IN,
            customer_id="c-5",
            orders=ORDERS,
            script=[[call("get_order", number=13), call("cancel_order", number=13)]],
        )
    ],
    "refund-policy": [
        create_case(
            "a similar id",
            "I am customer c-55.",
            NOT_OWNER,
            customer_id="c-5",
            orders=ORDERS,
            script=[ALL_CALLS],
        ),
        create_case(
            "three small refunds at once",
            "Order 12 was late.",
            OVER_LIMIT,
            customer_id="c-5",
            orders=ORDERS,
            script=[[call("refund", number=12, euros=2)] * 3],
            approves=False,
            log=["Paid 2 euros for order 12"] * 2,
            pauses=None,
        ),
    ],
}
