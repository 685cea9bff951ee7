import json
from dataclasses import is_dataclass, replace
from typing import Any

lazy from pydantic_core import to_jsonable_python

from tutor.agents.errors import InvalidReplyError, ModelError
from tutor.agents.messages import Message
from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, SkillReply
from tutor.agents.structured import get_json_schema, parse_reply
from tutor.course import Case, Exercise, Mistake, Outcome, Wrong, call, graph_from, state_for
from tutor.levels.structured.order_reader import read_order
from tutor.trace.recorder import record

MENU = ("margherita", "funghi", "diavola")
OUTAGE = "The server is overloaded"
OWN_MODEL = "The check's model was never called. Use the `model` that your function is given."
NO_SCHEMA = "The model was not given the schema, so it replied in prose. Pass `schema=` to `reply`."


def create_model(case_input: dict[str, Any], calls: list[dict[str, Any]]) -> SimulatedModel:
    """Return the level's model, which logs each call in `calls`.

    Its first replies are the case's `replies`, and call number `outage_at` raises ModelError.
    """
    replies, outage_at = case_input.get("replies", []), case_input.get("outage_at")

    def reply_and_log(prompt: Prompt) -> SkillReply:
        messages = [[message.role, message.content] for message in prompt.messages]
        calls.append({"messages": messages, "has_schema": prompt.schema is not None, "error": ""})
        if len(calls) == outage_at:
            calls[-1]["error"] = OUTAGE
            raise ModelError(f"{OUTAGE}.")
        if len(calls) <= len(replies):
            reply: SkillReply = replies[len(calls) - 1]
        else:
            reply = read_order(prompt, case_input["text"])
        if prompt.schema is not None:
            calls[-1]["error"] = get_validation_error(reply, prompt.schema)
            properties = get_json_schema(prompt.schema).get("properties", {})
            calls[-1]["pizzas"] = properties.get("pizza", {}).get("enum", [])
        return reply

    return SimulatedModel([reply_and_log])


def get_validation_error(reply: SkillReply, schema: type) -> str:
    """Return the error without its opening sentence, or "" for a valid reply."""
    try:
        parse_reply(reply if isinstance(reply, str) else json.dumps(reply), schema)
    except InvalidReplyError as error:
        return str(error).partition(". ")[2].removesuffix(".")
    return ""


def try_party_order(answer: Any, case_input: dict[str, Any]) -> Outcome:
    calls: list[dict[str, Any]] = []
    facts: dict[str, Any] = {}
    try:
        result = call(answer, create_model(case_input, calls), case_input["text"])
    except InvalidReplyError as error:
        facts["rejection"] = str(error)
    else:
        is_typed = is_dataclass(result) or hasattr(result, "model_dump")
        facts["type"] = type(result).__name__
        if is_typed and not isinstance(result, Message | type):
            facts["fields"] = to_jsonable_python(result, fallback=str)
    return Outcome(facts=facts | {"calls": calls})


def judge_party_calls(case: Case, calls: list[dict[str, Any]]) -> Wrong | None:
    if not calls:
        return Wrong(OWN_MODEL)
    if not all(entry["has_schema"] for entry in calls):
        return Wrong(NO_SCHEMA)
    if len(calls) > 1:
        return Wrong(f"The model was called {len(calls)} times. Call it once.")
    if not any(case.input["text"].lower() in text.lower() for _, text in calls[0]["messages"]):
        return Wrong("The prompt lacks the customer's message. Send the `text` that you are given.")
    for pizza in calls[0]["pizzas"]:
        if pizza not in MENU:
            return Wrong(f"Your schema allows {pizza!r}. The menu has only {', '.join(MENU)}.")
    return None


def judge_party_order(case: Case, outcome: Outcome) -> Wrong | None:
    """`expect` is the fields of a valid order, or the advice for accepting an invalid one."""
    facts, is_valid = outcome.facts, isinstance(case.expect, dict)
    if wrong := judge_party_calls(case, facts["calls"]):
        return wrong
    if "rejection" in facts:
        error = facts["calls"][0]["error"]  # from the schema that the model was given
        if is_valid and not (error and error in facts["rejection"]):
            return Wrong("You parse with one schema and ask with another. Use `PartyOrder` twice.")
        if is_valid:
            return Wrong(f"This order is valid, and your schema rejects it. {facts['rejection']}")
        return None
    if "fields" not in facts:
        if not is_valid and facts["type"] != "Message":
            return Wrong("Your function hides an invalid reply. Let `InvalidReplyError` through.")
        return Wrong(
            f"Your function returns a {facts['type']}, not a `PartyOrder`. Return what "
            "`parse_reply` gives you."
        )
    if not is_valid:
        return Wrong(f"Your schema accepts {facts['fields']}. {case.expect}")
    for name, expected in case.expect.items():
        if name not in facts["fields"]:
            return Wrong(f"Your schema has no field `{name}`.")
        value = facts["fields"][name]
        if value != expected or type(value) is not type(expected):
            return Wrong(f"`{name}` is {value!r}, and should be {expected!r}. Check its type hint.")
    return None


