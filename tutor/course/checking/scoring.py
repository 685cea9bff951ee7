"""Combines the verdicts on an exercise's cases into a status and a score."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from tutor.course.baseline import StarterResult, load_baseline
from tutor.course.checking.judging import UNDEFINED, Verdict, judge_case
from tutor.course.exercise import Exercise
from tutor.course.level import Level
from tutor.trace.trace import Trace

# "answered": attempted, but scored elsewhere, by a person or on hidden cases.
Status = Literal["passed", "failed", "not attempted", "answered"]


@dataclass(frozen=True)
class Assessment:
    exercise: str
    title: str
    status: Status
    score: float
    max_score: float
    message: str
    verdicts: tuple[Verdict, ...]
    behaviour: str = ""  # a digest that is equal for answers that behave alike on every case
    needs_manual_score: bool = False  # if so, `score` is 0 only until a person scores the answer

    @property
    def failure(self) -> Verdict | None:
        """The failed case to show: the first public one, if there is any."""
        return _find_first_failure(self.verdicts)

    @property
    def trace(self) -> Trace | None:
        return self.failure.trace if self.failure and self.status == "failed" else None

    @property
    def step(self) -> int | None:
        return self.failure.step if self.failure else None


def assess_answer(
    level: Level,
    exercise: Exercise,
    observations: Mapping[str, Any],
    *,
    public_only: bool = False,
    trusted: bool = False,
    is_edited: bool = True,
) -> Assessment:
    """Judge `observations`, which are keyed by case name. A missing or malformed one fails.

    `public_only` leaves out the hidden cases, and `trusted` skips the validation of traces.
    `is_edited` says whether the answer cell was changed, and matters only with no case to judge.
    """
    cases = [case for case in exercise.cases if not (case.hidden and public_only)]
    if not cases:
        return _assess_without_cases(exercise, is_edited)
    starter_results = load_baseline(level).exercises[exercise.name].cases
    verdicts, digests, matches_starter = [], [], True
    for case in cases:
        verdict, digest = judge_case(exercise, case, observations.get(case.name), trusted)
        starter_result = starter_results[case.name]
        digests.append(digest)
        matches_starter &= digest == UNDEFINED or (
            StarterResult(digest, verdict.passed) == starter_result
        )
        if case.hidden:
            message = "" if verdict.passed else exercise.get_hidden_message(case, verdict.message)
            verdict = Verdict(
                "A hidden case", verdict.passed, message, judge_failed=verdict.judge_failed
            )
        points = 0 if starter_result.passed else case.points
        verdicts.append(replace(verdict, hidden=case.hidden, points=points))

    status: Status
    max_score = sum(verdict.points for verdict in verdicts)
    score = sum(verdict.points for verdict in verdicts if verdict.passed)
    if matches_starter:
        status, score = "not attempted", 0
        message = f"`{exercise.answer}` is missing, or still behaves like the starter."
    elif failure := _find_first_failure(verdicts):
        status, message = "failed", failure.message
        if any(not verdict.passed and not verdict.points for verdict in verdicts):
            score = min(score, max_score / 2)  # it broke a case that the starter passes
    elif exercise.kind == "choice" and not any(case.hidden for case in cases):
        status, message = "answered", "Your choice is valid. It is scored after you hand in."
    else:
        status, message = "passed", exercise.praise
    behaviour = hashlib.sha256(" ".join(digests).encode()).hexdigest()[:16]
    return Assessment(
        exercise.name, exercise.title, status, score, max_score, message, tuple(verdicts), behaviour
    )


def _assess_without_cases(exercise: Exercise, is_edited: bool) -> Assessment:
    is_written = exercise.kind == "written"
    if not is_edited:
        message = "The answer cell is unchanged."
    elif is_written:
        message = "Your instructor scores this answer."
    else:
        message = "This exercise has only hidden cases. It is scored after you hand in."
    return Assessment(
        exercise.name,
        exercise.title,
        "answered" if is_edited else "not attempted",
        score=0,
        max_score=exercise.manual_points,
        message=message,
        verdicts=(),
        needs_manual_score=is_written and is_edited,
    )


def _find_first_failure(verdicts: Sequence[Verdict]) -> Verdict | None:
    failures = [verdict for verdict in verdicts if not verdict.passed]
    return min(failures, key=lambda verdict: verdict.hidden, default=None)
