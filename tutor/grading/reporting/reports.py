"""Writing every report of a results directory from its database. No notebook is run."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout
from markupsafe import escape

from tutor._core.files import write_atomically
from tutor.grading.lms.csv_file import SheetError, format_number
from tutor.grading.lms.gradebook import Gradebook
from tutor.grading.lms.timestamps import format_timestamp
from tutor.grading.records.class_record import ClassRecord, StudentRecord
from tutor.grading.records.database import ResultsError, compute_digest, open_existing_database
from tutor.grading.records.final_scores import FinalResult
from tutor.grading.reporting.feedback import load_feedback
from tutor.grading.reporting.feedback_archive import build_feedback_archive
from tutor.grading.reporting.output_directory import OutputDirectory
from tutor.grading.reporting.pages import render_feedback_page, render_overview_page
from tutor.grading.reporting.tables import render_exercises_table, render_grades_table
from tutor.grading.results import LevelResult


@dataclass(frozen=True)
class GradedClass:
    rows: tuple[LevelResult, ...] = field(repr=False)  # the final results of the whole directory
    grades: Path
    overview: Path
    gradebook: Path | None
    feedback_zip: Path | None
    notices: tuple[str, ...]


@contextmanager
def lock_output_directory(
    directory: Path, name: str = "reports.lock", timeout: float = 120
) -> Iterator[None]:
    """Hold the lock `name`, waiting up to `timeout` seconds. By default it guards the reports."""
    try:
        lock = FileLock(directory / ".runs" / name).acquire(timeout=timeout)
    except Timeout:
        raise ResultsError(
            f"Another grading is writing to {directory}. Wait for it to end."
        ) from None
    with lock:
        yield


def update_reports(directory: Path) -> GradedClass:
    """Write every report again, with the current overrides and reviews."""
    with closing(open_existing_database(directory)) as database, lock_output_directory(directory):
        class_record = ClassRecord(database)
        class_record.load_overrides()
        return ReportWriter(class_record, OutputDirectory(directory)).write_all()


class ReportWriter:
    def __init__(self, class_record: ClassRecord, output: OutputDirectory) -> None:
        self._class_record = class_record
        self._output = output

    def write_feedback_page(self, record: StudentRecord) -> str:
        """Write the student's page unless it is current, and return its relative path."""
        student = record.student
        digest = compute_digest([final.result for final in record.results], record.comments)
        if digest == student.page_digest and (self._output.path / student.page_path).is_file():
            return student.page_path
        name = f"feedback/{student.page_stem}.html"
        existing = self._output.path / name
        if not student.page_path and existing.is_file() and _is_imported(record):
            # An imported page has cases and runs that the database does not.
            if _is_page_current(record, existing.read_text("utf-8", "replace")):
                return name
            backup = existing.with_stem(f"{student.page_stem}.previous")
            if not backup.exists():
                write_atomically(backup, existing.read_bytes())
        page = render_feedback_page(load_feedback(self._class_record, record))
        path = self._output.write_file(name, page)
        self._class_record.results.save_page(student.key, path, digest)
        return path

    def write_all(self, earlier_notices: Sequence[str] = ()) -> GradedClass:
        class_record = self._class_record
        students = class_record.results.load_students()
        records = [r for r in map(class_record.compute_student_record, students) if r.results]
        finals = [final for record in records for final in record.results]
        results = [final.result for final in finals]
        page_paths = {record.student.key: self.write_feedback_page(record) for record in records}
        grades = self._write_file("grades.csv", render_grades_table(results))
        self._write_file("exercises.csv", render_exercises_table(results))
        notices = [*earlier_notices, *class_record.notices, *self._list_notices(finals)]

        gradebook_path, gradebook_error = None, None
        try:
            gradebook_path = self._write_gradebooks(records, notices)
        except SheetError as error:  # the other reports are still written
            gradebook_error = error
            notices.append(str(error))
        pages = {key: self._output.path / path for key, path in page_paths.items()}
        archive, archive_notices = build_feedback_archive(class_record, records, pages)
        archive_path = self._write_file("feedback.zip", archive) if archive else None
        notices += archive_notices
        page = render_overview_page(
            finals, page_paths, notices + self._output.notices, class_record.levels
        )
        overview = self._write_file("index.html", page)
        self._output.compact_ledger()
        if gradebook_error:
            raise gradebook_error
        notices += self._output.notices
        return GradedClass(
            tuple(results), grades, overview, gradebook_path, archive_path, tuple(notices)
        )

    def _write_file(self, name: str, content: bytes) -> Path:
        return self._output.path / self._output.write_file(name, content)

    def _write_gradebooks(self, records: list[StudentRecord], notices: list[str]) -> Path | None:
        """Write each assignment's upload. gradebook.csv is that of the one graded last."""
        gradebooks = self._class_record.load_gradebooks()
        if not gradebooks:
            if (self._output.path / "gradebook.csv").exists():
                notices.append("gradebook.csv was not updated. To update it, add --gradebook.")
            return None
        for gradebook in gradebooks:
            content, own_notices = self._build_upload(gradebook, records)
            if len(gradebooks) > 1:
                name = f"gradebook-{'+'.join(gradebook.options.levels)}.csv"
                path = self._write_file(name, content)
                if gradebook is not gradebooks[-1]:
                    notices.append(f"{own_notices[0]} Its upload is {path.name}.")
        notices += own_notices
        last_levels = self._class_record.load_assignments()[-1]
        if set(last_levels) != set(gradebooks[-1].options.levels):
            notices.append(f"gradebook.csv is not for {', '.join(last_levels)}. Add --gradebook.")
        return self._write_file("gradebook.csv", content)

    def _build_upload(
        self, gradebook: Gradebook, records: list[StudentRecord]
    ) -> tuple[bytes, list[str]]:
        levels = gradebook.options.levels
        comments = {
            record.student.key: [
                c.text for c in record.comments if c.level in ("", *levels) and not c.is_rubric_item
            ]
            for record in records
        }
        return gradebook.build_upload(
            [final.result for record in records for final in record.results],
            {slug: self._class_record.levels[slug].max_score for slug in levels},
            comments,
        )

    def _list_notices(self, finals: list[FinalResult]) -> Iterator[str]:
        for final in finals:
            for override in final.unused_overrides:
                yield (
                    f"{override.location} is not used: {final.result.student} has no result for "
                    f"{override.exercise}. To score the whole level, leave the exercise empty."
                )
        submitted = {(final.result.key, final.result.level) for final in finals}
        for key, overrides in self._class_record.overrides.by_key.items():
            for override in overrides:
                if (override.score or override.adjustment) and (
                    key,
                    override.level,
                ) not in submitted:
                    yield (
                        f"{override.location} is not used: that student has no result for "
                        f"{override.level}. A score with no exercise would create one."
                    )
        for slug in sorted({final.result.level for final in finals} - {""}):
            own = [final for final in finals if final.result.level == slug and final.result.file]
            fingerprints = ("", self._class_record.levels[slug].fingerprint)
            if names := [f.result.student for f in own if f.stored.fingerprint not in fingerprints]:
                yield (
                    f"{slug} has changed since these students were graded. Grade their notebooks "
                    f"again: {'; '.join(names)}."
                )
            deadline = self._class_record.load_deadline(slug)
            if deadline.due:
                yield (
                    f"{slug} is due {format_timestamp(deadline.due)}, in the time zone that your "
                    f"LMS shows you. Each started day late costs "
                    f"{format_number(deadline.late_penalty or 0)}% of the score."
                )
                # A result that needs review has this among its reasons.
                results = [f.result for f in own if not (f.result.submitted_at or f.reasons)]
                if names := [result.student for result in results if result.late is not False]:
                    yield f"No penalty, as the time of submission is unknown: {'; '.join(names)}."
            elif deadline.late_penalty:
                yield f"{slug} has a late penalty but no due date, so it does not apply. Add --due."


def _is_imported(record: StudentRecord) -> bool:
    return any(final.stored.is_imported for final in record.results)


def _is_page_current(record: StudentRecord, page: str) -> bool:
    return all(
        final.stored.is_imported and final.result == final.stored.result for final in record.results
    ) and all(escape(comment.text) in page for comment in record.comments)
