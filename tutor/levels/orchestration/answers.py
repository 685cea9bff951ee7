from tutor.course import right, wrong

SENDS = "[Send(bake, pizza) for pizza in order.pizzas]"
TASK = 'f"Deal with order {job.order}, which was {job.problem}."'
LIMIT = "call.turns > max_handoffs"

ANSWERS = {
    "worker-per-item": [
        right({"if not order.pizzas:": "if False:", SENDS: f"{SENDS} or box"}),
        right({SENDS: "[Send('bake', order.pizzas[n]) for n in range(len(order.pizzas))]"}),
        wrong("ends the run before `box`", {"if not order.pizzas:": "if False:"}),
        wrong("one `Send` for each item", {SENDS: "[Send(bake, order.pizzas)]"}),
        wrong("in the order of `pizzas`", {"in order.pizzas]": "in sorted(order.pizzas)]"}),
        wrong("Each payload is one pizza", {"Send(bake, pizza)": "Send(bake, order.pizzas[0])"}),
        wrong("straight to `box`", {"if not order.pizzas:": "if not order.baked:"}),
        wrong("no pizzas, and `bake` ran", {"return box": 'return [Send(bake, "")]'}),
        wrong("exactly once", {"bake >> box >> END": "bake >> END\n    box >> END"}),
    ],
    "brief-only": [
        right({TASK: "str(job)"}),
        right(
            {
                "Send(worker, brief)": 'Send(worker, f"order {brief.order}: {brief.problem}")',
                TASK: "job",
            }
        ),
        wrong("is not told that it was cold", {", which was {job.problem}": ""}),
        wrong("has the order number 41", {"order {job.order}": "the order"}),
        wrong(
            "in the prompts of 2 workers",
            {"Send(worker, brief)": "Send(worker, complaint.briefs)", TASK: "str(job)"},
        ),
        wrong("about the card", {TASK: f'{TASK} + " The card ends in 0004."'}),
        wrong("the workers' calls 1", {"in complaint.briefs]": "in complaint.briefs[:1]]"}),
        wrong("the workers' answers", {")]).content": ")]).role"}),
    ],
    "stop-runaround": [
        right({LIMIT: "len(call.messages) - 2 >= max_handoffs"}),
        right("""
            def front_office(model, max_handoffs):
                def speak(call):
                    return take_turn(model, call.hand_to or "kitchen", call)

                def route(call):
                    if call.hand_to in ("nobody", call.messages[-1].name):
                        return END
                    return "agent" if call.turns <= max_handoffs else "person"

                graph = StateGraph(PhoneCall)
                START >> graph.node("agent", speak)
                graph.node("person", lambda call: replace(call, status="escalated")) >> END
                graph.conditional_edge("agent", route, targets=["agent", "person", END])
                return graph.compile()
        """),
        wrong("and it did not take place", {LIMIT: "call.turns >= max_handoffs"}),
        wrong("who has just spoken", {"call.hand_to != other": 'call.hand_to == "nobody"'}),
        wrong("must lead to `END`", {"escalate >> END": "escalate >> kitchen"}),
        wrong("which is 3 hand-offs", {LIMIT: "call.turns > max_handoffs + 1"}),
        wrong("Escalate when one is asked for", {LIMIT: "False"}),
        wrong('should be "escalated"', {"return escalate if": "return END if"}),
        wrong(
            "settled the matter",
            {"if call.hand_to != other:": "if call.hand_to != other and not " + f"{LIMIT}:"},
        ),
        wrong(
            "Keep the count in the state",
            {
                "    def choose_next": "    handoffs = []\n\n    def choose_next",
                LIMIT: "handoffs.append(1) or len(handoffs) > max_handoffs",
            },
        ),
    ],
}
