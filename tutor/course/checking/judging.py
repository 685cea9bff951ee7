"""Gives the verdict on one case. It reads JSON data, and runs none of the learner's code."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tutor.course.exercise import Case, Exercise, Outcome, Wrong
from tutor.trace.error_text import MAX_ERROR_LENGTH
from tutor.trace.trace import Trace, TraceError

UNDEFINED = "undefined"  # the behaviour digest of an answer whose name is not defined
_NO_RESULT = Outcome(error="Your code gave no result for this case.")


@dataclass(frozen=True)
class Verdict:
    """The result of one case. For a hidden case it holds only the author's fixed message."""

    case: str
    passed: bool
    message: str = ""
    trace: Trace | None = None  # the run that shows the failure, or the last run of a pass
    step: int | None = None
    hidden: bool = False
    points: float = 0  # what passing earns; 0 if the starter passes too
    judge_failed: bool = False  # the judge raised on this outcome, so a person should look


def judge_case(
    exercise: Exercise, case: Case, observation: Any, trusted: bool = False
) -> tuple[Verdict, str]:
    """Return the verdict, and a behaviour digest that distinguishes an answer from the starter.

    The traces in `observation` are validated unless it is `trusted`.
    """
    outcome, error_kind = _NO_RESULT, "no result"
    with suppress(TraceError, TypeError, ValueError):
        outcome, error_kind = _parse_observation(observation, trusted)
    judge_failed = False
    try:
        wrong = _find_unconditional_failure(exercise, outcome) or exercise.judge(case, outcome)
        if wrong is not None and not isinstance(wrong, Wrong):
            raise TypeError(f"a judge returns Wrong(...) or None, not {wrong!r:.80}")
    except Exception as error:
        judge_failed = True
        wrong = Wrong(
            f"The check could not read this result ({type(error).__name__}: {error!s:.200}). If "
            "you changed a name or a field that the task gives, change it back. If not, the "
            "fault may be in the check: tell your instructor."
        )
    digest = _compute_behaviour_digest(outcome, error_kind)
    if wrong is None:
        return Verdict(case.name, True, trace=outcome.run if outcome.runs else None), digest
    message = _find_mistake_message(exercise, case, outcome) or wrong.message
    trace = outcome.runs[wrong.run] if -len(outcome.runs) <= wrong.run < len(outcome.runs) else None
    step = len(trace.steps) if trace and wrong.step is None else wrong.step
    return Verdict(case.name, False, message, trace, step, judge_failed=judge_failed), digest


def _parse_observation(observation: Any, trusted: bool) -> tuple[Outcome, str]:
    """Return the outcome, and the kind of its error."""
    match observation:
        case {"error": str(error), "kind": str(error_kind)} if error:
            outcome = Outcome(
                error=error[:MAX_ERROR_LENGTH],
                findings=_parse_findings(observation),
                error_types=[*map(str, observation.get("types", ()))],
            )
            return outcome, error_kind
        case {"runs": list(runs), "facts": dict(facts)} if runs or facts or "error" in observation:
            traces = [*map(Trace if trusted else Trace.from_json, runs)]
            error = str(observation.get("error", ""))[:MAX_ERROR_LENGTH]
            findings = _parse_findings(traces[-1].ending if traces and not error else observation)
            return Outcome(traces, facts, error, findings), "error" if error else ""
    raise ValueError("not an observation")


def _parse_findings(data: Any) -> list[tuple[str, str | None]]:
    return [(code, node) for code, node in data.get("findings", ())]


def _find_unconditional_failure(exercise: Exercise, outcome: Outcome) -> Wrong | None:
    """Return the failure that needs no judge: a notice, or an error."""
    for run_index, run in enumerate(outcome.runs):
        for notice in run.data["notices"]:
            return Wrong(notice["message"], notice["step"], run_index)
    if outcome.problem and not exercise.judges_error(outcome):
        return Wrong(outcome.problem)
    return None


def _find_mistake_message(exercise: Exercise, case: Case, outcome: Outcome) -> str | None:
    for mistake in exercise.mistakes:
        with suppress(Exception):  # `when` reads a run or a field that this outcome lacks
            if mistake.when(case, outcome):
                return mistake.say
    return None


def _compute_behaviour_digest(outcome: Outcome, error_kind: str) -> str:
    """Digest what the answer did, without times or the wording of errors.

    Released courses store these digests and cannot be rebuilt, so the hashed text is fixed.
    """
    if error_kind == UNDEFINED:
        return UNDEFINED
    runs = [
        [run.steps, [step["changes"] for step in run.fold_edits().data["steps"]]]
        + [run.ending.get(key) for key in ("kind", "error", "node")]
        for run in outcome.runs
    ]
    # Fixing one of several validation errors is an attempt, so each counts, by its node.
    findings = outcome.findings if error_kind == "GraphValidationError" else ()
    nodes = [[f"'{node}'"] if node else [] for _, node in findings]
    if len(nodes) > 1:
        nodes.append([])
    try:
        text = json.dumps([runs, outcome.facts, error_kind, sorted(nodes)], sort_keys=True)
    except ValueError, TypeError, RecursionError:
        text = "unreadable"
    return hashlib.sha256(text.encode()).hexdigest()[:16]
