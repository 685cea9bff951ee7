from collections.abc import Mapping
from dataclasses import replace
from inspect import isfunction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tutor.course import (
    Case,
    Exercise,
    Mistake,
    Outcome,
    UnfitAnswer,
    Wrong,
    call,
    explain_error,
    graph_from,
    last_change,
    state_for,
)
from tutor.engine.checkpoint.stores import MemoryCheckpointer, SqliteCheckpointer
from tutor.engine.config import GraphConfig
from tutor.engine.graph.compiled import CompiledGraph
from tutor.levels.diagnostics import match_error_text, match_error_type
from tutor.trace.recorder import load_trace

from .approvals import big_refunds, text_once
from .monitoring import Calls, record_calls
from .payments import PIZZA_PRICE, check_payment_count, get_notebook_value

ANA = {"customer": "Ana", "pizzas": 3}
BEN = {"customer": "Ben", "pizzas": 2}


def start_paused_run(answer: Any, refund: Mapping[str, Any]) -> tuple[Any, GraphConfig]:
    """Use the notebook's `refund_desk`: only a graph of the same state class can resume it."""
    if not isfunction(answer):
        raise UnfitAnswer("The answer must be a function. Keep the `def` line of the starter.")
    if (build := get_notebook_value(answer, "refund_desk")) is None:
        raise UnfitAnswer("The check needs `refund_desk`. Run the cell under 'The diagram'.")
    graph = graph_from(build)
    config = GraphConfig(
        thread_id="order-7", checkpointer=MemoryCheckpointer(), interrupt_before=["pay"]
    )
    graph.invoke(state_for(graph, refund), config)
    return graph, config


def call_on_thread(
    answer: Any, arguments: tuple[Any, ...], graph: Any, config: GraphConfig
) -> Outcome:
    """Call the answer, and describe what it did to the thread of `config`."""
    result, error_text = None, ""
    with record_calls(
        payments=get_notebook_value(answer, "pay_out"),
        configs=GraphConfig.__init__,
        resumes=CompiledGraph.resume,
    ) as calls:
        try:
            result = call(answer, *arguments)
        except Exception as error:
            error_text = explain_error(error)
    checkpoints = graph.history(config)
    facts = {
        "status": checkpoints[-1].status,
        "state": checkpoints[-1].state,
        "run_count": sum(checkpoint.step == 0 for checkpoint in checkpoints),
        "payment_count": len(calls["payments"]),
        "text": result if isinstance(result, str) else None,
        "type": type(result).__name__,
        "config_mismatch": find_config_mismatch(calls["configs"], config),
        "has_non_callable_update": any(
            resume["update"] is not None and not callable(resume["update"])
            for resume in calls["resumes"]
        ),
    }
    return Outcome([load_trace(graph, config)], facts, error_text)


def find_config_mismatch(config_calls: Calls, expected: GraphConfig) -> str | None:
    """Return the setting in which the answer's last `GraphConfig` differs from `expected`."""
    if not config_calls:
        return None
    checkpointer = config_calls[-1]["checkpointer"]
    if isinstance(checkpointer, MemoryCheckpointer):
        return "checkpointer"
    if getattr(checkpointer, "path", None) != getattr(expected.checkpointer, "path", None):
        return "path"
    return "thread_id" if config_calls[-1]["thread_id"] != expected.thread_id else None


def diagnose_missing_checkpoint(setting: str, message: str) -> Mistake:
    is_not_found = match_error_type("CheckpointNotFoundError")
    return Mistake(
        lambda case, outcome: (
            is_not_found(case, outcome) and outcome.facts["config_mismatch"] == setting
        ),
        message,
    )


def check_thread_finished(outcome: Outcome) -> Wrong | None:
    if outcome.facts["run_count"] > 1:
        return Wrong(
            "Your function began a new run with `invoke`. To go on with the saved one, call "
            "`resume`."
        )
    if outcome.facts["status"] != "finished":
        return Wrong(
            "The run that your function was given is still waiting before `pay`. Call `resume` "
            "on that very thread."
        )
    return None


def run_settle_trial(answer: Any, case_input: Mapping[str, Any]) -> Outcome:
    graph, config = start_paused_run(answer, case_input["refund"])
    return call_on_thread(answer, (config, case_input["amount"]), graph, config)


