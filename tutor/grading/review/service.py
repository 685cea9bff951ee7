"""What the review page can read and change. client/api.ts has the types of the return values."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints, validate_call

from tutor._core.errors import TutorError
from tutor.course.checking.feedback import render_inline_code
from tutor.grading.lms.csv_file import format_number
from tutor.grading.records.class_record import ClassRecord
from tutor.grading.records.database import decode_json, open_existing_database
from tutor.grading.records.final_scores import FinalResult
from tutor.grading.records.levels import ExerciseSummary
from tutor.grading.records.override_files import list_override_paths
from tutor.grading.records.result_store import Student
from tutor.grading.records.review_store import (
    AnswerReview,
    Confirmation,
    ReviewConflictError,
    SharedItem,
)
from tutor.grading.reporting.pages import render_run
from tutor.grading.review.rendering import render_output, render_source

type Json = dict[str, Any]
type Points = Annotated[float, Field(ge=-1e6, le=1e6, allow_inf_nan=False)]
type Description = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_SELECT_ANSWERS = """
SELECT s.id, s.name, s.key, a.level, a.exercise, a.status, a.score, a.max_score,
    a.behavior_digest, a.basis, r.review
FROM answers a JOIN students s USING (key) LEFT JOIN reviews r USING (key, level, exercise)
"""


class ReviewService:
    """Opening or scoring one answer takes the same time in a class of any size."""

    def __init__(self, directory: Path) -> None:
        self._database = open_existing_database(directory)
        self._signature: object = None

    def close(self) -> None:
        self._database.close()

    def refresh(self) -> bool:
        """Load the levels and overrides if they have changed, and return whether they had."""
        paths = [
            *self._database.directory.glob("*overrides.csv"),
            *list_override_paths(self._database),
        ]
        paths += self._database.directory.glob("*.restored.csv")
        signature = (
            self._database.query("SELECT summary FROM levels"),
            self._database.query("SELECT max(id) FROM students"),
            [(path, path.stat().st_mtime_ns) for path in paths if path.exists()],
        )
        if signature == self._signature:
            return False
        self._record = ClassRecord(self._database)
        self._record.load_overrides()
        self._signature = signature
        return True

    def list_exercises(self) -> list[Json]:
        return [
            {"level": slug, "level_title": level.title, "exercise": e.name, "title": e.title}
            | {"is_written": e.is_written, "has_unscored": self._has_unscored(slug, e)}
            for slug, level in self._record.levels.items()
            if self._database.query("SELECT 1 FROM answers WHERE level = ? LIMIT 1", slug)
            for e in level.exercises
        ]

    @validate_call
    def list_answers(self, level: str, exercise: str) -> list[Json]:
        return self._select_entries("a.level = ? AND a.exercise = ?", level, exercise)

    def list_all_answers(self) -> list[Json]:
        order = {(e["level"], e["exercise"]): i for i, e in enumerate(self.list_exercises())}
        entries = [e for e in self._select_entries("TRUE") if (e["level"], e["exercise"]) in order]
        return sorted(entries, key=lambda e: (e["student"], order[e["level"], e["exercise"]]))

    def list_queue(self) -> list[Json]:
        """Confirmed results stay in the list, so that they can be reopened."""
        confirmed = set(self._database.query("SELECT key, level FROM confirmations"))
        records = map(self._record.compute_student_record, self._record.results.load_students())
        return [
            _describe_result(record.student, final)
            for record in records
            for final in record.results
            if final.result.status == "needs review"
            or (record.student.key, final.result.level) in confirmed
        ]

    @validate_call
    def get_result(self, student: int, level: str) -> Json:
        owner = self._get_student(student)
        final = self._compute_result(owner, level)
        entries = self._select_entries("a.key = ? AND a.level = ?", owner.key, level)
        order = [exercise.exercise for exercise in final.result.exercises]
        return _describe_result(owner, final) | {
            "reason": final.result.review_reason,
            "reasons": final.reasons,
            "is_confirmed": self._record.reviews.find_confirmation(owner.key, level) is not None,
            "note": final.result.note,
            "basis": final.stored.get_basis(),
            "answers": sorted(entries, key=lambda entry: order.index(entry["exercise"])),
        }

    @validate_call
    def get_answer(self, student: int, level: str, exercise: str) -> Json:
        key = self._get_student(student).key
        summary = self._get_exercise(level, exercise)
        condition = "a.key = ? AND a.level = ? AND a.exercise = ?"
        entries = self._select_entries(condition, key, level, exercise)
        if not entries:
            raise TutorError(f"This student has no answer to {exercise!r}. Reload the page.")
        detail = self._record.results.load_details(key, level)[exercise]
        review = self._record.reviews.load_reviews(key, level).get(exercise, AnswerReview())
        [(basis,)] = self._database.query(
            f"SELECT basis FROM answers a WHERE {condition}", key, level, exercise
        )
        warnings = [
            f"{override.location} sets this score, and takes precedence over this page."
            for override in self._record.overrides.by_key.get(key, ())
            if override.score and override.level == level and override.exercise in ("", exercise)
        ]
        confirmation = self._record.reviews.find_confirmation(key, level)
        if confirmation and confirmation.final_score is not None:
            warnings.append(
                f"This student's total was set to {format_number(confirmation.final_score)}, so "
                'this score does not count. Reopen the result in the view "Needs review".'
            )
        if review.version and review.basis != basis:
            warnings.append("This answer changed after it was reviewed. Enter keeps the score.")
        return entries[0] | {
            "title": summary.title,
            "basis": basis,
            "review": asdict(review),
            "items": [asdict(i) for i in self._record.reviews.load_items(level, exercise).values()],
            "warnings": warnings,
            "prompt_html": render_source(summary.prompt, is_markdown=True),
            "model_answer_html": render_source(summary.model_answer, summary.is_written),
            "answer_html": render_source(detail.answer, detail.answer_format == "markdown")
            + "".join(map(render_output, detail.outputs)),
            "cases": [
                {"name": c.name, "passed": c.passed, "message_html": render_inline_code(c.message)}
                for c in detail.cases
            ],
            "run_case": detail.trace_case,
            "run_html": render_run(detail),
        }

    @validate_call
    def save_review(
        self,
        student: int,
        level: str,
        exercise: str,
        score: Points | None,
        item_ids: tuple[int, ...],
        comment: str,
        basis: str,
        version: int,
        group: str = "",
    ) -> list[Json]:
        """Save a review, and return the list entries that it changes.

        With `group`, a behavior digest, it also applies to the wrong answers that have that digest,
        except those that were given a review of their own.
        """
        reviews, key = self._record.reviews, self._get_student(student).key
        self._get_exercise(level, exercise)
        if not set(item_ids) <= reviews.load_items(level, exercise).keys():
            raise TutorError(f"The items {item_ids} are not all of {exercise!r}. Reload the page.")
        review = AnswerReview(score, tuple(sorted(set(item_ids))), comment.strip(), basis, version)
        condition = (
            "a.level = ? AND a.exercise = ? AND a.behavior_digest = ? AND a.status = 'failed'"
        )
        with self._database.open_transaction():
            previous = reviews.load_reviews(key, level).get(exercise, AnswerReview())
            reviews.save_review(key, level, exercise, review)
            statement = f"SELECT key, basis FROM answers a WHERE {condition} AND key != ?"
            members = self._database.query(statement, level, exercise, group, key) if group else []
            for member_key, member_basis in members:
                own = reviews.load_reviews(member_key, level).get(exercise, AnswerReview())
                if _get_content(own) in (_get_content(previous), _get_content(AnswerReview())):
                    shared = replace(review, basis=member_basis, version=own.version)
                    reviews.save_review(member_key, level, exercise, shared)
        return self._select_entries(condition, level, exercise, group) if group else []

    @validate_call
    def add_item(self, level: str, exercise: str, description: Description, points: Points) -> None:
        self._get_exercise(level, exercise)
        self._record.reviews.add_item(level, exercise, description, points)

    @validate_call
    def update_item(self, expected: SharedItem, description: Description, points: Points) -> None:
        self._record.reviews.update_item(expected, description, points)

    @validate_call
    def delete_item(self, level: str, exercise: str, item_id: int, use_count: int) -> int:
        """Return how many answers have the item, and delete it if that is `use_count`."""
        return self._record.reviews.delete_item(level, exercise, item_id, use_count)

    @validate_call
    def reopen_result(self, student: int, level: str) -> None:
        """Undo `confirm_result`."""
        self._record.reviews.delete_confirmation(self._get_student(student).key, level)

    @validate_call
    def confirm_result(
        self, student: int, level: str, basis: str, reasons: tuple[str, ...], score: Points | None
    ) -> None:
        """Accept a result in spite of `reasons`. A `score` replaces its provisional score."""
        owner = self._get_student(student)
        max_score = self._record.levels[level].max_score if level in self._record.levels else 0
        if score is not None and not 0 <= score <= max_score:
            raise TutorError(f"The score must be from 0 to {format_number(max_score)}.")
        with self._database.open_transaction():
            final = self._compute_result(owner, level)
            is_settled = final.result.status != "needs review"
            if is_settled or (final.stored.get_basis(), final.reasons) != (basis, reasons):
                raise ReviewConflictError("This result has just changed. Check it again.")
            if score is None and final.result.score is None:
                raise TutorError("There is no score to confirm. Score the written answers first.")
            overrides = self._record.overrides.by_key.get(owner.key, ())
            for total in (o for o in overrides if o.score and (o.level, o.exercise) == (level, "")):
                if score is not None:
                    raise TutorError(f"{total.location} sets this score. Change it there.")
            earlier = self._record.reviews.find_confirmation(owner.key, level)
            if earlier and earlier.basis == basis:
                reasons += earlier.reasons
            if earlier and score is None:
                score = earlier.final_score
            confirmation = Confirmation(basis, reasons, score)
            self._record.reviews.save_confirmation(owner.key, level, confirmation)

    def _select_entries(self, condition: str, *parameters: str) -> list[Json]:
        items: dict[tuple[str, str], dict[int, SharedItem]] = {}
        entries = []
        for row in self._database.query(
            f"{_SELECT_ANSWERS} WHERE {condition} ORDER BY s.id", *parameters
        ):
            student, name, key, level, exercise, status, score, max_score, digest, basis, saved = (
                row
            )
            is_outdated = False
            if saved:
                review = decode_json(AnswerReview, saved)
                if (level, exercise) not in items:
                    items[level, exercise] = self._record.reviews.load_items(level, exercise)
                manual_score = review.compute_score(score, max_score, items[level, exercise])
                if manual_score is not None:
                    score, is_outdated = manual_score, review.basis != basis
            for override in self._record.overrides.by_key.get(key, ()):
                if override.score and (override.level, override.exercise) == (level, exercise):
                    score, is_outdated = override.score.get_points(max_score), False
            entries.append(
                {
                    "student": student,
                    "name": name,
                    "level": level,
                    "exercise": exercise,
                    "status": "scored" if status == "unscored" and score is not None else status,
                    "score": score,
                    "max_score": max_score,
                    "is_pending": score is None or is_outdated,
                    "group": digest if status == "failed" else "",
                }
            )
        return entries

    def _has_unscored(self, level: str, exercise: ExerciseSummary) -> bool:
        condition = "a.level = ? AND a.exercise = ? AND a.status = 'unscored' AND r.review IS NULL"
        statement = f"{_SELECT_ANSWERS} WHERE {condition} LIMIT 1"
        return exercise.is_written and bool(self._database.query(statement, level, exercise.name))

    def _get_student(self, student: int) -> Student:
        if found := self._record.results.find_student(student):
            return found
        raise TutorError(f"There is no student {student}. Reload the page.")

    def _get_exercise(self, level: str, exercise: str) -> ExerciseSummary:
        summary = self._record.levels.get(level)
        if found := summary and summary.find_exercise(exercise):
            return found
        raise TutorError(f"The level {level!r} has no exercise {exercise!r}. Reload the page.")

    def _compute_result(self, student: Student, level: str) -> FinalResult:
        for final in self._record.compute_student_record(student).results:
            if final.result.level == level:
                return final
        raise TutorError(f"This student has no result on {level!r}. Reload the page.")


def _describe_result(student: Student, final: FinalResult) -> Json:
    result = final.result
    return {
        "student": student.id,
        "name": student.name,
        "level": result.level,
        "exercise": "",
        "status": result.status,
        "score": result.score,
        "max_score": result.max_score,
        "is_pending": result.status == "needs review",
        "group": "",
    }


def _get_content(review: AnswerReview) -> tuple[object, ...]:
    return review.score, review.item_ids, review.comment
