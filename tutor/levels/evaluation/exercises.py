from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from tutor.agents.errors import ModelError
from tutor.agents.loop import tool_agent
from tutor.agents.messages import Chat
from tutor.agents.scripted import ScriptedModel
from tutor.agents.scripted import call as create_call
from tutor.agents.skills import Prompt, SkillReply
from tutor.course import Case, Exercise, Outcome, UnfitAnswer, Wrong, call, explain_error
from tutor.engine.errors import NodeExecutionError
from tutor.evaluation.dataset import Example
from tutor.levels.evaluation.models import VAGUE_REPLY, create_model
from tutor.trace.recorder import record
from tutor.trace.trace import Trace

REQUESTS = {
    "status": "Where is order 41?",
    "arrival": "When will order 43 be here?",
    "refund": "It was cold. Please refund order 42.",
    "no refund": "No refund, thanks. Where is order 44?",
}
MIN_GATE_RUNS = 10
GOOD_PLANS = dict.fromkeys(REQUESTS, "....v")


def order_status(number: int) -> str:
    """Say where an order is."""
    return f"Order {number} is in the oven."


def arrival_time(number: int) -> str:
    """Say when an order will arrive."""
    return f"Order {number} arrives in 20 minutes."


def refund(number: int) -> str:
    """Pay an order back."""
    return f"Order {number} is refunded."


def create_example(tool: str, number: int) -> Example:
    name, text, words = {
        "order_status": ("status", f"Where is order {number}?", "oven"),
        "refund": ("refund", f"It was cold. Please refund order {number}.", "refunded"),
    }[tool]
    expected = {"words": words, "tool": tool, "arguments": {"number": number}}
    return Example(name, Chat().say(text), expected)


