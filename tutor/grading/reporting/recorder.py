"""Adding the results of one `tutor grade` to a results directory."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from tutor.course.level import Level
from tutor.grading.lms.csv_file import SheetError, format_number
from tutor.grading.lms.gradebook import Gradebook
from tutor.grading.records.class_record import ClassRecord
from tutor.grading.records.database import Database, ResultsError
from tutor.grading.records.deadlines import Deadline
from tutor.grading.records.result_store import NotebookOrigin, Student
from tutor.grading.reporting import replacement
from tutor.grading.reporting.migration import import_previous_reports
from tutor.grading.reporting.output_directory import OutputDirectory
from tutor.grading.reporting.reports import GradedClass, ReportWriter, lock_output_directory
from tutor.grading.results import LevelResult, Submission

_REPLACED = "A different notebook replaced an earlier result"
_SUPERSEDED = "A newer notebook still counts (to go back, grade the older file by itself)"
_MISPLACED = "The earlier result stays, as this download is of another assignment"


@dataclass(frozen=True)
class InstructorInput:
    overrides_path: Path | None = None
    gradebook: Gradebook | None = None
    deadline: Deadline = field(default_factory=Deadline)
    source: Path = Path()  # the absolute path of the submissions
    student: str | None = None  # the owner of the only submission, if its name does not say


@contextmanager
def open_recorder(
    directory: Path,
    submissions: Sequence[Submission],
    levels: Sequence[Level],
    instructor_input: InstructorInput,
) -> Iterator[ResultRecorder]:
    """Lock `directory`, and validate the instructor's files before any notebook runs."""
    with (
        lock_output_directory(directory, "lock", timeout=0),
        lock_output_directory(directory),
        closing(Database(directory)) as database,
    ):
        yield ResultRecorder(ClassRecord(database, levels), submissions, instructor_input)


