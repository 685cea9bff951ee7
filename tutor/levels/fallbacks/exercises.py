import re
from functools import lru_cache
from typing import Any

from tutor.blocks import Agent, AgentFileError, parse_agent
from tutor.course import Case, Exercise, Mistake, Outcome, UnfitAnswer, Wrong

REPROMPT = "It is the number on your receipt."
EXPECTED_KPI = ["Transfer:Reason", "Max Attempts Reached"]
MISS = "no idea"


def order_number(reply: str) -> dict[str, str]:
    match = re.search(r"\d+", reply)
    return {"order_number": match.group()} if match else {}


@lru_cache(maxsize=1)
def parse_answer(text: str) -> Agent:
    """The cases share one agent, since each call has a thread of its own."""
    return parse_agent(text, tools=[order_number])


def run_call_trial(answer: Any, replies: list[str]) -> Outcome:
    if not isinstance(answer, str | Agent):
        raise UnfitAnswer(f"The answer must be YAML text in triple quotes, not {answer!r:.80}.")
    try:
        agent = parse_answer(answer) if isinstance(answer, str) else answer
    except AgentFileError as error:
        # These facts distinguish a new error from the starter's, whatever its wording or position.
        invalid_lines = [problem.text.strip() for problem in error.problems]
        word_count = len(str(answer).split())
        return Outcome(
            facts={"invalid_lines": invalid_lines, "word_count": word_count}, error=str(error)
        )
    call = agent.run(replies)
    lines = call.transcript
    caller_indexes = [index for index, line in enumerate(lines) if line.speaker == "caller"]
    facts = {
        "nodes": agent.graph.get_node_names(),  # a fallback that never fires is still an attempt
        "reply_count": len(caller_indexes),
        "turn": call.turn_id,
        "agent_lines": [line.text for line in lines[max(caller_indexes, default=-1) + 1 :]],
        "kpis": [[kpi.name, kpi.value] for kpi in call.kpis],
    }
    return Outcome([call.trace], facts)


def judge_turn(case: Case, outcome: Outcome) -> Wrong | None:
    """`case.expect` is the id of the turn that the call is in after the last reply."""
    facts = outcome.facts
    if facts["reply_count"] < len(case.input):
        return Wrong(
            f"The call ended too soon: in turn {facts['turn']}, after {facts['reply_count']} of "
            "the "
            f"caller's {len(case.input)} replies."
        )
    if facts["turn"] != case.expect:
        return Wrong(
            f'After reply {len(case.input)}, "{case.input[-1]}", the call is in turn '
            f"{facts['turn']}. It should be in turn {case.expect}."
        )
    if case.expect == "100" and facts["agent_lines"] != [REPROMPT]:
        agent_text = " ".join(facts["agent_lines"])
        return Wrong(f'After a miss the agent says "{agent_text:.200}". It should say "{REPROMPT}"')
    if case.expect == "150" and not facts["agent_lines"]:
        return Wrong("Turn 150 says nothing. Give it `content` that asks for the caller's name.")
    return None


