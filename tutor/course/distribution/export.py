"""Copies the part of a course that checks need, without lessons, samples or solutions."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from tutor.course.baseline import load_baseline
from tutor.course.catalog import Course
from tutor.course.level import HISTORY_FILE, Level

# Copies of a lesson, such as lesson-Copy1.md, hold solutions too.
_NEVER_EXPORTED = (".*", "__pycache__", "*.ipynb", "*.zip", "lesson[.-]*", "answers.py*")


def export_course(
    course: Course,
    destination: Path,
    levels: Sequence[Level] | None = None,
    include_hidden: bool = False,
) -> None:
    """Copy `levels`, or all of them, to `destination`.

    Without `include_hidden`, only the files that students may read are copied. With it, so are
    hidden.py and the unlisted files that it may read.
    """
    destination.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(course.directory / "course.toml", destination / "course.toml")
    for level in course.levels if levels is None else levels:
        baseline = load_baseline(level).strip_solutions()
        directory = destination / level.directory.name
        if include_hidden:
            ignore = shutil.ignore_patterns(*_NEVER_EXPORTED)
            shutil.copytree(level.directory, directory, ignore=ignore, dirs_exist_ok=True)
        for name in ["level.toml", "exercises.py", HISTORY_FILE, *level.list_public_files()]:
            if (level.directory / name).exists():
                (directory / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(level.directory / name, directory / name)
        (baseline if include_hidden else baseline.strip_hidden_cases()).write(directory)
