"""Creates a course from the template beside this file."""

import shutil
from pathlib import Path

import jupytext

from tutor.course.errors import CourseError

TEMPLATE_DIRECTORY = Path(__file__).with_name("template")


def create_course(directory: Path, as_notebook: bool = False) -> None:
    if not TEMPLATE_DIRECTORY.exists():
        raise CourseError(
            "This copy of graph-tutor came with a released course, and has no example level. "
            "Install graph-tutor itself, from its repository or its wheel."
        )
    if directory.exists() and any(not path.name.startswith(".") for path in directory.iterdir()):
        raise CourseError(f"{directory} is not empty. Name a new directory for the course.")
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(
        TEMPLATE_DIRECTORY,
        directory,
        ignore=ignore,
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    for lesson in directory.glob("*/lesson.md") if as_notebook else ():
        notebook = jupytext.read(lesson)
        notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        jupytext.write(notebook, lesson.with_suffix(".ipynb"))
        lesson.unlink()
