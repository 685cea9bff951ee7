"""Renders the notebooks that learners open."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tutor._core.files import write_atomically
from tutor.course.baseline import get_solution_cells, load_baseline
from tutor.course.catalog import Course
from tutor.course.cells import NotebookCell
from tutor.course.errors import CourseError
from tutor.course.level import Level
from tutor.course.manifest import build_manifest, compute_notebook_digest

FORMAT_VERSION = 2  # of the "tutor" metadata; version 1 has only "level" and "built"


def render_notebook(course: Course, level: Level, solutions: bool = False) -> str:
    """Return the notebook as JSON, with no outputs. A lesson always gives the same text."""
    cells = get_solution_cells(level) if solutions else load_baseline(level).cells
    if not cells:
        raise CourseError(
            f"{level.directory} is a released copy without "
            f"{'solutions' if solutions else 'its notebook'}. Use the author's course directory, "
            "or download the release again."
        )
    cells = [*cells, *build_navigation_cells(course, level)]
    return serialize_notebook(
        {
            "cells": [cell.to_json() for cell in cells],
            "metadata": {
                "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
                "language_info": {"name": "python"},
                "tutor": build_metadata(level, cells),
            },
            "nbformat": 4,
            "nbformat_minor": 5,
        }
    )


def build_metadata(level: Level, cells: Sequence[NotebookCell]) -> dict[str, Any]:
    """Return the "tutor" metadata of a notebook whose unedited cells are `cells`."""
    built = compute_notebook_digest(cell.source for cell in cells)
    header = {"version": FORMAT_VERSION, "level": level.slug, "built": built}
    return header | build_manifest(level).to_json()


def serialize_notebook(notebook: Mapping[str, Any]) -> str:
    """Format `notebook` as Jupyter saves it."""
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def write_notebooks(
    course: Course,
    levels: Sequence[Level],
    output_directory: Path,
    *,
    solutions: bool = False,
    force: bool = False,
) -> list[Path]:
    """Write every notebook, or none if one would replace somebody's work."""
    texts = {
        output_directory / it.notebook: render_notebook(course, it, solutions) for it in levels
    }
    for path in texts:
        if path.exists() and not force and not is_unedited(path):
            raise CourseError(
                f"{path} has been edited since it was built. Build into another directory, or "
                "replace it with --force."
            )
    output_directory.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        write_atomically(path, text.encode())
    return list(texts)


def is_unedited(path: Path) -> bool:
    """Whether the notebook at `path` has the cells that it was built with, and no outputs."""
    try:
        notebook = json.loads(path.read_bytes())
        digest = compute_notebook_digest("".join(cell["source"]) for cell in notebook["cells"])
        has_outputs = any(cell.get("outputs") for cell in notebook["cells"])
        return digest == notebook["metadata"]["tutor"]["built"] and not has_outputs
    except ValueError, LookupError, TypeError, RecursionError:
        return False


def build_navigation_cells(course: Course, level: Level) -> list[NotebookCell]:
    """Return the cell that links to the previous, first and next levels, if there are any."""
    levels = course.levels
    index = [other.slug for other in levels].index(level.slug)
    links = []
    if index > 0:
        links.append(_format_link("← {}", levels[index - 1]))
    if index > 1:
        links.append(_format_link("{}", levels[0]))
    if index + 1 < len(levels):
        links.append(_format_link("Next: {} →", levels[index + 1]))
    return [NotebookCell("markdown", f"---\n\n{' · '.join(links)}", "links")] if links else []


def _format_link(template: str, level: Level) -> str:
    title = re.sub(r"[\\\[\]<>*_`$]", r"\\\g<0>", level.title)
    return f"[{template.format(title)}]({level.notebook})"
