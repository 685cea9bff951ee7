"""From an automatic result to the final one.

The order is: manual scores of exercises, the late penalty, an overridden total, adjustments, and
a score that was changed in the review queue.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from tutor.grading.lms.csv_file import format_number
from tutor.grading.lms.timestamps import format_timestamp
from tutor.grading.records.deadlines import Deadline, count_late_days
from tutor.grading.records.levels import LevelSummary
from tutor.grading.records.overrides import Override
from tutor.grading.records.result_store import StoredResult, WorksheetTimes
from tutor.grading.records.review_store import AnswerReview, Confirmation, SharedItem
from tutor.grading.results import ExerciseResult, LevelResult

# Given an override and the current maximum and answer digest, returns those at its first use.
type BasisLookup = Callable[[Override, float, str], tuple[float, str]]


@dataclass(frozen=True)
class ScoringRules:
    """Everything that applies to one student's result on one level."""

    level: LevelSummary
    deadline: Deadline
    worksheet_times: WorksheetTimes | None
    origin_reason: str  # `NotebookOrigin.review_reason`
    overrides: Sequence[Override]
    reviews: Mapping[str, AnswerReview]  # by exercise, as are `items`
    items: Mapping[str, Mapping[int, SharedItem]]
    confirmation: Confirmation | None
    get_override_basis: BasisLookup


@dataclass(frozen=True)
class FinalResult:
    result: LevelResult
    stored: StoredResult
    reasons: tuple[str, ...] = ()  # why it needs review, other than unscored answers
    unused_overrides: tuple[Override, ...] = ()


def compute_final_result(stored: StoredResult, rules: ScoringRules) -> FinalResult:
    return _Calculation(stored, rules).run()


