"""grades.csv, with a row for each student and level, and exercises.csv, with one per exercise."""

from collections.abc import Iterable, Sequence

from tutor.grading.lms.csv_file import escape_formula, format_csv, format_number
from tutor.grading.results import LevelResult

GRADE_COLUMNS = (
    *("student", "level", "score", "max_score", "status"),
    *("student_id", "late", "note", "file"),
)
EXERCISE_COLUMNS = ("student", "level", "exercise", "score", "max_score", "status", "student_id")


def render_grades_table(results: Iterable[LevelResult]) -> bytes:
    rows = (
        (
            *(result.student, result.level),
            *(format_number(result.score), format_number(result.max_score)),
            *(result.status, result.student_id, {True: "yes", False: "no", None: ""}[result.late]),
            *(f"{result.review_reason} {result.note}".strip(), result.file),
        )
        for result in results
    )
    return _encode_table(GRADE_COLUMNS, rows)


def render_exercises_table(results: Iterable[LevelResult]) -> bytes:
    rows = (
        (
            *(result.student, result.level, exercise.exercise),
            *(format_number(exercise.score), format_number(exercise.max_score)),
            *(exercise.status, result.student_id),
        )
        for result in results
        for exercise in result.exercises
    )
    return _encode_table(EXERCISE_COLUMNS, rows)


def _encode_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> bytes:
    escaped_rows = (map(escape_formula, row) for row in rows)
    return format_csv([columns, *escaped_rows]).encode(errors="replace")
