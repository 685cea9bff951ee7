"""What `tutor grade` and `tutor review` print when they have written the reports."""

import shlex
from collections import Counter

import typer

lazy from tutor.grading.reporting.reports import GradedClass


def print_class_summary(graded_class: GradedClass, course_remark: str = "") -> None:
    for notice in graded_class.notices:
        typer.echo(strip_control_characters(notice), err=True)
    rows = graded_class.rows
    status_counts = Counter(row.status for row in rows)
    counts = ", ".join(f"{count} {status}" for status, count in status_counts.most_common())
    typer.echo(f"{counts}{course_remark}.")
    setup_errors = (row.note for row in rows if row.status in ("unknown level", "grader error"))
    for note in dict.fromkeys(setup_errors):
        typer.echo(strip_control_characters(note))
    if withheld_count := sum(row.is_withheld for row in rows):
        typer.echo(f"Withheld: {withheld_count}. The overview lists them, with the reasons.")
    if status_counts["needs review"]:
        directory = shlex.quote(str(graded_class.grades.parent))
        typer.echo(f"To score and confirm them, run: tutor review {directory}")
    for label, path in {
        "Grades:": graded_class.grades,
        "Overview:": graded_class.overview,
        "Gradebook:": graded_class.gradebook,
        "Feedback:": graded_class.feedback_zip,
    }.items():
        if path:
            typer.echo(f"{label:<10} {path}")


def strip_control_characters(text: str) -> str:
    """Names and messages come from submissions, and must not send the terminal escape codes."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)
