from dataclasses import replace
from typing import Any, get_type_hints

lazy from langgraph.types import Command  # so that the course loads without LangGraph

from tutor import Trace, record
from tutor.course import (
    Case,
    Exercise,
    Expect,
    Mistake,
    Outcome,
    UnfitAnswer,
    Wrong,
    as_expected,
    graph_from,
)
from tutor.levels.diagnostics import diagnose_run_past, match_error_text
from tutor.levels.loops.exercises import HAND_OVER_NAMES, judge_hand_over
from tutor.trace.topology import is_langgraph

# LangGraph's default limit would let an infinite loop run thousands of steps.
CONFIG = {"recursion_limit": 25, "configurable": {"thread_id": "check"}}


def build_langgraph(answer: Any, *arguments: Any) -> Any:
    graph = graph_from(answer, *arguments)
    if not is_langgraph(graph):
        raise UnfitAnswer(
            "This graph is built with our engine. Use LangGraph's `StateGraph`: run this "
            "notebook's first cell again if you have imported ours since."
        )
    return graph


API_MISTAKES = [
    Mistake(
        match_error_text("unsupported operand type(s) for >>"),
        'LangGraph has no `>>`. Add each edge by name: `graph.add_edge("source", "target")`.',
    ),
    Mistake(
        match_error_text("'dict' object has no attribute"),
        'The state is a dict here. Read a field with square brackets, as in `ticket["problem"]`.',
    ),
    Mistake(
        match_error_text("replace() should be called on dataclass"),
        "`replace` is for dataclasses. A LangGraph node returns a dict of what it changes, such "
        'as `{"reply": "Hi"}`.',
    ),
    Mistake(
        match_error_text("'StateGraph' object has no attribute"),
        "LangGraph's methods are named `add_node`, `add_edge` and `add_conditional_edges`, the "
        "last with an s.",
    ),
    Mistake(
        match_error_text("unexpected keyword argument 'targets'"),
        "LangGraph has no `targets=`. Give `add_conditional_edges` the list alone, after the "
        "router.",
    ),
]


def run_lookup_trial(answer: Any, case_input: dict[str, Any]) -> Outcome:
    graph = build_langgraph(answer)
    annotation = get_type_hints(graph.builder.state_schema, include_extras=True).get("facts")
    return Outcome(
        [record(graph, case_input, CONFIG)], {"has_reducer": "Annotated" in repr(annotation)}
    )


def judge_facts(case: Case, outcome: Outcome) -> Wrong | None:
    if not any({"kitchen", "driver"} <= set(step) for step in outcome.run.steps):
        return Wrong(
            "`kitchen` and `driver` must run in the same step. Keep both edges from START."
        )
    facts = outcome.state["facts"]
    if not isinstance(facts, list) or not all(isinstance(fact, str) for fact in facts):
        return Wrong(f"`facts` ends as {facts!r:.200}. It must be one flat list of texts.")
    new_facts = [f"Order {case.input['order']} is baked", "Marco is on the way"]
    for fact in case.input["facts"] + new_facts:
        if fact not in facts:
            return Wrong(f"{fact!r} is lost. A reducer must keep the old items and add the new.")
        if facts.count(fact) > 1:
            return Wrong(
                f"{fact!r} is there {facts.count(fact)} times. The reducer keeps the old facts "
                "already, so a node returns only its new one."
            )
    if not outcome.facts["has_reducer"]:
        return Wrong("The facts are right, but `facts` has no reducer. Declare one in the class.")
    return None


add_a_reducer = Exercise(
    name="add-a-reducer",
    title="Add a reducer",
    answer="lookup_desk",
    cases=[
        Case("order 42, with one fact known", {"order": 42, "facts": ["Ana called"]}),
        Case("order 7, with nothing known", {"order": 7, "facts": []}),
    ],
    trial=run_lookup_trial,
    judge=judge_facts,
    mistakes=[
        Mistake(
            match_error_text("can only concatenate list"),
            "`operator.add` joins two lists, so each node must return its fact inside a list.",
        ),
        *API_MISTAKES,
    ],
    hints=[
        "The nodes and edges are fine. The rule for combining belongs to the state's class.",
        "Look at how `Notes` declares `lines`.",
        "Write `facts: Annotated[list, operator.add]`.",
    ],
    praise="Each node gives only its own fact, and the reducer gathers them.",
)


def run_refund_trial(answer: Any, case_input: dict[str, Any]) -> Outcome:
    sent_messages: list[str] = []
    graph = build_langgraph(answer, sent_messages.append)
    # A checkpointer made outside the function outlives this case, so each case has its own thread.
    thread, refund = (
        f"check-{case_input['manager']}",
        {"euros": case_input["euros"], "status": "new"},
    )
    config = CONFIG | {"configurable": {"thread_id": thread}}
    run = record(graph, refund, config)
    facts = {"paused": run.ending["kind"] == "paused", "count_before_pause": len(sent_messages)}
    if facts["paused"] and graph.checkpointer:
        run = run.join(record(graph, Command(resume=case_input["manager"]), config))
    facts |= {"total_count": len(sent_messages), "has_checkpointer": bool(graph.checkpointer)}
    sent_messages.clear()
    record(graph, refund, CONFIG | {"configurable": {"thread_id": f"{thread}-next"}})
    return Outcome([run], facts | {"count_in_next_thread": len(sent_messages)})


