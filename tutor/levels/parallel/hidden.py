from tutor.course import Case

HIDDEN = {
    "conflict": [
        Case(
            "7 pizzas and 4 drinks",
            {"pizzas": 7, "drinks": 4},
            message="The total must be right for any number of pizzas and drinks.",
        )
    ],
    "quickest": [
        Case(f"a ride of {km} km", {"km": km}, message="The time must be right at any distance.")
        for km in (2, 9)
    ],
}
