from tutor.course import right, wrong

MENU_ROUTE = """\
        if ticket.topic == "menu":
            return menu
"""
TOO_FAR = """\
        if order.km > 10:
            return END
"""
CHOICE = "manager if claim.euros > 20 else pay"

ANSWERS = {
    "menu": [
        right({"return menu": 'return "menu"', "refund, menu, ask]": 'refund, ask, "menu"]'}),
        right(
            {
                MENU_ROUTE: "",
                "return ask": 'return menu if ticket.topic == "menu" else ask',
                "menu >> sign": "menu >> sign >> END",
            }
        ),
        wrong("not in the router's `targets`", {"refund, menu, ask]": "refund, ask]"}),
        wrong("unsigned", {"menu >> sign": "menu >> END"}),
        wrong("draw one to `sign`", {"    menu >> sign\n": ""}),
        wrong("still goes to `ask`", {'ticket.topic == "menu"': '"menu" in ticket.message'}),
        wrong("its topic is not", {MENU_ROUTE: "", "return ask": "return menu"}),
        wrong("unconditional edge", {"menu >> sign": "read >> menu >> sign"}),
        wrong("returned the function", {"return menu": "return show_menu"}),
        wrong("node named `menu`", {'node("menu"': 'node("card"'}),
        wrong("margherita", {'"menu", show_menu': '"menu", ask_for_more'}),
        wrong("not signed", {'"sign", sign_reply': '"sign", lambda ticket: ticket'}),
        wrong("on its way", {'"track", track_order': '"track", show_menu'}),
    ],
    "missing-target": [
        right({"[manager, pay]": '["pay", "manager"]'}),
        right({CHOICE: '"pay" if claim.euros <= 20 else "manager"', "pay]": "pay, END]"}),
        wrong("small claim goes to the manager", {CHOICE: "manager", ", pay]": "]"}),
        wrong("never paid", {"else pay": "else END", "pay]": "END]"}),
        wrong("without the manager", {CHOICE: "pay"}),
        wrong("exactly 20", {"> 20": ">= 20"}),
        wrong("unconditional edge", {", pay])": "])\n    log >> pay"}),
        wrong("without the manager", {"> 20": "== 21"}),
        wrong("`logged`", {"logged=True": "logged=False"}),
    ],
    "dispatch": [
        right({"order.km <= 3 and order.pizzas <= 4": "not (order.km > 3 or order.pizzas >= 5)"}),
        right("""
            @dataclass(frozen=True)
            class Order:
                km: int
                pizzas: int
                vehicle: str = ""

            def by(vehicle):
                return lambda order: replace(order, vehicle=vehicle)

            def choose(order):
                if order.km < 4 and order.pizzas < 5:
                    return "bike"
                return "car" if order.km <= 10 else END

            def dispatch():
                graph = StateGraph(Order)
                START >> graph.node("pack", lambda order: order)
                graph.node("car", by("car")) >> END
                graph.node("bike", by("bike")) >> END
                graph.conditional_edge("pack", choose, targets=[END, "car", "bike"])
                return graph.compile()
        """),
        wrong("do not fit", {"3 and order": "3 or order"}),
        wrong("too far for the bike", {"order.km <= 3 and ": ""}),
        wrong("Exactly 3 km", {"<= 3": "< 3"}),
        wrong("Exactly 4 pizzas", {"<= 4": "< 4"}),
        wrong("Exactly 10 km", {"> 10": ">= 10"}),
        wrong("must return `END`", {TOO_FAR: ""}),
        wrong(
            "must return `END`", {TOO_FAR: "        if order.pizzas > 4: return car\n" + TOO_FAR}
        ),
        wrong("not one of its targets", {"car, END]": "car]"}),
        wrong("not in the router's `targets`", {"[bike, car": "[bike"}),
        wrong("unconditional edge", {"START >> pack": "START >> pack >> END"}),
        wrong("must end in a `return`", {"        return car\n": ""}),
        wrong("Both `bike` and `car`", {"bike >> END": "bike >> car"}),
        wrong("should be 'car'", {'vehicle="car"': 'vehicle="bike"'}),
    ],
}
