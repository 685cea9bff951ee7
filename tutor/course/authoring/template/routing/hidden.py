"""Students never get this file. You can add cases after the deadline."""

from tutor.course import Arguments, Case, Expect, Key, Rubric

HIDDEN = {
    "late-fee": [
        Case(
            "a year overdue",
            {"days_late": 365},
            Expect(path=["charge"], contains={"reply": "7300"}),
            points=2,
            message="The rule must hold for any number of days.",
        )
    ],
    "fee": [Arguments(7).returns(1.4, message="Each day costs the same.")],
    "router-input": Key(
        "b",
        reasons={
            "a": "A router is not told which node ran before it.",
            "b": "A router reads the state, and returns the next node.",
            "c": "A router is part of the graph, and does not receive it.",
        },
    ),
    "explain-limit": Rubric({"Names 3 and 4": 1, "Says that they straddle the limit": 1}),
}
