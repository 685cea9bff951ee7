from tutor.course import Case

HIDDEN = {
    "add-a-reducer": [
        Case(
            "order 9, with two facts known",
            {"order": 9, "facts": ["Ben called", "It is raining"]},
            message="Every fact that the run began with must be kept.",
        )
    ],
    "port-the-desk": [
        Case(
            "Ben, with a limit of 4",
            {"customer": "Ben", "max_attempts": 4},
            message="The desk must work for every customer and limit.",
        )
    ],
}
