"""Level 3 from `tutor start` to a grade, in real JupyterLab."""

import csv
import shutil
import subprocess
import sys

from playwright.sync_api import expect

from tests.lab import serve
from tutor.course.baseline import load_baseline
from tutor.course.catalog import Course

TUTOR = [sys.executable, "-m", "tutor"]
NOTEBOOK = "03-loops.ipynb"
RECORD_ACTIVE_NODES = """player => {
    window.lit = [];
    const look = () => {
        const node = player.shadowRoot.querySelector('.node.lit')?.dataset.name;
        if (![undefined, 'START', 'END', window.lit.at(-1)].includes(node)) window.lit.push(node);
    };
    new MutationObserver(look).observe(player.shadowRoot, {subtree: true, attributes: true});
}"""


def find_cell_id(notebook, text):
    return next(cell["id"] for cell in notebook.cells() if text in cell["source"])


def test_learn_save_and_grade(page, tmp_path):
    level = Course().get_level("loops")
    workspace, submissions = tmp_path / "my-course", tmp_path / "submissions"
    submissions.mkdir()
    with serve(tmp_path, [*TUTOR, "start"]) as server:
        shutil.copy(workspace / NOTEBOOK, submissions / "untouched.ipynb")
        notebook = server.open(page, NOTEBOOK)
        notebook.run_all()

        player = notebook.cell(find_cell_id(notebook, "tutor.play(desk, ticket)")).locator(
            ".tutor-player"
        )
        replay = player.get_by_role("button", name="Replay")
        replay.wait_for()
        player.evaluate(RECORD_ACTIVE_NODES)
        replay.click()
        page.wait_for_function("window.lit.length >= 6")
        replay.wait_for()
        assert page.evaluate("window.lit") == ["write", "check"] * 3

        printed = notebook.cell(find_cell_id(notebook, 'print("attempts:"')).locator(
            ".jp-OutputArea"
        )
        expect(printed).to_contain_text("attempts: 3")
        expect(notebook.cell("check-hand-over")).to_contain_text("Not attempted")

        notebook.edit("answer-hand-over", load_baseline(level).exercises["hand-over"].solution)
        notebook.run("answer-hand-over")
        notebook.run("check-hand-over")
        expect(notebook.cell("check-hand-over")).to_contain_text("Passed")
        outputs = [output for cell in notebook.cells() for output in cell.get("outputs", [])]
        assert [
            o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"
        ] == []
        notebook.save()
    shutil.copy(workspace / NOTEBOOK, submissions / "learner.ipynb")

    trust = [] if sys.platform == "linux" else ["--trust-submissions"]
    subprocess.run([*TUTOR, "grade", submissions, "--out", tmp_path / "out", *trust], check=True)
    with (tmp_path / "out" / "grades.csv").open(encoding="utf-8-sig") as file:
        rows = {
            row["student"]: (float(row["score"]), row["status"]) for row in csv.DictReader(file)
        }
    assert rows == {"learner": (3, "graded"), "untouched": (0, "graded")}
