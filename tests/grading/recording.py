"""Results directories built from constructed results, so that no kernel has to run."""

import csv
import io
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tutor.grading.lms.gradebook import Gradebook, GradebookOptions
from tutor.grading.records.class_record import ClassRecord
from tutor.grading.records.database import Database
from tutor.grading.records.deadlines import parse_deadline
from tutor.grading.records.levels import ExerciseSummary, LevelSummary
from tutor.grading.reporting.recorder import InstructorInput, open_recorder
from tutor.grading.results import (
    Attempt,
    ExerciseDetail,
    ExerciseResult,
    LevelResult,
    Submission,
    SubmittedFile,
)

DOUBLE = ExerciseSummary("double", "double", 4)
NEGATE = ExerciseSummary("negate", "negate", 1)
EXPLAIN = ExerciseSummary(
    *("explain", "Explain the limit", 3, True),
    prompt="Why does the loop need a **limit**?",
    model_answer="Without one, a reply that never passes loops forever and costs money.",
    rubric=(("Names the endless loop", 2), ("Names the cost", 1)),
)
SUMS = LevelSummary("sums", "Sums", "01-sums.ipynb", "v1", (DOUBLE, NEGATE))
ESSAY = replace(SUMS, exercises=(DOUBLE, NEGATE, EXPLAIN))
OVERRIDES_HEADER = "student,level,exercise,score,comment,adjustment,extension,submitted\n"


def make_result(student, double=4, *, key=None, level=SUMS, answer="", essay="It loops.", **fields):
    """Return a result with `double` points on the first exercise, and `negate` passed."""
    key = key or f"file:{student}"
    max_double = level.exercises[0].max_score
    status = "passed" if double == max_double else "failed"
    detail = ExerciseDetail(answer=answer)
    exercises = [
        ExerciseResult("double", status, double, max_double, "", f"scores {double}", detail),
        ExerciseResult("negate", "passed", 1, 1),
    ]
    if level.find_exercise("explain"):
        detail = ExerciseDetail(answer=essay, answer_format="markdown")
        exercises.append(ExerciseResult("explain", "unscored", None, 3, detail=detail))
    result = LevelResult(
        *(key, student, f"{student}.ipynb", level.slug, "graded", double + 1, level.max_score),
        student_id="" if key.startswith("file:") else key.partition(":")[2],
        exercises=tuple(exercises),
    )
    return replace(result, **fields)


def make_unreadable(student, key=None):
    key = key or f"file:{student}"
    return LevelResult(key, student, f"{student}.pdf", "", "unreadable", note=f"{student}?")


def replace_detail(result, index, **fields):
    exercises = list(result.exercises)
    exercises[index] = replace(exercises[index], detail=replace(exercises[index].detail, **fields))
    return replace(result, exercises=tuple(exercises))


def make_submission(results):
    """Each notebook's content is its answers."""

    def make_file(result):
        content = repr([exercise.detail.answer for exercise in result.exercises]).encode()
        return SubmittedFile(result.file, PurePosixPath(result.file), lambda: content)

    first, attempt = results[0], Attempt(tuple(map(make_file, results)))
    return Submission(first.key, first.student, (attempt,), first.student_id)


def record_class(
    directory,
    *results,
    levels=(SUMS,),
    overrides=None,
    sheet=None,
    due=None,
    penalty=None,
    source="/download",
    student=None,
    **options,
):
    """Do what `tutor grade` does after running the notebooks."""
    directory.mkdir(exist_ok=True)
    with closing(Database(directory)) as database:
        record = ClassRecord(database)
        for level in levels:
            record.results.save_level(level)
            record.reviews.import_rubrics(level)
    if "counted" in options:
        options["levels"] = options.pop("counted")
    gradebook = sheet and Gradebook(
        GradebookOptions(directory / "x.csv", **options), sheet.encode()
    )
    deadline = parse_deadline(due, penalty, "--due")
    instructor_input = InstructorInput(overrides, gradebook, deadline, Path(source), student)
    students = {
        key: make_submission([result for result in results if result.key == key])
        for key in dict.fromkeys(result.key for result in results)
    }
    with open_recorder(directory, list(students.values()), [], instructor_input) as recorder:
        for key in students:
            recorder.add_results([result for result in results if result.key == key])
        return recorder.finish()


def write_overrides(directory, *lines, name="overrides.csv"):
    directory.mkdir(exist_ok=True)
    (directory / name).write_text(OVERRIDES_HEADER + "\n".join(lines), encoding="utf-8")
    return directory / name


def read_table(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"), newline="")))


def get_scores(graded_class):
    return {row.student: (row.score, row.status) for row in graded_class.rows}
