"""The homework helper. Its judge reads only states, so nodes may have any name."""

import re
from itertools import pairwise

from tutor.course import Case, Exercise, Mistake, Outcome, Wrong
from tutor.levels.diagnostics import is_paused, match_error_text, matches_text
from tutor.trace.trace import Trace

from .interrupts import get_latest_state, run_with_edits

SOLUTION = "Rome"
HINTS = ["It is on the Tiber.", "The Colosseum is there.", "It begins with R."]
SPIDER = {"question": "How many legs has a spider?", "solution": "eight", "hints": ["Over six."]}


def make_guess_case(name: str, max_tries: int, *guesses: str) -> Case:
    state = {
        "question": "What is the capital of Italy?",
        "solution": SOLUTION,
        "hints": HINTS[: max_tries - 1],
    }
    case_input = {
        "arguments": [max_tries],
        "state": state,
        "edits": [{"guess": g} for g in guesses],
    }
    return Case(f"{name}, with `max_tries` at {max_tries}", case_input)


def judge_homework(case: Case, outcome: Outcome) -> Wrong | None:
    if not is_paused(outcome.runs[0]):
        return Wrong("The helper must pause while `guess` is empty, and it never did (rule 1).")
    if get_latest_state(outcome.runs[0])["tries"] != 0:
        return Wrong("`tries` went up before the pupil had guessed anything (rule 2).", run=0)
    if any(
        matches_text(get_latest_state(outcome.runs[0])["reply"], hint)
        for hint in case.input["state"]["hints"]
    ):
        return Wrong("The helper gives a hint before the first guess (rule 4).", run=0)
    tries, solution = 0, case.input["state"]["solution"]
    for index, edit in enumerate(case.input["edits"], 1):
        tries += bool(edit["guess"])
        if message := _diagnose_guess(case, outcome.runs[index], edit["guess"], solution, tries):
            return Wrong(message, run=index)
    for index, run in enumerate(outcome.runs):
        visible_text = f"{get_latest_state(run)['reply']} {run.ending.get('question')}"
        if is_paused(run) and re.search(rf"\b{solution}\b", visible_text, re.IGNORECASE):
            return Wrong("The helper gives the solution away while the pupil guesses.", run=index)
    return None


def _diagnose_guess(case: Case, run: Trace, guess: str, solution: str, tries: int) -> str | None:
    """Return the message for a wrong response to one guess, or None."""
    actual_tries, reply = get_latest_state(run)["tries"], get_latest_state(run)["reply"]
    if not guess:
        if is_paused(run) and actual_tries == tries:
            return None
        return "Resumed with no guess, the helper must pause again and count nothing (rule 2)."
    if actual_tries != tries:
        if actual_tries == tries - 1:
            return (
                f"The guess {guess!r} was not counted: `tries` is {actual_tries}. Add 1 for each "
                "guess, "
                "right or wrong, and call `pause` only while `guess` is empty (rules 1 and 2)."
            )
        return (
            f"After guess number {tries}, `tries` is {actual_tries!r:.80}. Add 1 for each (rule 2)."
        )
    if guess.lower() == solution.lower():
        if matches_text(reply, "Well done"):
            return "After a right guess the run must end (rule 3)." if is_paused(run) else None
        if "well done" in str(reply).lower():
            advice = "It must be those two words and no others (rule 3)."
        elif matches_text(reply, "Ask your teacher") and tries == case.input["arguments"][0]:
            advice = "Ask first whether the guess is right, and only then whether tries are left."
        elif is_paused(run):
            advice = (
                "It was treated as a wrong guess. A guess is right if it equals `solution`, "
                "with `.lower()` on both sides."
            )
        else:
            advice = "Set it in a node that the run reaches after a right guess."
        return (
            f'{guess!r} is right, so `reply` should be "Well done". It is {reply!r:.80}. ' + advice
        )
    if "well done" in str(reply).lower():
        return f"{guess!r} was praised, and the solution is {solution!r} (rule 3)."
    if tries == case.input["arguments"][0]:
        if matches_text(reply, "Ask your teacher") and not is_paused(run):
            return None
        return (
            f'That was the last try, so the run should end with "Ask your teacher" (rule 5). It '
            f"{run.ending['kind']} with {reply!r:.80}."
        )
    if not is_paused(run):
        return (
            f"The run ended too early, after wrong guess number {tries}. While `tries` is below "
            "the parameter `max_tries`, give a hint and go back for a new guess (rule 4)."
        )
    hint, *later_hints = case.input["state"]["hints"][tries - 1 :]
    if hint not in str(reply) or any(other in str(reply) for other in later_hints):
        return (
            f"After wrong guess number {tries}, `reply` should be `hints[{tries - 1}]`, {hint!r}. "
            f"It is {reply!r:.80} (rule 4)."
        )
    return None


def continues_after_final_reply(case: Case, outcome: Outcome) -> bool:
    return any(
        matches_text(before["reply"], final_reply)
        and (
            outcome.problem
            or (before["reply"], before["tries"]) != (after["reply"], after["tries"])
        )
        for before, after in pairwise(outcome.run.states())
        for final_reply in ("Well done", "Ask your teacher")
    )


def counts_one_guess_repeatedly(case: Case, outcome: Outcome) -> bool:
    counts = sum("tries" in step["changes"] for step in outcome.run.data["steps"])
    return (
        counts > 1
        and bool(outcome.state["guess"])
        and not matches_text(outcome.state["reply"], "Well done")
    )


homework_helper = Exercise(
    name="homework-helper",
    title="Build a homework helper",
    answer="homework_helper",
    cases=[
        make_guess_case("right at once", 3, "Rome"),
        make_guess_case("right on the last try", 3, "Milan", "Turin", "Rome"),
        make_guess_case("right in mixed case", 3, "rOME"),
        make_guess_case("two wrong guesses", 2, "Milan", "Rom"),
        make_guess_case("the same wrong guess four times", 4, *["Romeo"] * 4),
        make_guess_case("a pupil who hesitates", 2, "", "Milan", "", "Rome"),
        Case(
            "a question about spiders",
            {"arguments": [2], "state": SPIDER, "edits": [{"guess": "Rome"}, {"guess": "eight"}]},
        ),
    ],
    trial=run_with_edits,
    judge=judge_homework,
    mistakes=[
        Mistake(
            continues_after_final_reply,
            'The run set `reply` to "Well done" or "Ask your teacher", and then went on. '
            "It must end there (rules 3 and 5).",
        ),
        Mistake(
            counts_one_guess_repeatedly,
            "One guess was counted again and again, because it is still in `guess` when the run "
            'comes back round. Set `guess` to "" when you give the hint.',
        ),
        Mistake(
            match_error_text("IndexError"),
            "The helper read a hint that is not there. After wrong guess number 1 it needs "
            "`hints[0]`, and once `tries` has reached `max_tries` it needs none (rule 5).",
        ),
    ],
    hints=[
        "Four nodes are enough: ask, hint, praise and teacher. After a guess there are three "
        "routes, and one of them comes back.",
        "The node that asks pauses if `guess` is empty, and otherwise adds 1 to `tries`. What "
        "must the hint node do to `guess`, so that it pauses the next time round?",
        'The hint node returns `replace(work, reply=work.hints[work.tries - 1], guess="")`. The '
        "router asks first whether the guess is right, and then whether `work.tries >= max_tries`.",
    ],
    praise="A loop with a person in it, that remembers its count over every pause. All your own.",
)
