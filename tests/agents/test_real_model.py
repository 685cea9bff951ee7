"""Runs each solved lesson of part two on a real model. docs/models.md says how to opt in."""

import os

import nbformat
import pytest
from nbclient import NotebookClient

from tutor.course.authoring.notebooks import render_notebook
from tutor.course.catalog import Course

COURSE = Course()
LEVELS = [level for level in COURSE.levels if "get_model(" in level.lesson.read_text("utf-8")]
MODEL_URL = os.environ.get("TUTOR_TEST_MODEL_URL")
MODEL_NAME = os.environ.get("TUTOR_TEST_MODEL", "SmolLM2-360M-Instruct")

pytestmark = [
    pytest.mark.kernel,
    pytest.mark.skipif(not MODEL_URL, reason="TUTOR_TEST_MODEL_URL names no model server."),
]

LOG_REPLIES = """
from tutor import OpenAIModel as _OpenAIModel

_real_replies = []

def _generate_and_log(*arguments, _generate_reply=_OpenAIModel.generate_reply):
    _real_replies.append(reply := _generate_reply(*arguments))
    return reply

_OpenAIModel.generate_reply = _generate_and_log
"""
PRINT_REPLIES = "for _reply in _real_replies: print(_reply.usage, _reply)"


@pytest.mark.parametrize("level", LEVELS, ids=lambda level: level.slug)
def test_lesson_runs_on_a_real_model_and_its_checks_still_pass(level, tmp_path, monkeypatch):
    monkeypatch.setenv("TUTOR_MODEL", MODEL_NAME)
    monkeypatch.setenv("TUTOR_MODEL_URL", MODEL_URL)
    notebook = nbformat.reads(render_notebook(COURSE, level, True), 4)
    first_cell, last_cell = map(nbformat.v4.new_code_cell, (LOG_REPLIES, PRINT_REPLIES))
    notebook.cells = [first_cell, *notebook.cells, last_cell]
    resources = {"metadata": {"path": tmp_path}}
    NotebookClient(notebook, resources=resources, shutdown_kernel="immediate").execute()

    outputs = {cell.id: cell.get("outputs", []) for cell in notebook.cells}
    replies = "".join(output.text for output in outputs[last_cell.id])
    print(replies)  # pytest -s shows what the model said
    assert replies, "The lesson got no reply from the real model."
    assert [o for each in outputs.values() for o in each if o.get("name") == "stderr"] == []
    for exercise in level.exercises:
        [card] = outputs[f"check-{exercise.name}"]
        assert card.data["text/plain"].startswith("✓ Passed")
