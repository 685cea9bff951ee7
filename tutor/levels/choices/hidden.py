from .exercises import make_order_case

HIDDEN_MESSAGE = "The router must follow the table for every distance and every number of pizzas."

HIDDEN = {
    "dispatch": [
        make_order_case(3, 4, "bike", HIDDEN_MESSAGE),
        make_order_case(9, 12, "car", HIDDEN_MESSAGE),
        make_order_case(1, 9, "car", HIDDEN_MESSAGE),
    ],
}
