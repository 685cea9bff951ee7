"""The commands for writing a course: `tutor new`, `build`, `verify` and `release`."""

import os
from pathlib import Path
from typing import Annotated
lazy from concurrent.futures import ThreadPoolExecutor

import typer

from tutor.commands.errors import report_errors
lazy from tutor.course.authoring.notebooks import write_notebooks
lazy from tutor.course.authoring.scaffold import create_course
lazy from tutor.course.authoring.verify import verify_level
lazy from tutor.course.baseline import load_baseline
lazy from tutor.course.catalog import Course, find_nearby_course
lazy from tutor.course.distribution.release import write_release
lazy from tutor.course.errors import CourseError
lazy from tutor.course.level import Level


def new(
    directory: Annotated[Path, typer.Argument(help="A new directory for the course.")],
    notebook: Annotated[
        bool, typer.Option("--notebook", help="Write the lesson in Jupyter, not as Markdown.")
    ] = False,
) -> None:
    """Create a course with one example level."""
    with report_errors():
        create_course(directory, notebook)
    typer.echo(
        f"The example level is in {directory / 'routing'}. Test it: tutor verify {directory}"
    )


def build(
    output_directory: Annotated[Path, typer.Option("--out", help="Where to write the notebooks.")],
    solutions: Annotated[bool, typer.Option("--solutions", help="Fill in the answers.")] = False,
    course_directory: Annotated[
        Path | None, typer.Option("--course", help="A course. The default is the built-in one.")
    ] = None,
    slugs: Annotated[
        list[str] | None, typer.Option("--level", help="Build only this slug.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace edited notebooks.")] = False,
) -> None:
    """Build a notebook from each lesson."""
    with report_errors():
        course = Course(course_directory) if course_directory else Course()
        levels = _select_levels(course, slugs)
        for path in write_notebooks(
            course, levels, output_directory, solutions=solutions, force=force
        ):
            typer.echo(path)


def verify(
    course_directory: Annotated[
        Path | None, typer.Argument(help="A course. The default is this one, or the built-in one.")
    ] = None,
    slugs: Annotated[list[str] | None, typer.Option("--level", help="Test only this slug.")] = None,
) -> None:
    """Run a course's self-tests, and print each exercise's points."""
    has_findings = False
    with report_errors():
        course = Course(course_directory) if course_directory else find_nearby_course()
        levels = _select_levels(course, slugs)
        # The work is in other processes, so threads are enough to use every core.
        pool = ThreadPoolExecutor(os.cpu_count())
        for level, findings in zip(levels, pool.map(verify_level, levels), strict=True):
            typer.echo(f"{level.slug}: {'not ready' if findings else 'ok'}")
            for finding in findings:
                typer.echo(f"  - {finding}")
            if not findings:
                _print_points(level)
            has_findings |= bool(findings)
    raise typer.Exit(has_findings)


def release(
    course_directory: Annotated[Path, typer.Argument(help="The course to release.")],
    output_path: Annotated[
        Path, typer.Option("--out", help="A directory, or a file that ends in .zip.")
    ],
) -> None:
    """Write what students get, with no solutions, hidden cases, keys or rubrics."""
    with report_errors():
        course = Course(course_directory)
        write_release(course, output_path)
        for level in course.levels:
            typer.echo(f"{level.slug}:")
            _print_points(level)
    typer.echo(f"Give students {output_path}. Its README.md tells them how to start.")


def _select_levels(course: Course, slugs: list[str] | None) -> list[Level]:
    if not course.levels:
        raise CourseError(f"No subdirectory of {course.directory} has a level.toml. Add one.")
    return [course.get_level(slug) for slug in dict.fromkeys(slugs or ())] or course.levels


def _print_points(level: Level) -> None:
    """Print what each exercise can earn, which excludes the cases that its starter passes."""
    baseline = load_baseline(level)
    rows = [(f"{e.name} ({e.kind})", baseline.get_max_score(e)) for e in level.exercises]
    for label, points in [*rows, ("total", baseline.max_score)]:
        typer.echo(f"  {label}: {points:g} {'point' if points == 1 else 'points'}")
