"""What one student is told, whether it is rendered as a page or as a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tutor.grading.records.class_record import ClassRecord, Comment, StudentRecord
from tutor.grading.records.levels import LevelSummary
from tutor.grading.results import ExerciseDetail, ExerciseResult, LevelResult


@dataclass(frozen=True)
class Feedback:
    student: str
    results: Sequence[LevelResult]  # with details
    comments: Sequence[Comment]
    levels: Mapping[str, LevelSummary]

    def get_title(self, result: LevelResult, exercise: ExerciseResult | None = None) -> str:
        if not result.level:
            return result.status.capitalize()
        level = self.levels[result.level]
        if exercise is None:
            return level.title
        summary = level.find_exercise(exercise.exercise)
        return summary.title if summary else exercise.exercise

    def get_comments(
        self, result: LevelResult, exercise: ExerciseResult | None = None
    ) -> list[Comment]:
        """Return the comments on `exercise`, or else those on the level that no exercise shows."""
        comments = [c for c in self.comments if result.level and c.level == result.level]
        if exercise:
            return [comment for comment in comments if comment.exercise == exercise.exercise]
        names = {exercise.exercise for exercise in result.exercises}
        return [comment for comment in comments if comment.exercise not in names]

    def get_general_comments(self) -> list[Comment]:
        levels = {result.level for result in self.results} - {""}
        return [comment for comment in self.comments if comment.level not in levels]


def load_feedback(class_record: ClassRecord, record: StudentRecord) -> Feedback:
    results = []
    for final in record.results:
        details = class_record.results.load_details(record.student.key, final.result.level)
        exercises = tuple(_add_detail(e, details[e.exercise]) for e in final.result.exercises)
        results.append(replace(final.result, exercises=exercises))
    return Feedback(record.student.name, results, record.comments, class_record.levels)


def _add_detail(exercise: ExerciseResult, detail: ExerciseDetail) -> ExerciseResult:
    """A passing run is only for reviewers: its kernel may have received hidden inputs."""
    has_public_failure = any(not case.passed and not case.hidden for case in detail.cases)
    is_shown = exercise.status == "failed" and has_public_failure
    return replace(exercise, detail=detail if is_shown else replace(detail, trace=None))
