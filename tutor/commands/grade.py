"""`tutor grade` and `tutor check`."""

import contextlib
import textwrap
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tutor._core.errors import TutorError
from tutor.commands.class_summary import print_class_summary, strip_control_characters
from tutor.commands.errors import report_errors
from tutor.grading.execution.limits import DEFAULT_CELL_TIMEOUT, DEFAULT_MEMORY_MB
lazy from tutor.course.catalog import Course, find_nearby_course
lazy from tutor.grading import grade as grading
lazy from tutor.grading.grader import check_notebook
lazy from tutor.grading.lms.csv_file import format_number

DEADLINE = "Deadline"
GRADEBOOK = "Gradebook"
RUNNING = "Running"

CourseOption = Annotated[
    Path | None, Option(metavar="PATH", help="Your own course's directory, with its hidden cases.")
]


def grade(
    submissions: Annotated[Path, Argument(help="A notebook, a directory, or your LMS's zip.")],
    out: Annotated[Path, Option(metavar="DIR", help="The directory to add the results to.")],
    course: CourseOption = None,
    overrides: Annotated[
        Path | None, Option(metavar="FILE", help="More overrides, besides DIR/overrides.csv.")
    ] = None,
    lms: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="What named the files: canvas, moodle, blackboard, brightspace or none.",
            show_default="detected",
        ),
    ] = None,
    student: Annotated[
        str | None,
        Option(metavar="ID", help="The id or name of the owner of one notebook sent by email."),
    ] = None,
    due: Annotated[
        str | None,
        Option(
            metavar="TIME",
            help='Like "2027-02-01 23:59", in the time zone that your LMS shows you.',
            rich_help_panel=DEADLINE,
        ),
    ] = None,
    late_penalty: Annotated[
        float | None,
        Option(
            metavar="PERCENT",
            help="The percent of the score lost for each started day.",
            rich_help_panel=DEADLINE,
        ),
    ] = None,
    gradebook: Annotated[
        Path | None,
        Option(metavar="FILE", help="A Canvas or Moodle sheet to fill.", rich_help_panel=GRADEBOOK),
    ] = None,
    column: Annotated[
        str | None, Option(metavar="NAME", help="The column to fill.", rich_help_panel=GRADEBOOK)
    ] = None,
    level: Annotated[
        list[str] | None,
        Option(metavar="SLUG", help="A level that counts; repeatable.", rich_help_panel=GRADEBOOK),
    ] = None,
    points: Annotated[
        float | None,
        Option(help="The column's points, if the sheet lacks them.", rich_help_panel=GRADEBOOK),
    ] = None,
    workers: Annotated[
        int | None, Option(help="Notebooks to run at once.", rich_help_panel=RUNNING)
    ] = None,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="For each cell.", rich_help_panel=RUNNING)
    ] = DEFAULT_CELL_TIMEOUT,
    memory_limit: Annotated[
        int, Option(metavar="MB", help="For each notebook.", rich_help_panel=RUNNING)
    ] = DEFAULT_MEMORY_MB,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler.", rich_help_panel=RUNNING)
    ] = None,
    trust_submissions: Annotated[
        bool,
        Option(
            "--trust-submissions",
            help="Run submissions with no sandbox, with your own permissions.",
            rich_help_panel=RUNNING,
        ),
    ] = False,
) -> None:
    """Run students' notebooks, and write grades, feedback pages and a class overview."""
    try:
        with report_errors():
            graded_class = grading.grade(
                submissions,
                out,
                course=course,
                workers=workers,
                trust_submissions=trust_submissions,
                time_limit=time_limit,
                memory_limit=memory_limit,
                cluster=cluster,
                lms=lms,
                student=student,
                due=due,
                late_penalty=late_penalty,
                overrides=overrides,
                gradebook=gradebook,
                column=column,
                levels=level or (),
                points=points,
            )
    except KeyboardInterrupt:
        typer.echo("Stopped. Finished work is kept: the same command resumes.", err=True)
        raise typer.Exit(130) from None
    print_class_summary(graded_class, "" if course else ", by the built-in course")
    if any(row.status == "grader error" for row in graded_class.rows):
        typer.echo("Some scores are blank. The same command tries those again.", err=True)
        raise typer.Exit(1)


def check(
    notebook: Annotated[Path, Argument(help="Your saved notebook.")], course: CourseOption = None
) -> None:
    """Run your saved notebook the way the grader will, and show what it would score."""
    with report_errors():
        if not notebook.is_file():
            raise TutorError(f"There is no file {notebook}. Give the path of a saved notebook.")
        with contextlib.chdir(notebook.parent):
            nearby = find_nearby_course()
        row = check_notebook(notebook, Course(course) if course else nearby, fallback=not course)
        if row.score is None:
            raise TutorError(f"{notebook} would get no score. {row.note}")
    for exercise in row.exercises:
        points = f"{format_number(exercise.score)}/{format_number(exercise.max_score)}"
        outcome = exercise.message if exercise.score is None else f"{exercise.status}, {points}"
        typer.echo(f"{exercise.exercise}: {outcome}")
        if exercise.status == "failed":
            typer.echo(textwrap.indent(strip_control_characters(exercise.message), "    "))
    if row.note:
        typer.echo(strip_control_characters(row.note))
    if row.review_reason:
        typer.echo(strip_control_characters(f"It would need review: {row.review_reason}"))
    scored = [exercise.max_score for exercise in row.exercises if exercise.score is not None]
    total = f"{format_number(row.score)} of {format_number(sum(scored))}"
    typer.echo(f"As saved, {notebook.name} scores {total} on level {row.level}.")
