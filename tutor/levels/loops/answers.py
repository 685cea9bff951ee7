from tutor.course import right, wrong

COUNTED = "calls=this_call, "
GOOD_FIRST = """\
        if ticket.problem == "":
            return END
"""
GIVE_UP = """\
        if ticket.attempts >= max_attempts:
            return hand_over
"""

ANSWERS = {
    "give-up": [
        right("MAX_ATTEMPTS = 1 + 1"),
        right("def help_desk():\n    return adjustable_desk(2)"),
        wrong("only 1 attempt", "MAX_ATTEMPTS = 1"),
        wrong("only 1 attempt", "MAX_ATTEMPTS = 0"),
        wrong("holds text", 'MAX_ATTEMPTS = "2"'),
        wrong("fix the cell", "MAX_ATTEMPTS == = 2"),
        wrong(
            "Leave `help_desk` as it is",
            """
            def help_desk():
                graph = StateGraph(Ticket)
                done = Ticket("Ana", "", "Sorry, your pizza is late.", attempts=2)
                START >> graph.node("write", lambda ticket: done) >> END
                return graph.compile()
        """,
        ),
    ],
    "keep-count": [
        right({"calls=this_call": "calls=chase.calls + 1", "return call\n": 'return "call"\n'}),
        right(
            {
                "chase.calls >= 3": "chase.calls == 3",
                "calls: int = 0": "calls: int = 0\n    note: str = ''",
            }
        ),
        wrong("never climbs", {COUNTED: "calls=1, "}),
        wrong("fourth call", {"chase.calls >= 3": "chase.calls > 3"}),
        wrong("no exit", {" or chase.calls >= 3": ""}),
        wrong("exactly 1", {COUNTED: "calls=this_call + 1, "}),
        wrong("immutable", {"this_call = chase.calls + 1": "chase.calls += 1"}),
        wrong("keep the name `call`", {'node("call"': 'node("ring"'}),
        wrong("fourth call", {"chase.calls >= 3": "(chase.calls >= 3 and chase.answers_on > 4)"}),
        wrong("`reached` is still false", {", reached=picked_up": ""}),
    ],
    "hand-over": [
        right({'"handOver"': '"hand_over"', "contact you": "contact you."}),
        right("""
            def careful_desk(limit):
                graph = StateGraph(Ticket)
                graph.node("write", write_reply)
                graph.node("check", check_reply)

                @graph.node
                def handOver(ticket):
                    return replace(ticket, reply="A colleague will contact you", problem="")

                def route(ticket):
                    if ticket.problem:
                        return "write" if ticket.attempts < limit else "handOver"
                    return END

                graph.edge(START, "write")
                graph.edge("write", "check")
                graph.edge("handOver", END)
                graph.conditional_edge("check", route, targets=["write", "handOver", END])
                return graph.compile()
        """),
        wrong("not in the router's `targets`", {"[write, hand_over, END]": "[write, END]"}),
        wrong("good reply was handed over", {GOOD_FIRST + GIVE_UP: GIVE_UP + GOOD_FIRST}),
        wrong("wrote 3 drafts", {">= max_attempts": "> max_attempts"}),
        wrong("too early", {">= max_attempts": ">= max_attempts - 1"}),
        wrong("in lowercase", {">= max_attempts": ">= MAX_ATTEMPTS"}),
        wrong("no exit", {GOOD_FIRST + GIVE_UP: ""}),
        wrong("goes on after", {"hand_over >> END": "hand_over >> check"}),
        wrong("no outgoing edge", {"    hand_over >> END\n": ""}),
        wrong("must set `reply`", {"A colleague will contact you": "Goodbye"}),
        wrong("Name it `handOver`", {'"handOver"': '"escalate"'}),
        wrong("returns nothing", {"return graph.compile()": "graph.compile()"}),
        wrong("good reply was handed over", {'ticket.problem == ""': "ticket.attempts == 3"}),
        wrong("good reply was handed over", {'== ""': '== "" and ticket.attempts > 2'}),
        wrong("goes on after", {"hand_over >> END": "hand_over >> write"}),
        wrong("its own parameter", {"lambda ticket:": "lambda t:"}),
    ],
}
