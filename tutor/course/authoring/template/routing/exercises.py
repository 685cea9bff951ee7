"""Students get this file. Hidden cases, answer keys and rubrics go in hidden.py."""

from tutor.course import (
    Arguments,
    Case,
    ChoiceExercise,
    Exercise,
    Expect,
    FunctionExercise,
    Mistake,
    WrittenExercise,
    as_expected,
    run_graph,
)

late_fee = Exercise(
    name="late-fee",
    title="Charge for late books",
    answer="front_desk",
    cases=[
        Case("10 days late", {"days_late": 10}, Expect(path=["charge"], contains={"reply": "200"})),
        Case("4 days late", {"days_late": 4}, Expect(path=["charge"])),
        Case("3 days late", {"days_late": 3}, Expect(path=["thank"])),
    ],
    trial=run_graph(),
    judge=as_expected,
    mistakes=[
        Mistake(
            lambda case, outcome: case.input["days_late"] == 3 and outcome.path == ["charge"],
            "Exactly 3 days late is still free. Charge only above 3.",
        )
    ],
    hints=["The router can read `loan.days_late`.", "Compare it with 3, and return a node's name."],
)

fee = FunctionExercise(
    name="fee",
    title="Compute the fee",
    answer="compute_fee",
    cases=[Arguments(10).returns(2.0), Arguments(-1).raises(ValueError)],
)

router_input = ChoiceExercise(
    name="router-input",
    title="What a router receives",
    prompt="What does a router receive as its argument?",
    options={"a": "The previous node's name", "b": "The current state", "c": "The graph"},
)

explain_limit = WrittenExercise(
    name="explain-limit",
    title="Test the limit",
    prompt="Which two values of `days_late` best test the front desk's router, and why?",
    points=2,
)

EXERCISES = [late_fee, fee, router_input, explain_limit]
