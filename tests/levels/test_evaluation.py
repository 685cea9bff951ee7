"""Level 19's text depends on these results of its seeded model, and on its advice for pytest."""

import re
import subprocess
import sys

import pytest

from tests.levels.mutation import open_namespace, run_cell
from tutor import Evaluation
from tutor.course.authoring.lesson import read_code_cells
from tutor.course.catalog import Course

LEVEL = Course().get_level("evaluation")


def test_the_tables_show_what_the_text_says():
    with open_namespace() as namespace:
        outputs = [run_cell(cell.solution, namespace) for cell in read_code_cells(LEVEL)]
    once, by_words, by_calls = (v.pass_rates for _, v in outputs if isinstance(v, Evaluation))
    assert set(once.values()) == {1}
    assert by_words["refund"] == 1 > by_calls["refund"]
    assert min(by_words.values()) < 0.8


@pytest.mark.parametrize(
    ("model", "summary"),
    [
        ("create_model(error_rate=0)", "1 passed"),
        ("create_regressed_model()", "no refund: 0 of 10"),
    ],
)
def test_the_gate_runs_under_pytest(model, summary, tmp_path):
    required = r"^import tutor|^def (build_desk|says_expected_words|test_release)|^EXAMPLES"
    sources = [c.solution for c in read_code_cells(LEVEL) if re.search(required, c.solution, re.M)]
    [fixture] = re.findall(r"```text\n(.*?)```", LEVEL.lesson.read_text("utf-8"), re.S)
    sources.append(fixture.replace("create_model(error_rate=0)", model))
    (tmp_path / "test_desk.py").write_text("\n\n".join(sources), "utf-8")
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-q"]
    assert summary in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
