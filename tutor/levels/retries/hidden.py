from tutor.course import Case

from .exercises import DONE, make_conversation_case

HIDDEN = {
    "poll": [
        Case(
            "it is ready at the sixth look",
            [202] * 5 + [200],
            message="The desk must serve the pizza at whichever of the 8 looks it is ready.",
        )
    ],
    "keep-history": [
        make_conversation_case(
            "the same thing twice",
            "a cola",
            "a cola",
            DONE,
            message="The history must hold every line of any conversation, repeats included.",
        )
    ],
    "retry": [
        Case(
            "429, 404 and then 399",
            [429, 404, 399],
            message="Every status from 400 up is a failure, and every lower one a success.",
        )
    ],
}