def judge_transfer(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := judge_turn(case, outcome):
        return wrong
    kpis = outcome.facts["kpis"]
    if case.expect != "800005":
        message = "A KPI was published before the sixth miss. Put `kpis` inside `looping`."
        return Wrong(message) if kpis else None
    if len(outcome.facts["agent_lines"]) < 2:
        return Wrong("The caller is transferred with no warning. Give `looping` its `messages`.")
    if not kpis:
        return Wrong("The call is transferred, but no KPI says why. Give `looping` its `kpis`.")
    if kpis != [EXPECTED_KPI]:
        published = "; ".join(f"{name} = {value}" for name, value in kpis)
        return Wrong(
            f"The call published {published:.200}. It should be {' = '.join(EXPECTED_KPI)}, once."
        )
    return None


def match_final_turn(turn: str, *, expected: str) -> Any:
    return lambda case, outcome: (outcome.facts["turn"], case.expect) == (turn, expected)


def has_used_fallback(outcome: Outcome) -> bool:
    return any(node.startswith("fallback") for node in outcome.path)


transfer = Exercise(
    name="transfer",
    title="Transfer after six misses",
    answer="patient_line",
    cases=[
        Case("six misses", [MISS] * 6, "800005", points=2),
        Case("five misses", [MISS] * 5, "100"),
        Case("five misses, and then the number", [MISS] * 5 + ["it is 42"], "200"),
    ],
    trial=run_call_trial,
    judge=judge_transfer,
    mistakes=[
        Mistake(
            lambda case, outcome: has_used_fallback(outcome) and outcome.facts["reply_count"] < 6,
            "The fallback comes before the sixth miss. `threshold` is the number of the miss that "
            "triggers it.",
        ),
        Mistake(
            lambda case, outcome: has_used_fallback(outcome) and outcome.facts["turn"] != "800005",
            "The fallback leads to the wrong turn. Its `connect_to` must name turn `800005`.",
        ),
        Mistake(
            match_final_turn("100", expected="800005"),
            "After six misses the call is still in turn 100. The block needs `looping`, with a "
            "`threshold` of exactly 6.",
        ),
    ],
    hints=[
        "`phone_line` above has a `looping` with all four keys.",
        "`looping:` starts in the same column as `turns:`. Its own keys go two spaces further in.",
        "Copy the `looping` of `phone_line`. Change `threshold`, the `turn_id` and `default`.",
    ],
    praise="Five misses get help, the sixth gets a person, and the shop learns why.",
)

LOOPING_CHANGED = Mistake(
    lambda case, outcome: case.input == [MISS] * 3 and outcome.facts["turn"] != "900",
    "The third miss must still lead to turn `900`, as the starter's `looping` says.",
)

one_loop_edge = Exercise(
    name="one-loop-edge",
    title="Repair the turn with two loop edges",
    answer="muddled_line",
    cases=[
        Case("a miss", [MISS], "100"),
        Case("the caller wants a human", ["Get me a human!"], "900"),
        Case("the caller wants a real person", ["Are you a real person?"], "900"),
        Case("an order number", ["42"], "200"),
        Case("a miss with some of the same words", ["It was a real feast"], "100"),
        Case("three misses", [MISS] * 3, "900"),
    ],
    trial=run_call_trial,
    judge=judge_turn,
    mistakes=[
        Mistake(
            lambda case, outcome: (
                len(case.input) == 1 and match_final_turn("100", expected="900")(case, outcome)
            ),
            "A caller who asks for a person now counts as a miss. The loop edge that is left needs "
            "the NLU condition, with both examples.",
        ),
        Mistake(
            match_final_turn("900", expected="100"),
            "This caller did not ask for a person, and went to turn `900` at once. Keep the two "
            "`examples` and the `threshold` as they were.",
        ),
        LOOPING_CHANGED,
    ],
    hints=[
        "One loop edge has the right `content`, and the other has the condition. Merge them.",
        "An edge starts at its `- type:` line, and owns the lines that are indented under it.",
        "Delete the first loop edge, and put its `content` in place of the second one's.",
    ],
    praise="One loop edge does both jobs, so there is no doubt about what a miss gets.",
)

no_receipt = Exercise(
    name="no-receipt",
    title="Help the caller who has no receipt",
    answer="helpful_line",
    cases=[
        Case("the receipt is lost", ["I lost my receipt"], "150"),
        Case("there is no receipt", ["I have no receipt"], "150"),
        Case("the caller gives a name", ["I lost my receipt", "Ana"], "200"),
        Case("the caller is looking", ["Let me look at my receipt"], "100"),
        Case("the caller has no idea", ["I have no idea"], "100"),
        Case("the caller is lost", ["Sorry, I am lost"], "100"),
        Case("an order number", ["42"], "200"),
        Case("three misses", [MISS] * 3, "900"),
    ],
    trial=run_call_trial,
    judge=judge_turn,
    mistakes=[
        Mistake(
            match_final_turn("100", expected="150"),
            "This reply still counts as a miss. The loop edge needs an NLU condition with an "
            "example whose words are all in the reply.",
        ),
        Mistake(
            match_final_turn("150", expected="100"),
            "This caller has not lost the receipt, and your condition holds anyway. An example "
            "matches too much unless it says both what is missing and how, as `lost receipt` does.",
        ),
        Mistake(
            lambda case, outcome: len(case.input) == 2 and outcome.facts["turn"] == "150",
            "The call gets no further than turn 150. Give that turn an edge to turn `200`, with "
            "`type: edge` and no conditions.",
        ),
        LOOPING_CHANGED,
    ],
    hints=[
        "You need two things: a condition on the loop edge, as in `phone_line`, and a new turn.",
        "Give the condition one example for each way of saying it. Which two words set each apart?",
        "Use `examples: [lost receipt, no receipt]` and `connect_to: {turn_id: '150'}`. Turn 150 "
        "needs `content`, and `edges` with one `- type: edge` that has only a `connect_to`.",
    ],
    praise="The best fallback is one that the caller never needs.",
)

EXERCISES = [transfer, one_loop_edge, no_receipt]
