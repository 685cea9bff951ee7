import json
import os
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest

from tutor.course.baseline import load_baseline
from tutor.course.catalog import Course
from tutor.course.distribution.release import write_release
from tutor.course.distribution.workspace import find_workspace_course, update_workspace

FIXTURES = Path(__file__).parents[2] / "compatibility/fixtures/0.1.0/stored_files.zip"


def list_actions(workspace):
    updates = update_workspace(workspace, find_workspace_course(workspace))
    return [update.action for update in updates]


def test_new_workspace_is_ignored_by_git_and_keeps_work(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    workspace = tmp_path / "work"
    assert list_actions(workspace) == ["created"] * len(Course().levels)
    path = workspace / "03-loops.ipynb"
    path.write_text(edited := path.read_text().replace("calls: int", "calls: float"))
    (workspace / "02-choices.ipynb").unlink()
    assert list_actions(workspace) == ["created"]
    assert path.read_text() == edited
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""


@pytest.mark.kernel
def test_corrected_release_keeps_answers_outputs_and_a_backup(example, edit_file, tmp_path):
    workspace = tmp_path / "release"

    def extract_release():
        write_release(Course(example), tmp_path / "release.zip")
        shutil.unpack_archive(tmp_path / "release.zip", tmp_path)

    extract_release()
    list_actions(workspace)
    path = workspace / "01-routing.ipynb"
    notebook = nbformat.read(path, as_version=4)
    answer = next(cell for cell in notebook.cells if cell.id == "answer-late-fee")
    answer.source += "\n# my work"
    answer.outputs = [nbformat.v4.new_output("stream", text="my output")]
    nbformat.write(notebook, path)
    before = path.read_bytes()

    edit_file("lesson.md", '"Thank you."', '"Many thanks."')
    edit_file("lesson.md", "## Your turn", "## A new section\n\nText.\n\n## Your turn")
    extract_release()
    assert path.read_bytes() == before
    [update] = update_workspace(workspace, find_workspace_course(workspace))
    updated = nbformat.read(path, as_version=4)
    nbformat.validate(updated)
    assert answer in updated.cells
    assert [cell.id for cell in updated.cells] == [c.id for c in load_baseline(update.level).cells]
    assert "Many thanks." in updated.cells[1].source
    assert (workspace / update.backup).read_bytes() == before
    assert "`from dataclasses import dataclass, replace` was updated" in update.describe()[1]
    assert list_actions(workspace) == []


def test_notebooks_of_0_1_0_are_updated_with_every_answer_kept(tmp_path):
    shutil.unpack_archive(FIXTURES, tmp_path)
    untouched, solved = tmp_path / "notebooks/untouched", tmp_path / "notebooks/solved"

    def read_sources(path):
        return {c["id"]: "".join(c["source"]) for c in json.loads(path.read_bytes())["cells"]}

    answers = {
        path: {source for key, source in read_sources(path).items() if key.startswith("answer-")}
        for path in solved.iterdir()
    }
    for workspace in (untouched, solved, tmp_path / "fresh"):
        list_actions(workspace)
        assert list_actions(workspace) == []
    for path, sources in answers.items():
        assert sources <= set(read_sources(path).values())
        fresh = read_sources(tmp_path / "fresh" / path.name)
        assert list(read_sources(untouched / path.name).items()) == list(fresh.items())


def test_full_disk_leaves_no_truncated_notebook(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        list_actions(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.kernel
def test_solutions_built_by_0_1_0_are_not_taken_for_starters(tmp_path):
    shutil.unpack_archive(FIXTURES, tmp_path)
    (workspace := tmp_path / "work").mkdir()
    path = shutil.copy(tmp_path / "submissions/ana.ipynb", workspace / "01-routing.ipynb")
    assert update_workspace(workspace, Course(tmp_path / "course")) == []
    assert "days_late > 3" in path.read_text()
