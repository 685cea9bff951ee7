"""The scripted model that this level's trials use."""

from typing import Any

from tutor import Chat, ScriptedModel, ToolCall
from tutor.course import Outcome, Wrong, state_for

VALID_LOOKUP = ["order_status", {"number": 42}]
FINAL_REPLY = "That is all I could do."
USE_PARAMETERS_ADVICE = (
    "Use the `model` and the `tools` that your function is given, and no others."
)


def make_scripted_model(rounds: list[Any]) -> ScriptedModel:
    """Each round is a list of calls, and each call is [tool, arguments]."""
    replies = [[ToolCall("", name, arguments) for name, arguments in calls] for calls in rounds]
    return ScriptedModel([*replies, FINAL_REPLY])


def make_initial_state(graph: Any) -> Any:
    return state_for(graph, {"messages": Chat().say("Can you help me?").messages})


def get_messages(outcome: Outcome, role: str) -> list[dict[str, Any]]:
    return [message for message in outcome.state["messages"] if message["role"] == role]


def check_model_finished(outcome: Outcome) -> Wrong | None:
    replies = [message["content"] for message in get_messages(outcome, "assistant")]
    if FINAL_REPLY in replies:
        return None
    if any(replies):
        reply = max(replies, key=len)
        return Wrong(f"The model of this check never said {reply!r:.80}. {USE_PARAMETERS_ADVICE}")
    if not get_messages(outcome, "tool"):
        return Wrong(
            "The run ended while a call was waiting for its answer. As long as "
            "`waiting_calls(chat.messages)` has a call, the run must reach the tools and answer it."
        )
    return Wrong("The run ended before the model could answer. After the tools, ask it again.")
