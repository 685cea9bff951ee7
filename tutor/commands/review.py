"""`tutor review`."""

import contextlib
import threading
from pathlib import Path
from typing import Annotated
lazy import asyncio
lazy import tempfile
lazy import webbrowser

import typer
from typer import Argument, Option

from tutor.commands.class_summary import print_class_summary
from tutor.commands.errors import report_errors
lazy from tutor.grading.reporting import reports
lazy from tutor.grading.review.server import serve_review


def review(
    results: Annotated[Path, Argument(help="The directory that `tutor grade --out` wrote.")],
    port: Annotated[
        int, Option(min=0, max=65535, help="The port on 127.0.0.1.", show_default="any free one")
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
    update_reports: Annotated[
        bool, Option("--update-reports", help="Only write the reports again, with no page.")
    ] = False,
) -> None:
    """Score written answers, comment on wrong ones, and confirm results that need review."""
    with report_errors():
        if not update_reports:
            with contextlib.suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as private:

                def announce_url(url: str) -> None:
                    typer.echo(f"Review at {url}\nEach change is saved at once. Ctrl-C stops.")
                    if browser:
                        _open_browser(url, Path(private))

                asyncio.run(serve_review(results, port, announce_url))
        print_class_summary(reports.update_reports(results))


def _open_browser(url: str, private_directory: Path) -> None:
    """Open `url` through a redirect file, since other users can read a browser's command line."""
    redirect = private_directory / "review.html"
    redirect.write_text(f'<meta http-equiv="refresh" content="0; url={url}">', encoding="utf-8")
    # For some browsers, `open` blocks until the browser exits.
    threading.Thread(target=webbrowser.open, args=[redirect.as_uri()], daemon=True).start()