def judge_settle(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := check_thread_finished(outcome):
        return wrong
    state, amount = outcome.facts["state"], case.input["amount"]
    for name, original_value in case.input["refund"].items():
        if state[name] != original_value:
            return Wrong(
                f"`{name}` was saved as {original_value!r}, and is now {state[name]!r:.80}. Copy "
                "the state "
                "that `resume` hands to your function, and change only its `amount`."
            )
    if state["paid"] != state["amount"]:
        return Wrong("Your function changes `paid`. Change `amount`, and leave paying to `pay`.")
    if state["paid"] != amount:
        return Wrong(
            f"The manager said {amount} euros, and {state['paid']!r:.80} were paid. Set `amount` "
            "to the parameter `new_amount` as you resume.",
            last_change(outcome.run, "paid"),
        )
    return check_payment_count(outcome.facts["payment_count"])


change_amount = Exercise(
    name="change-amount",
    title="Let the manager change a refund",
    answer="settle",
    cases=[
        Case("Ana's 36 euros become 20", {"refund": ANA, "amount": 20}),
        Case("Ben's 24 euros become 30", {"refund": BEN, "amount": 30}),
    ],
    trial=run_settle_trial,
    judge=judge_settle,
    mistakes=[
        Mistake(
            lambda case, outcome: (
                outcome.facts["has_non_callable_update"]
                or "resume() got an unexpected" in outcome.problem
            ),
            "`resume` takes no amount and no state. After the config, pass a function that "
            "makes the change: `lambda refund: replace(refund, amount=new_amount)`.",
        ),
    ],
    hints=[
        "Look at 'Change something first'. What else can `resume` take, after the config?",
        "Pass a function that gets the saved refund and returns a copy with another `amount`.",
        "Add `lambda refund: replace(refund, amount=new_amount)` after `config`.",
    ],
    praise="The manager's figure goes into the saved state, and `pay` knows no difference.",
)


def run_morning_shift_trial(answer: Any, case_input: Mapping[str, Any]) -> Outcome:
    graph, original_config = start_paused_run(answer, case_input["refund"])
    if case_input["finished"]:
        graph.resume(original_config)
    assert original_config.checkpointer and original_config.thread_id
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        checkpointer = SqliteCheckpointer(Path(directory, "last-night.db"))
        try:
            checkpointer.append(
                case_input["thread"], *original_config.checkpointer.read(original_config.thread_id)
            )
            config = replace(
                original_config, thread_id=case_input["thread"], checkpointer=checkpointer
            )
            return call_on_thread(answer, (str(checkpointer.path), config.thread_id), graph, config)
        finally:
            checkpointer.close()


def judge_morning_shift(case: Case, outcome: Outcome) -> Wrong | None:
    if wrong := check_thread_finished(outcome):
        return wrong
    state, expected_amount = outcome.facts["state"], case.input["refund"]["pizzas"] * PIZZA_PRICE
    if state["paid"] != expected_amount:
        return Wrong(
            f"{state['paid']!r:.80} euros were paid, not {expected_amount}. Resume with no change."
        )
    if wrong := check_payment_count(outcome.facts["payment_count"], 1 - case.input["finished"]):
        return wrong
    if outcome.facts["type"] == "NoneType":
        return Wrong("Your function returns nothing here. It must always return the reply.")
    if outcome.facts["text"] is None:
        return Wrong(
            f"Your function returns a value of type `{outcome.facts['type']}`. Return only the "
            "text, which is the `reply` of the result's `state`."
        )
    if outcome.facts["text"] != state["reply"]:
        return Wrong(
            f"Your function returns {outcome.facts['text']!r:.200}, and the reply is "
            f"{state['reply']!r:.200}. Read it from the result of the finished run."
        )
    return None


def make_thread_input(
    make_input: Mapping[str, Any], thread: str, finished: bool = False
) -> dict[str, Any]:
    return {"refund": make_input, "thread": thread, "finished": finished}


from_disk = Exercise(
    name="from-disk",
    title="Resume from disk",
    answer="morning_shift",
    cases=[
        Case("Ana's refund is waiting", make_thread_input(ANA, "order-17")),
        Case(
            "Ben's refund was finished last night",
            make_thread_input(BEN, "order-18", finished=True),
        ),
    ],
    trial=run_morning_shift_trial,
    judge=judge_morning_shift,
    mistakes=[
        diagnose_missing_checkpoint(
            "checkpointer",
            "A new `MemoryCheckpointer` is empty. The checkpoints are in the file, so open it "
            "with `SqliteCheckpointer(file_name)`.",
        ),
        diagnose_missing_checkpoint(
            "path",
            "Your function looks in another file. Open the one in the parameter `file_name`, "
            "with no quotes around it.",
        ),
        diagnose_missing_checkpoint(
            "thread_id",
            "That is the right file, but another thread. Use the parameter `thread_id`, with no "
            "quotes around it.",
        ),
        Mistake(
            match_error_text("'GraphConfig' object has no attribute"),
            "A config holds only settings. To read the status of its run, ask the desk: "
            "`refund_desk().last_result(config)`.",
        ),
        Mistake(
            match_error_type("AlreadyCompletedError"),
            "Your function resumes a run that has finished already. Read `last_result(config)` "
            "first, and resume only if its `paused` is true.",
        ),
    ],
    hints=[
        "Begin as the cell with `tomorrow` does, but take the file and the thread id from the "
        "parameters.",
        "`refund_desk().last_result(config)` gives the status of the run. Look at its `.paused`.",
        "If the last result is paused, replace it with `refund_desk().resume(config)`. Then "
        "return `result.state.reply`.",
    ],
    praise="A file name and a thread id are all it takes, and nobody is paid twice.",
)

EXERCISES = [change_amount, text_once, big_refunds, from_disk]
