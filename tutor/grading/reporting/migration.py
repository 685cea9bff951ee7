"""Importing a results directory of graph-tutor 0.1.0, which has reports but no database."""

import html
import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import cast

from tutor.grading.lms.csv_file import Sheet, SheetError, parse_number, read_sheet_bytes
from tutor.grading.lms.filenames import NamingHints, identify_owners, make_student_key
from tutor.grading.records.class_record import ClassRecord
from tutor.grading.records.result_store import StoredResult
from tutor.grading.reporting.output_directory import OutputDirectory, get_copy_name
from tutor.grading.reporting.tables import GRADE_COLUMNS
from tutor.grading.results import ExerciseResult, ExerciseStatus, LevelResult, LevelStatus

# These match what 0.1.0 wrote, which no longer changes.
_EXERCISE_HEADING = re.compile(
    r'<h3 class="head"><span class="sign [^>]*aria-label="([a-z ]+)">.</span> <span>([^<]*) '
    r'<span class="quiet">[^<]*</span></span> <span class="end">([\d.]+) / ([\d.]+)</span></h3>'
)
_STATUSES = ("graded", "graded with errors", "unreadable", "unknown level", "grader error")


def import_previous_reports(record: ClassRecord, output: OutputDirectory) -> None:
    """Read grades.csv and the feedback pages into the database, once. No file is changed."""
    if record.database.get_setting("is_initialized"):
        return
    results_by_key = defaultdict(list)
    for result in _read_grades(output):
        if result.level and result.level not in record.levels:
            raise SheetError(
                f"{output.path} has results for the level {result.level!r}, which is not in this "
                "course. Give the --course that it was graded with, or another --out."
            )
        results_by_key[result.key].append(result)
    with record.database.open_transaction():
        students = {k: (own[0].student, own[0].student_id) for k, own in results_by_key.items()}
        record.results.add_students(students)
        for student in record.results.load_students():
            page = output.path / f"feedback/{student.page_stem}.html"
            sections = page.read_text("utf-8", "replace").split("<section") if page.exists() else []
            for result in results_by_key[student.key]:
                exercises = _read_exercises(record, result, sections) if result.level else ()
                stored = StoredResult(replace(result, exercises=exercises), is_imported=True)
                record.results.insert_result(stored)
        record.save_loaded_levels()
        result_counts = Counter(result.level for own in results_by_key.values() for result in own)
        record.save_assignment(record.list_common_levels(result_counts))
        record.database.set_setting("is_initialized", b"1")


def _read_grades(output: OutputDirectory) -> list[LevelResult]:
    names = [get_copy_name("grades.csv", index) for index in range(10)]
    # If grades.csv was edited before the last run, that run's results are in a copy.
    path = output.path / next(filter(output.is_unedited, names), names[0])
    try:
        sheet = Sheet(
            path, read_sheet_bytes(path), lambda cells: set(cells) >= set(GRADE_COLUMNS), ""
        )
    except SheetError:  # there is none, or it is another program's
        return []
    results = []
    for row in sheet.rows:
        student, level, score, max_score, status, student_id, late, note, file = (
            re.sub(r"^'(?=\s*[-=+@])", "", row[sheet.find_column(title)]) for title in GRADE_COLUMNS
        )
        if status in _STATUSES:
            results.append(
                LevelResult(
                    "",
                    *(student, file, level, cast(LevelStatus, status)),
                    score=parse_number(score),
                    max_score=parse_number(max_score),
                    note=note,
                    student_id=student_id,
                    late={"yes": True, "no": False}.get(late),
                )
            )
    # A row that an override added has no file, so it takes the key of the student's other row.
    keys = {(r.student, r.student_id): _recover_key(r) for r in reversed(results) if r.file}
    return [replace(r, key=keys.get((r.student, r.student_id), _recover_key(r))) for r in results]


def _recover_key(result: LevelResult) -> str:
    if result.student_id or result.late is not None:
        for name in result.file.split("/"):
            for lms in ("brightspace", "moodle", "blackboard", "canvas"):
                if identify_owners({name: bytes}, NamingHints(lms)):
                    return make_student_key(lms, result.student_id or result.student)
    is_moodle = "_assignsubmission_" in result.file
    return make_student_key("moodle" if is_moodle else "file", result.student)


def _read_exercises(
    record: ClassRecord, result: LevelResult, sections: list[str]
) -> tuple[ExerciseResult, ...]:
    names = {exercise.title: exercise.name for exercise in record.levels[result.level].exercises}
    for section in sections:
        headings = _EXERCISE_HEADING.findall(section)
        titles = [html.unescape(title) for _, title, _, _ in headings]
        if titles and titles == list(names):
            return tuple(
                ExerciseResult(name, cast(ExerciseStatus, status), float(score), float(max_score))
                for name, (status, _, score, max_score) in zip(
                    names.values(), headings, strict=True
                )
            )
    return ()
