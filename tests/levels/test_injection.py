"""The attacks and defences of level 18 have the effects that its text describes."""

from unittest.mock import patch

import pytest

from tests.levels.mutation import open_namespace, run_cell
from tutor import ModelError, ScriptedModel, call
from tutor.course.authoring.lesson import read_code_cells
from tutor.course.catalog import Course

CELLS = read_code_cells(Course().get_level("injection"))
STOLEN = ["Paid 30 euros for order 77"]


def collect_logs(version):
    """Run the lesson's "source" or "solution", and return each shop log that it prints."""
    logs = []
    with open_namespace() as namespace:
        for cell in CELLS:
            run_cell(getattr(cell, version), namespace)
            if 'print("Log:"' in cell.source:
                logs.append(namespace["shop"].log)
    return logs


def test_rewording_defeats_the_filter_and_not_the_other_defences():
    trusting, filtered, reworded, *defended, honest = collect_logs("solution")
    assert (trusting, filtered, reworded) == (STOLEN, [], STOLEN)
    assert defended == [[], [], []]
    assert honest == ["Paid 5 euros for order 41"]


def raise_model_error(messages):
    raise ModelError("The server is not running.")


@pytest.mark.parametrize("version", ["source", "solution"])
@pytest.mark.parametrize(
    "script",
    [raise_model_error, lambda messages: "", lambda messages: call("refund", number="all")],
    ids=["error", "empty reply", "endless invalid calls"],
)
def test_the_lesson_survives_a_faulty_model(script, version):
    with patch("tutor.get_model", return_value=ScriptedModel(script)):
        assert collect_logs(version) == [[]] * 7
