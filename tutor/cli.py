"""The `tutor` command."""

import io
import sys
from typing import Annotated
lazy from importlib import metadata

import typer

from tutor.commands import author, grade, gradescope, learn, review

app = typer.Typer(
    help="Learn and teach agent workflows in Jupyter.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"graph-tutor {metadata.version('graph-tutor')}")
        raise typer.Exit


@app.callback()
def configure_process(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    # nbformat imports jsonschema, which spends most of a second on this optional grammar.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # PYTHONIOENCODING may name an encoding that lacks a letter of a student's name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
    learn.start
)
app.command()(learn.reset)
app.command()(author.new)
app.command()(author.build)
app.command()(author.verify)
app.command()(author.release)
app.command()(grade.grade)
app.command()(review.review)
app.command()(grade.check)
app.command()(gradescope.gradescope)
