import re
from contextlib import suppress
from typing import Any

import tutor
from tutor import ToolError
from tutor.course import Case, Exercise, Mistake, Outcome, Wrong, call, graph_from
from tutor.levels.diagnostics import match_error_text

from .refunds import ask_first
from .scripts import (
    VALID_LOOKUP,
    check_model_finished,
    get_messages,
    make_initial_state,
    make_scripted_model,
)


def run_tool_trial(answer: Any, case_input: dict[str, Any]) -> Outcome:
    try:
        agent = tutor.tool_agent(make_scripted_model([[["pizza_price", case_input]]]), [answer])
    except ToolError as error:
        facts = {"tool_error": str(error)}
        with suppress(Exception):  # a changed body then differs from the starter
            facts["total"] = call(answer, case_input["size"], case_input["count"])
        return Outcome(facts=facts)
    return Outcome([tutor.record(agent, make_initial_state(agent))])


def judge_price(case: Case, outcome: Outcome) -> Wrong | None:
    if "tool_error" in outcome.facts:
        return Wrong(outcome.facts["tool_error"])
    text = get_messages(outcome, "tool")[0]["content"]
    if text.startswith("Error: Wrong arguments"):
        return Wrong(
            "The model's arguments do not fit your parameters. Keep the names `size` and `count`, "
            f"with the type hints `str` and `int`. The model was told: {text}",
            2,
        )
    if text.startswith("Error"):
        return Wrong(f"Your tool failed, and the model was told: {text}", 2)
    if text == "null":
        return Wrong("Your tool returns nothing. A model cannot see `print`, so use `return`.", 2)
    numbers = {*map(float, re.findall(r"\d+(?:\.\d+)?", text))}
    if case.expect not in numbers:
        return Wrong(f"Your tool answered {text!r:.200}, and the price is {case.expect}.", 2)
    if len(numbers) > 4:  # allows the count, the price of one pizza, and a remark
        return Wrong(f"Among so many numbers, a model cannot find the price: {text!r:.200}.", 2)
    return None


write_a_tool = Exercise(
    name="write-a-tool",
    title="Write a tool",
    answer="pizza_price",
    cases=[
        Case("2 large pizzas", {"size": "large", "count": 2}, 26),
        Case("1 small pizza", {"size": "small", "count": 1}, 7),
        Case("3 medium pizzas", {"size": "medium", "count": 3}, 27),
        Case("5 large pizzas", {"size": "large", "count": 5}, 65),
    ],
    trial=run_tool_trial,
    judge=judge_price,
    hints=[
        "Compare it with `order_status`. What has that function got on its first two lines?",
        "It needs a type hint on each parameter, a docstring, and a `return` that uses `PRICES`.",
        "Begin with `def pizza_price(size: str, count: int):`. One pizza costs `PRICES[size]`.",
    ],
    praise="A model can now tell what the tool is for, and what to send it.",
)


def run_failing_tools_trial(answer: Any, rounds: list[Any]) -> Outcome:
    facts: dict[str, Any] = {"success_count": 0, "failure_count": 0}

    def order_status(number: int) -> str:
        """Say where an order is."""
        if number != 42:
            facts["failure_count"] += 1
            raise ValueError(f"There is no order {number}.")
        facts["success_count"] += 1
        return "Order 42 is in the oven."

    def phone_driver() -> str:
        """Ask the driver."""
        facts["failure_count"] += 1
        raise ConnectionError("The line is busy.")

    graph = graph_from(answer, make_scripted_model(rounds), [order_status, phone_driver])
    run = tutor.record(graph, make_initial_state(graph))
    # The starter fails in the same node, so only the error's type distinguishes an attempt.
    facts["errors"] = re.findall(r"\w+Error", run.ending.get("message", ""))[:1]
    return Outcome([run], facts)


