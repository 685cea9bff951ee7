from tutor.course import right, wrong

LOOKUPS = "[kitchen, driver, weather] >> write"
DEFER = ", defer=True"
BRANCHES = "bake >> box >> send\n    pour >> send >> END"
MINIMUM = "min(ride.minutes, minutes)"
REPORT = 'report("Asking the driver...")'

ANSWERS = {
    "third-lookup": [
        right({LOOKUPS: "weather >> write\n    START >> [driver, kitchen] >> write"}),
        right(
            {
                "weather_news, update=add_note": "weather_news, "
                'update=lambda t, news: replace(t, notes=news + " " + t.notes)'
            }
        ),
        wrong("no reducer", {"weather_news, update=add_note": "weather_news"}),
        wrong("no edge leads to it", {", weather]": "]"}),
        wrong("same step", {LOOKUPS: "[kitchen, driver] >> weather >> write"}),
        wrong("ran twice", {LOOKUPS: "[kitchen, driver] >> write\n    driver >> weather >> write"}),
        wrong("not in the reply", {'"weather", weather_news': '"weather", driver_news'}),
        wrong("No node named `weather`", {'"weather"': '"rain"'}),
        wrong(
            "news from `weather`",
            {
                "weather_news, update=add_note": "lambda t: t",
                "write_from_notes": 'lambda t: replace(t, reply=t.notes + " It is raining.")',
            },
        ),
        wrong("whole ticket", {'"It is raining."': 'replace(ticket, notes="It is raining.")'}),
    ],
    "conflict": [
        right({"update=add_cost": "update=lambda b, euros: replace(b, total=euros + b.total)"}),
        right("""
            @dataclass(frozen=True)
            class Bill:
                pizzas: int
                drinks: int
                total: int = 0
                for_food: int = 0
                for_drinks: int = 0

            def till():
                graph = StateGraph(Bill)
                food = graph.node("food", lambda b: replace(b, for_food=10 * b.pizzas))
                drinks = graph.node("drinks", lambda b: replace(b, for_drinks=2 * b.drinks))
                add = graph.node("add", lambda b: replace(b, total=b.for_food + b.for_drinks))
                START >> [food, drinks] >> add >> END
                return graph.compile()
        """),
        wrong("same step", {"[food, drinks]": "food >> drinks"}),
        wrong("same step", {"drinks, update=add_cost": "drinks, update=add_cost, defer=True"}),
        wrong("One price was lost", {"bill.total + cost": "cost"}),
        wrong("no reducer", {"price_drinks, update=add_cost": "price_drinks"}),
        wrong("just the number", {"10 * bill.pizzas": "replace(bill, total=10 * bill.pizzas)"}),
        wrong("first parameter", {"add_cost(bill, cost)": "add_cost(cost, bill)"}),
        wrong("two arguments", {"add_cost(bill, cost)": "add_cost(bill)"}),
        wrong("must return a Bill", {"replace(bill, total=bill.total + cost)": "cost"}),
        wrong(
            "By itself, `food`",
            {
                "10 * bill.pizzas": "10 * bill.pizzas + 2 * bill.drinks",
                "return 2 * bill.drinks": "return 0",
            },
        ),
        wrong(
            "By itself, `food` changes nothing",
            {
                "price_food, update=add_cost": "lambda b: b",
                "price_drinks, update=add_cost": "lambda b: b",
                ">> END": '>> graph.node("sum", lambda b: '
                "add_cost(b, price_food(b) + price_drinks(b))) >> END",
            },
        ),
        right(
            {
                "return 2 * bill.drinks": "return bill.drinks",
                "drinks, update=add_cost": "drinks, update=lambda b, n: add_cost(b, 2 * n)",
            }
        ),
        wrong("update=add_cost, failed", {"bill.total + cost": "bill + cost"}),
        wrong("By itself, `drinks`", {"return 2 * bill.drinks": "return 0"}),
    ],
    "one-trip": [
        right({DEFER: "", BRANCHES: "[bake, pour] >> box >> send >> END"}),
        right({DEFER: "", "pour >> send": 'pour >> graph.node("wait", lambda o: o) >> send'}),
        wrong("wrong node waits", {DEFER: "", '"boxed")': f'"boxed"){DEFER}'}),
        wrong("wrong node waits", {DEFER: "", 'cup")': f'cup"){DEFER}'}),
        wrong("inside `replace", {f"1){DEFER})": f"1{DEFER}))"}),
        wrong("did not wait", {DEFER: "", "box >> send": "box >> END"}),
        wrong("ran twice", {DEFER: "", "order.trips + 1": "1"}),
        wrong(
            "same step",
            {"START >> [bake, pour]": "START >> bake", "box >> send": "box >> pour"},
        ),
        wrong("baked before", {"[bake, pour]": "[bake, box, pour]", "bake >> box": "[bake, box]"}),
    ],
    "quickest": [
        right({MINIMUM: "minutes if minutes < ride.minutes else ride.minutes", "4 *": "4.0 *"}),
        right("""
            @dataclass(frozen=True)
            class Ride:
                km: int
                minutes: int = 0
                reply: str = ""
                by_bike: int = 0
                by_car: int = 0

            def pedal(ride):
                report(1)
                return replace(ride, by_bike=ride.km * 4)

            async def drive(ride):
                report(2)
                return replace(ride, by_car=6 + ride.km * 2)

            def choose(ride):
                best = min(ride.by_bike, ride.by_car)
                return replace(ride, minutes=best, reply=f"{best}min")

            def quickest():
                graph = StateGraph(Ride)
                riders = [graph.node("car", drive), graph.node("bike", pedal)]
                START >> riders >> graph.node("promise", choose, defer=True) >> END
                return graph.compile()
        """),
        wrong("slower time won", {MINIMUM: "minutes"}),
        wrong("By itself, `car`", {" + 6": ""}),
        wrong("`car` reported nothing", {REPORT: 'print("Asking the driver...")'}),
        wrong("same step", {"[bike, car]": "bike >> car"}),
        wrong("very start", {"START >> [bike": "START >> promise\n    START >> [bike"}),
        wrong("no reducer", {", update=keep_quicker": ""}),
        wrong("just the number", {"4 * ride.km": "replace(ride, minutes=4 * ride.km)"}),
        wrong("does not give the time", {"{ride.minutes}": "a few"}),
        wrong("By itself, `car`", {"2 * ride.km + 6": "8 * ride.km"}),
        wrong("By itself, `car`", {"2 * ride.km + 6": "16"}),
        wrong(
            "By itself, `car` changes nothing",
            {"2 * ride.km + 6": "999", "4 * ride.km": "min(4 * ride.km, 2 * ride.km + 6)"},
        ),
        wrong("what its reducer does", {"min(": "max("}),
        wrong("update=min, failed", {"update=keep_quicker": "update=min"}),
    ],
}