class ResultRecorder:
    def __init__(
        self,
        record: ClassRecord,
        submissions: Sequence[Submission],
        instructor_input: InstructorInput,
    ) -> None:
        self._record, self._store, self._input = record, record.results, instructor_input
        self._submissions = {submission.key: submission for submission in submissions}
        self._level_counts: Counter[str] = Counter()
        self._students_by_notice: defaultdict[str, list[str]] = defaultdict(list)
        # These wait until the whole download shows which assignment it is of.
        self._deferred: list[tuple[LevelResult, NotebookOrigin]] = []
        self._first_results: set[tuple[str, str]] = set()  # keys and levels
        self._ungraded: list[tuple[LevelResult, NotebookOrigin]] = []  # of no level
        gradebook = instructor_input.gradebook
        for slug in gradebook.options.levels if gradebook else ():
            if slug not in record.levels:
                choices = ", ".join(record.levels)
                raise SheetError(f"There is no level {slug!r}. Choose from {choices}.")
        output = OutputDirectory(record.database.directory)
        self._writer = ReportWriter(record, output)
        import_previous_reports(record, output)
        if self._find_owner() is None:
            self._store.add_students({s.key: (s.student, s.student_id) for s in submissions})
        record.load_overrides(gradebook, instructor_input.overrides_path)
        self._earlier_levels = self._store.list_graded_levels()

    def add_results(self, results: Sequence[LevelResult]) -> None:
        """Store all of one student's results, and write their feedback page."""
        submission = self._submissions[results[0].key]
        if submission.review_reason:
            results = [_request_review(result, submission.review_reason) for result in results]
        self._level_counts.update(result.level for result in results if result.level)
        origins = [replacement.identify_origin(r, submission, self._input.source) for r in results]
        with self._record.database.open_transaction():
            if owner := self._find_owner(results[0].level):
                results = self._assign_owner(results, origins, owner)
            first = results[0]
            if not any(result.level for result in results):
                if origins[0].digest != self._store.load_origin(first.key, "").digest:
                    self._ungraded.append((first, origins[0]))
                self._store.save_origin(first.key, "", origins[0])
            accepted = [r for r, o in zip(results, origins, strict=True) if self._accept(r, o)]
            if accepted:
                self._store.save_results(accepted, self._record.levels, self._earlier_levels)
            self._record.save_loaded_levels()
            student = self._store.find_student(first.key)
            assert student is not None
            self._writer.write_feedback_page(self._record.compute_student_record(student))

    def finish(self, warnings: Sequence[str] = ()) -> GradedClass:
        """Apply the deadline and the gradebook to the assignment that was graded, and report."""
        record, gradebook = self._record, self._input.gradebook
        chosen_levels = list(dict.fromkeys(gradebook.options.levels)) if gradebook else []
        gradebook_levels = chosen_levels or sorted(self._level_counts)
        is_ambiguous = not chosen_levels and len(gradebook_levels) != 1
        with record.database.open_transaction():
            assignment = chosen_levels or self._detect_assignment()
            self._settle_deferred(assignment)
            self._withhold_doubtful_results(assignment)
            for slug in {*assignment, *(() if chosen_levels else self._level_counts)}:
                is_unset = slug not in self._earlier_levels and not record.load_deadline(slug).due
                if slug in assignment or is_unset:
                    record.save_deadline(slug, self._input.deadline)
            record.save_assignment(assignment)
            if gradebook and not is_ambiguous:
                record.save_gradebook(gradebook, gradebook_levels, self._first_results)
        notices = [
            f"{notice}: {'; '.join(sorted(students))}."
            for notice, students in self._students_by_notice.items()
        ]
        graded_class = self._writer.write_all([*warnings, *notices])
        record.save_loaded_levels()
        if gradebook and is_ambiguous:
            raise SheetError(
                "The class is graded, but not the gradebook: the submissions are of "
                f"{', '.join(gradebook_levels) or 'no level'}. Say which levels count, with "
                "--level for each, and run the command again."
            )
        return graded_class

    def _find_owner(self, level: str = "") -> Student | None:
        student = self._input.student
        if student is None:
            return None
        if len(self._submissions) != 1:
            raise ResultsError(
                f"--student names one student, but {self._input.source} has the files of "
                f"{len(self._submissions)}. Give one notebook, or a zip of one student's files."
            )
        # A plain file that was graded without --student may have the name of its owner.
        plain_keys = [key for key in self._submissions if key.startswith("file:")]
        owner = self._record.find_student(student, level, self._input.gradebook, plain_keys)
        if owner is None:
            raise ResultsError(
                f"No student has the id or name {student!r}. Give one from grades.csv or from the "
                "sheet of --gradebook."
            )
        return owner

    def _assign_owner(
        self, results: Sequence[LevelResult], origins: list[NotebookOrigin], owner: Student
    ) -> list[LevelResult]:
        for result, origin in zip(results, origins, strict=True):
            is_stored = self._store.load_origin(result.key, result.level).digest == origin.digest
            if is_stored and result.key != owner.key:
                self._store.delete_result(result.key, result.level)
                self._record.reviews.move_reviews(result.key, owner.key, result.level)
                self._store.delete_empty_student(result.key)
        return [
            replace(result, key=owner.key, student=owner.name, student_id=owner.student_id)
            for result in results
        ]

    def _accept(self, result: LevelResult, origin: NotebookOrigin) -> bool:
        """Return whether to store `result` now. If so, its origin has been stored."""
        key, level = result.key, result.level
        if not level:
            return True
        old, old_origin = self._store.find_result(key, level), self._store.load_origin(key, level)
        if old is None:
            self._first_results.add((key, level))
            self._store.save_origin(key, level, origin)
            return True
        if origin.digest == old_origin.digest:
            return True
        is_deliberate = len(self._submissions) == 1
        if not is_deliberate and replacement.is_superseded(result, origin, old.result, old_origin):
            self._students_by_notice[_SUPERSEDED].append(f"{result.student}, {level}")
            return False
        if replacement.is_plain_file(result):
            self._replace_origin(result, origin)
            return True
        self._deferred.append((result, origin))
        return False

    def _replace_origin(self, result: LevelResult, origin: NotebookOrigin) -> None:
        key, level = result.key, result.level
        old, old_origin = self._store.find_result(key, level), self._store.load_origin(key, level)
        assert old is not None
        notebook_name = self._record.levels[level].notebook
        reason = replacement.describe_owner_doubt(result, origin, old, old_origin, notebook_name)
        origin = replace(replacement.supersede_origin(origin, old_origin), review_reason=reason)
        self._store.save_origin(key, level, origin)
        self._store.note_resubmission(key, level)
        if old.result.file != result.file or replacement.has_other_answers(result, old):
            scores = " -> ".join(format_number(r.score) or "none" for r in (old.result, result))
            self._students_by_notice[_REPLACED].append(f"{result.student}, {level}, {scores}")

    def _list_common_levels(self) -> list[str]:
        return self._record.list_common_levels(self._level_counts)

    def _detect_assignment(self) -> list[str]:
        """Return the levels that this download was due for. Students also submit earlier ones."""
        assignments = self._record.load_assignments()
        common_levels = self._list_common_levels()
        if not common_levels:  # no file could be read
            return []
        new_levels = [s for s in common_levels if not any(s in levels for levels in assignments)]
        return new_levels or next(levels for levels in assignments if common_levels[-1] in levels)

    def _is_of_other_assignment(self, level: str, assignment: list[str]) -> bool:
        return level not in assignment and any(level in a for a in self._record.load_assignments())

    def _settle_deferred(self, assignment: list[str]) -> None:
        common_levels = self._list_common_levels()
        for result, origin in self._deferred:
            key, level = result.key, result.level
            if not self._is_of_other_assignment(level, assignment):
                self._replace_origin(result, origin)
                self._store.replace_result(result, self._record.levels[level].fingerprint)
                continue
            self._students_by_notice[_MISPLACED].append(f"{result.student}, {level}")
            old = self._store.find_result(key, level)
            if old and level in common_levels and replacement.has_other_answers(result, old):
                self._store.request_review(
                    *(key, level),
                    f"The download for {', '.join(assignment)} has other answers, in "
                    f"{result.file}. To count those instead, grade that file by itself.",
                )

    def _withhold_doubtful_results(self, assignment: list[str]) -> None:
        for key, level in self._first_results:
            if not key.startswith("file:") and self._is_of_other_assignment(level, assignment):
                reason = f"It was submitted with {', '.join(assignment)}, so it may be late."
                self._store.request_review(key, level, reason)
        last_assignment = [[], *self._record.load_assignments()][-1]
        for result, origin in self._ungraded:
            # If no file is of a known level, --course is more likely wrong than the notebooks.
            for level in assignment or (last_assignment if result.status == "unreadable" else ()):
                old = self._store.load_origin(result.key, level)
                is_new = origin.digest not in (old.digest, *old.superseded_digests)
                if is_new and self._store.find_result(result.key, level):
                    reason = f"A later submission, {result.file}, could not be graded."
                    self._store.request_review(result.key, level, reason)


def _request_review(result: LevelResult, reason: str) -> LevelResult:
    if result.score is None:
        return result
    reason = f"{result.review_reason} {reason}".strip()
    return replace(result, status="needs review", review_reason=reason)
