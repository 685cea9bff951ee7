"""Grades a class, from its download to the results directory."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

# These are imported only after the fork server has been started, so that the two overlap.
lazy from rich.console import Console
lazy from rich.progress import MofNCompleteColumn, Progress

from tutor._core.errors import TutorError
from tutor.course.catalog import Course
from tutor.grading.execution.limits import DEFAULT_CELL_TIMEOUT, DEFAULT_MEMORY_MB, Limits
from tutor.grading.grader import open_grader
from tutor.grading.lms.filenames import LMS_CHOICES, NamingHints
from tutor.grading.records.deadlines import parse_deadline
lazy from tutor.grading.lms.csv_file import read_sheet_bytes
lazy from tutor.grading.lms.gradebook import Gradebook, GradebookOptions
lazy from tutor.grading.reporting.recorder import InstructorInput, open_recorder
lazy from tutor.grading.reporting.reports import GradedClass
lazy from tutor.grading.submissions.discovery import open_submissions

type PathLike = str | Path


def grade(
    submissions: PathLike,
    out: PathLike,
    *,
    course: PathLike | None = None,
    workers: int | None = None,
    trust_submissions: bool = False,
    time_limit: float = DEFAULT_CELL_TIMEOUT,
    memory_limit: int = DEFAULT_MEMORY_MB,
    cluster: str | None = None,
    lms: str | None = None,
    student: str | None = None,
    due: str | datetime | None = None,
    late_penalty: float | None = None,
    overrides: PathLike | None = None,
    gradebook: PathLike | None = None,
    column: str | None = None,
    levels: Sequence[str] = (),
    points: float | None = None,
    progress: bool = True,
) -> GradedClass:
    """Grade a notebook, a directory or an LMS's zip, and add the results to the directory `out`.

    The parameters are the options of `tutor grade`.
    """
    if workers is not None and workers < 1:
        raise TutorError(f"There cannot be {workers} workers. Give 1 or more.")
    if gradebook is None and (column or levels or points is not None):
        raise TutorError("--column, --level and --points describe a gradebook. Add --gradebook.")
    if lms is not None and lms.lower() not in LMS_CHOICES:
        raise TutorError(f"--lms is {lms!r}. Choose from {', '.join(LMS_CHOICES)}.")
    source, output_directory = _expand_path(submissions), _expand_path(out)
    graded_course = Course(_expand_path(course)) if course else Course()
    overrides_path = _expand_path(overrides) if overrides else None
    gradebook_path = _expand_path(gradebook) if gradebook else None
    sheet = None
    if gradebook_path:
        options = GradebookOptions(gradebook_path, column, tuple(levels), points)
        sheet = Gradebook(options, read_sheet_bytes(gradebook_path))
    deadline = parse_deadline(due, late_penalty, "--due and --late-penalty")
    hints = NamingHints(
        lms and lms.lower(),
        {entry.key for entry in sheet.roster} if sheet else (),
        [level.notebook for level in graded_course.levels],
    )
    instructor_paths = [path for path in (output_directory, overrides_path, gradebook_path) if path]

    with ExitStack() as stack:
        grader = stack.enter_context(
            open_grader(
                graded_course,
                limits=Limits(time_limit, memory_limit),
                sandboxed=not trust_submissions,
                private_paths=[source, *instructor_paths],
                cluster=cluster,
                cache_directory=output_directory / ".runs",
            )
        )
        excluded = [*instructor_paths, graded_course.directory]
        students = stack.enter_context(open_submissions(source, excluded, hints))
        grader.verify_sandbox()
        for warning in sorted(grader.warnings):  # now, while there is time to stop
            logging.getLogger(__name__).warning(warning)
        instructor_input = InstructorInput(
            overrides_path, sheet, deadline, source.resolve(), student
        )
        recorder = stack.enter_context(
            open_recorder(output_directory, students, graded_course.levels, instructor_input)
        )
        progress_bar = stack.enter_context(_create_progress_bar(progress))
        task = progress_bar.add_task("Grading", total=len(students))
        graded = grader.grade_all(students, workers)
        for results in stack.enter_context(closing(graded)):
            recorder.add_results(results)
            progress_bar.advance(task)
        progress_bar.refresh()  # in Jupyter, rich does not draw the last count by itself
        return recorder.finish(sorted(grader.warnings))


def _expand_path(path: PathLike) -> Path:
    return Path(path).expanduser()


def _create_progress_bar(is_enabled: bool) -> Progress:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    is_shown = is_enabled and (console.is_terminal or console.is_jupyter)
    return Progress(*columns, console=console, refresh_per_second=4, disable=not is_shown)
