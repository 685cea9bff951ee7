from tutor.course import Case

from .exercises import expect_bill

HIDDEN = {
    "mend-nodes": [
        Case(
            "seven funghi",
            {"pizza": "funghi", "count": 7},
            expect_bill(77),
            message="The total and the reply must be right for any number of pizzas.",
        )
    ],
    "mend-router": [
        Case(f"{km} km", {"km": km}, node, message="The rules must hold for every distance.")
        for km, node in [(2.01, "car"), (40, "too_far")]
    ],
    "mend-loop": [
        Case(
            "the oven starts at -30",
            {"degrees": -30},
            message="The oven must reach 250 degrees however cold it was, and stop there.",
        )
    ],
}
