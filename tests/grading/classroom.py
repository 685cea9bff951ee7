"""Submissions for the small course in quiz/: `double` is worth 4 points, and `negate` 1."""

import json
import shutil
from pathlib import Path, PurePosixPath

from tutor.grading.results import Attempt, Submission, SubmittedFile

SETUP = 'import tutor\n\nlevel = tutor.level("sums")'
DOUBLE = "# exercise: double\ndef double(n):\n    return n + n"
NEGATE = "# exercise: negate\ndef negate(n):\n    return 0 - n"
CHECK_DOUBLE = 'level.check("double")'
CHECK_NEGATE = 'level.check("negate")'
RIGHT = (SETUP, DOUBLE, CHECK_DOUBLE, NEGATE, CHECK_NEGATE)


def copy_course(directory):
    """Grading writes built.json into a course, so tests use a copy."""
    return Path(shutil.copytree(Path(__file__).with_name("quiz"), directory / "quiz"))


def build_notebook(*sources, **fields):
    cells = [{"cell_type": "code", "source": source} for source in sources]
    return json.dumps({"nbformat": 4, "nbformat_minor": 5, "cells": cells} | fields).encode()


def write_notebooks(directory, notebooks):
    """`notebooks` maps each file's stem to its cells' sources, or to its bytes."""
    for name, content in notebooks.items():
        path = directory / f"{name}.ipynb"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else build_notebook(*content))
    return directory


def build_attempt(files, **fields):
    """`files` maps each path to its bytes, its text, or a notebook's sources."""

    def build_file(name, content):
        if not isinstance(content, bytes):
            content = content.encode() if isinstance(content, str) else build_notebook(*content)
        return SubmittedFile(name, PurePosixPath(name), lambda: content)

    built = [build_file(*item) for item in files.items()]
    notebooks = tuple(file for file in built if file.path.suffix == ".ipynb")
    return Attempt(notebooks, tuple(file for file in built if file not in notebooks), **fields)


def build_submission(files, student="ana"):
    return Submission(student, student, (build_attempt(files),))
