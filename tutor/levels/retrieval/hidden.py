from dataclasses import replace

from .exercises import OTHER_HANDBOOK, create_case

HIDDEN = {
    "cite-source": [
        replace(
            create_case("Does the pesto contain walnuts?", "allergens"),
            message="The source must be the id that the model reports.",
        )
    ],
    "abstain": [
        replace(
            create_case("Are the heaters gas powered?", "", handbook=OTHER_HANDBOOK, cites="p7"),
            message="A passage that this search did not find is no source.",
        )
    ],
    "rewrite-once": [
        replace(
            create_case("Where may my hound sit?", "p7", 1, handbook=OTHER_HANDBOOK),
            message="A first attempt that succeeds needs no rewrite.",
        ),
        replace(
            create_case("Do you take plastic?", "payment", 2),
            message="A search that finds nothing must be repeated with the rewritten query.",
        ),
    ],
}
