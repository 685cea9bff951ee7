from tutor.course import Case

from .exercises import VOUCHER, create_call_case, create_complaint_case

HIDDEN = {
    "worker-per-item": [
        Case(
            "a party order",
            {"pizzas": ["funghi", "marinara", "diavola"] * 4},
            message="An order of any length needs one task for each pizza.",
        )
    ],
    "brief-only": [
        create_complaint_case(
            "other orders",
            {305: "burnt", 711: "cold"},
            "Each worker's prompt must have its own brief, and nothing else from the message.",
        )
    ],
    "stop-runaround": [
        create_call_case(VOUCHER, 0, 1, True, "With a limit of 0, no hand-off takes place."),
        create_call_case(VOUCHER, 6, 7, True, "The limit must come from `max_handoffs`."),
    ],
}
