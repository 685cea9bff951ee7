"""The commands for learners: `tutor start` and `tutor reset`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
lazy from jupyter_server.serverapp import list_running_servers
lazy from jupyterlab.labapp import LabApp

from tutor.commands.errors import report_errors
lazy from tutor.course.catalog import RELEASE_MARKER, Course
lazy from tutor.course.distribution.workspace import (
    find_workspace_course,
    reset_level,
    update_workspace,
)
lazy from tutor.course.errors import CourseError
lazy from tutor.course.level import Level

DEFAULT_WORKSPACE = Path("my-course")


def start(
    context: typer.Context,
    directory: Annotated[
        Path | None,
        typer.Argument(help="Where your work is kept. The default is this release, or my-course."),
    ] = None,
    no_lab: Annotated[
        bool, typer.Option("--no-lab", help="Only create and update the notebooks.")
    ] = False,
) -> None:
    """Create or update your notebooks, and open JupyterLab.

    Your answers are kept. Other options are passed to JupyterLab.
    """
    lab_options = context.args
    if str(directory).startswith("-"):  # with no directory, the first option is parsed as one
        directory, lab_options = None, [str(directory), *lab_options]
    with report_errors():
        workspace = directory or (Path() if Path(RELEASE_MARKER).exists() else DEFAULT_WORKSPACE)
        workspace = workspace.resolve()
        course = find_workspace_course(workspace)
        updates = update_workspace(workspace, course)
        for update in updates:
            if update.action == "updated":
                typer.echo("\n".join(update.describe()))
            elif update.action == "damaged":
                _offer_reset(workspace, course, update.level)
    created_count = sum(update.action == "created" for update in updates)
    typer.echo(f"Your work is in {workspace}. New notebooks: {created_count}.")
    if no_lab:
        return
    if url := _find_server_url(workspace):
        typer.echo(f"JupyterLab is already running there. Open {url}")
        if any(update.action == "updated" for update in updates):
            typer.echo("For each notebook that is open, choose File > Reload Notebook from Disk.")
        return
    typer.echo("Ctrl-C stops JupyterLab.")
    arguments = [f"--ServerApp.root_dir={workspace}"]
    if created_count == len(course.levels):  # a returning learner gets the tabs that were open
        arguments.append(f"--LabApp.default_url=/lab/tree/{course.levels[0].notebook}")
    LabApp.launch_instance([*arguments, *lab_options])  # type: ignore[no-untyped-call]


def reset(
    level: Annotated[str, typer.Argument(help="The level's slug, number or notebook name.")],
    directory: Annotated[
        Path | None,
        typer.Argument(help="Where your work is kept. The default is here, or my-course."),
    ] = None,
) -> None:
    """Start one level again. The old notebook is kept as a backup."""
    with report_errors():
        candidates = [directory] if directory else [Path(level).parent, DEFAULT_WORKSPACE]
        workspace = next(filter(_is_workspace, candidates), None)
        if workspace is None:
            raise CourseError(
                f"There are no notebooks in {' or '.join(str(it.resolve()) for it in candidates)}. "
                f"Name the directory with your work: tutor reset {level} DIRECTORY"
            )
        course = find_workspace_course(workspace)
        typer.echo("\n".join(reset_level(workspace, course, _find_level(course, level))))
    typer.echo("If it is open in JupyterLab, choose File > Reload Notebook from Disk.")


def _is_workspace(directory: Path) -> bool:
    if (directory / RELEASE_MARKER).exists():
        return True
    return any((directory / level.notebook).exists() for level in Course().levels)


def _find_level(course: Course, name: str) -> Level:
    """Return the level whose slug, notebook name or notebook number is `name`."""
    matches = [level for level in course.levels if level.slug == name] or [
        level
        for level in course.levels
        if Path(level.notebook).stem == Path(name).stem
        or (name.isdecimal() and level.notebook.partition("-")[0].lstrip("0") == name.lstrip("0"))
    ]
    return matches[0] if len(matches) == 1 else course.get_level(name)


def _offer_reset(workspace: Path, course: Course, level: Level) -> None:
    typer.echo(f"{level.notebook} is empty or damaged.")
    if sys.stdin.isatty() and typer.confirm("Replace it with a fresh copy, and keep a backup?"):
        typer.echo("\n".join(reset_level(workspace, course, level)))
    else:
        typer.echo(f'For a fresh copy, run: tutor reset {level.slug} "{workspace}"')


def _find_server_url(workspace: Path) -> str | None:
    """Return the URL of a running Jupyter server whose root directory is `workspace`."""
    for server in list_running_servers():
        if Path(server["root_dir"]).resolve() == workspace:
            return f"{server['url']}lab" + (f"?token={server['token']}" if server["token"] else "")
    return None
