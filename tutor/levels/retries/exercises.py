from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tutor.course import (
    Case,
    Exercise,
    Expect,
    Mistake,
    Outcome,
    Wrong,
    as_expected,
    graph_from,
    run_graph,
    state_for,
    steps_of,
)
from tutor.levels.diagnostics import (
    check_node_names,
    diagnose_run_past,
    match_error_text,
    match_sole_finding,
)
from tutor.levels.retries.kitchen import Kitchen
from tutor.trace.recorder import record

GREETING, QUESTION, DONE = "Welcome to the pizza shop.", "What can I get you?", "that's all"


def run_against_server(answer: Any, statuses: list[int]) -> Outcome:
    """Each case starts its own server, which records the requests that arrive."""
    graph, kitchen = graph_from(answer), Kitchen()
    try:
        run = record(graph, state_for(graph, {"url": kitchen.url(*statuses)}))
        return Outcome([run], {"sent_statuses": kitchen.sent_statuses})
    finally:
        kitchen.stop()


@dataclass(frozen=True)
class RetryJudge:
    """Judges a graph that repeats a request until it succeeds or `max_count` is reached."""

    request_node: str
    max_count: int
    is_success: Callable[[int], bool]
    rule: str
    success: tuple[str, str]  # the last node, and its reply
    failure: tuple[str, str]

    def __call__(self, case: Case, outcome: Outcome) -> Wrong | None:
        statuses = (case.input + case.input[-1:] * self.max_count)[: self.max_count]
        success_attempt = next(
            (attempt for attempt, status in enumerate(statuses, 1) if self.is_success(status)), None
        )
        if wrong := self._check_request_count(outcome, success_attempt):
            return wrong
        node, reply = self.success if success_attempt else self.failure
        other_node, _ = self.failure if success_attempt else self.success
        status = outcome.facts["sent_statuses"][-1]
        if steps := steps_of(outcome.run, other_node):
            return Wrong(
                f"`{other_node}` ran, though the last status was {status}. {self.rule}", steps[0]
            )
        if wrong := check_node_names(outcome.run, [node]):
            return wrong
        if (last_node := outcome.path[-1]) != node:
            advice = self.rule if success_attempt else "The Loop node's `then=` must lead to it."
            return Wrong(f"The run ended at `{last_node}`, and should end at `{node}`. {advice}")
        if not success_attempt and not _is_loop_exhausted(outcome):
            return Wrong("The calls are right, but no Loop node ran out. Let `graph.loop` count.")
        return as_expected(Case(case.name, expect=Expect(fields={"reply": reply})), outcome)

    def _check_request_count(self, outcome: Outcome, success_attempt: int | None) -> Wrong | None:
        statuses, expected_count = outcome.facts["sent_statuses"], success_attempt or self.max_count
        if not statuses:
            return Wrong("The server got no call. Keep the node that uses `call_server`.")
        if len(steps_of(outcome.run, self.request_node)) != len(statuses):
            return Wrong(
                f"A node named `{self.request_node}` must make the calls, one call in each pass. "
                "Leave the repeating to the Loop node."
            )
        if len(statuses) == expected_count:
            return None
        if success_attempt and len(statuses) > success_attempt:
            status = statuses[success_attempt - 1]
            return Wrong(f"Your desk called again after status {status}. {self.rule}")
        if len(statuses) < expected_count and not _is_loop_exhausted(outcome):
            return Wrong(f"Your desk did not try again after status {statuses[-1]}. {self.rule}")
        advice = "`max_count` is the number of passes in all, the first one included."
        if any(
            node.get("max_count") == self.max_count for node in outcome.run.data["graph"]["nodes"]
        ):
            advice = f"`{self.request_node}` must run once before each visit to the Loop node."
        return Wrong(
            f"Your desk gave up after call {len(statuses)}, and may make exactly "
            f"{self.max_count}. {advice}"
        )


def _is_loop_exhausted(outcome: Outcome) -> bool:
    return any(visit.get("exhausted") for s in outcome.run.data["steps"] for visit in s["visits"])


def diagnose_missing_then(node: str) -> Mistake:
    return Mistake(
        match_sole_finding("unreachable_node", node),
        f"Nothing leads to `{node}`. It is where the Loop node goes when its passes are used up, "
        f'so `graph.loop(...)` needs `then="{node}"`.',
    )


poll = Exercise(
    name="poll",
    title="Wait for the oven",
    answer="oven_watch",
    cases=[
        Case("the pizza is never ready", [202]),
        Case("it is ready at the eighth look", [202] * 7 + [200]),
        Case("it is ready at the first look", [200]),
    ],
    trial=run_against_server,
    judge=RetryJudge(
        request_node="look",
        max_count=8,
        is_success=lambda status: status == 200,
        rule="202 means look again, and 200 means `serve`.",
        success=("serve", "Your pizza is ready."),
        failure=("apologise", "Sorry, your pizza is taking longer than usual."),
    ),
    mistakes=[
        diagnose_missing_then("apologise"),
        *map(diagnose_run_past, ["serve", "apologise"]),
    ],
    hints=[
        "The Loop node has two settings that the starter leaves out. The table above lists them.",
        "Make the node `apologise` above the `graph.loop` line, so that the Loop can name it. It "
        "needs an edge to `END`.",
        'Write `graph.loop("again", back_to=look, max_count=8, then=apologise)`.',
    ],
    praise="Eight looks, and then an honest answer. A real desk would wait a while between looks.",
)


