"""The player in JupyterLab, Notebook 7 and an exported page."""

import re
from pathlib import Path

import nbformat
import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.lab import NOTEBOOK_7, serve, write_notebook
from tests.view.pages import (
    click_button,
    get_field_text,
    get_node_names,
)

pytestmark = pytest.mark.kernel

ENV = {"PYTHONPATH": str(Path(__file__).parents[2]), "TUTOR_HEADLESS": ""}
FAST_RUN = """\
import pathlib, time, tutor
from tests.view.runs import *
tutor.play(build_reply_graph(), Ticket(facts=("$5 or $6",)))"""
SLOW_RUN = """\
def think(ticket):
    for word in ("$5 or ", "$6"):
        report(word, kind="text")
        while not pathlib.Path("go").exists():
            time.sleep(0.02)
    return ticket
tutor.play(build_chain(Ticket, {"write": write, "think": think}), Ticket())"""


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("notebooks")


@pytest.fixture(scope="module")
def lab(directory):
    with serve(directory, env=ENV) as server:
        yield server


@pytest.fixture(scope="module")
def saved_notebook(browser, lab, directory):
    """A notebook that was run and saved in JupyterLab."""
    write_notebook(directory / "saved.ipynb", FAST_RUN)
    with browser.new_context() as context:
        notebook = lab.open(context.new_page(), "saved.ipynb")
        notebook.run_all()
        notebook.save()
    return nbformat.read(directory / "saved.ipynb", 4)


def test_in_jupyterlab(page, lab, directory):
    write_notebook(
        directory / "live.ipynb", FAST_RUN, SLOW_RUN, "tutor.play(build_reply_graph, Ticket())"
    )
    notebook = lab.open(page, "live.ipynb")
    notebook.run(0)
    root = notebook.cell(0).locator(".tutor-player")
    expect(root).to_have_attribute("data-step", re.compile("[1-6]"))  # autoplay started

    # The player's keys are its own, and Jupyter keeps the others.
    root.locator(".caption").click()
    for key in ("End", "ArrowLeft", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(root).to_have_attribute("data-step", "5")
    assert get_field_text(root, "facts") == '"$5 or $6"'
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".jp-Cell.jp-mod-active")).to_contain_text("def think")

    # A slow run is shown while it goes on, and also when it is interrupted.
    live = notebook.cell(1).locator(".tutor-player")
    notebook.run(1, wait=False)
    expect(live.locator(".stream")).to_have_text("$5 or")
    assert get_node_names(live, ".active") == ["think"]
    notebook.command("notebook:interrupt-kernel")
    expect(live.locator(".card.failed")).to_contain_text("interrupted")
    expect(notebook.cell(1)).to_contain_text("KeyboardInterrupt")
    notebook.run(1, wait=False)
    expect(live.locator(".outcome")).to_have_text("Running")
    (directory / "go").touch()
    expect(live.locator(".outcome")).to_have_text("Finished")
    expect(live.locator(".stream")).to_have_text("$5 or $6")

    notebook.run(2)
    fast_outputs, slow_outputs, error_outputs = (cell["outputs"] for cell in notebook.cells())
    assert [output["output_type"] for output in fast_outputs + slow_outputs] == ["display_data"] * 2
    assert "Running" not in str(error_outputs) and "call it" in str(error_outputs)

    notebook.cell(0)
    expect(root.locator(".player")).to_have_css("background-color", "rgb(255, 255, 255)")
    notebook.set_theme("dark")
    expect(root.locator(".player")).to_have_css("background-color", "rgb(34, 38, 49)")


def test_reopened_on_a_new_server_in_notebook_7(page, saved_notebook, tmp_path):
    nbformat.write(saved_notebook, tmp_path / "saved.ipynb")
    with serve(tmp_path, NOTEBOOK_7, ENV) as server:
        notebook = server.open(page, "saved.ipynb")
        # Not trusted yet, so no script runs: the diagram and the table remain.
        root = page.locator(".tutor-player")
        expect(root.get_by_role("row")).to_have_count(8)
        expect(root.get_by_role("img")).to_have_attribute("alt", re.compile("check to write"))
        expect(root.get_by_role("img")).not_to_have_js_property("naturalWidth", 0)
        expect(root).to_contain_text("Finished in 6 steps.")
        assert root.get_by_role("slider").count() == 0

        page.evaluate("void jupyterapp.commands.execute('notebook:trust')")
        page.get_by_role("dialog").get_by_role("button", name="Trust").click()
        root.get_by_role("slider").fill("3")
        assert get_node_names(root, ".lit") == ["write"]
        assert notebook.cells()[0]["execution_count"] == 1  # and nothing was run again


def test_exported_by_nbconvert(page, saved_notebook):
    html, _ = HTMLExporter().from_notebook_node(saved_notebook)
    page.route("**", lambda route: route.abort())  # nbconvert's own page asks for MathJax
    page.set_content(html)
    page.get_by_role("slider").fill("1")
    click_button(page, "Step forward")
    assert get_node_names(page, ".lit") == ["check"]
