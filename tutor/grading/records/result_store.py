"""The automatic results of every student who was graded into a results directory."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from tutor.grading.records.database import Database, compute_digest, decode_json, encode_json
from tutor.grading.records.levels import LevelSummary
from tutor.grading.records.page_names import choose_page_stems
from tutor.grading.results import ExerciseDetail, ExerciseResult, LevelResult


@dataclass(frozen=True)
class Student:
    id: int  # identifies the student in the review page without a name
    key: str
    name: str
    student_id: str
    page_stem: str
    page_path: str  # relative to the results directory; "" until the page is written
    page_digest: str  # of what the page shows; "" if it must be written again


@dataclass(frozen=True)
class StoredResult:
    result: LevelResult  # its exercises have no details
    fingerprint: str = ""  # of the level when it was graded
    answer_digests: dict[str, str] = field(default_factory=dict)  # by exercise
    is_imported: bool = False  # from reports of graph-tutor 0.1.0, whose scores include overrides

    def get_answer_digest(self, exercise: str = "") -> str:
        """Return the digest of one answer, or by default of all. It is "" if that is unknown."""
        if exercise or not self.answer_digests:
            return self.answer_digests.get(exercise, "")
        return compute_digest(self.answer_digests)

    def get_basis(self, exercise: ExerciseResult | None = None) -> str:
        """Digest what a person saw when they scored. If it changes, their score is out of date."""
        scored = exercise or self.result
        scores = [None if n is None else float(n) for n in (scored.score, scored.max_score)]
        return compute_digest(self.get_answer_digest(exercise.exercise if exercise else ""), scores)


@dataclass(frozen=True)
class WorksheetTimes:
    """What Moodle's grading worksheet says about one submission, and its file names do not."""

    submitted_at: datetime
    extended_due: datetime | None = None
    # After a resubmission, this names the one of the two that has not been passed again.
    outdated_input: Literal["", "worksheet", "download"] = ""


@dataclass(frozen=True)
class NotebookOrigin:
    """Which submitted files a stored result was computed from."""

    digest: str = ""  # of the attempt's code and time; "" for an imported result
    path: str = ""  # of the notebook, when it was first graded
    superseded_digests: tuple[str, ...] = ()  # of the attempts that it has replaced
    review_reason: str = ""  # set if another notebook may be the one that should count


def compute_answer_digests(result: LevelResult) -> dict[str, str]:
    return {e.exercise: compute_digest(e.detail.answer.strip()) for e in result.exercises}


class ResultStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._query = database.query

    def load_levels(self) -> dict[str, LevelSummary]:
        rows = self._query("SELECT summary FROM levels")
        levels = [decode_json(LevelSummary, summary) for (summary,) in rows]
        return {level.slug: level for level in sorted(levels, key=lambda level: level.notebook)}

    def save_level(self, level: LevelSummary) -> None:
        self._query("INSERT OR REPLACE INTO levels VALUES (?, ?)", level.slug, encode_json(level))

    def list_graded_levels(self) -> set[str]:
        return {slug for (slug,) in self._query("SELECT DISTINCT level FROM results")} - {""}

    def list_result_owners(self) -> list[tuple[str, str, str]]:
        """Return the key, level and student name of each result. A student's name can change."""
        name = "json_extract(CAST(result AS TEXT), '$.result.student')"
        return self._query(f"SELECT key, level, {name} FROM results")

    def add_students(self, students: Mapping[str, tuple[str, str]]) -> None:
        """Add those who are new. Each value of `students` is a name and a student id."""
        with self._database.open_transaction():
            used_stems = dict(self._query("SELECT key, page_stem FROM students"))
            new = {key: student for key, student in students.items() if key not in used_stems}
            stems = choose_page_stems(new, used_stems.values())
            for key, (name, student_id) in new.items():
                self._query(
                    "INSERT INTO students (key, name, student_id, page_stem) VALUES (?, ?, ?, ?)",
                    *(key, name, student_id, stems[key]),
                )

    def load_students(self) -> list[Student]:
        students = [Student(*row) for row in self._query("SELECT * FROM students")]
        return sorted(students, key=lambda student: (student.name.casefold(), student.key))

    def find_student(self, key_or_id: str | int) -> Student | None:
        column = "id" if isinstance(key_or_id, int) else "key"
        rows = self._query(f"SELECT * FROM students WHERE {column} = ?", key_or_id)
        return Student(*rows[0]) if rows else None

    def save_page(self, key: str, path: str, digest: str) -> None:
        statement = "UPDATE students SET page_path = ?, page_digest = ? WHERE key = ?"
        self._query(statement, path, digest, key)

    def load_results(self, key: str) -> list[StoredResult]:
        rows = self._query("SELECT result FROM results WHERE key = ? ORDER BY file", key)
        return [decode_json(StoredResult, result) for (result,) in rows]

    def find_result(self, key: str, level: str) -> StoredResult | None:
        return next((s for s in self.load_results(key) if s.result.level == level), None)

    def load_details(self, key: str, level: str) -> defaultdict[str, ExerciseDetail]:
        statement = "SELECT exercise, detail FROM details WHERE key = ? AND level = ?"
        rows = self._query(statement, key, level)
        return defaultdict(ExerciseDetail, {n: decode_json(ExerciseDetail, d) for n, d in rows})

    def save_results(
        self,
        results: Sequence[LevelResult],
        levels: Mapping[str, LevelSummary],
        assigned_levels: Iterable[str] = (),
    ) -> None:
        """Store one student's results, replacing their earlier ones on the same levels.

        An earlier file of no known level is kept while it may be one of `assigned_levels` for
        which the student has no result.
        """
        key = results[0].key
        with self._database.open_transaction():
            for result in results:
                statement = "DELETE FROM results WHERE key = ? AND level = '' AND file = ?"
                self._query(statement, key, result.file)
            stored_levels = self._query("SELECT level FROM results WHERE key = ?", key)
            own_levels = {slug for (slug,) in stored_levels} | {r.level for r in results}
            if own_levels.issuperset(assigned_levels):
                self._query("DELETE FROM results WHERE key = ? AND level = ''", key)
            for result in results:
                fingerprint = levels[result.level].fingerprint if result.level else ""
                self.replace_result(result, fingerprint)

    def insert_result(self, stored: StoredResult) -> None:
        result = stored.result
        self._query(
            "INSERT INTO results VALUES (?, ?, ?, ?)",
            *(result.key, result.level, result.file, encode_json(stored)),
        )
        for exercise in result.exercises:
            self._query(
                "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                *(result.level, exercise.exercise, result.key, exercise.status, exercise.score),
                *(exercise.max_score, exercise.behavior_digest, stored.get_basis(exercise)),
            )

    def delete_empty_student(self, key: str) -> None:
        statement = "DELETE FROM students WHERE key = ? AND key NOT IN (SELECT key FROM results)"
        self._query(statement, key)

    def delete_result(self, key: str, level: str) -> None:
        for table in ("results", "answers", "details"):
            self._query(f"DELETE FROM {table} WHERE key = ? AND level = ?", key, level)

    def load_origin(self, key: str, level: str) -> NotebookOrigin:
        rows = self._query("SELECT origin FROM origins WHERE key = ? AND level = ?", key, level)
        return decode_json(NotebookOrigin, rows[0][0]) if rows else NotebookOrigin()

    def save_origin(self, key: str, level: str, origin: NotebookOrigin) -> None:
        statement = "INSERT OR REPLACE INTO origins VALUES (?, ?, ?)"
        self._query(statement, key, level, encode_json(origin))

    def request_review(self, key: str, level: str, reason: str) -> None:
        """Withhold a result until it is confirmed, or another notebook replaces it."""
        self.save_origin(key, level, replace(self.load_origin(key, level), review_reason=reason))

    def note_resubmission(self, key: str, level: str) -> None:
        """The stored time is the replaced notebook's, unless a newer worksheet came first."""
        if times := self.find_worksheet_times(key, level):
            is_current = times.outdated_input == "download"
            times = replace(times, outdated_input="" if is_current else "worksheet")
            self._save_worksheet_times(key, level, times)

    def update_worksheet_times(
        self, key: str, level: str, times: WorksheetTimes, is_first_result: bool
    ) -> None:
        old = self.find_worksheet_times(key, level)
        if old and times.submitted_at < old.submitted_at:
            return
        if old and not is_first_result and self.find_result(key, level):
            if times.submitted_at == old.submitted_at:
                times = replace(times, outdated_input=old.outdated_input)
            elif old.outdated_input != "worksheet":
                times = replace(times, outdated_input="download")
        self._save_worksheet_times(key, level, times)

    def find_worksheet_times(self, key: str, level: str) -> WorksheetTimes | None:
        statement = "SELECT times FROM worksheet_times WHERE key = ? AND level = ?"
        rows = self._query(statement, key, level)
        return decode_json(WorksheetTimes, rows[0][0]) if rows else None

    def replace_result(self, result: LevelResult, fingerprint: str) -> None:
        if result.level:
            self.delete_result(result.key, result.level)
        for exercise in result.exercises:
            self._query(
                "INSERT INTO details VALUES (?, ?, ?, ?)",
                *(result.key, result.level, exercise.exercise, encode_json(exercise.detail)),
            )
        digests = compute_answer_digests(result)
        exercises = tuple(replace(e, detail=ExerciseDetail()) for e in result.exercises)
        self.insert_result(StoredResult(replace(result, exercises=exercises), fingerprint, digests))
        self._query("UPDATE students SET page_digest = '' WHERE key = ?", result.key)

    def _save_worksheet_times(self, key: str, level: str, times: WorksheetTimes) -> None:
        statement = "INSERT OR REPLACE INTO worksheet_times VALUES (?, ?, ?)"
        self._query(statement, key, level, encode_json(times))