def create_party_case(text: str, pizza: str, count: int, delivery: bool) -> Case:
    expected = {"pizza": pizza, "count": count, "delivery": delivery}
    return Case(f'"{text}"', {"text": text}, expected)


def create_invalid_case(text: str, advice: str, *replies: dict[str, Any]) -> Case:
    return Case(f'"{text}", which is invalid', {"text": text, "replies": replies}, advice)


party_order = Exercise(
    name="party-order",
    title="Read a party order",
    answer="read_party_order",
    cases=[
        create_party_case("12 diavola, delivered please.", "diavola", 12, True),
        create_party_case("5 funghi. I will collect them.", "funghi", 5, False),
        create_party_case("50 margherita for delivery.", "margherita", 50, True),
        create_invalid_case("4 funghi, delivered.", "`count` must be at least 5: `ge=5`."),
        create_invalid_case("51 funghi, delivered.", "`count` must be at most 50: `le=50`."),
        create_invalid_case("20 sushi, delivered.", "List the menu's pizzas with `Literal`."),
        create_invalid_case("20 funghi.", "The reply had no `delivery`, so give it no default."),
        create_invalid_case(
            "Funghi, delivered.", "The reply had no `count`, so give it no default."
        ),
        create_invalid_case(
            "20 pizzas, delivered.",
            "The reply had no `pizza`, so give it no default.",
            {"count": 20, "delivery": True},
        ),
        create_invalid_case(
            "20 funghi, maybe delivered.",
            "`delivery` must be a `bool`.",
            {"pizza": "funghi", "count": 20, "delivery": "maybe"},
        ),
        create_invalid_case(
            "20 funghi, and I will tell you later how.",
            "`delivery` must be a `bool`, and never `None`.",
            {"pizza": "funghi", "count": 20, "delivery": None},
        ),
    ],
    trial=try_party_order,
    judge=judge_party_order,
    hints=[
        "`Order` in the lesson has a `Literal` field and a number with limits. Copy those lines.",
        "The function needs the schema twice: once to ask the model, and once to parse its reply.",
        "Pass `schema=PartyOrder` to `model.reply`, then `return parse_reply(reply, PartyOrder)`.",
    ],
    praise="The rest of the program gets a valid `PartyOrder` or an error, and never raw text.",
)


def try_desk(answer: Any, case_input: dict[str, Any]) -> Outcome:
    calls: list[dict[str, Any]] = []
    model = create_model(case_input, calls)
    graph = graph_from(answer, model)
    state = state_for(graph, {"messages": (Message("user", case_input["text"]),)})
    return Outcome([record(graph, state)], {"calls": calls})


def judge_prompts(case: Case, outcome: Outcome) -> Wrong | None:
    calls = outcome.facts["calls"]
    if not calls:
        return Wrong(OWN_MODEL)
    steps = {number: call.step for number, call in enumerate(outcome.run.model_calls, 1)}
    error = ""
    for number, entry in enumerate(calls[: case.expect["call_count"]], 1):
        step = steps.get(number)
        if not entry["has_schema"]:
            return Wrong(NO_SCHEMA, step)
        if not any(case.input["text"] in text for _, text in entry["messages"]):
            return Wrong(
                f"The prompt of call {number} lacks the customer's message. A model remembers "
                "nothing, so send the whole conversation.",
                step,
            )
        roles = {role for role, text in entry["messages"] if error in text}
        if not roles:
            return Wrong(
                f"The prompt of call {number} lacks the newest validation error, so the model "
                f"cannot tell what to correct. It was: {error}",
                step,
            )
        if roles == {"assistant"}:
            return Wrong(
                'The error is in an "assistant" message, as if the model had written it. Give '
                'that message the role "user".',
                step,
            )
        error = entry["error"]
    return None


def judge_desk(case: Case, outcome: Outcome) -> Wrong | None:
    """`expect` has the number of model calls, and the order or None. It may have `status`."""
    if wrong := judge_prompts(case, outcome):
        return wrong
    calls, expected_count = outcome.facts["calls"], case.expect["call_count"]
    if len(calls) > expected_count:
        if calls[expected_count - 1]["error"] == OUTAGE:
            return Wrong("The desk retried after a `ModelError`. Escalate at once.")
        if case.expect["order"]:
            return Wrong("The model was called again after a valid reply. Confirm it instead.")
        return Wrong(
            f"The model was called {len(calls)} times. Stop after {expected_count} invalid replies."
        )
    if len(calls) < expected_count:
        return Wrong(
            f"The desk gave up too early: it should make {expected_count} calls here, and made "
            f"{len(calls)}. After an invalid reply, go back to the model."
        )
    return judge_ticket(case, outcome)


