"""The directory in which a learner works: creating, updating and resetting its notebooks."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, Literal

from tutor._core.files import write_atomically
from tutor.course.authoring.notebooks import (
    build_metadata,
    build_navigation_cells,
    render_notebook,
    serialize_notebook,
)
from tutor.course.baseline import load_baseline
from tutor.course.catalog import RELEASE_MARKER, Course
from tutor.course.cells import NotebookCell, parse_cell
from tutor.course.checking.progress import Progress
from tutor.course.distribution.reconcile import CellChange, reconcile_notebook
from tutor.course.errors import CourseError
from tutor.course.level import Level
from tutor.course.manifest import is_navigation_cell

BACKUP_DIRECTORY = "backups"


@dataclass(frozen=True)
class NotebookUpdate:
    level: Level
    action: Literal["created", "updated", "damaged"]  # a damaged notebook is left as it is
    changes: Sequence[CellChange] = ()
    backup: Path | None = None

    def describe(self) -> list[str]:
        """Return the lines that tell a learner what changed in an updated notebook."""
        code_changes = [
            change.description
            for change in self.changes
            if change.cell_type == "code" or change.kind == "conflict"
        ]
        lines = [
            f"{self.level.notebook} was updated to the new release, with your answers kept. "
            f"The previous version is {self.backup}.",
            *(f"  - {description}" for description in dict.fromkeys(code_changes)),
        ]
        if text_count := len(self.changes) - len(code_changes):
            lines.append(f"  - Text cells changed: {text_count}.")
        return lines


def find_workspace_course(workspace: Path) -> Course:
    """Return the instructor's course in `workspace`, or else the built-in one."""
    course = Course(workspace / "course") if (workspace / RELEASE_MARKER).exists() else Course()
    if not course.levels:
        raise CourseError(
            "This copy of graph-tutor came with your instructor's course, and has no levels of "
            "its own. Go to the directory with their README.md, and run: tutor start ."
        )
    return course


def update_workspace(workspace: Path, course: Course) -> list[NotebookUpdate]:
    """Create the missing notebooks, and bring the others up to the current release."""
    if not workspace.exists():
        workspace.mkdir(parents=True)
        # A workspace inside a checkout must not show up as a change.
        gitignore = b"# Delete this file to keep your work in git.\n*\n"
        write_atomically(workspace / ".gitignore", gitignore)
    updates = (_update_notebook(workspace, course, level) for level in course.levels)
    return [update for update in updates if update]


def reset_level(workspace: Path, course: Course, level: Level) -> list[str]:
    """Write a fresh notebook and clear the level's progress. Return lines for the learner."""
    path, text = workspace / level.notebook, render_notebook(course, level)
    lines = [f"{level.notebook} is a fresh copy, and this level's progress is cleared."]
    if path.exists():
        lines.append(f"The last saved version is {back_up_file(workspace, path)}.")
    write_atomically(path, text.encode())
    warning = Progress(workspace).reset_level(level.slug)
    return [*lines, warning] if warning else lines


def back_up_file(workspace: Path, path: Path) -> Path:
    """Copy `path` into the backup directory. Return the copy's path relative to `workspace`."""
    stem = f"{path.stem}-{datetime.now():%Y%m%d-%H%M%S}"
    candidates = (
        Path(BACKUP_DIRECTORY, f"{stem}{f'-{number}' if number > 1 else ''}{path.suffix}")
        for number in count(1)
    )
    backup = next(candidate for candidate in candidates if not (workspace / candidate).exists())
    (workspace / BACKUP_DIRECTORY).mkdir(exist_ok=True)
    write_atomically(workspace / backup, path.read_bytes())
    return backup


def _update_notebook(workspace: Path, course: Course, level: Level) -> NotebookUpdate | None:
    path, provided = workspace / level.notebook, load_baseline(level).cells
    if not provided:  # a release in format version 1 came with its notebooks
        return None
    if not path.exists():
        write_atomically(path, render_notebook(course, level).encode())
        return NotebookUpdate(level, "created")
    try:
        notebook = json.loads(path.read_bytes())
        cells = [parse_cell(cell) for cell in notebook["cells"]]
        metadata = notebook.setdefault("metadata", {}).get("tutor")
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return NotebookUpdate(level, "damaged")
    if not any(cell.source.strip() for cell in cells):
        return NotebookUpdate(level, "damaged")
    if isinstance(metadata, dict) and metadata.get("level", level.slug) != level.slug:
        return None  # another level's notebook has this file name

    navigation = build_navigation_cells(course, level)
    old_links = [cell.source for cell in cells if is_navigation_cell(cell)]
    reconciliation = reconcile_notebook(level, cells, metadata)
    if reconciliation.is_current and old_links in ([], [cell.source for cell in navigation]):
        return None
    notebook["cells"] = [
        _serialize_cell(cell, None if cell.index is None else notebook["cells"][cell.index])
        for cell in reconciliation.cells
        if not is_navigation_cell(cell)
    ]
    if all(cell["id"] != "links" for cell in notebook["cells"]):
        notebook["cells"] += [cell.to_json() for cell in navigation]
    notebook["metadata"]["tutor"] = build_metadata(level, [*provided, *navigation])
    notebook["nbformat_minor"] = 5  # the first version with cell ids
    backup = back_up_file(workspace, path)
    write_atomically(path, serialize_notebook(notebook).encode(errors="backslashreplace"))
    return NotebookUpdate(level, "updated", reconciliation.changes, backup)


def _serialize_cell(cell: NotebookCell, stored: dict[str, Any] | None) -> dict[str, Any]:
    """A cell that was in the notebook keeps its outputs and metadata."""
    return stored | {"id": cell.id} if stored else cell.to_json()