class _Calculation:
    def __init__(self, stored: StoredResult, rules: ScoringRules) -> None:
        self._stored, self._rules = stored, rules
        self._result = stored.result
        if (times := rules.worksheet_times) and not times.outdated_input:
            self._result = replace(stored.result, submitted_at=times.submitted_at)
        self._notes = [stored.result.note]
        self._reasons: list[str] = []

    def run(self) -> FinalResult:
        overrides = self._rules.overrides
        if any(override.is_excused for override in overrides):
            excused = replace(self._result, status="excused", score=None, review_reason="")
            return FinalResult(excused, self._stored)
        if self._result.status == "needs review":
            self._reasons.append(self._result.review_reason)
        self._check_origin()
        self._check_level_version()
        self._score_exercises()
        total = next((o for o in overrides if o.score and not o.exercise), None)
        self._apply_deadline(is_penalized=total is None)
        if total:
            self._apply_total(total)
        self._apply_adjustments()
        self._apply_confirmation()
        names = {"", *(exercise.exercise for exercise in self._result.exercises)}
        unused = tuple(o for o in overrides if o.score and o.exercise not in names)
        return FinalResult(self._build_result(), self._stored, tuple(self._reasons), unused)

    def _check_origin(self) -> None:
        if self._rules.origin_reason:
            self._reasons.append(self._rules.origin_reason)
        if (times := self._rules.worksheet_times) and times.outdated_input == "download":
            self._reasons.append(
                f"The worksheet has a newer submission, of {format_timestamp(times.submitted_at)}. "
                "Download the submissions again and grade them."
            )

    def _check_level_version(self) -> None:
        graded_max, current_max = self._result.max_score, self._rules.level.max_score
        if graded_max is not None and round(graded_max, 2) != round(current_max, 2):
            self._reasons.append(
                f"It was graded out of {format_number(graded_max)}, and the level is now worth "
                f"{format_number(current_max)}. Grade this student's notebook again."
            )

    def _score_exercises(self) -> None:
        exercises = tuple(map(self._score_exercise, self._result.exercises))
        scores = [exercise.score for exercise in exercises if exercise.score is not None]
        if len(scores) < len(exercises):  # an unscored answer must never count as 0
            self._result = replace(self._result, exercises=exercises, score=None)
        elif exercises != self._result.exercises:
            self._result = replace(self._result, exercises=exercises, score=round(sum(scores), 6))

    def _score_exercise(self, exercise: ExerciseResult) -> ExerciseResult:
        name, score = exercise.exercise, None
        override = next((o for o in self._rules.overrides if o.score and o.exercise == name), None)
        if override:
            score = self._read_override(override, exercise.max_score)
        elif review := self._rules.reviews.get(name):
            items = self._rules.items[name]
            score = review.compute_score(exercise.score, exercise.max_score, items)
            if score is not None and review.basis != self._stored.get_basis(exercise):
                self._reasons.append(
                    f"The answer to {name}, or what it can score, changed after it was reviewed."
                )
        if score is None:
            return exercise
        if exercise.score is not None:
            self._add_score_note(name, exercise.score, score)
        status = "scored" if exercise.status == "unscored" else exercise.status
        return replace(exercise, score=score, status=status)

    def _apply_total(self, override: Override) -> None:
        self._reasons.clear()  # the instructor has decided the score, whatever was in doubt
        max_score = self._rules.level.max_score
        self._set_total(self._read_override(override, max_score), max_score)

    def _set_total(self, score: float, max_score: float) -> None:
        self._add_score_note("the score", self._result.score, score)
        self._result = replace(self._result, score=score, max_score=max_score)

    def _read_override(self, override: Override, max_score: float) -> float:
        """Return the override's points, and add a reason for review if it is out of date."""
        assert override.score is not None
        digest = self._stored.get_answer_digest(override.exercise)
        first_max, first_digest = self._rules.get_override_basis(override, max_score, digest)
        first_max = override.out_of or first_max
        points = override.score.get_points(max_score)
        if not override.score.is_percent and round(first_max, 2) != round(max_score, 2):
            self._reasons.append(
                f"{override.location} gives {format_number(points)} of {format_number(first_max)}, "
                f"and the maximum is now {format_number(max_score)}. Write a new score, or "
                f"'{format_number(points)} of {format_number(max_score)}' to keep the points."
            )
        elif first_digest and digest and first_digest != digest:
            self._reasons.append(f"The answer changed after {override.location} was written.")
        return points

    def _apply_deadline(self, is_penalized: bool) -> None:
        result, overrides = self._result, self._rules.overrides
        submitted_at = next((o.submitted_at for o in overrides if o.submitted_at), None)
        submitted_at = submitted_at or result.submitted_at
        due = self._get_due_time()
        if due is None:
            return
        rate = (self._rules.deadline.late_penalty or 0) if is_penalized else 0
        if submitted_at is None:
            is_plain_file = result.key.startswith("file:")
            # Plain files never have a time, and Canvas says which students were on time.
            if rate and result.score and result.late is not False and not is_plain_file:
                self._reasons.append(_describe_missing_time(result))
            return
        day_count = count_late_days(submitted_at, due)
        self._result = replace(result, submitted_at=submitted_at, late=day_count > 0)
        if rate and day_count and result.score is not None:
            percent = min(100, rate * day_count)
            score = round(result.score * (100 - percent) / 100, 6)
            self._notes.append(
                f"Submitted {format_timestamp(submitted_at)} and due {format_timestamp(due)}: "
                f"{day_count} day{'s' * (day_count > 1)} late, so {format_number(percent)}% is "
                f"deducted. The score is {format_number(result.score)} before the penalty and "
                f"{format_number(score)} after it."
            )
            self._result = replace(self._result, score=score)

    def _get_due_time(self) -> datetime | None:
        due = self._rules.deadline.due
        extension = next((o.extension for o in self._rules.overrides if o.extension), timedelta())
        due = extension if isinstance(extension, datetime) else due and due + extension
        times = self._rules.worksheet_times
        return max(due, times.extended_due) if due and times and times.extended_due else due

    def _apply_adjustments(self) -> None:
        score = self._result.score
        if score is None:
            return
        for override in self._rules.overrides:
            if override.adjustment:
                scope = self._rules.level.find_exercise(override.exercise) or self._rules.level
                points = override.adjustment.get_points(scope.max_score)
                verb = "subtracted" if points < 0 else "added"
                self._notes.append(f"The instructor {verb} {format_number(abs(points))}.")
                score += points
        self._result = replace(self._result, score=max(0, round(score, 6)))

    def _apply_confirmation(self) -> None:
        confirmation, max_score = self._rules.confirmation, self._rules.level.max_score
        if confirmation is None:
            return
        is_current = confirmation.basis == self._stored.get_basis()
        if is_current:
            self._reasons = [r for r in self._reasons if r not in confirmation.reasons]
        has_total = any(o.score and not o.exercise for o in self._rules.overrides)
        if confirmation.final_score is not None and not has_total:
            self._set_total(confirmation.final_score, max_score)
            if not is_current:
                self._reasons.append("The result changed after its score was set in review.")

    def _add_score_note(self, subject: str, previous: float | None, score: float) -> None:
        if self._stored.is_imported and previous == score:
            return  # its note says so already
        was = "" if previous is None else f" (it was {format_number(previous)})"
        self._notes.append(f"The instructor set {subject} to {format_number(score)}{was}.")

    def _build_result(self) -> LevelResult:
        result, reasons = self._result, self._reasons.copy()
        unscored = [exercise.exercise for exercise in result.exercises if exercise.score is None]
        if unscored and result.score is None:
            reasons.append(f"A person has yet to score {', '.join(unscored)}.")
        status = result.status
        if reasons:
            status = "needs review"
        elif result.score is not None and not status.startswith("graded"):
            status = "graded"
        note = " ".join(filter(None, self._notes))
        return replace(result, status=status, note=note, review_reason=" ".join(reasons))


def _describe_missing_time(result: LevelResult) -> str:
    problem = "The download says that it is late, but not by how much." if result.late else ""
    if result.key.startswith("moodle:"):
        problem = "No worksheet that was passed to --gradebook has the time of this notebook."
    return (
        f"{problem or 'The time of submission is unknown.'} Write the time in the column "
        "'submitted' of overrides.csv, or confirm the score with no penalty."
    )
