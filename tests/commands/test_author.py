import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from tutor.cli import app


def run_tutor(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


def build_notebook(*arguments):
    return run_tutor("build", "--level", "loops", *arguments)


def test_build_writes_starters_unless_solutions_are_requested(tmp_path):
    notebook = tmp_path / "03-loops.ipynb"
    assert build_notebook("--out", tmp_path).exit_code == 0
    assert "return hand_over" not in notebook.read_text()
    assert build_notebook("--out", tmp_path, "--solutions").exit_code == 0
    assert "return hand_over" in notebook.read_text()


def test_build_does_not_replace_an_edited_notebook(tmp_path):
    build_notebook("--out", tmp_path)
    notebook = tmp_path / "03-loops.ipynb"
    notebook.write_text(notebook.read_text().replace("calls: int", "calls: float"))
    result = build_notebook("--out", tmp_path)
    assert (result.exit_code, "has been edited" in result.output) == (1, True)
    assert "calls: float" in notebook.read_text()
    assert build_notebook("--out", tmp_path, "--force").exit_code == 0


@pytest.mark.kernel
def test_verify_and_release_print_the_points_of_each_kind(tmp_path):
    expected = (
        "  late-fee (graph): 4 points\n  fee (function): 3 points\n"
        "  router-input (choice): 1 point\n  explain-limit (written): 2 points\n"
        "  total: 10 points\n"
    )
    run_tutor("new", tmp_path / "course")
    assert run_tutor("verify", tmp_path / "course").output == f"routing: ok\n{expected}"
    assert expected in run_tutor("release", tmp_path / "course", "--out", tmp_path / "out").output


def test_unencodable_name_does_not_stop_a_command(tmp_path):
    command = [sys.executable, "-m", "tutor", "new", tmp_path / "Łukasz"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"?ukasz" in output
