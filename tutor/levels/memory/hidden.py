from .exercises import ask, create_case, forget, remember

CY, DEE = ("c-5", "Cy"), ("c-6", "Cy")

HIDDEN = {
    "recall-all": [
        create_case(
            "other customers and values",
            remember(CY, "address", "9 Harbour Road"),
            remember(DEE, "favourite", "diavola"),
            message="Each customer's prompt must have all of their own notes, and no others.",
        )
    ],
    "keep-apart": [
        create_case(
            "two customers swap names",
            remember(CY, "allergy", "celery"),
            ask(("c-5", "Dee")),
            ask(DEE),
            message="Notes must follow the customer's id, whatever the name.",
        )
    ],
    "correct-and-forget": [
        create_case(
            "a new note after everything was forgotten",
            remember(CY, "allergy", "celery"),
            forget(CY, "all"),
            remember(CY, "favourite", "diavola"),
            message="A customer who was forgotten can give new notes, and only those are kept.",
        )
    ],
}
