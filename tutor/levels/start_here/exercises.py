from dataclasses import asdict, dataclass, replace
from inspect import signature
from typing import Any

from tutor.course import Case, Exercise, Mistake, Outcome, Wrong, call
from tutor.levels.diagnostics import match_error_text

ANA = {"customer": "Ana", "message": "My pizza is late!"}
BEN = {"customer": "Ben", "message": "It is cold.", "reply": "We will bake another."}
OTHER_GIFT = "tiramisu"


@dataclass(frozen=True)
class Ticket:
    """A copy of the lesson's class: these answers have no graph whose `state_type` gives it."""

    customer: str
    message: str
    reply: str = ""
    urgent: bool = False


def describe_result(result: Any) -> Outcome:
    return Outcome(facts={"result_type": type(result).__name__, "result": result})


def check_is_ticket(outcome: Outcome, function_label: str) -> Wrong | None:
    if outcome.facts["result_type"] == "NoneType":
        return Wrong(
            f"{function_label} returns nothing. Put `return` before the ticket that it should give."
        )
    if outcome.facts["result_type"] != "Ticket":
        return Wrong(
            f"{function_label} must return a whole ticket, and it returns a value of type "
            f"`{outcome.facts['result_type']}`. `replace(ticket, ...)` gives you a ticket."
        )
    return None


def check_other_fields(
    case_input: dict[str, Any], outcome: Outcome, changed_field: str
) -> Wrong | None:
    for name, before in asdict(Ticket(**case_input)).items():
        if name != changed_field and (after := outcome.facts["result"].get(name)) != before:
            return Wrong(
                f"`{name}` was {before!r}, and now it is {after!r:.200}. It should stay as it was. "
                f"Copy the ticket that your function was given, and change only `{changed_field}`."
            )
    return None


