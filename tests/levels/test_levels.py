"""The built-in course tests itself."""

import json
import re
import shutil
from itertools import chain
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tutor.course.authoring.notebooks import render_notebook
from tutor.course.authoring.verify import verify_level
from tutor.course.catalog import BUILT_IN_DIRECTORY, Course
from tutor.course.level import Level

COURSE = Course()
NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
REBUILD_ADVICE = "Run: uv run tutor build --out notebooks"
each_level = pytest.mark.parametrize("level", COURSE.levels, ids=lambda level: level.slug)


def test_levels_are_numbered_in_sequence_and_each_has_a_notebook():
    assert [level.notebook[:2] for level in COURSE.levels] == [f"{n:02}" for n in range(20)]
    assert {path.name for path in NOTEBOOKS.glob("*.ipynb")} == {
        level.notebook for level in COURSE.levels
    }


@pytest.mark.kernel
@each_level
def test_verify_passes_and_built_json_is_current(level, tmp_path):
    # On a copy, since verifying rewrites built.json.
    shutil.copy(BUILT_IN_DIRECTORY / "course.toml", tmp_path)
    copy = Level(shutil.copytree(level.directory, tmp_path / level.directory.name))
    assert verify_level(copy) == []
    committed, fresh = (
        json.loads((source.directory / "built.json").read_bytes()) for source in (level, copy)
    )
    assert committed == fresh, f"Run: uv run tutor verify --level {level.slug}"


@each_level
def test_the_built_notebook_is_current(level):
    built = (NOTEBOOKS / level.notebook).read_text(encoding="utf-8")
    assert built == render_notebook(COURSE, level), REBUILD_ADVICE
    for link in re.findall(r"\]\(([\w-]+\.ipynb)", built):
        assert (NOTEBOOKS / link).exists()


@pytest.mark.parametrize("level", COURSE.levels[1:], ids=lambda level: level.slug)
def test_the_lesson_has_the_standard_sections(level):
    lesson = level.lesson.read_text(encoding="utf-8")
    parts = ["**Goal:**", "**New moves:**", "tutor.predict(", "tutor.play(", "tutor.step_table("]
    assert [
        part for part in [*parts, "## Your turn", "## Level complete"] if part not in lesson
    ] == []
    assert len(level.exercises) >= 3


@pytest.mark.kernel
@each_level
@pytest.mark.parametrize("solved", [False, True], ids=["unsolved", "solved"])
def test_the_notebook_runs_without_stderr_in_a_kernel(level, solved, tmp_path):
    notebook = nbformat.reads(render_notebook(COURSE, level, solved), 4)
    resources = {"metadata": {"path": tmp_path}}
    NotebookClient(notebook, resources=resources, shutdown_kernel="immediate").execute()
    outputs = {cell.id: cell.get("outputs", []) for cell in notebook.cells}
    assert [output for output in chain(*outputs.values()) if output.get("name") == "stderr"] == []
    for exercise in level.exercises:
        [card] = outputs[f"check-{exercise.name}"]
        assert card.data["text/plain"].startswith("✓ Passed" if solved else "○ Not attempted")