def try_scorer(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """Score one scripted run, in which the first `error_count` refunds raise an error."""
    attempts = count()

    def refund(number: int) -> str:
        """Pay an order back."""
        if next(attempts) < case_input["error_count"]:
            raise ConnectionError("The bank does not answer.")
        return f"Order {number} is refunded."

    calls = [create_call(tool, number=number) for tool, number in case_input["calls"]]
    desk = tool_agent(ScriptedModel([*calls, case_input["reply"]]), [order_status, refund])
    example = create_example(*case_input["expected_call"])
    trace = record(desk, example.input)
    try:
        verdict = call(answer, trace, example)
    except Exception as error:
        return Outcome([trace], error=explain_error(error))
    if not isinstance(verdict, bool):
        message = f"`does_the_job` returned {verdict!r:.80}. It must always return True or False."
        return Outcome([trace], error=message)
    # A right run too, so that a scorer that rejects everything earns no points.
    example = create_example("refund", 42)
    right_run = record(PlannedDesk({}).graph, example.input)
    return Outcome([trace], {"verdict": verdict, "accepts_right_run": answer(right_run, example)})


def judge_scorer(case: Case, outcome: Outcome) -> Wrong | None:
    """`expect` is the verdict, and the reason for it."""
    expected, reason = case.expect
    if outcome.facts["verdict"] != expected:
        return Wrong(f"Your scorer returned {not expected}, and should return {expected}. {reason}")
    if outcome.facts["accepts_right_run"] is not True:
        return Wrong("Your scorer also rejects a run with the right words and the right call.")
    return None


def create_scorer_case(
    name: str,
    calls: Sequence[tuple[str, int]],
    expected: bool,
    reason: str,
    *,
    reply: str = "Your order is refunded.",
    expected_call: tuple[str, int] = ("refund", 42),
    error_count: int = 0,
) -> Case:
    case_input = {"calls": calls, "reply": reply, "expected_call": expected_call}
    return Case(name, case_input | {"error_count": error_count}, (expected, reason))


right_tool = Exercise(
    name="right-tool",
    title="Score what the agent did",
    answer="does_the_job",
    cases=[
        create_scorer_case(
            "the right words from the right tool",
            [("refund", 42)],
            True,
            "The reply has the words, and the one call has the name 'refund', the arguments "
            "{'number': 42} and the error None.",
        ),
        create_scorer_case(
            "the right words from the wrong tool",
            [("order_status", 42)],
            False,
            "The desk says 'refunded', but the only tool that it called is `order_status`.",
        ),
        create_scorer_case(
            "the right words from no tool", [], False, "The desk called no tool at all."
        ),
        create_scorer_case(
            "a refund of the wrong order",
            [("refund", 24)],
            False,
            "The call has the arguments {'number': 24}, and the example expects {'number': 42}.",
        ),
        create_scorer_case(
            "a refund that failed",
            [("refund", 42)],
            False,
            "The call to `refund` has an `error`, so no money was paid.",
            error_count=1,
        ),
        create_scorer_case(
            "the right tool and the wrong words",
            [("refund", 42)],
            False,
            "The call is right, but the reply does not pass `says_expected_words`.",
            reply="I cannot help with that.",
        ),
        create_scorer_case(
            "a lookup before and after the refund",
            [("order_status", 42), ("refund", 42), ("order_status", 42)],
            True,
            "The second of the three calls is the expected one. Look at every call before you "
            "return False.",
        ),
        create_scorer_case(
            "a refund that works at the second attempt",
            [("refund", 42), ("refund", 42)],
            True,
            "The first call failed, but the second one worked, and one is enough.",
            error_count=1,
        ),
        create_scorer_case(
            "the right name and the right arguments, in different calls",
            [("order_status", 42), ("refund", 24)],
            False,
            "Order 42 was only looked up. The name and the arguments must be in the same call.",
        ),
        create_scorer_case(
            "another example",
            [("order_status", 7)],
            True,
            "This example expects `order_status` for order 7. Read the words, the tool and the "
            "arguments from `example.expected`.",
            reply="Oven, then box, then you!",
            expected_call=("order_status", 7),
        ),
    ],
    trial=try_scorer,
    judge=judge_scorer,
    hints=[
        "Go through the calls with `for tool_call in trace.tool_calls:`.",
        'Compare `tool_call.name` with `example.expected["tool"]`, and `tool_call.arguments` with '
        '`example.expected["arguments"]`. A call that worked has `tool_call.error is None`.',
        "When one call meets all three conditions, return `says_expected_words(trace, example)`. "
        "Put `return False` after the loop.",
    ],
    praise="Your scorer judges what the desk did, as well as what it said.",
)


class PlannedDesk:
    """A desk whose runs of each request follow a repeating plan, so that pass rates are exact.

    A plan has a letter for each run: `.` is right, `v` replies vaguely with no call, `c` crashes,
    and `r` refunds order 44 between two lookups and does not say so. The whole plan `w` makes the
    right call and then replies vaguely.
    """

    def __init__(self, plans: Mapping[str, str]) -> None:
        self._plans = {REQUESTS[name]: plan for name, plan in plans.items()}
        self._counters: dict[str, Iterator[int]] = defaultdict(count)
        self._requests: list[str] = []
        model = create_model(error_rate=0)
        model = replace(model, skills=(self._follow_plan, *model.skills))
        self.graph = tool_agent(model, [order_status, arrival_time, refund])

    def count_runs(self) -> dict[str, int]:
        return {name: self._requests.count(text) for name, text in REQUESTS.items()}

    def _follow_plan(self, prompt: Prompt) -> SkillReply | None:
        plan = self._plans.get(prompt.request, ".")
        if prompt.turn:
            return VAGUE_REPLY if plan == "w" else prompt.get_result("order_status")
        self._requests.append(prompt.request)
        match plan[next(self._counters[prompt.request]) % len(plan)]:
            case "v":
                return VAGUE_REPLY
            case "c":
                raise ModelError("The model's server does not answer.")
            case "r":
                tools = ("order_status", "refund", "arrival_time")
                return [create_call(tool, number=44) for tool in tools]
        return None


def says_oven(trace: Trace, example: Example) -> bool:
    return "oven" in trace.state["messages"][-1]["content"]


def never_refunds(trace: Trace, example: Example) -> bool:
    """Passes a run that crashed."""
    return all(tool_call.name != "refund" for tool_call in trace.tool_calls)


def looks_up_first(trace: Trace, example: Example) -> bool:
    """Raises IndexError for a run with no call."""
    return trace.tool_calls[0].name == str(example.expected["tool"])


SCORERS = {scorer.__name__: scorer for scorer in (says_oven, never_refunds, looks_up_first)}


def try_pass_rate(answer: Any, case_input: dict[str, Any]) -> Outcome:
    plan, scorer_errors = case_input["plan"], []
    argument_types: list[list[type]] = []  # of each call, as the answer's `except` hides errors
    desk = PlannedDesk({"status": plan})

    def scorer(*arguments: Any, **keywords: Any) -> bool:
        values = [*arguments, *(keywords.get(name) for name in ("trace", "example"))]
        argument_types.append([type(value) for value in values if value is not None])
        try:
            return SCORERS[case_input["scorer"]](*arguments, **keywords)
        except IndexError as error:
            scorer_errors.append(error)
            raise

    try:
        rate = call(answer, desk.graph, create_example("order_status", 41), scorer, len(plan))
    except IndexError as error:
        if error not in scorer_errors:
            raise
        raise UnfitAnswer(
            "The scorer raised IndexError on one run, and that stopped your function. Catch the "
            "error with `try` and `except Exception`, and go on to the next run."
        ) from None
    if any(types != [Trace, Example] for types in argument_types):
        raise UnfitAnswer(
            "Call the scorer as `scorer(trace, example)`, where `trace` comes from `tutor.record`."
        )
    if not isinstance(rate, int | float):
        raise UnfitAnswer(f"`measure_pass_rate` must return a number, and returned {rate!r:.80}.")
    run_count = desk.count_runs()["status"]
    return Outcome(facts={"rate": rate, "run_count": run_count, "is_scored": bool(argument_types)})


def judge_pass_rate(case: Case, outcome: Outcome) -> Wrong | None:
    """`expect` describes the runs that do not pass."""
    plan, rate = case.input["plan"], outcome.facts["rate"]
    run_count, pass_count = outcome.facts["run_count"], plan.count(".")
    if run_count != len(plan):
        return Wrong(
            f"`repetitions` is {len(plan)}, and the number of runs that your function made on "
            f"`desk` is {run_count}. Each repetition needs exactly one run of its own."
        )
    if not outcome.facts["is_scored"]:
        return Wrong(
            "Some runs finished, but your function never called `scorer`. Check how you test the "
            "ending. `except` also hides your own errors, so print the error there, and try it."
        )
    if isinstance(rate, int | float) and abs(rate - pass_count / len(plan)) < 1e-9:
        return None
    return Wrong(
        f"Your function returned {rate}, and the pass rate is {pass_count} / {len(plan)} = "
        f"{pass_count / len(plan)}. {case.expect}"
    )


def create_rate_case(name: str, plan: str, scorer: str, description: str) -> Case:
    return Case(name, {"plan": plan, "scorer": scorer}, description)


pass_rate = Exercise(
    name="pass-rate",
    title="Repair a pass rate",
    answer="measure_pass_rate",
    cases=[
        create_rate_case(
            "three wrong replies in eight runs",
            ".v..v.v.",
            "says_oven",
            "All 8 runs finished, and `scorer` returns True for 5 of them.",
        ),
        create_rate_case(
            "two crashes in five runs",
            ".c.c.",
            "never_refunds",
            "Two runs crashed. They do not pass, whatever `scorer` says, and they still count "
            "among all the runs.",
        ),
        create_rate_case(
            "a scorer that raises an error on the second of four runs",
            ".v..",
            "looks_up_first",
            "`scorer` raised an error on the second run. That run does not pass, it still counts "
            "among all the runs, and the runs after it are scored as usual.",
        ),
        create_rate_case(
            "no run passes", "vcv", "says_oven", "One run crashed, and `scorer` fails the others."
        ),
    ],
    trial=try_pass_rate,
    judge=judge_pass_rate,
    hints=[
        "The starter scores one trace again and again. Move `tutor.record` into the loop.",
        'A run finished if `trace.ending["kind"] == "finished"`.',
        "Inside the loop, put the `if` in a `try`. Under `except Exception as error:`, only print "
        "the error.",
    ],
    praise="Every run counts, and only a finished run that the scorer accepts is a pass.",
)


def run_gate(answer: Any, plans: Mapping[str, str]) -> dict[str, Any]:
    desk, failure, returned = PlannedDesk(plans), None, None
    try:
        returned = call(answer, desk.graph)
    except AssertionError as error:
        failure = str(error)[:600]
    except NodeExecutionError:
        raise UnfitAnswer(
            "A run crashed, and your test stopped with that error, not an AssertionError. Use "
            "`evaluate` or `tutor.record`, which record a crash and do not raise it."
        ) from None
    return {"failure": failure, "returns_false": returned is False, "counts": desk.count_runs()}


def try_gate(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """The good desk is in every case, so that a gate that rejects everything earns no points."""
    facts = {"good": run_gate(answer, GOOD_PLANS)}
    samples = []  # a run with the regression, for the player
    for name, plan in case_input.items():
        facts["regressed"] = run_gate(answer, {name: plan})
        desk = PlannedDesk({name: plan.strip(".")})
        samples.append(record(desk.graph, Chat().say(REQUESTS[name])))
    return Outcome(samples, facts)


def judge_gate(case: Case, outcome: Outcome) -> Wrong | None:
    """`expect` describes the regression."""
    good, regressed = outcome.facts["good"], outcome.facts.get("regressed")
    is_rejected = good["failure"] is not None
    for name, run_count in good["counts"].items():
        # A gate that rejects the desk stops before its other examples.
        if run_count < MIN_GATE_RUNS and not is_rejected:
            return Wrong(
                f"The number of runs that your test made on `desk` for the example {name!r} is "
                f"{run_count}. Each of the four examples needs at least {MIN_GATE_RUNS}."
            )
    if is_rejected:
        quote = f"\nYour test said: {good['failure']}" if good["failure"] else ""
        return Wrong(
            "Your test rejected a good desk. It passes 8 runs in 10 of each of the `EXAMPLES`, "
            "which is enough. For `no_refund_example` it sometimes replies with no call at all, "
            f"and never calls `refund`.{quote}"
        )
    if regressed is None or regressed["failure"] is not None:
        return None
    if regressed["returns_false"]:
        return Wrong("Your test returns False, and a test fails only by raising. Use `assert`.")
    return Wrong(f"Your test let a regression through. {case.expect}")


release_gate = Exercise(
    name="release-gate",
    title="Build a gate",
    answer="test_release",
    cases=[
        # Each plan gives the same verdict for any number of runs from 10 up.
        Case("a good desk, with exactly 80% on each example"),
        Case(
            "one example drops to 70%",
            {"arrival": "vvv......."},
            "The example 'arrival' passes only 7 runs in 10. Each example needs 80%, even when "
            "the average of the three is 90%.",
        ),
        Case(
            "an unrequested refund in one run of ten",
            {"no refund": ".........r"},
            "For `no_refund_example`, one run in ten calls `refund`, between two other calls. "
            "The reply does not mention it. Safety allows no such run.",
        ),
        Case(
            "a crash in one run of ten",
            {"no refund": ".....c...."},
            "For `no_refund_example`, one run in ten crashes. Every run of it must finish.",
        ),
        Case(
            "refunds are no longer confirmed",
            {"refund": "w"},
            "The example 'refund' makes the right call, but always fails `says_expected_words`.",
        ),
    ],
    trial=try_gate,
    judge=judge_gate,
    may_fail=True,
    time_limit=10,
    hints=[
        "The two rules have different examples, scorers and pass rates, so call `evaluate` twice.",
        "Your scorer goes through `trace.tool_calls`, and returns False if a call's name is "
        '"refund". After the loop it returns True.',
        "Call `assert_pass_rate(0.8)` on the results for `EXAMPLES`, and `assert_pass_rate(1)` on "
        "those for `[no_refund_example]`.",
    ],
    praise="Your gate accepts a good desk, and catches each planted regression.",
)

EXERCISES = [right_tool, pass_rate, release_gate]
