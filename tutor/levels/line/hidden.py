from tutor.course import Case

HIDDEN = {
    "dessert": [
        Case(
            "Dev waits 40 minutes",
            {"customer": "Dev", "pizzas": 4},
            message="Every wait of more than 30 minutes earns a dessert.",
        )
    ],
    "till": [
        Case(
            "7 pizzas",
            {"pizzas": 7},
            [70, 65, 68],
            message="The till must work for any number of pizzas.",
        )
    ],
}
