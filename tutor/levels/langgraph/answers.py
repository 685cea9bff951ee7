from tutor.course import right, wrong

SEND = '        send("Please hold on, we are asking the manager.")\n'
ASK = "        allowed = interrupt("
LIST = ', ["write", "handOver", END]'
REPLY = '{"reply": "A colleague will contact you"}'

ANSWERS = {
    "add-a-reducer": [
        right({"operator.add": "lambda old, new: [*old, *new]"}),
        right({"operator.add": "lambda old, new: sorted({*old, *new})", "[list,": "[list[str],"}),
        wrong("is lost", {"operator.add": "lambda old, new: new"}),
        wrong("only its new one", {'["Marco is': 'lookup["facts"] + ["Marco is'}),
        wrong("inside a list", {'["Marco is on the way"]': '"Marco is on the way"'}),
        wrong("flat list", {"operator.add": "lambda old, new: old + [new]"}),
        wrong(
            "has no reducer",
            {
                "Annotated[list, operator.add]": "list",
                '{"facts": ["Marco is on the way"]}': "{}",
                '[f"Order': 'lookup["facts"] + ["Marco is on the way", f"Order',
            },
        ),
        wrong("same step", {'add_edge(START, "driver")': 'add_edge("kitchen", "driver")'}),
    ],
    "pause-and-resume": [
        right({"        return {}\n": "", '"tell"': '"notify"'}),
        right(
            {
                "def refund_desk": "saver = InMemorySaver()\n\n\ndef refund_desk",
                "checkpointer=InMemorySaver()": "saver",
                "return {}": 'return {"status": "asking"}',
            }
        ),
        wrong("goes into `compile", {"checkpointer=InMemorySaver()": ""}),
        wrong("2 times", {SEND: "", ASK: SEND + ASK}),
        wrong(
            "second refund",
            {
                "    def tell(": "    told = []\n\n    def tell(",
                SEND: "",
                ASK: f"        if not told:\n            told.append(1)\n    {SEND}{ASK}",
            },
        ),
        wrong("heard nothing", {SEND: ""}),
        wrong("Use what `interrupt` returns", {"if allowed": "if True"}),
        wrong("never paused", {"interrupt(": "bool("}),
    ],
    "port-the-desk": [
        right({LIST: "", '    graph.add_edge("handOver", END)\n': ""}),
        right("""
            def careful_desk(limit):
                def check(ticket):
                    found = check_reply(ticket)
                    again = "write" if ticket["attempts"] < limit else "hand_over"
                    return Command(update=found, goto=again if found["problem"] else END)

                async def hand_over(ticket):
                    return {"reply": "A colleague will contact you."}

                graph = StateGraph(Ticket).add_node("write", write_reply)
                graph.add_node(check).add_node(hand_over)
                return graph.add_edge(START, "write").add_edge("write", "check").compile()
        """),
        wrong("bare `KeyError`", {LIST: ', ["write", END]'}),
        wrong("with square brackets", {'ticket["problem"]': "ticket.problem"}),
        wrong("for dataclasses", {REPLY: 'replace(ticket, reply="A colleague")'}),
        wrong("Did you mean 'reply'", {'{"reply"': '{"replay"'}),
        wrong("Did you mean 'handOver'", {LIST: "", 'return "handOver"': 'return "handover"'}),
        wrong('ticket["attempts"] >= max_attempts', {">= max_attempts": "> max_attempts"}),
        wrong("goes on after", {'("handOver", END)': '("handOver", "check")'}),
        wrong("not always the third", {'ticket["problem"] == ""': 'ticket["attempts"] == 3'}),
        wrong("with an s", {"add_conditional_edges": "add_conditional_edge"}),
        wrong("has no `targets=`", {LIST: LIST.replace("[", "targets=[")}),
        wrong("not compiled", {"graph.compile()": "graph"}),
        wrong("our engine", "def careful_desk(max_attempts):\n    return ours.compile()"),
        wrong("has no `>>`", {'graph.add_edge("write", "check")': '"write" >> "check"'}),
        wrong("router returned nothing", {'return "write"': '"write"'}),
    ],
}
