"""Exports release 0.1.0 from Git, for the benchmarks that compare with it."""

import importlib.util
import io
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
RELEASE_COMMIT = "dafc12b"


def require_packages(*packages):
    for package in packages:
        if not importlib.util.find_spec(package):
            sys.exit(f"This needs {package}. Run it as the module's docstring shows.")


@contextmanager
def export_release():
    """Yield a directory that holds the release's package and notebooks."""
    require_packages("rcssmin", "rjsmin")
    command = ["git", "archive", RELEASE_COMMIT, "tutor", "notebooks"]
    archive = subprocess.check_output(command, cwd=ROOT)
    with (
        tempfile.TemporaryDirectory() as checkout,
        tarfile.open(fileobj=io.BytesIO(archive)) as tar,
    ):
        tar.extractall(checkout)
        yield Path(checkout)
