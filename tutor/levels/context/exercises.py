from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from tutor.agents.loop import tool_agent
from tutor.agents.messages import Chat, Message, ToolCall, Usage
from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt
from tutor.agents.tokens import count_tokens
from tutor.course import (
    Case,
    Exercise,
    Mistake,
    Outcome,
    UnfitAnswer,
    Wrong,
    call,
    graph_from,
    state_for,
)
from tutor.engine.config import GraphConfig
from tutor.engine.graph.builder import StateGraph
from tutor.engine.graph.handles import END, START
from tutor.levels.context.models import look_up_next_order, summarize_facts
from tutor.trace.recorder import record

REPLY_TOKENS = 50
# The system message and the tools differ from the lesson's, so an answer must use its arguments.
SYSTEM = Message("system", "You answer the phone at a pizza shop. Be brief, and be polite.")


def order_status(number: int) -> str:
    """Say where an order is."""
    return f"Order {number} is in the oven."


def get_opening_hours() -> str:
    """Say when the shop is open."""
    return "From noon to 11 pm."


TOOLS: list[Callable[..., str]] = [order_status, get_opening_hours]


def create_turn(text: str, *order_numbers: int, is_answered: bool = True) -> list[Message]:
    """Return a user message, one request that looks up all the orders, and the answer."""
    calls = tuple(ToolCall(f"call_{n}", "order_status", {"number": n}) for n in order_numbers)
    results = [Message("tool", order_status(n), tool_call_id=f"call_{n}") for n in order_numbers]
    request = [Message("assistant", tool_calls=calls)] if calls else []
    answer = [Message("assistant", "It is in hand.")] if is_answered else []
    return [Message("user", text), *request, *results, *answer]


def is_message_sequence(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, Message) for item in value)


