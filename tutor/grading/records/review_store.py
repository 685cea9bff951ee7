"""What people enter in the review page: rubric items, scores, comments and confirmations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tutor._core.errors import TutorError
from tutor.grading.records.database import Database, decode_json, encode_json
from tutor.grading.records.levels import LevelSummary


class ReviewConflictError(TutorError):
    """What a reviewer tried to change was changed since they loaded it."""


@dataclass(frozen=True)
class SharedItem:
    """A rubric item or, with 0 points, a reusable comment."""

    id: int
    description: str
    points: float


@dataclass(frozen=True)
class AnswerReview:
    score: float | None = None  # replaces the automatic score; the items' points are added to it
    item_ids: tuple[int, ...] = ()
    comment: str = ""
    basis: str = ""  # `StoredResult.get_basis` of the answer that was reviewed
    version: int = 0  # 0 until it is saved

    def compute_score(
        self, automatic_score: float | None, max_score: float, items: Mapping[int, SharedItem]
    ) -> float | None:
        """Return the manual score, or None if this review only comments."""
        points = [items[item_id].points for item_id in self.item_ids]
        if self.score is None:
            # A deduction alone does not score a written answer: there is nothing to deduct from.
            changes_score = any(p > 0 if automatic_score is None else p for p in points)
            if not changes_score:
                return None
        start = (automatic_score or 0) if self.score is None else self.score
        return round(min(max(start + sum(points), 0), max_score), 6)


@dataclass(frozen=True)
class Confirmation:
    """A reviewer's decision on a result that needed review."""

    basis: str
    reasons: tuple[str, ...]  # those that the reviewer accepted
    final_score: float | None = None  # set if they changed it


class ReviewStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._query = database.query

    def import_rubrics(self, level: LevelSummary) -> None:
        """Add the author's rubric items. Edits made in the page stay until the author's change."""
        for exercise in level.exercises:
            rows = self._query(
                "SELECT authored_description, id FROM rubric_items "
                "WHERE level = ? AND exercise = ?",
                *(level.slug, exercise.name),
            )
            item_ids = dict(rows)
            for description, points in exercise.rubric:
                if description in item_ids:
                    self._query(
                        "UPDATE rubric_items SET points = ?, authored_points = ? "
                        "WHERE id = ? AND authored_points != ?",
                        *(points, points, item_ids[description], points),
                    )
                else:
                    self._query(
                        "INSERT INTO rubric_items VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)",
                        *(level.slug, exercise.name, description, points, description, points),
                    )

    def load_items(self, level: str, exercise: str) -> dict[int, SharedItem]:
        rows = self._query(
            "SELECT id, description, points FROM rubric_items WHERE level = ? AND exercise = ? "
            "AND NOT is_deleted ORDER BY id",
            *(level, exercise),
        )
        return {row[0]: SharedItem(*row) for row in rows}

    def add_item(self, level: str, exercise: str, description: str, points: float) -> None:
        self._query(
            "INSERT INTO rubric_items VALUES (NULL, ?, ?, ?, ?, NULL, NULL, 0)",
            *(level, exercise, description, points),
        )

    def update_item(self, expected: SharedItem, description: str, points: float) -> None:
        if not self._query(
            "UPDATE rubric_items SET description = ?, points = ? "
            "WHERE id = ? AND description = ? AND points = ? AND NOT is_deleted RETURNING id",
            *(description, points, expected.id, expected.description, expected.points),
        ):
            raise ReviewConflictError("Another reviewer has changed this item. Theirs is shown.")

    def delete_item(self, level: str, exercise: str, item_id: int, expected_use_count: int) -> int:
        """Return how many answers have the item. It is deleted only if that is as expected."""
        with self._database.open_transaction():
            statement = "SELECT key, review FROM reviews WHERE level = ? AND exercise = ?"
            rows = self._query(statement, level, exercise)
            reviews = ((key, decode_json(AnswerReview, content)) for key, content in rows)
            uses = [(key, review) for key, review in reviews if item_id in review.item_ids]
            if len(uses) == expected_use_count:
                for key, review in uses:
                    item_ids = tuple(other for other in review.item_ids if other != item_id)
                    self.save_review(key, level, exercise, replace(review, item_ids=item_ids))
                # The row stays, so that `import_rubrics` does not add the item again.
                self._query(
                    "UPDATE rubric_items SET is_deleted = 1 "
                    "WHERE id = ? AND level = ? AND exercise = ?",
                    *(item_id, level, exercise),
                )
        return len(uses)

    def move_reviews(self, old_key: str, new_key: str, level: str) -> None:
        statement = "UPDATE OR REPLACE reviews SET key = ? WHERE key = ? AND level = ?"
        self._query(statement, new_key, old_key, level)

    def load_reviews(self, key: str, level: str) -> dict[str, AnswerReview]:
        statement = "SELECT exercise, review FROM reviews WHERE key = ? AND level = ?"
        return {n: decode_json(AnswerReview, r) for n, r in self._query(statement, key, level)}

    def save_review(self, key: str, level: str, exercise: str, review: AnswerReview) -> None:
        """Store `review` if the stored one still has `review.version`."""
        with self._database.open_transaction():
            if (
                self.load_reviews(key, level).get(exercise, AnswerReview()).version
                != review.version
            ):
                raise ReviewConflictError(
                    "Another reviewer has just scored this answer, so your change was not saved. "
                    "Theirs is shown."
                )
            content = encode_json(replace(review, version=review.version + 1))
            statement = "INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?)"
            self._query(statement, key, level, exercise, content)

    def find_confirmation(self, key: str, level: str) -> Confirmation | None:
        statement = "SELECT confirmation FROM confirmations WHERE key = ? AND level = ?"
        rows = self._query(statement, key, level)
        return decode_json(Confirmation, rows[0][0]) if rows else None

    def delete_confirmation(self, key: str, level: str) -> None:
        self._query("DELETE FROM confirmations WHERE key = ? AND level = ?", key, level)

    def save_confirmation(self, key: str, level: str, confirmation: Confirmation) -> None:
        statement = "INSERT OR REPLACE INTO confirmations VALUES (?, ?, ?)"
        self._query(statement, key, level, encode_json(confirmation))
