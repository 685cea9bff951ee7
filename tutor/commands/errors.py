"""How a command exits when its input is invalid."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from tutor._core.errors import TutorError


@contextmanager
def report_errors() -> Iterator[None]:
    """Print the error without a traceback, and exit with status 1."""
    try:
        yield
    except (TutorError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
