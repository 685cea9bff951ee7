from dataclasses import replace

from tutor.course import Case

from .exercises import create_rate_case, create_scorer_case

HIDDEN = {
    "right-tool": [
        replace(
            create_scorer_case(
                "the refund fails, and a lookup works",
                [("refund", 9), ("order_status", 9)],
                False,
                "The only call that worked is the lookup.",
                expected_call=("refund", 9),
                error_count=1,
            ),
            message="One and the same call must have the name, the arguments and no error.",
        )
    ],
    "pass-rate": [
        replace(
            create_rate_case("every kind of failure", "cv.c..v", "looks_up_first", ""),
            message="Only a finished run that the scorer accepts passes, and every run counts.",
        )
    ],
    "release-gate": [
        Case(
            "vague replies and crashes",
            {"status": "vcv......."},
            message="Each of the three examples needs 80%, and a crash is not a pass.",
        )
    ],
}
