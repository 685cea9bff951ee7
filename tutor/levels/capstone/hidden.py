from tutor.course import Case

from .trip import make_trip_case

PLANET = {"question": "Which planet is red?", "solution": "Mars", "hints": ["It is next to ours."]}

HIDDEN = {
    "trip-planner": [
        make_trip_case(
            "Naples", 1, 130, "A single night that costs exactly the budget must be booked."
        ),
        make_trip_case("Turin", 5, 20, "A budget below the fare itself is too expensive too."),
        make_trip_case("Oslo", 1, 0, "Any city that is not in the price lists is unknown."),
    ],
    "homework-helper": [
        Case(
            "another question",
            {"arguments": [2], "state": PLANET, "edits": [{"guess": "Rome"}, {"guess": "mars"}]},
            message="The helper must work for any question, with its own solution and hints.",
        ),
        Case(
            "one try only",
            {"arguments": [1], "state": PLANET | {"hints": []}, "edits": [{"guess": "Venus"}]},
            message="With `max_tries` at 1, the first wrong guess must go to the teacher.",
        ),
    ],
}
