"""The questions of `predict`."""

from tests.view import runs
from tests.view.pages import (
    click_button,
    get_node_names,
    open_player,
)


def open_quiz(page, trace):
    page.clock.install()
    page.clock.pause_at(4e9)
    root = open_player(page, trace, predict=True)
    root.locator('[title="Pause"], .question').wait_for()
    page.clock.run_for(10_000)
    return root


def test_nothing_is_revealed_before_the_answer(page):
    root = open_quiz(page, runs.record_loop())
    root.get_by_role("slider").press("End")
    assert root.get_attribute("data-step") == "2"
    assert root.locator(".option").all_inner_texts() == ["write", "END"]
    assert root.locator(".edge.lit, .marker, .next").count() == 0
    assert root.locator(".caption").inner_text() == "check ran and changed problem."
    assert root.locator(".position").inner_text() == "Step 2"
    assert not root.get_by_text("Step table").is_visible()


def test_it_asks_at_each_choice_and_keeps_the_score(page):
    root = open_quiz(page, runs.record_loop())
    click_button(root, "write")
    assert root.locator(".card").inner_text().startswith("Right!")
    page.clock.run_for(10_000)
    assert root.get_attribute("data-step") == "4"

    click_button(root, "END")
    assert "You picked END. It goes to write." in root.locator(".card").inner_text()
    page.clock.run_for(10_000)
    assert root.get_attribute("data-step") == "4"  # a wrong answer leaves time to see why
    click_button(root, "Carry on")
    page.clock.run_for(10_000)
    click_button(root, "END")
    assert "You predicted 2 of 3 right." in root.locator(".card").inner_text()
    assert root.get_by_text("Step table").is_visible()


def test_with_no_choice_it_asks_at_every_step_and_any_parallel_node_is_right(page):
    root = open_quiz(page, runs.record_parallel_step())
    assert root.locator(".option").all_inner_texts() == ["kitchen", "driver", "answer", "END"]
    for name in ("driver", "answer", "END"):
        click_button(root, name)
        page.clock.run_for(10_000)
    assert "You predicted 3 of 3 right." in root.locator(".card").inner_text()


def test_the_questions_can_be_skipped(page):
    root = open_quiz(page, runs.record_loop())
    click_button(root, "Just show me")
    page.clock.run_for(10_000)
    assert get_node_names(root, ".reached") == ["END"]


def test_a_click_on_a_node_opens_its_code_and_is_not_an_answer(page):
    root = open_quiz(page, runs.record_loop())
    root.locator('[data-name="write"]').click()
    assert root.locator(".hint").inner_text() == "Click a node to see its code"
    assert root.locator("pre").inner_text().startswith("def write(")
    assert root.locator(".visit").inner_text().startswith("1 visit")  # later visits stay hidden
    assert root.locator(".option").all_inner_texts() == ["write", "END"]


def test_an_unknown_route_has_no_question(page):
    root = open_quiz(page, runs.record_unknown_route())
    assert root.get_attribute("data-step") == "4"
