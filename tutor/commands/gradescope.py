"""`tutor gradescope`."""

from pathlib import Path
from typing import Annotated

import typer

from tutor.commands.errors import report_errors
from tutor.grading.lms.gradescope.settings import AutograderSettings, Visibility
lazy from tutor.course.catalog import Course
lazy from tutor.grading.lms.gradescope.bundle import build_autograder


def gradescope(
    course: Annotated[
        Path | None, typer.Option(help="Your course's directory. Without it, the built-in course.")
    ] = None,
    level: Annotated[
        list[str] | None, typer.Option(help="A level of the assignment. Repeat it for several.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The zip to write.")] = Path("autograder.zip"),
    visibility: Annotated[
        Visibility, typer.Option(help="When students see their results on the public cases.")
    ] = Visibility.visible,
    hidden_visibility: Annotated[
        Visibility, typer.Option(help="When students see their results on the hidden cases.")
    ] = Visibility.after_published,
) -> None:
    """Build the autograder zip for a Gradescope assignment."""
    settings = AutograderSettings(visibility, hidden_visibility)
    with report_errors():
        points = build_autograder(
            Course(course) if course else Course(), level or [], out, settings
        )
    typer.echo(f"Wrote {out}. Upload it under Configure Autograder; keep it from students.")
    typer.echo(f"Set the assignment's Autograder Points to {points:g}.")