def judge_refund(case: Case, outcome: Outcome) -> Wrong | None:
    facts = outcome.facts
    if not facts["paused"]:
        return Wrong(
            "The run never paused. The edges from `START` must lead to a node that calls "
            "`interrupt(...)`."
        )
    if not facts["has_checkpointer"]:
        return Wrong(
            "The run paused, but it has no checkpoint, so it cannot be resumed. In LangGraph the "
            "checkpointer goes into `compile(...)`."
        )
    if not facts["count_before_pause"]:
        return Wrong("The customer heard nothing before the pause. Call `send` before it.")
    if facts["total_count"] > 1:
        return Wrong(
            f"The customer got the message {facts['total_count']} times. A resumed node starts "
            "again "
            "from its first line, so `send` needs a node of its own, before the one that pauses."
        )
    if not facts["count_in_next_thread"]:
        return Wrong(
            "For a second refund at the same desk, nothing was sent. A variable outside the state "
            "is shared by all runs. Give `send` a node of its own, before the one that pauses."
        )
    if outcome.run.ending["kind"] != "finished":
        return Wrong("The manager has answered, and the run paused again. Ask only once.")
    if outcome.state["status"] != case.expect:
        return Wrong(
            f"The manager answered {case.input['manager']}, and `status` ends as "
            f"{outcome.state['status']!r:.80}, not {case.expect!r}. Use what `interrupt` returns."
        )
    return None


pause_and_resume = Exercise(
    name="pause-and-resume",
    title="Repair the pause",
    answer="refund_desk",
    cases=[
        Case("the manager says yes", {"euros": 30, "manager": True}, "refunded"),
        Case("the manager says no", {"euros": 30, "manager": False}, "declined"),
    ],
    trial=run_refund_trial,
    judge=judge_refund,
    mistakes=API_MISTAKES,
    hints=[
        "Compare the last line of the function with how `asking_desk` was compiled.",
        "On resume, `decide` runs again from its first line. What does that line do?",
        "Move `send(...)` to a new node that returns `{}` and comes before `decide`. Compile with "
        "`checkpointer=InMemorySaver()`.",
    ],
    praise="The run has its checkpoint, and the only node that starts again does nothing twice.",
)


def run_desk_trial(answer: Any, case_input: dict[str, Any]) -> Trace:
    ticket = {"message": "My pizza is late!", "reply": "", "attempts": 0, "problem": ""}
    graph = build_langgraph(answer, case_input["max_attempts"])
    return record(graph, ticket | {"customer": case_input["customer"]}, CONFIG)


def judge_desk(case: Case, outcome: Outcome) -> Wrong | None:
    """Reuse level 3's judge, which reads only the trace."""
    if "check" not in outcome.path:
        return Wrong(
            "No node named `check` ran. The graph needs that node, and an edge from `write` to it."
        )
    wrong = as_expected(case, outcome) if case.expect else judge_hand_over(case, outcome)
    message = wrong.message.replace("ticket.attempts", 'ticket["attempts"]') if wrong else ""
    return replace(wrong, message=message) if wrong else None


port_the_desk = Exercise(
    name="port-the-desk",
    title="Port the hand-over",
    answer="careful_desk",
    cases=[
        *(
            Case(f"Ana, with a limit of {limit}", {"customer": "Ana", "max_attempts": limit})
            for limit in (2, 1, 3, 5)
        ),
        Case(
            'a customer called So, whose name is already in the "Sorry" of the second draft',
            {"customer": "So", "max_attempts": 5},
            Expect(path=["write", "check"] * 2),
        ),
    ],
    trial=run_desk_trial,
    judge=judge_desk,
    mistakes=[
        Mistake(
            match_error_text("KeyError: 'hand"),
            "The router chose the hand-over, but that name is not in the list that you gave to "
            "`add_conditional_edges`. LangGraph reports this as a bare `KeyError`.",
        ),
        Mistake(
            lambda case, outcome: bool(case.expect) and outcome.path.count("write") > 2,
            "The second draft had no problem, and the desk wrote another. Let the router read "
            '`ticket["problem"]`: a good draft is not always the third.',
        ),
        Mistake(
            match_error_text("KeyError: None"),
            "The router returned nothing, which LangGraph reports as `KeyError: None`. Every "
            "path through it must end in a `return`.",
        ),
        *map(diagnose_run_past, HAND_OVER_NAMES),
        Mistake(
            match_error_text("GraphRecursionError"),
            "Your loop repeated until the step limit stopped it. The router must leave when "
            "`problem` is empty or the attempts have run out.",
        ),
        *API_MISTAKES,
    ],
    hints=[
        "Start from this level's `help_desk`. It lacks only the third route out of `check`.",
        'The new node returns `{"reply": "A colleague will contact you"}`. Its name also goes '
        "into the list of `add_conditional_edges`.",
        'In the router, first return `END` if `ticket["problem"] == ""`. Then return "handOver" '
        'if `ticket["attempts"] >= max_attempts`. Otherwise return "write".',
    ],
    praise="The same desk on another engine, and level 3's own check agrees.",
)

EXERCISES = [add_a_reducer, pause_and_resume, port_the_desk]
