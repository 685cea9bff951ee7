from tutor.course import right, wrong

WRITER = '"answer", careful_writer()'
SORRY = '    assert "Sorry" in result.state.reply\n'
NAME = '    assert "Ben" in result.state.reply\n'
ANA = """\
    inner = StateGraph(Ticket)
    START >> inner.node("write", lambda t: replace(t, reply="Sorry Ana.", attempts=2)) >> END
    graph = """
HELP_IN_A_SUBGRAPH = """
def homework_helper(max_tries):
    outer = StateGraph(Homework)
    START >> outer.node("help", helping(max_tries)) >> END
    return outer.compile()
"""
TRIP_IN_A_SUBGRAPH = """
def trip_planner():
    outer = StateGraph(Trip)
    START >> outer.node("plan", planning()) >> END
    return outer.compile()
"""
RIGHT_FIRST = """\
        if work.guess.lower() == work.solution.lower():
            return praise
"""
OUT_OF_TRIES = """\
        if work.tries >= max_tries:
            return teacher
"""

ANSWERS = {
    "subgraph": [
        right(
            {
                "    graph = ": "    inner = careful_writer()\n    graph = ",
                WRITER: '"answer", inner',
            }
        ),
        right(
            {
                "START >> answer >> sign >> END": 'graph.edge(START, "answer")\n'
                "    answer >> sign >> END",
                "careful_writer())": "careful_writer(), defer=True)",
            }
        ),
        wrong("so call it", {WRITER: '"answer", careful_writer'}),
        wrong(
            "ordinary function", {WRITER: '"answer", lambda t: careful_writer().invoke(t).state'}
        ),
        wrong("'answer' should have come next", {"answer >> sign": "sign >> answer"}),
        wrong("should contain", {WRITER: '"answer", small_desk()'}),
        wrong(
            "should contain 'Sorry Ben", {WRITER: '"answer", inner.compile()', "    graph = ": ANA}
        ),
    ],
    "sharp-test": [
        right("""
            def examine(graph):
                for ticket in [late, cold]:
                    done = graph.invoke(ticket).state
                    assert ticket.customer in done.reply and "sorry" in done.reply.lower()
                    assert done.attempts < 4, "too many drafts"
        """),
        right("""
            def examine(writer):
                state = tutor.record(writer, Ticket("Zoe", "Hello?")).state
                if state["attempts"] > 3 or not all(w in state["reply"] for w in ["Sorry", "Zoe"]):
                    raise AssertionError
        """),
        wrong("another name", {"Ben": "Ana"}),
        wrong("never says sorry", {SORRY: ""}),
        wrong(
            "never says sorry",
            {SORRY + NAME: '    assert "Sorry" and "Ben" in result.state.reply\n'},
        ),
        wrong("leaves out the name", {NAME: ""}),
        wrong("four drafts", {"<= 3": "<= 4"}),
        wrong("good writer, which needs three drafts", {"<= 3": "< 3"}),
        wrong("fails a good writer", {'"Ben" in': '"Sorry Ben." =='}),
        wrong("needs two drafts", {SORRY + NAME: "", "<= 3": "in (1, 3)"}),
        wrong("needs two drafts", {'"Sorry" in': '"Hello" not in'}),
        wrong("nine drafts", {"<= 3": "!= 4"}),
        wrong("fails a good writer", "def examine(writer):\n    assert False"),
    ],
    "trip-planner": [
        right(
            {
                "    shorten >> total\n": '    shorten >> graph.loop("again", back_to=look_up)\n',
                '"booked"': '"Booked!"',
            }
        ),
        right("""
            FARES = {"Naples": 80, "Turin": 40}
            ROOMS = {"Naples": 50, "Turin": 90}


            @dataclass(frozen=True)
            class Trip:
                city: str
                nights: int
                budget: int
                prices: tuple = ()
                total: int = 0
                approved: bool = False
                status: str = ""


            def prices():
                graph = StateGraph(Trip)
                for name, table in [("train", FARES), ("hotel", ROOMS)]:
                    START >> graph.node(
                        name,
                        lambda trip, table=table: table.get(trip.city),
                        update=lambda trip, price: replace(trip, prices=(*trip.prices, price)),
                    ) >> END
                return graph.compile()


            def decide(trip):
                fare, room = trip.prices
                if fare is None:
                    return replace(trip, status="unknown city")
                nights = min(trip.nights, (trip.budget - fare) // room)
                if nights < 1:
                    return replace(trip, status="too expensive")
                return replace(trip, nights=nights, total=fare + nights * room)


            def book(trip):
                if not trip.status and not trip.approved:
                    pause()
                return replace(trip, status=trip.status or "booked")


            def trip_planner():
                graph = StateGraph(Trip)
                START >> graph.node("prices", prices()) >> graph.node(decide)
                graph.edge("decide", "book")
                graph.node(book) >> END
                return graph.compile()
        """),
        right(
            {
                "def trip_planner": "def planning",
                "    return graph.compile()": "    return graph.compile()\n" + TRIP_IN_A_SUBGRAPH,
            }
        ),
        wrong("same step", {"[train, hotel]": "train >> hotel"}),
        wrong("looked up all the same", {"if trip.city in FARES": "if trip.city"}),
        wrong("exactly the budget", {"<= trip.budget": "< trip.budget"}),
        wrong("no nights", {"trip.nights > 1": "trip.nights > 0"}),
        wrong("longest stay", {"trip.nights > 1": "trip.nights > 2"}),
        wrong("should be 80 + 2 * 50", {"trip.room * trip.nights": "trip.room"}),
        wrong("never ends", {"nights=trip.nights - 1": "nights=trip.nights"}),
        wrong(
            "asked to approve",
            {
                "return replace(trip, total=trip.fare + trip.room * trip.nights)": "return trip",
                "trip.total <=": "trip.fare + trip.room * trip.nights <=",
                'status="booked"': 'status="booked", total=trip.fare + trip.room * trip.nights',
            },
        ),
        wrong("never paused", {"if not trip.approved": "if trip.approved"}),
        wrong("paused again", {"if not trip.approved": "if True"}),
        wrong(
            "still false", {"nights)\n\n    def book": 'nights, status="booked")\n\n    def book'}
        ),
        wrong("with no pause", {"give_up >> END": "give_up >> book"}),
        wrong('should end as "unknown city"', {'"unknown city"': '"unknown"'}),
        wrong("never reached `train`", {"trip.city in FARES": "trip.city == FARES"}),
        wrong("node named `hotel`", {'"hotel"': '"room"'}),
    ],
    "homework-helper": [
        right(
            {
                OUT_OF_TRIES: "",
                "    hint >> ask\n": '    hint >> graph.loop("again", back_to=ask, '
                "max_count=max_tries, then=teacher)\n",
                "[praise, teacher, hint]": "[praise, hint]",
                "work.hints[work.tries - 1]": '(*work.hints, "")[work.tries - 1]',
            }
        ),
        right("""
            @dataclass(frozen=True)
            class Homework:
                question: str
                solution: str
                hints: tuple
                guess: str = ""
                tries: int = 0
                reply: str = ""
                done: bool = False


            def homework_helper(limit):
                def turn(work):
                    if not work.guess:
                        pause()
                    marked = replace(work, tries=work.tries + 1, guess="", done=True)
                    if work.guess.strip().upper() == work.solution.upper():
                        return replace(marked, reply="Well done!")
                    if marked.tries == limit:
                        return replace(marked, reply="Ask your teacher.")
                    return replace(marked, reply="Hint: " + work.hints[work.tries], done=False)

                graph = StateGraph(Homework)
                START >> graph.node(turn)
                graph.conditional_edge("turn", lambda w: END if w.done else "turn", ["turn", END])
                return graph.compile()
        """),
        right({"work.hints[work.tries - 1]": 'f"Not {work.guess}. {work.hints[work.tries - 1]}"'}),
        right(
            {
                "def homework_helper": "def helping",
                "    return graph.compile()": "    return graph.compile()\n" + HELP_IN_A_SUBGRAPH,
            }
        ),
        wrong("counted again and again", {', guess="")': ")"}),
        wrong("Ask first", {RIGHT_FIRST + OUT_OF_TRIES: OUT_OF_TRIES + RIGHT_FIRST}),
        wrong("`.lower()` on both sides", {".lower()": ""}),
        wrong("`.lower()` on both sides", {"solution.lower()": "solution"}),
        wrong("should be `hints[0]`", {"work.hints[work.tries - 1]": '" ".join(work.hints)'}),
        wrong("was praised", {".lower() == work": ".lower() in work"}),
        wrong("hint that is not there", {"work.tries - 1": "work.tries"}),
        wrong("hint that is not there", {">= max_tries": "> max_tries"}),
        wrong("should be `hints[1]`", {"work.tries - 1": "0"}),
        wrong("too early", {">= max_tries": ">= max_tries - 1"}),
        wrong("was not counted", {"work.tries + 1": "work.tries"}),
        wrong("was not counted", {'if work.guess == ""': "if True"}),
        wrong("gives the solution away", {"pause(work.question)": "pause(work.solution)"}),
        wrong("'Rome' was praised", {"work.solution.lower()": '"rome"'}),
        wrong("never did", {"pause(work.question)": "print(work.question)"}),
        wrong(
            "must end",
            {"praise >> END": "praise >> hint", "reply=work.hints[work.tries - 1], ": ""},
        ),
        wrong("two words and no others", {'"Well done"': '"Well done, it is Rome!"'}),
        wrong("and then went on", {"teacher >> END": "teacher >> ask"}),
        wrong("and then went on", {"teacher >> END": "teacher >> hint"}),
    ],
}