def judge_answers(case: Case, outcome: Outcome) -> Wrong | None:
    """`case.expect` has, for each call, a substring that its answer must contain."""
    answers = get_messages(outcome, "tool")
    call_ids = [
        c["id"] for message in get_messages(outcome, "assistant") for c in message["tool_calls"]
    ]
    if any(answer["tool_call_id"] not in call_ids for answer in answers):
        return Wrong(MISSING_ID_MESSAGE)
    if wrong := check_model_finished(outcome):
        return wrong
    for number, (call_id, expected_text) in enumerate(zip(call_ids, case.expect, strict=True), 1):
        texts = [str(answer["content"]) for answer in answers if answer["tool_call_id"] == call_id]
        if len(texts) != 1:
            return Wrong(
                f"Call {number} got {len(texts)} answers. Every call needs exactly one, also when "
                "it fails or comes after one that failed."
            )
        if expected_text not in texts[0]:
            return Wrong(
                f"The answer to call {number} is {texts[0]!r:.200}. It must hold "
                f"{expected_text!r}, so "
                "that the model learns what happened."
            )
    if (success_count := outcome.facts["success_count"]) != case.expect.count("oven"):
        return Wrong(
            f"The tool that works ran {success_count} times for one call. Use `run_call` once "
            "for each "
            "request, and keep what it gives you as the answer."
        )
    if (failure_count := outcome.facts["failure_count"]) > 1:
        return Wrong(
            f"The tool that fails ran {failure_count} times for one call. Use `run_call` once for "
            "each request, and leave it to the model to ask again."
        )
    return None


MISSING_ID_MESSAGE = (
    "An answer does not say which call it belongs to. Give the message `tool_call_id=request.id`."
)
UNKNOWN_ORDER_LOOKUP = ["order_status", {"number": 24}]
FAILING_CALL: list[Any] = ["phone_driver", {}]

survive_errors = Exercise(
    name="survive-errors",
    title="Survive a failing tool",
    answer="sturdy_agent",
    cases=[
        Case("an order that does not exist", [[UNKNOWN_ORDER_LOOKUP]], ["no order 24"]),
        Case("a tool with another kind of error", [[FAILING_CALL]], ["line is busy"]),
        Case(
            "two calls at once, and the first fails",
            [[UNKNOWN_ORDER_LOOKUP, VALID_LOOKUP]],
            ["no order 24", "oven"],
        ),
        Case("a tool that works", [[VALID_LOOKUP]], ["oven"]),
    ],
    trial=run_failing_tools_trial,
    judge=judge_answers,
    mistakes=[
        Mistake(
            match_error_text("UnboundLocalError", "variable 'answer'"),
            "This call got no answer, so `answer` has no value. Both `try` and `except` must "
            "set it. The model cannot see `print`: under `except`, set `answer` to a `Message`.",
        ),
        Mistake(
            match_error_text("UnboundLocalError", "variable 'error'"),
            "`error` exists only under `except Exception as error`. Make the `Message` there.",
        ),
        Mistake(
            match_error_text("ConnectionError: The line is busy"),
            "This tool raised a `ConnectionError`, and it ended the run. You cannot know what a "
            "tool will raise, so catch every kind: `except Exception as error`.",
        ),
        Mistake(
            lambda case, outcome: re.search("argument 'id'|has no attribute 'id'", outcome.problem),
            "The call that you are answering is `request`. Give the message "
            "`tool_call_id=request.id`.",
        ),
        Mistake(
            lambda case, outcome: any(
                message["role"] not in ("assistant", "tool")
                for message in outcome.state["messages"][1:]
            ),
            'Your answer to a call has the wrong role. It must have the role "tool", which '
            "is the first argument of `Message`.",
        ),
    ],
    hints=[
        "Only one line can fail: the one with `run_call`. Put that line alone inside `try`.",
        "Under `except`, set `answer` to a `Message` of your own. Leave the `add_messages` line "
        "below both parts, so that it runs either way.",
        'Under `except`: `answer = Message("tool", f"Error: {error}", tool_call_id=request.id)`.',
    ],
    praise="A failure is now one more thing that the model can read and act on.",
)

EXERCISES = [write_a_tool, survive_errors, ask_first]