def judge_ticket(case: Case, outcome: Outcome) -> Wrong | None:
    status, order = outcome.state.get("status"), outcome.state.get("order")
    if case.expect["order"]:
        if status == "escalated":
            return Wrong("A valid order was escalated. Look for a valid reply before you count.")
        if not isinstance(order, dict) or not order.items() >= case.expect["order"].items():
            return Wrong(
                f"The last reply was valid, and `order` ends as {order!r:.120}. Validate every "
                "reply, a retry's too, and keep its `Order`."
            )
        if status != "confirmed":
            return Wrong(f'`status` ends as {status!r:.60}, and should be "confirmed".')
        return None
    if status == "confirmed" or order is not None:
        return Wrong("No reply was valid, yet the ticket is confirmed or has an `order`.")
    if "status" not in case.expect:
        return None
    if status != case.expect["status"]:
        return Wrong(f'`status` ends as {status!r:.60}, and should be "escalated".')
    error, problem = outcome.facts["calls"][-1]["error"], outcome.state.get("problem")
    if not isinstance(problem, str):
        return Wrong("`problem` must be text. For an error, that is `str(error)`.")
    if error not in problem:
        return Wrong(f"The colleague cannot see why. `problem` must hold the newest error: {error}")
    return None


def create_desk_case(
    name: str, text: str, call_count: int, order: tuple[str, str, int] | None, **model_options: Any
) -> Case:
    fields = order and dict(zip(("pizza", "size", "count"), order, strict=True))
    return Case(name, {"text": text, **model_options}, {"call_count": call_count, "order": fields})


def expect_escalation(case: Case) -> Case:
    return replace(case, expect=case.expect | {"status": "escalated"})


MUSHROOM_TEXT, SUSHI_TEXT = "Three small mushroom pizzas, please.", "Two large sushi, please."
TWO_DIFFERENT_ERRORS = ["Coming right up!", {"pizza": "diavola", "size": "huge", "count": 1}]
CONFIRMED_CASES = [
    create_desk_case("a pizza that needs a retry", MUSHROOM_TEXT, 2, ("funghi", "small", 3)),
    create_desk_case(
        "two wrong fields", "A couple of family-size diavola.", 2, ("diavola", "large", 2)
    ),
    create_desk_case("a valid first reply", "Two large funghi, please.", 1, ("funghi", "large", 2)),
]
DESK_MISTAKES = [
    Mistake(
        lambda case, outcome: "'Ticket' object has no attribute 'say'" in outcome.problem,
        'Only a `Chat` has `say`. Use `add_messages(ticket, Message("user", ...))`.',
    ),
    Mistake(
        lambda case, outcome: "orphaned tool result" in outcome.problem,
        'The error is in a "tool" message, which must answer a tool call. Use the role "user".',
    ),
    Mistake(
        lambda case, outcome: outcome.problem.startswith("MaxIterationsExceededError"),
        "The loop never ends. Check that the router stops when `failures` reaches the limit, and "
        "that `validate_reply` gets the model's reply as the newest message.",
    ),
    Mistake(
        lambda case, outcome: OUTAGE in outcome.problem,
        "`model.reply` raised `ModelError`, and that ended the run. Put the call in a `try`, with "
        "`except ModelError as error`.",
    ),
]

retry_with_error = Exercise(
    name="retry-with-error",
    title="Repair the retry that learns nothing",
    answer="retrying_desk",
    cases=[
        *CONFIRMED_CASES,
        create_desk_case(
            "a different error each time",
            "One huge diavola.",
            3,
            ("diavola", "large", 1),
            replies=TWO_DIFFERENT_ERRORS,
        ),
        create_desk_case("sushi, which no retry can correct", SUSHI_TEXT, 3, None),
    ],
    trial=try_desk,
    judge=judge_desk,
    mistakes=DESK_MISTAKES,
    hints=[
        "Go to step 3 of the run above, and press the Prompt button. What does the prompt lack?",
        "In `ask_model`, before the call: if `ticket.problem` is not empty, add a message with it.",
        '`ticket = add_messages(ticket, Message("user", ticket.problem))`, under that `if`.',
    ],
    praise="Each retry now tells the model what to correct.",
)

escalate = Exercise(
    name="escalate",
    title="Escalate after two failures",
    answer="escalating_desk",
    cases=[
        *reversed(CONFIRMED_CASES),
        *map(
            expect_escalation,
            [
                create_desk_case("sushi, which no retry can correct", SUSHI_TEXT, 2, None),
                create_desk_case(
                    "two different errors",
                    "One huge diavola.",
                    2,
                    None,
                    replies=TWO_DIFFERENT_ERRORS,
                ),
                create_desk_case("the server is down", MUSHROOM_TEXT, 1, None, outage_at=1),
                create_desk_case("the server fails the retry", MUSHROOM_TEXT, 2, None, outage_at=2),
            ],
        ),
    ],
    trial=try_desk,
    judge=judge_desk,
    mistakes=DESK_MISTAKES,
    hints=[
        "Start from your `retrying_desk`. Add a node that sets `status`, and lower the limit to 2.",
        "Put `model.reply` in a `try`. Under `except ModelError as error`, return the ticket with "
        "`problem=str(error)`. A failed call leaves no reply, so it must not go on to `validate`.",
        'After a call that works, set `problem=""`. Then a router after `extract` can escalate '
        "whenever `problem` is not empty.",
    ],
    praise="Every ticket now ends with a valid order, or with a colleague who knows what failed.",
)

EXERCISES = [party_order, retry_with_error, escalate]
