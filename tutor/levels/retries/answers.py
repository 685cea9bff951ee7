from tutor.course import right, wrong

KEEP = "history=talk.history + (reply,)"
ROUTE = "return retry if order.status >= 400 else confirm"
THREE_CALLS = (
    "lambda o: r if (r := call_server(o)).status < 400 or (r := call_server(o)).status < 400 "
    "else call_server(o))"
)
LOOP = '    retry = graph.loop("retry", back_to=call, max_count=3, then=handle_error)\n'

ANSWERS = {
    "poll": [
        right({"then=apologise": 'then="apologise"', "order.status == 200": "order.status != 202"}),
        right(
            {
                "    START >> look\n": '    wait = graph.node("wait", lambda order: order)\n'
                "    START >> wait >> look\n"
            }
        ),
        wrong("gave up after call 5", {"max_count=8, ": ""}),
        wrong("gave up after call 7", {"max_count=8": "max_count=7"}),
        wrong("gave up after call 9", {"max_count=8": "max_count=9"}),
        wrong('needs `then="apologise"`', {", then=apologise": ""}),
        wrong("no outgoing edge", {"    apologise >> END\n": ""}),
        wrong("goes on after `apologise`", {"apologise >> END": "apologise >> serve"}),
        wrong("then=", {"    serve >> END\n": "    serve >> END\n    again >> apologise\n"}),
        wrong("`reply` ends as", {'"apologise", say_late': '"apologise", say_sorry'}),
    ],
    "keep-history": [
        right({KEEP: "history=(*talk.history, reply)"}),
        right({"back_to=ask": 'back_to="ask", max_count=5, then=END'}),
        wrong("throws the earlier lines away", {KEEP: "history=(reply,)"}),
        wrong("begins a new history", {"back_to=ask": "back_to=greet"}),
        wrong(
            "greeted on every pass",
            {"back_to=ask": "back_to=greet", 'history=("Wel': 'history=talk.history + ("Wel'},
        ),
        wrong("without asking again", {"back_to=ask": "back_to=listen"}),
        wrong("needs its comma", {"(reply,)": "(reply)"}),
        wrong("exactly 5 times", {"back_to=ask": "back_to=ask, max_count=4"}),
    ],
    "retry": [
        right({ROUTE: 'return "confirm" if order.status < 400 else "again"', '"retry"': '"again"'}),
        right("""
            def driver_desk():
                graph = StateGraph(Order)
                graph.loop("once_more", back_to="call", max_count=3, then="handle_error")
                graph.node("call", call_server)
                graph.node("confirm", lambda o: replace(o, reply="Your driver is booked."))

                @graph.node
                def handle_error(order):
                    return replace(order, reply="Sorry, we cannot reach a driver.")

                graph.conditional_edge(
                    "call",
                    lambda order: "once_more" if order.status > 399 else "confirm",
                    targets={"once_more": "failed", "confirm": "worked"},
                )
                graph.edge(START, "call")
                graph.edge("confirm", END)
                handle_error >> END
                return graph.compile()
        """),
        wrong("did not try again after status 400", {">= 400": "> 400"}),
        wrong("did not try again after status 500", {">= 400": "== 503"}),
        wrong("called again after status 201", {">= 400": "!= 200"}),
        wrong("gave up after call 2", {"max_count=3": "max_count=2"}),
        wrong("gave up after call 5", {"max_count=3, ": ""}),
        wrong('needs `then="handle_error"`', {", then=handle_error": ""}),
        wrong("goes on after `handle_error`", {"handle_error >> END": "handle_error >> confirm"}),
        wrong("only that node counts", {"return retry": "return call", "[retry,": "[retry, call,"}),
        wrong("one call in each pass", {"max_count=3": "max_count=1", "call_server)": THREE_CALLS}),
        wrong("node named `handle_error`", {'"handle_error"': '"sorry"'}),
        wrong(
            "no Loop node ran out",
            {
                LOOP: "    calls = []\n",
                ROUTE: "calls.append(1)\n        return confirm if order.status < 400 else "
                "call if len(calls) < 3 else handle_error",
                "[retry, confirm]": "[call, confirm, handle_error]",
            },
        ),
        wrong("goes on after `confirm`", {"confirm >> END": "confirm >> call"}),
        wrong("once before each visit", {"START >> call": "START >> retry"}),
        wrong("from 400 up", {">= 400": ">= 399"}),
    ],
}