def make_conversation_case(name: str, *replies: str, message: str = "") -> Case:
    """The expected history has at most five replies, which is the default `max_count`."""
    read_replies = replies[: min(replies.index(DONE) + 1, 5)]
    history = [GREETING, *(line for reply in read_replies for line in (QUESTION, reply))]
    expect = Expect(visits={"listen": len(read_replies)}, fields={"history": history})
    return Case(name, {"replies": list(replies)}, expect, message=message)


def make_lost_lines_predicate(node: str) -> Callable[[Case, Outcome], bool]:
    def has_lost_lines(case: Case, outcome: Outcome) -> bool:
        histories = [state["history"] for state in outcome.run.states()]
        pairs = ((histories[step - 1], histories[step]) for step in steps_of(outcome.run, node))
        return any(not all(line in after for line in before) for before, after in pairs)

    return has_lost_lines


keep_history = Exercise(
    name="keep-history",
    title="Repair the desk that forgets",
    answer="order_taker",
    cases=[
        make_conversation_case("a pizza and a cola", "a margherita", "a cola", DONE),
        make_conversation_case("nothing after all", DONE),
        make_conversation_case(
            "a very long order", "one", "two", "three", "four", "five", "six", DONE
        ),
    ],
    trial=run_graph(),
    judge=as_expected,
    mistakes=[
        Mistake(
            match_error_text("can only concatenate tuple"),
            "Only a tuple can be added to a tuple. A tuple of one needs its comma: `(reply,)`.",
        ),
        Mistake(
            make_lost_lines_predicate("listen"),
            "`listen` throws the earlier lines away. Add the reply to the end of `talk.history`, "
            "as `ask` does with its question.",
        ),
        Mistake(
            make_lost_lines_predicate("greet"),
            "Each pass starts at `greet`, which begins a new history. Go back to a later node.",
        ),
        Mistake(
            lambda case, outcome: outcome.state["history"].count(GREETING) > 1,
            "The customer is greeted on every pass. The Loop should go back to the node after "
            "`greet`.",
        ),
        Mistake(
            lambda case, outcome: outcome.path.count("ask") < outcome.path.count("listen"),
            "The desk listens again without asking again. Each pass must start with the question.",
        ),
        Mistake(
            lambda case, outcome: (
                not outcome.problem
                and len(case.input["replies"]) > 5
                and outcome.path.count("listen") != 5
            ),
            "A customer who keeps ordering must be asked exactly 5 times. That is what a Loop "
            "node does with no `max_count`.",
        ),
    ],
    hints=[
        "Step through the run, and watch `history`. Which two nodes make it shorter?",
        "Compare `hear_reply` with `ask_for_more`. Then ask which nodes belong in every pass.",
        "Use `history=talk.history + (reply,)` in `hear_reply`, and `back_to=ask` in the Loop.",
    ],
    praise="The history grows with every pass. A chat model remembers in just this way.",
)

retry = Exercise(
    name="retry",
    title="Book a driver",
    answer="driver_desk",
    cases=[
        Case("the server always says 503", [503]),
        Case("503, 500 and then 200", [503, 500, 200]),
        Case("400 and then 201", [400, 201]),
        Case("200 at once", [200]),
    ],
    trial=run_against_server,
    judge=RetryJudge(
        request_node="call",
        max_count=3,
        is_success=lambda status: status < 400,
        rule="A status of 400 or more goes to the Loop node, and anything lower to `confirm`.",
        success=("confirm", "Your driver is booked."),
        failure=("handle_error", "Sorry, we cannot reach a driver."),
    ),
    mistakes=[
        diagnose_missing_then("handle_error"),
        *map(diagnose_run_past, ["confirm", "handle_error"]),
        Mistake(
            lambda case, outcome: (
                outcome.problem.startswith("MaxIterationsExceededError")
                and {*outcome.path} == {"call"}
            ),
            "The calls went on until the step limit stopped them. After a failed call the "
            "router must return the Loop node: only that node counts the passes.",
        ),
    ],
    hints=[
        "You need two more nodes, `handle_error` and the Loop, and a router after `call`.",
        "The router returns the Loop node or `confirm`. Take away the edge `call >> confirm`.",
        'Use `graph.loop("retry", back_to=call, max_count=3, then=handle_error)`, and go there '
        "when `order.status >= 400`. Both last nodes need `>> END`.",
    ],
    praise="One failed call no longer loses the booking, and the desk never retries for ever.",
)

EXERCISES = [poll, keep_history, retry]
