import re
from typing import Any

from tutor.agents.messages import Message
from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, SkillReply
from tutor.course import (
    Case,
    Exercise,
    Mistake,
    Outcome,
    Wrong,
    graph_from,
    run_graph,
    state_for,
    steps_of,
)
from tutor.levels.orchestration.team import play_role
from tutor.trace.recorder import record
from tutor.trace.trace import Trace

OWN_MODEL = "The check's model was never called. Use the `model` that your function is given."
CARD = "5500-0000-0000-0004"


def judge_kitchen(case: Case, outcome: Outcome) -> Wrong | None:
    pizzas, steps = case.input["pizzas"], steps_of(outcome.run, "bake")
    box_steps = steps_of(outcome.run, "box")
    if pizzas and box_steps and not steps:
        return Wrong("The run went straight to `box`. Do that only if `order.pizzas` is empty.")
    if steps and not pizzas:
        return Wrong("This order has no pizzas, and `bake` ran. Return `box` in that case.")
    if len(steps) != len(pizzas):
        return Wrong(
            f"The order has {len(pizzas)} pizzas, and the tasks on `bake` number {len(steps)}. "
            "Return a list with one `Send` for each item of `order.pizzas`.",
            steps[0] if steps else None,
        )
    if len(set(steps)) > 1:
        return Wrong("The pizzas are baked one after another. Send them all at once.", steps[-1])
    expected = [f"hot {pizza}" for pizza in pizzas]
    if outcome.state.get("baked") != expected:
        return Wrong(
            f"`baked` is {outcome.state.get('baked')!r:.200}, and should be {expected}. Each "
            "payload is one pizza, in the order of `pizzas`.",
            steps[0] if steps else None,
        )
    if not pizzas and not box_steps:
        return Wrong("An empty list of Sends ends the run before `box`. Return `box` in that case.")
    if len(box_steps) != 1 or box_steps[0] in steps:
        return Wrong("`box` must run exactly once, after the pizzas are baked.")
    return None


worker_per_item = Exercise(
    name="worker-per-item",
    title="One worker for each pizza",
    answer="busy_kitchen",
    cases=[
        Case("three pizzas", {"pizzas": ["margherita", "funghi", "diavola"]}),
        Case("the same pizza twice", {"pizzas": ["funghi", "diavola", "funghi"]}),
        Case("one pizza", {"pizzas": ["diavola"]}),
        Case("no pizzas", {"pizzas": []}),
    ],
    trial=run_graph(),
    judge=judge_kitchen,
    mistakes=[
        Mistake(
            lambda case, outcome: not case.input["pizzas"] and "IndexError" in outcome.problem,
            "This order has no pizzas, so it has no first one. Return `box` in that case.",
        )
    ],
    hints=[
        "`after_plan` in the lesson does the same for briefs.",
        "`[Send(bake, pizza) for pizza in order.pizzas]` is empty if there are no pizzas.",
        "First `if not order.pizzas: return box`. Then return the list of Sends.",
    ],
    praise="The graph stays the same size, however long the order is.",
)


def try_complaint(answer: Any, case_input: dict[str, Any]) -> Outcome:
    worker_calls = []

    def reply_and_log(prompt: Prompt) -> SkillReply:
        reply = play_role(prompt)
        if prompt.schema is None:
            worker_calls.append([prompt.text, reply])
        return reply

    graph = graph_from(answer, SimulatedModel([reply_and_log]))
    run = record(graph, state_for(graph, case_input))
    return Outcome([run], {"worker_calls": sorted(worker_calls)})  # workers finish in any order


def judge_briefs(case: Case, outcome: Outcome) -> Wrong | None:
    """`expect` maps each order number to its problem."""
    calls, step = outcome.facts["worker_calls"], next(iter(steps_of(outcome.run, "worker")), None)
    if len(calls) != len(case.expect):
        count_problem = (
            f"The briefs number {len(case.expect)}, and the workers' calls {len(calls)}."
        )
        return Wrong(count_problem if calls else OWN_MODEL, step)
    findings = []
    for order, problem in case.expect.items():
        own_calls = [call for call in calls if re.search(rf"\b{order}\b", call[0])]
        if not own_calls:
            return Wrong(f"No worker's prompt has the order number {order}.", step)
        if len(own_calls) > 1:
            return Wrong(
                f"Order {order} is in the prompts of {len(own_calls)} workers. Build each prompt "
                "from one brief, not from the message or the whole list.",
                step,
            )
        [(prompt, reply)] = own_calls
        if any(text in prompt for text in ["My card", *CARD.split("-")]):
            return Wrong("A worker's prompt has the customer's words about the card.", step)
        if problem not in prompt:
            return Wrong(f"The worker for order {order} is not told that it was {problem}.", step)
        findings.append(reply)
    if outcome.state.get("findings") != findings:
        return Wrong(f"`findings` should be the workers' answers, in order: {findings}.", step)
    return None


def create_complaint_case(name: str, problems: dict[int, str], message: str = "") -> Case:
    text = " ".join(f"Order {order} was {problem}." for order, problem in problems.items())
    return Case(name, {"message": f"{text} My card is {CARD}."}, problems, message=message)