def try_trim(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """`max_tokens` fits the system message and the last `fit_count` turns, plus `slack`."""
    turns = [
        create_turn(f"Question {index}: where is my pizza?", *numbers)
        for index, numbers in enumerate(case_input["turns"], 1)
    ]
    if case_input["is_mid_turn"]:
        turns[-1].pop()
    original = [SYSTEM, *(message for turn in turns for message in turn)]
    fitting = [message for turn in turns[-case_input["fit_count"] :] for message in turn]
    max_tokens = count_tokens([SYSTEM, *fitting]) + case_input["slack"]
    messages = list(original)
    result = call(answer, messages, max_tokens)
    if not is_message_sequence(result):
        raise UnfitAnswer(f"`trim` must return a list of messages, and returned {result!r:.100}.")
    turn_count = sum(message.role == "user" for message in result)
    facts = {
        "roles": [message.role for message in result],
        "keeps_system": list(result[:1]) == [SYSTEM],
        "is_suffix": list(result[1:]) == original[len(original) - len(result) + 1 :],
        "is_input_changed": messages != original,
        "turn_count": turn_count,
        "token_count": count_tokens(result),
        "max_tokens": max_tokens,
    }
    return Outcome(facts=facts)


def judge_trim(case: Case, outcome: Outcome) -> Wrong | None:
    """`expect` is the number of turns to keep."""
    facts = outcome.facts
    size = f"{facts['token_count']} tokens, with `max_tokens` at {facts['max_tokens']}"
    if facts["is_input_changed"]:
        return Wrong("Your function changed the list that it was given. Build a new one.")
    if not facts["keeps_system"]:
        return Wrong("The given system message is gone. The result must begin with `messages[0]`.")
    if len(facts["roles"]) == 1:
        return Wrong("Only the system message is left. Always keep the newest turn.")
    if not facts["is_suffix"] or "system" in facts["roles"][1:]:
        return Wrong(
            "After the system message, the result must be the end of the conversation, in order, "
            f"with nothing missing or repeated. Its roles are: {', '.join(facts['roles'])}."
        )
    if facts["roles"][1] == "tool":
        return Wrong("The cut leaves an orphaned tool result. Cut only where a turn starts.")
    if facts["roles"][1] != "user":
        return Wrong(
            "The cut is in the middle of a turn: the result goes on with the model's message, "
            "without the question that it answers. Cut only at a user message."
        )
    if facts["turn_count"] > case.expect:
        return Wrong(f"The result is too long: {size}. The system message counts too.")
    if facts["turn_count"] < case.expect:
        advice = " Exactly `max_tokens` still fits." if case.input["slack"] == 0 else ""
        return Wrong(
            f"Your result keeps {facts['turn_count']} of the turns, and {case.expect} would fit. "
            f"It has {size}.{advice}"
        )
    return None


def create_trim_case(
    name: str,
    fit_count: int,
    slack: int,
    expected_count: int,
    turns: Sequence[Sequence[int]] = ([], [41], [42, 43], [44]),
    is_mid_turn: bool = False,
) -> Case:
    case_input = {"turns": turns, "fit_count": fit_count, "slack": slack}
    return Case(name, case_input | {"is_mid_turn": is_mid_turn}, expected_count)


trim_turns = Exercise(
    name="trim-turns",
    title="Trim to fit",
    answer="trim",
    cases=[
        create_trim_case("room for one turn and part of another", 1, 25, 1),
        create_trim_case("one token too few for three turns", 3, -1, 2),
        create_trim_case("exactly enough for two turns", 2, 0, 2),
        create_trim_case("room for everything", 4, 500, 4),
        create_trim_case("too little even for the newest turn", 1, -20, 1),
        create_trim_case("a tool has just answered", 2, 20, 2, is_mid_turn=True),
    ],
    trial=try_trim,
    judge=judge_trim,
    mistakes=[
        Mistake(
            lambda case, outcome: case.input["slack"] == -20 and "returned None" in outcome.problem,
            "When not even the newest turn fits, your function returns nothing. Return the system "
            "message and the newest turn all the same.",
        )
    ],
    hints=[
        "The loop tries each `start` in turn, oldest first. Which starts are safe?",
        "The lesson has a function that lists the index of each user message.",
        "Loop over `find_turn_starts(messages)` in place of the `range`.",
    ],
    praise="As a hook, that is `before_model=lambda messages, state: trim(messages, 100)`.",
)


@dataclass(frozen=True)
class Conversation:
    messages: tuple[Message, ...] = ()
    summary: str = ""
    batch_count: int = 0


def try_compact(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """Add one batch of turns at a time, and compact after each."""
    batches = [[create_turn(*turn) for turn in batch] for batch in case_input["batches"]]
    replies: list[str] = []
    rounds: list[dict[str, Any]] = []

    def summarize_and_log(prompt: Prompt) -> str:
        replies.append(summarize_facts(prompt))
        return replies[-1]

    def add_batch(state: Conversation) -> Conversation:
        messages = (*state.messages, *chain(*batches[state.batch_count]))
        return replace(state, messages=messages, batch_count=state.batch_count + 1)

    def compact(state: Conversation) -> Conversation:
        replies.clear()
        result = call(answer, state, SimulatedModel([summarize_and_log]))
        if not is_message_sequence(getattr(result, "messages", None)):
            raise UnfitAnswer(f"`compact` must return a `Conversation`, not {result!r:.100}.")
        keeps_last_turn = list(result.messages) == batches[state.batch_count - 1][-1]
        summary = getattr(result, "summary", "")
        rounds.append({"replies": [*replies], "summary": summary, "is_cut": keeps_last_turn})
        return replace(state, messages=tuple(result.messages), summary=summary)

    graph = StateGraph(Conversation)
    talk_node, compact_node = graph.node("talk", add_batch), graph.node("compact", compact)
    START >> talk_node >> compact_node
    graph.conditional_edge(
        compact_node,
        lambda state: talk_node if state.batch_count < len(batches) else END,
        targets=[talk_node, END],
    )
    return Outcome([record(graph.compile(), Conversation())], {"rounds": rounds})


def judge_compact(case: Case, outcome: Outcome) -> Wrong | None:
    """`expect` has the word that each batch adds to the summary."""
    for index, entry in enumerate(outcome.facts["rounds"]):
        step, replies, summary = 2 * index + 2, entry["replies"], entry["summary"]
        if not entry["is_cut"]:
            return Wrong("`messages` must keep the newest turn, whole, and nothing else.", step)
        if index == 0:
            if replies or summary != "":
                return Wrong("With only one turn, return the conversation as it is.", step)
            continue
        if len(replies) != 1:
            return Wrong(
                f"The `summarizer` that your function is given was called {len(replies)} times. "
                "Call it once, with the old summary and the old turns in one text.",
                step,
            )
        if not isinstance(summary, str) or summary.strip() != replies[0]:
            return Wrong(
                f"`summary` is {summary!r:.160}. It must be the text of the summarizer's reply and "
                "nothing more, or it grows with every turn.",
                step,
            )
        for batch_index, word in enumerate(case.expect[:index]):
            if word not in summary:
                source = "old turns" if batch_index == index - 1 else "old summary"
                return Wrong(
                    f"The new summary has lost {word!r}, because the summarizer was not shown the "
                    f"{source}. It knows only what is in its prompt.",
                    step,
                )
    return None


def create_compact_case(name: str, *batches: tuple[Any, ...]) -> Case:
    """A batch is the arguments of create_turn for each turn, then a word to keep in the summary."""
    case_input = {"batches": [batch[:-1] for batch in batches]}
    return Case(name, case_input, [batch[-1] for batch in batches])


ADVICE_TURN = (["What do you recommend?"], "")

keep_allergy = Exercise(
    name="keep-allergy",
    title="Repair the summary that forgets",
    answer="compact",
    cases=[
        create_compact_case(
            "an allergy, an address, and a question",
            (["I am allergic to nuts."], "nuts"),
            (["I live at 4 Mill Lane."], "Mill Lane"),
            ADVICE_TURN,
        ),
        create_compact_case(
            "two allergies, with lookups between them",
            (["I am allergic to sesame."], "sesame"),
            (["Where are orders 41 and 42?", 41, 42], ""),
            (["My son is allergic to eggs."], "eggs"),
            (["And order 43?", 43], ""),
            ADVICE_TURN,
        ),
        create_compact_case(
            "several old turns at once",
            (["Where is order 41?", 41], ""),
            (["I am allergic to soy."], ["And order 42?", 42], "soy"),
            ADVICE_TURN,
        ),
        create_compact_case("only two turns", (["I am allergic to fish."], "fish"), ADVICE_TURN),
    ],
    trial=try_compact,
    judge=judge_compact,
    hints=[
        "The second time, the allergy is no longer in `messages`. Where is it?",
        "The summarizer knows only the `text` that it is given.",
        "Begin `text` with `conversation.summary`, and add the formatted messages after it.",
    ],
    praise="The summary carries each fact forward, and stays short however long the talk goes on.",
)


class MeteredModel(SimulatedModel):
    """Logs each call, and bills for reasoning tokens that no estimate from the messages can see."""

    def __init__(self) -> None:
        super().__init__([look_up_next_order])
        self.calls: list[dict[str, int]] = []

    def generate_reply(
        self, messages: Sequence[Message], tools: Any, schema: type | None
    ) -> Message:
        reply = super().generate_reply(messages, tools, schema)
        assert reply.usage
        usage = Usage(reply.usage.input_tokens, reply.usage.output_tokens + 7)
        self.calls.append({"input": usage.input_tokens, "total": usage.total_tokens})
        return replace(reply, usage=usage)


def try_budget(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """The budget is just enough for call number `call_number`, plus `slack`."""
    chat, reference = Chat().say(case_input["text"]), MeteredModel()
    tool_agent(reference, TOOLS).invoke(chat)
    *earlier_calls, last_call = reference.calls[: case_input["call_number"]]
    budget = sum(entry["total"] for entry in earlier_calls) + last_call["input"] + REPLY_TOKENS
    budget += case_input["slack"]
    model = MeteredModel()
    graph = graph_from(answer, model, TOOLS, budget)
    state = state_for(graph, {"messages": chat.messages})
    run = record(graph, state, GraphConfig(max_iterations=60))
    return Outcome([run], {"budget": budget, "calls": model.calls, "full_run": reference.calls})


def judge_budget(case: Case, outcome: Outcome) -> Wrong | None:
    """`expect` is the number of model calls that the budget allows."""
    state, budget = outcome.state, outcome.facts["budget"]
    calls, full_run = outcome.facts["calls"], outcome.facts["full_run"]
    messages = state["messages"]
    if not calls and any(message.get("tool_calls") for message in messages):
        return Wrong("The check's model was never called. Use the `model` that you are given.")
    if calls != full_run[: len(calls)]:
        return Wrong("Call the model once a round, with `state.messages` whole and with `tools`.")
    total = sum(entry["total"] for entry in calls)
    if state.get("tokens_used") != total:
        return Wrong(
            f"`tokens_used` ends as {state.get('tokens_used')!r:.40}, and the model reported "
            f"{total} in all. Add each reply's `usage.total_tokens` to it."
        )
    if len(calls) != case.expect:
        index = min(len(calls), case.expect)
        used, prompt = sum(entry["total"] for entry in full_run[:index]), full_run[index]["input"]
        sums = (
            f"{used} used + {prompt} for the messages and tools + {REPLY_TOKENS} for the reply is "
            f"{used + prompt + REPLY_TOKENS}, and the budget is {budget}."
        )
        if len(calls) > case.expect:
            return Wrong(f"Call {index + 1} was made, though it does not fit the budget: {sums}")
        return Wrong(f"The run stopped too early. Call {index + 1} fits: {sums}")
    answered_ids = {message["tool_call_id"] for message in messages}
    if any(c["id"] not in answered_ids for message in messages for c in message["tool_calls"]):
        return Wrong(
            "The run ended with a tool call that has no result, so a server would reject this "
            "conversation. Check the budget after the tools have run."
        )
    if len(calls) == len(full_run) and state.get("stopped"):
        return Wrong("The model gave its answer, so `stopped` must stay `False`.")
    if len(calls) < len(full_run) and state.get("stopped") is not True:
        return Wrong("The budget ended this run, so a node must set `stopped` to `True`.")
    return None


def create_budget_case(
    name: str, call_number: int, slack: int, text: str = "Where are orders 41, 42 and 43?"
) -> Case:
    case_input = {"text": text, "call_number": call_number, "slack": slack}
    return Case(name, case_input, call_number - (slack < 0))


token_budget = Exercise(
    name="token-budget",
    title="Stop within a budget",
    answer="budget_agent",
    cases=[
        create_budget_case("a budget with plenty to spare", 4, 1000),
        create_budget_case("one token too few for the third call", 3, -1),
        create_budget_case("exactly enough for the second call", 2, 0),
        create_budget_case("one token too few for the first call", 1, -1),
        create_budget_case("exactly enough for the answer", 4, 0),
    ],
    trial=try_budget,
    judge=judge_budget,
    hints=[
        "There are three parts: count in `ask_model`, a node that sets `stopped`, and a router "
        "that chooses between that node and `model`.",
        "Two edges lead to `model`: one from `START` and one from `tools`. Replace both with the "
        "router, as in `graph.conditional_edge(START, check_budget, targets=[ask, stop])`.",
        "The router returns `ask` if `state.tokens_used + count_tokens(state.messages, tools) + "
        "REPLY_TOKENS <= budget`. Remember `stop >> END`.",
    ],
    praise="The run stops before the call that would break the budget, and can go on later.",
)

EXERCISES = [trim_turns, keep_allergy, token_budget]
