from xml.etree import ElementTree

import pytest

import tutor
from tests.view import runs
from tests.view.pages import (
    click_button,
    get_node_names,
)


def test_a_saved_page_plays_with_no_request(page, tmp_path):
    path = tmp_path / "run.html"
    tutor.save_html(runs.build_reply_graph(), runs.Ticket(customer="Ana"), path)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    page.get_by_role("slider").fill("2")
    click_button(page, "Step forward")
    assert get_node_names(page, ".lit") == ["write"]
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


def test_a_saved_svg_shows_each_step_in_turn_and_starts_again(page, tmp_path):
    path = tmp_path / "run.svg"
    tutor.save_svg(runs.record_loop(), str(path))
    page.goto(path.as_uri())
    get_lit_node = """seconds => {
        for (const a of document.getAnimations()) { a.pause(); a.currentTime = seconds * 1000; }
        return [...document.querySelectorAll('.frame .node.lit > text')]
            .filter(text => getComputedStyle(text).visibility === 'visible')
            .map(text => text.textContent).join();
    }"""
    lit = [page.evaluate(get_lit_node, 0.8 + 1.6 * n) for n in range(11)]
    assert lit == ["START", *["write", "check"] * 3, "check", "check", "START", "write"]
    page.emulate_media(reduced_motion="reduce")
    page.reload()
    assert page.evaluate(get_lit_node, 0) == "check"


def test_the_svg_is_animated_inside_an_img(page, tmp_path):
    tutor.save_svg(runs.record_loop(), tmp_path / "run.svg")
    (tmp_path / "readme.html").write_text('<img src="run.svg">')
    page.goto((tmp_path / "readme.html").as_uri())
    first = page.locator("img").screenshot()
    assert any(page.locator("img").screenshot() != first for _ in range(200))


def test_a_long_svg_has_a_truncation_note(tmp_path):
    tutor.save_svg(runs.record_cycle(2, 100), tmp_path / "run.svg")
    text = "".join(ElementTree.parse(tmp_path / "run.svg").getroot().itertext())
    assert "Step 60 of 100; the rest is omitted" in text


def test_errors_name_the_fix(tmp_path):
    with pytest.raises(tutor.TutorError, match=r"save_html\(graph, state, "):
        tutor.save_html(runs.build_reply_graph(), runs.Ticket())
    with pytest.raises(tutor.TutorError, match=r"Cannot write .*existing directory"):
        tutor.save_svg(runs.record_loop(), tmp_path / "missing" / "run.svg")


def test_a_graph_without_a_state_is_saved_as_its_diagram_and_does_not_run(page, tmp_path):
    states = []

    def log_state(ticket):
        states.append(ticket)
        return ticket

    graph = runs.build_chain(runs.Ticket, {"log": log_state})
    tutor.save_svg(graph, tmp_path / "graph.svg")
    assert "log" in ElementTree.parse(tmp_path / "graph.svg").getroot().itertext()
    tutor.save_html(graph, tmp_path / "graph.html")
    page.goto((tmp_path / "graph.html").as_uri())
    page.locator('[data-name="log"]').click()
    assert page.locator("pre").inner_text().startswith("def log_state(")
    assert page.locator(".lit, .reached, input").count() == 0
    assert states == []


def test_a_config_without_a_state_is_refused(tmp_path):
    with pytest.raises(tutor.TutorError, match="no other argument"):
        tutor.save_html(runs.build_reply_graph(), tmp_path / "a.html", config=runs.create_config())