def judge_urgent(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := check_is_ticket(outcome, "`mark_urgent`"):
        return wrong
    urgent = outcome.facts["result"].get("urgent")
    if isinstance(urgent, str):
        return Wrong(f"`urgent` holds the text {urgent!r:.40}. Write `True` with no quotes.")
    if urgent not in (True, False):
        return Wrong(f"`urgent` is {urgent!r:.80}, and should be `True`.")
    if not urgent:
        return Wrong(
            f"`urgent` is {urgent!r} on the ticket that came back. Return a copy that has "
            "`urgent=True`."
        )
    return check_other_fields(case.input, outcome, "urgent")


mark_urgent = Exercise(
    name="mark-urgent",
    title="Mark a ticket as urgent",
    answer="mark_urgent",
    cases=[
        Case("Ana's ticket", ANA),
        Case("Ben's ticket, which has a reply", BEN),
        Case("a ticket that is urgent already", ANA | {"urgent": True}),
    ],
    trial=lambda answer, case_input: describe_result(call(answer, Ticket(**case_input))),
    judge=judge_urgent,
    mistakes=[
        Mistake(
            match_error_text("name 'true' is not defined"),
            "Python spells it `True`, with a capital T.",
        ),
        Mistake(
            match_error_text("FrozenInstanceError"),
            "A ticket is frozen, so you cannot set its field with `=`. Return a copy that "
            "differs: `replace(ticket, ...)`.",
        ),
        Mistake(
            match_error_text("no attribute 'replace'"),
            "The ticket goes inside the parentheses: `replace(ticket, ...)`.",
        ),
        Mistake(
            match_error_text("replace() missing 1 required"),
            "Tell `replace` which ticket to copy, before the field: `replace(ticket, ...)`.",
        ),
        Mistake(
            match_error_text("should be called on dataclass instances"),
            "The first argument of `replace` is not a ticket. It must be the parameter "
            "`ticket`, with a lowercase t and no quotes.",
        ),
        Mistake(
            match_error_text("__init__() got an unexpected keyword argument"),
            "A ticket has no field of that name. The one to change is spelt `urgent`.",
        ),
    ],
    hints=[
        "Look at `apologise` above. It does the same job for the field `reply`.",
        "`replace` takes the ticket first, and then the field with its new value.",
        "Write `return replace(ticket, urgent=True)`.",
    ],
    praise="A ticket goes in, and a changed copy comes out. You have written your first node.",
)


def run_both_trial(answer: Any, case_input: dict[str, str]) -> Outcome:
    """Each function appends its own word to `reply`, which shows the order of the calls."""

    def make_appender(word: str) -> Any:
        return lambda ticket: replace(ticket, reply=ticket.reply + word)

    ticket = Ticket("Ben", "Hello?", case_input["reply"])
    return describe_result(
        call(
            answer, make_appender(case_input["first"]), make_appender(case_input["second"]), ticket
        )
    )


def judge_run_both(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := check_is_ticket(outcome, "`run_both`"):
        return wrong
    old_reply, first, second = (case.input[name] for name in ("reply", "first", "second"))
    reply = outcome.facts["result"].get("reply")
    if outcome.facts["result"].get("customer") != "Ben":
        return Wrong("That is another customer's ticket. Use the one that `run_both` was given.")
    if reply == old_reply + first + second:
        return None
    if reply == old_reply + second:
        return Wrong("The change that `first` made is lost. Give `second` the copy that it made.")
    if reply == old_reply + first:
        return Wrong("The change that `second` makes is missing. Return what `second` gives back.")
    if reply == old_reply + second + first:
        return Wrong("They ran the wrong way round. `first` must get the ticket before `second`.")
    return Wrong(
        f"The reply is {reply!r:.200}, and should be {old_reply + first + second!r}. Call the "
        "functions "
        "that were handed in, `first` and `second`, once each, and return the last result."
    )


def make_sequence_case(first: str, second: str, reply: str = "") -> Case:
    name = f"the reply is {reply!r}, one function adds {first!r}, the next {second!r}"
    return Case(name, {"reply": reply, "first": first, "second": second})


run_both = Exercise(
    name="run-both",
    title="Repair the lost change",
    answer="run_both",
    cases=[
        make_sequence_case("Hello.", "Bye."),
        make_sequence_case(" Two.", " Three.", reply="One."),
    ],
    trial=run_both_trial,
    judge=judge_run_both,
    mistakes=[
        Mistake(
            match_error_text("'function' object has no attribute"),
            "A function was passed where a ticket belongs. `first` is the function itself, and "
            "`first(ticket)` is the ticket that it gives back.",
        ),
    ],
    hints=[
        "`first(ticket)` does not change `ticket`. It gives back a copy. Where does that copy go?",
        "Keep the copy in a variable: `changed = first(ticket)`.",
        "Then hand that on: `return second(changed)`.",
    ],
    praise="Each function gets what the one before it returned. A graph does this for you.",
)


def run_offer_trial(answer: Any, case_input: dict[str, Any]) -> Outcome:
    offer = call(answer, case_input["gift"])
    if not callable(offer):
        return Outcome(facts={"factory_result_type": type(offer).__name__})
    try:
        signature(offer).bind(None)
    except TypeError:
        return Outcome(facts={"inner_signature": str(signature(offer))})
    call(answer, OTHER_GIFT)  # a second call must not change the first closure's gift
    return describe_result(offer(Ticket(**case_input["ticket"])))


def normalize_text(text: object) -> str:
    """Drop whitespace, case and punctuation, which the exercise does not judge."""
    return "".join(filter(str.isalnum, str(text).lower()))


def judge_offer(case: Case, outcome: Outcome) -> Wrong | None:
    if outcome.facts.get("factory_result_type") == "NoneType":
        return Wrong("`make_offer` returns nothing. Its last line must return your inner function.")
    if "factory_result_type" in outcome.facts:
        return Wrong(
            "`make_offer` must return a function. Define one inside it, and return its name with "
            "no parentheses, as `make_greeter` does."
        )
    if "inner_signature" in outcome.facts:
        return Wrong(
            "Your inner function must take one parameter, the ticket. It can use `gift` without "
            "being given it."
        )
    if wrong := check_is_ticket(outcome, "Your inner function"):
        return wrong
    gift, before = case.input["gift"], case.input["ticket"]["reply"]
    reply, expected = outcome.facts["result"].get("reply"), f"{before} Have a free {gift}."
    if normalize_text(reply) == normalize_text(expected):
        return check_other_fields(case.input["ticket"], outcome, "reply")
    if reply == before:
        advice = "Your inner function must return a copy with a new `reply`."
    elif "{" in str(reply):
        advice = "Curly brackets are filled in only when there is an `f` before the quotes."
    elif normalize_text(before) not in normalize_text(reply):
        advice = "The old reply is gone. Start with the `reply` of the inner function's parameter."
    elif OTHER_GIFT in str(reply):
        advice = "Each function must keep its own gift. Use `gift` itself, and no global variable."
    elif gift not in str(reply):
        advice = "The value of `gift` is missing from it, and it must work for any gift."
    else:
        advice = "Check the words and their order."
    return Wrong(f"The reply is {reply!r:.200}, and should be {expected!r}. {advice}")


make_offer = Exercise(
    name="make-offer",
    title="Make a function",
    answer="make_offer",
    cases=[
        Case("a cola for Ana", {"gift": "cola", "ticket": ANA | {"reply": "Sorry, Ana."}}),
        Case("a salad for Ben", {"gift": "salad", "ticket": BEN | {"urgent": True}}),
    ],
    trial=run_offer_trial,
    judge=judge_offer,
    mistakes=[
        Mistake(
            match_error_text("<locals>", "required positional argument"),
            "`make_offer` calls its inner function before there is a ticket. Return the "
            "function itself, with no parentheses after its name.",
        ),
    ],
    hints=[
        "Start from a copy of `make_greeter`: an inner `def`, and then a line that returns it.",
        'The new reply is the old one and the offer: `f"{ticket.reply} Have a free {gift}."`.',
        "Inside `make_offer`, write `def offer(ticket):` and let it return a `replace(...)` with "
        "that reply. The last line is `return offer`, indented as far as that `def`.",
    ],
    praise="The inner function remembers its gift. You are ready for level 1.",
)

EXERCISES = [mark_urgent, run_both, make_offer]
