from dataclasses import replace

from .exercises import ADVICE_TURN, create_budget_case, create_compact_case, create_trim_case

HIDDEN = {
    "trim-turns": [
        replace(
            create_trim_case("a long turn between short ones", 2, 60, 2, [[], [1, 2, 3], [], [4]]),
            message="Keep the newest whole turns, and none from before a turn that does not fit.",
        )
    ],
    "keep-allergy": [
        replace(
            create_compact_case(
                "the address comes first",
                (["I live at 9 Canal Street."], "Canal Street"),
                (["I am allergic to celery."], "celery"),
                (["Where is order 7?", 7], ""),
                ADVICE_TURN,
            ),
            message="The summary must carry forward whatever the customer has said.",
        )
    ],
    "token-budget": [
        replace(
            create_budget_case("five orders", 5, -1, "Please find my orders 1, 2, 3, 4 and 5."),
            message="The budget must hold for a run of any length.",
        )
    ],
}
