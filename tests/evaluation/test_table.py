import random
import re
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.evaluation.graphs import Sum, accept_all, build_graph, create_examples, matches_expected
from tests.lab import serve, write_notebook
from tests.view.pages import get_field_text
from tutor import Example, evaluate
from tutor.evaluation import table

MARKUP = "</script><img src=x onerror=alert(1)>"
READ_RESULTS = "import sys; print(sys.last_exc.results.pass_rates)"
SLOW_EVALUATION = """\
import time, tutor
from tests.evaluation.graphs import *
def block_second_run(state):
    time.sleep(0.3)
    while state.value == 2:
        time.sleep(0.02)
    return double_value(state)
tutor.evaluate(build_graph(block_second_run), create_examples(1, 2), [matches_expected])"""


def test_a_saved_table_opens_each_run_and_shows_markup_as_text(page, tmp_path):
    examples = [*create_examples(3, -1), Example(MARKUP, Sum(5, [MARKUP]), 0)]
    results = evaluate(build_graph(), examples, [matches_expected], repetitions=2)
    results.save_html(tmp_path / "results.html")
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((tmp_path / "results.html").as_uri())
    assert page.locator("img").count() == 0
    for index, caption, value in [
        (1, "value 3: Run 2 passed.", "3 → 6"),
        (2, "The value is negative.", "-1"),
        (4, f"{MARKUP}: Run 1 failed. matches_expected returned False.", "5 → 10"),
    ]:
        page.locator(".rows button").nth(index).click()
        expect(page.locator(".tutor-evaluation > .caption")).to_contain_text(caption)
        assert get_field_text(page.locator(".tutor-player"), "value") == value
    assert errors == []


def test_hundreds_of_runs_stay_small():
    html = evaluate(build_graph(), create_examples(*range(200)), [accept_all])._repr_html_()
    assert html.count("data-line=") == 200
    assert len(html) < 200_000


def test_past_the_size_limit_failed_runs_are_kept_and_the_rest_are_counted(monkeypatch):
    monkeypatch.setattr(table, "MAX_COMPRESSED_BYTES", 60_000)
    graph = build_graph(
        lambda state: replace(state, log=[random.Random(state.value).randbytes(2000).hex()])
    )
    scorers = [lambda trace, example: example.input.value != 59]
    html = evaluate(graph, create_examples(*range(60)), scorers)._repr_html_()
    assert 'aria-label="Run 1 failed" data-line="1"' in html
    omitted_count = int(re.search(r"(\d+) runs cannot be opened", html)[1])
    assert omitted_count + html.count("data-line=") == 60


@pytest.mark.kernel
def test_jupyterlab_shows_progress_and_opens_a_run_after_an_interrupt_and_shutdown(page, tmp_path):
    write_notebook(tmp_path / "evaluation.ipynb", SLOW_EVALUATION, READ_RESULTS)
    env = {"PYTHONPATH": str(Path(__file__).parents[2]), "TUTOR_HEADLESS": ""}
    with serve(tmp_path, env=env) as server:
        notebook = server.open(page, "evaluation.ipynb")
        notebook.run(0, wait=False)
        expect(page.locator(".jp-OutputArea label")).to_have_text("1 of 2 runs")
        notebook.command("kernelmenu:interrupt")
        expect(page.locator(".tutor-evaluation")).to_contain_text("1 of 2 (50%)")
        expect(page.locator(".jp-OutputArea progress")).to_have_count(0)
        expect(notebook.cell(0)).to_contain_text("sys.last_exc.results")
        notebook.run(1)
        expect(notebook.cell(1)).to_contain_text("{'value 1': 1.0, 'value 2': 0.0}")
        notebook.command("kernelmenu:shutdown")
        notebook.cell(0).locator(".rows button").nth(0).click()
        assert get_field_text(page.locator(".tutor-player"), "value") == "1 → 2"
