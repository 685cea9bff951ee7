from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tutor.course import (
    Case,
    Exercise,
    Expect,
    Mistake,
    Outcome,
    UnfitAnswer,
    Wrong,
    as_expected,
    call,
    explain_error,
    run_graph,
    state_for,
)
from tutor.engine.graph.builder import StateGraph
from tutor.engine.graph.handles import END, START
from tutor.levels.diagnostics import match_error_text
from tutor.trace.recorder import record

from .homework import homework_helper
from .trip import trip_planner


def judge_subgraph(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := as_expected(case, outcome):
        return wrong
    if "inner" not in outcome.run.data["steps"][0]["visits"][0]:
        return Wrong(
            "The reply is right, but `answer` is an ordinary function, so the diagram cannot show "
            "what is inside. Give `graph.node` the compiled graph itself.",
            1,
        )
    return None


def make_signing_case(customer: str) -> Case:
    expect = Expect(path=["answer", "sign"], contains={"reply": f"Sorry {customer}. Your pizzeria"})
    return Case(f"{customer}'s ticket", {"customer": customer, "message": "Late again!"}, expect)


subgraph = Exercise(
    name="subgraph",
    title="Warm up with a subgraph",
    answer="signing_desk",
    cases=[make_signing_case("Ana"), make_signing_case("Ben")],
    trial=run_graph(),
    judge=judge_subgraph,
    mistakes=[
        Mistake(
            match_error_text("careful_writer() takes 0 positional"),
            "`careful_writer` is the function that builds the graph. The node needs the graph "
            "that it builds, so call it: `careful_writer()`.",
        ),
    ],
    hints=[
        "Look at how `small_desk` makes its node `answer`.",
        "Put `careful_writer()`, with its parentheses, instead of `write_reply`.",
    ],
    praise="A whole loop now sits in one node, and the edges around it did not change.",
)

# For each writer: the template of its final reply, and its number of drafts.
VALID_WRITERS = {
    "needs one draft": ("Sorry {name}, it is on its way.", 1),
    "needs two drafts": ("Hello {name}. Sorry, it is on its way.", 2),
    "needs three drafts": ("Dear {name}: Sorry for the wait!", 3),
}


def build_writer(ticket_class: type, text: str, draft_count: int) -> Any:
    def write(ticket: Any) -> Any:
        return replace(ticket, reply=text.format(name=ticket.customer), attempts=draft_count)

    graph: StateGraph[Any] = StateGraph(ticket_class)
    START >> graph.node(write) >> END
    return graph.compile()


def run_examine_trial(answer: Any, case_input: Mapping[str, Any]) -> Outcome:
    """The writers use the notebook's `Ticket`, because the answer creates its own tickets.

    There is one run for each of VALID_WRITERS, and a last one for the case's broken writer.
    """
    ticket_class = getattr(answer, "__globals__", {}).get("Ticket")
    if ticket_class is None:
        raise UnfitAnswer("The check needs a function, and the `Ticket` of the lesson above.")
    runs, rejections = [], []
    for template, draft_count in [*VALID_WRITERS.values(), case_input["writer"]]:
        writer = build_writer(ticket_class, template, draft_count)
        runs.append(record(writer, state_for(writer, {"customer": "Ben", "message": "Hello?"})))
        try:
            call(answer, writer)
        except AssertionError:
            rejections.append(True)
        except Exception as error:
            return Outcome(runs, error=explain_error(error))
        else:
            rejections.append(False)
    return Outcome(runs, {"rejections": rejections})


def judge_examine(case: Case, outcome: Outcome) -> Wrong | None:
    *valid_rejections, is_broken_writer_rejected = outcome.facts["rejections"]
    for index, (name, is_rejected) in enumerate(zip(VALID_WRITERS, valid_rejections, strict=True)):
        if is_rejected:
            reply = outcome.runs[index].state["reply"]
            return Wrong(
                f"Your test fails a good writer, which {name} and replies {reply!r} to Ben. Each "
                "`assert` must hold for any writer that keeps the three promises.",
                run=index,
            )
    if not is_broken_writer_rejected:
        return Wrong(f"Your test raised no `AssertionError` for {case.name}. {case.expect}")
    return None


sharp_test = Exercise(
    name="sharp-test",
    title="Repair a test that tests too little",
    answer="examine",
    cases=[
        Case(
            "a writer that never says sorry",
            {"writer": ["Hello {name}, it is on its way.", 2]},
            'It needs an `assert` that "Sorry" is in the reply of the parameter `writer`.',
        ),
        Case(
            "a writer that leaves out the name",
            {"writer": ["Sorry, it is on its way.", 2]},
            "It needs an `assert` that the customer's name is in the reply.",
        ),
        Case(
            "a writer that needs four drafts",
            {"writer": ["Sorry {name}, it is on its way.", 4]},
            "It needs an `assert` that `attempts` is 3 or less.",
        ),
        Case(
            "a writer that needs nine drafts",
            {"writer": ["Sorry {name}, it is on its way.", 9]},
            "Any number above 3 breaks the promise, so assert that `attempts` is `<= 3`.",
        ),
        Case(
            "a writer that calls everybody Ana",
            {"writer": ["Sorry Ana, it is on its way.", 2]},
            "Try it on a customer with another name.",
        ),
    ],
    trial=run_examine_trial,
    judge=judge_examine,
    hints=[
        "Write one `assert` for each promise. `in` tells you whether a text contains another.",
        "If your only customer is Ana, a writer that calls everybody Ana looks perfect.",
        'Make the ticket for Ben. Assert `"Sorry" in result.state.reply`, the same for "Ben", and '
        "`result.state.attempts <= 3`.",
    ],
    praise="Your test catches every broken writer, and lets the good ones through.",
)

EXERCISES = [subgraph, sharp_test, trip_planner, homework_helper]
