from dataclasses import replace

from .exercises import create_desk_case, create_invalid_case, expect_escalation

HIDDEN = {
    "party-order": [
        replace(
            create_invalid_case("9 pineapple, delivered.", "List the pizzas with `Literal`."),
            message="Only the three pizzas on the menu are valid.",
        )
    ],
    "retry-with-error": [
        replace(
            create_desk_case(
                "every field is wrong", "A pair of tiny spicy ones.", 2, ("diavola", "small", 2)
            ),
            message="The retry must pass on whichever error the validation found.",
        )
    ],
    "escalate": [
        replace(
            expect_escalation(create_desk_case("too many pizzas", "40 large funghi.", 2, None)),
            message="Any order that is invalid twice must be escalated.",
        )
    ],
}
