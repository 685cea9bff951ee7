import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from tests.lab import serve
from tutor.cli import app
from tutor.course.checking.progress import Progress
from tutor.course.distribution.vendoring import copy_package


def run_tutor(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_tutor("start", "--no-lab").exit_code == 0
    return tmp_path / "my-course"


def test_version():
    assert run_tutor("--version").output == f"graph-tutor {version('graph-tutor')}\n"


@pytest.mark.parametrize("arguments", [["loops"], ["3", "my-course"], ["my-course/03-loops.ipynb"]])
def test_reset_replaces_one_level_and_keeps_a_backup(workspace, arguments):
    path = workspace / "03-loops.ipynb"
    fresh = path.read_text()
    for slug in ("loops", "line"):
        Progress(workspace).record_status(slug, "exercise", "passed")
    for content in ("first try", "second try"):
        path.write_text(content)
        assert run_tutor("reset", *arguments).exit_code == 0
    assert path.read_text() == fresh
    assert {it.read_text() for it in workspace.glob("backups/*")} == {"first try", "second try"}
    assert [len(Progress(workspace).get_statuses(slug)) for slug in ("loops", "line")] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"), [(["loop"], "Did you mean 'loops'"), (["loops", "x"], "no notebooks")]
)
def test_reset_explains_invalid_arguments(workspace, arguments, message):
    result = run_tutor("reset", *arguments)
    assert (result.exit_code, message in result.output) == (1, True)


@pytest.mark.parametrize("content", ["", '{"cells": [{"cell_ty', '{"cells": []}', "[]"])
def test_start_names_the_reset_command_for_a_damaged_notebook(workspace, content):
    (workspace / "03-loops.ipynb").write_text(content)
    assert "tutor reset loops" in run_tutor("start", "--no-lab").output
    assert (workspace / "03-loops.ipynb").read_text() == content


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_start_offers_a_reset_in_a_terminal(workspace):
    (workspace / "03-loops.ipynb").write_text("")
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    command = [sys.executable, "-m", "tutor", "start", "--no-lab"]
    subprocess.run(command, stdin=terminal, check=True, capture_output=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert "careful_desk" in (workspace / "03-loops.ipynb").read_text()


@pytest.mark.kernel
def test_start_points_to_the_server_that_serves_the_directory(workspace):
    command = [sys.executable, "-m", "tutor", "start"]
    with serve(workspace.parent, command) as server:
        environment = os.environ | {"JUPYTER_RUNTIME_DIR": str(server.log.parent / "runtime")}
        output = subprocess.check_output(command, env=environment, text=True, timeout=120)
    assert f"Open {server.url}lab?token={server.token}" in output


@pytest.mark.parametrize(
    ("command", "advice"), [("start", b"run: tutor start ."), ("new", b"Install graph-tutor")]
)
def test_vendored_copy_explains_what_it_lacks(command, advice, tmp_path):
    copy_package(tmp_path / "tutor")
    arguments = [sys.executable, "-m", "tutor", command, "mine"]
    process = subprocess.run(arguments, cwd=tmp_path, capture_output=True)
    assert (process.returncode, advice in process.stderr) == (1, True)