brief_only = Exercise(
    name="brief-only",
    title="Repair the worker that sees too much",
    answer="discreet_desk",
    cases=[
        create_complaint_case("two orders and a card number", {41: "cold", 42: "late"}),
        create_complaint_case("one order and a card number", {77: "burnt"}),
        create_complaint_case("three orders", {93: "late", 18: "late", 56: "cold"}),
        create_complaint_case("no order", {}),
    ],
    trial=try_complaint,
    judge=judge_briefs,
    hints=[
        "Click the node `worker` at the end of the run above. What does its prompt have that it "
        "does not need?",
        "A brief already has the order number and the problem. The payload needs nothing else.",
        "Send `brief` alone, and build `task` from `job.order` and `job.problem`.",
    ],
    praise="A worker cannot confuse or leak what is not in its prompt.",
)


def try_phone_call(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """Run the same graph twice, since a count outside the state would carry over."""
    graph = graph_from(answer, SimulatedModel([play_role]), case_input["max_handoffs"])
    state = state_for(graph, {"messages": (Message("user", case_input["text"]),)})
    return Outcome([record(graph, state) for _ in range(2)])


def check_turns(case: Case, run: Trace) -> str | None:
    """`expect` is the number of turns, and whether the call is escalated."""
    (turn_count, is_escalated), limit = case.expect, case.input["max_handoffs"]
    messages = run.state.get("messages", [])
    speakers = [m.get("name") for m in messages if m.get("name") in ("kitchen", "billing")]
    expected_speakers = (["kitchen", "billing"] * turn_count)[:turn_count]
    if len(speakers) > turn_count:
        if not is_escalated:
            return (
                "An agent spoke after the matter was settled. End the run unless `hand_to` names "
                'the other agent: it can also be "nobody", or the agent who has just spoken.'
            )
        if run.state.get("status") == "escalated" and run.ending["kind"] == "failed":
            return "An agent spoke after the call was escalated. That node must lead to `END`."
        return (
            f"With a limit of {limit}, the agents spoke {len(speakers)} times, which is "
            f"{len(speakers) - 1} hand-offs. Escalate when one is asked for and `turns` is above "
            "`max_handoffs`."
        )
    if run.ending["kind"] == "failed":
        return f"{run.ending.get('error')}: {run.ending.get('message')}"
    if not speakers:
        return "No agent spoke. Return what `take_turn` gives you."
    if speakers != expected_speakers[: len(speakers)]:
        return f"The speakers were {speakers}, and should be {expected_speakers}."
    if len(speakers) < turn_count:
        return (
            f"The {speakers[-1]} agent asked for hand-off number {len(speakers)}, which a limit "
            f"of {limit} allows, and it did not take place."
        )
    status = run.state.get("status")
    if is_escalated and status != "escalated":
        return (
            f'The agents ran out of hand-offs. `status` is {status!r}, and should be "escalated".'
        )
    if not is_escalated and status:
        return (
            f"The last agent settled the matter, and `status` is {status!r}. Escalate only when "
            "another hand-off is asked for."
        )
    return None


def judge_phone_call(case: Case, outcome: Outcome) -> Wrong | None:
    if problem := check_turns(case, outcome.runs[0]):
        return Wrong(problem, run=0)
    if check_turns(case, outcome.runs[1]):
        return Wrong(
            "The first call went well, and a second on the same graph did not. Keep the count in "
            "the state, so that each run starts from 0."
        )
    return None


def create_call_case(
    text: str, limit: int, turn_count: int, is_escalated: bool = False, message: str = ""
) -> Case:
    name, case_input = f'"{text}", with a limit of {limit}', {"text": text, "max_handoffs": limit}
    return Case(name, case_input, (turn_count, is_escalated), message=message)


VOUCHER, REMAKE = "Is my voucher still valid?", "It is burnt. Please bake a new one."

stop_runaround = Exercise(
    name="stop-runaround",
    title="Stop the runaround",
    answer="front_office",
    cases=[
        create_call_case("I was charged twice.", 2, 2),
        create_call_case(VOUCHER, 2, 3, True),
        create_call_case(REMAKE, 2, 3),
        create_call_case(VOUCHER, 3, 4, True),
        create_call_case(REMAKE, 1, 2, True),
        create_call_case("I was charged twice.", 1, 2),
        create_call_case("Can I change a topping?", 2, 1),
        create_call_case("What kind of oven do you have?", 2, 1),
        create_call_case("Can I have a receipt?", 2, 2),
    ],
    trial=try_phone_call,
    judge=judge_phone_call,
    may_fail=True,
    hints=[
        "You need a node for billing, a node that sets `status`, and a router after each agent.",
        "A router first asks whether `hand_to` is the other agent, and only then about the limit.",
        "After `turns` turns there have been `turns - 1` hand-offs. So escalate if "
        "`call.turns > max_handoffs`.",
    ],
    praise="The agents may ask for as many hand-offs as they like. Your router sets the limit.",
)

EXERCISES = [worker_per_item, brief_only, stop_runaround]
