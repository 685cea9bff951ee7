from tutor.course import right, wrong

COPY = "return replace(ticket, urgent=True)"
OFFER = 'replace(ticket, reply=f"{ticket.reply} Have a free {gift}.")'

ANSWERS = {
    "mark-urgent": [
        right("mark_urgent = lambda t: replace(t, urgent=True)"),
        right({COPY: "return Ticket(ticket.customer, ticket.message, ticket.reply, True)"}),
        wrong("whole ticket", {COPY: "return True"}),
        wrong("returns nothing", {"return ": ""}),
        wrong("frozen", {COPY: "ticket.urgent = True"}),
        wrong("no quotes", {"True": '"True"'}),
        wrong("capital T", {"True": "true"}),
        wrong("spelt `urgent`", {"urgent=": "urgnet="}),
        wrong("inside the parentheses", {"replace(ticket, ": "ticket.replace("}),
        wrong("is False", {"True": "not ticket.urgent"}),
        wrong("should stay", {COPY: "return Ticket(ticket.customer, ticket.message, urgent=True)"}),
        wrong("should stay", {"def mark_urgent(ticket)": "def mark_urgent(t)"}),
        wrong("should be `True`", {"urgent=True": "urgent=ticket"}),
        wrong("which ticket", {"replace(ticket, ": "replace("}),
        wrong("is not a ticket", {"replace(ticket, ": "replace(Ticket, "}),
    ],
    "run-both": [
        right("def run_both(a, b, t):\n    return b(a(t))"),
        right({"changed": "ticket"}),
        wrong("wrong way round", {"= first": "= second", "return second": "return first"}),
        wrong("`second` makes is missing", {"second(changed)": "changed"}),
        wrong("returns nothing", {"return second": "second"}),
        wrong("another customer's", {"second, ticket):": "second, t):"}),
        wrong("handed in", {"first(ticket)": "apologise(ticket)"}),
        wrong("function itself", "def run_both(first, second, ticket):\n    return second(first)"),
        wrong("handed in", {"second(changed)": 'replace(ticket, reply="Hello.Bye.")'}),
        wrong(
            "handed in",
            {"second(changed)": "replace(ticket, reply=changed.reply + second(ticket).reply)"},
        ),
    ],
    "make-offer": [
        right(f"def make_offer(gift):\n    return lambda ticket: {OFFER}"),
        right({'f"{ticket.reply} Have a free {gift}."': 'ticket.reply + "Have a free " + gift'}),
        wrong("`make_offer` returns nothing", {"    return offer": ""}),
        wrong("inner function returns nothing", {"return replace": "replace"}),
        wrong("must return a function", {"return offer": "return offer(ticket)"}),
        wrong("no parentheses", {"return offer": "return offer()"}),
        wrong("one parameter", {"def offer(ticket)": "def offer(ticket, gift)"}),
        wrong("old reply is gone", {"{ticket.reply} ": ""}),
        wrong("any gift", {"{gift}": "cola"}),
        wrong("an `f` before", {'reply=f"': 'reply="'}),
        wrong("whole ticket", {OFFER: "ticket.reply + gift"}),
        wrong("old reply is gone", {"{ticket.reply}": "Sorry, {ticket.customer}."}),
        wrong(
            "its own gift",
            {
                "{gift}": "{kept}",
                "    def offer": "    global kept\n    kept = gift\n\n    def offer",
            },
        ),
        wrong("one parameter", {"def offer(ticket)": "def offer(gift, ticket)"}),
        wrong("with a new `reply`", {OFFER: "ticket"}),
    ],
}
