from tutor.course import right, wrong

LAST_EDGE = '    graph.edge("confirm", END)\n'
WRITE = 'replace(bill, reply=f"That is {bill.total} euros.")'
PACK = 'graph.node("pack", lambda delivery: replace(delivery, reply="It is in its box."))'
CHOICE = "counter if parcel.pickup else deliver"
ROUTER = "graph.conditional_edge(pack, after_pack, targets=[counter, deliver])"
HEAT = "return replace(oven, degrees=oven.degrees + 40)"
LATER_ERRORS = """\
        except TutorError:
            if attempt == 0:
                raise
"""

ANSWERS = {
    "mend-map": [
        right(
            {
                'graph.edge("price", "bake")\n    ': "",
                LAST_EDGE: LAST_EDGE + "    graph.edge('price', 'bake')\n",
            }
        ),
        right("""
            def baking_desk():
                graph = StateGraph(Order)
                confirm = graph.node("confirm", confirm_order)
                bake = graph.node("bake", lambda order: order)
                START >> graph.node("price", look_up_price) >> bake >> confirm >> END
                return graph.compile()
        """),
        wrong("no outgoing edge", {LAST_EDGE: ""}),
        wrong("Did you mean 'bake'", {'"price", "bake"': '"price", "bkae"'}),
        wrong("with no quotes", {'"confirm", END': '"confirm", "END"'}),
        wrong("Call both `bake`", {'"bake"': '"bkae"'}),
        wrong("should be 9", {"look_up_price": "lambda order: replace(order, total=11)"}),
        wrong("goes on after `confirm`", {'"confirm", END': '"confirm", "price"'}),
        wrong(
            "two outgoing edges", {LAST_EDGE: LAST_EDGE + '    graph.edge("price", "confirm")\n'}
        ),
    ],
    "mend-nodes": [
        right({WRITE: 'Bill(bill.pizza, bill.count, bill.total, str(bill.total) + " euros")'}),
        right(
            {
                WRITE: '{"reply": f"That is {bill.total} euros."}',
                '"write", write_bill': '"write", write_bill, update=lambda b, d: replace(b, **d)',
            }
        ),
        wrong("returned a dict", {WRITE: '{"reply": "That is all."}'}),
        wrong(
            "now has a field", {"total=": "totl=", "    reply: ": "    totl: int = 0\n    reply: "}
        ),
        wrong("Put the `f` back", {'f"That': '"That'}),
        wrong("returned nothing", {f"return {WRITE}": WRITE}),
        wrong("should be 22", {" * bill.count": ""}),
        wrong("should contain '27'", {"{bill.total}": "22"}),
    ],
    "mend-router": [
        right({"km <= 10": "km > 2 and delivery.km <= 10", "return too_far": 'return "too_far"'}),
        right(
            {
                "km <= 2:\n            return bike": "km > 10:\n            return too_far",
                "km <= 10:": "km > 2:",
                "car\n        return too_far": "car\n        return bike",
            }
        ),
        wrong("Did you mean 'too_far'", {"return too_far": 'return "too far"'}),
        wrong(
            "starts with `pack`",
            {"    START >> pack\n": "", PACK: "None", "(pack, by": "(START, by"},
        ),
        wrong("including 2", {"km <= 2": "km < 2"}),
        wrong("including 10", {"km <= 10": "km < 10"}),
        wrong("2.5 km went to `bike`", {"km <= 2": "km < 3"}),
        wrong("reaches no `return`", {"return too_far": "if delivery.km >= 11: return too_far"}),
    ],
    "mend-clash": [
        right({CHOICE: '"deliver" if not parcel.pickup else "counter"'}),
        right({"counter >> END\n    deliver >> END": "[counter, deliver] >> END"}),
        wrong(
            "both ran",
            {ROUTER: "pack >> counter >> deliver", "    counter >> END\n": ""},
        ),
        wrong(
            "both ran",
            {
                ROUTER: "pack >> [counter, deliver]",
                "send_out)": "lambda p: 3, update=lambda p, fee: replace(p, fee=fee))",
            },
        ),
        wrong("'counter' should have come next", {CHOICE: "deliver if parcel.pickup else counter"}),
        wrong("'deliver' should have come next", {CHOICE: "counter"}),
        wrong("unconditional edge", {"START >> pack": "START >> pack >> [counter, deliver]"}),
    ],
    "mend-loop": [
        right({"END if oven.degrees >= 250 else heat": '"heat" if oven.degrees < 250 else END'}),
        right({HEAT: "return Oven(40 + oven.degrees)", ">= 250": "> 249"}),
        wrong("heated again", {">= 250": "== 250"}),
        wrong("heated again", {">= 250": "> 250"}),
        wrong("did not change", {HEAT: "return oven", ">= 250": "<= 250"}),
        wrong("exactly 40", {"+ 40": "+ 10", ">= 250": "== 250"}),
        wrong(
            "Only `heat`",
            {"START >> heat": 'START >> graph.node("x", lambda o: Oven(240)) >> heat'},
        ),
        wrong("Go on until 250", {">= 250": "<= 250"}),
        wrong("immutable", {HEAT: "oven.degrees += 40"}),
    ],
    "three-lives": [
        right("""
            def place_order(graph, order, config):
                try:
                    return graph.invoke(order, config).state.reply
                except NodeExecutionError:
                    lives = 2
                while lives:
                    try:
                        return graph.resume(config).state.reply
                    except NodeExecutionError:
                        lives -= 1
                return "Please ring the shop."
        """),
        right({"range(3)": "[1, 2, 3]", "== 0": "== 1", "print(error)": "continue"}),
        wrong("charged 2 times", {"attempt == 0": "True"}),
        wrong("made 4 tries", {"range(3)": "range(4)"}),
        wrong("gave up after try 2", {"range(3)": "range(2)"}),
        wrong("hid the error", {"except NodeExecutionError": "except TutorError"}),
        wrong("hid the error", {'    return "Please': LATER_ERRORS + '    return "Please'}),
        wrong(
            "the `reply` of the finished run",
            {"resume(config).state.reply": 'resume(config) and "Your pizza is on its way, Ben."'},
        ),
        wrong("nothing to resume", {"invoke(order, config)": "invoke(order)"}),
        wrong("type `Result`", {".state.reply": ""}),
        wrong("returns nothing", {'return "Please': '"Please'}),
        wrong("as soon as a try works", {"return desk.invoke": "desk.invoke"}),
        wrong("got out", {"print(error)": "return desk.resume(config).state.reply"}),
    ],
}
