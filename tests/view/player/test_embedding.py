"""The player in a page: layout, reduced motion, accessibility, size and other players."""

import json
from itertools import combinations

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import tutor
from tests.view import runs
from tests.view.pages import (
    click_button,
    get_node_names,
    load_page,
    open_player,
)
from tutor.view.player import assets_html, map_html, player_html


def test_a_large_diagram_pans_and_zooms_and_leaves_the_wheel_to_the_page(page):
    load_page(
        page, player_html(runs.record_cycle(40, 40), start_at=20) + '<p style="height:3000px">'
    )
    svg = page.locator(".viewport > svg")
    expect(page.locator(".viewport.zoomed")).to_be_visible()

    def get_view_box():
        return [float(number) for number in svg.get_attribute("viewBox").split()]

    expect(page.locator(".node.lit")).to_be_in_viewport()
    start = get_view_box()
    page.mouse.move(100, 400)
    page.mouse.down()
    page.mouse.move(100, 300, steps=3)
    page.mouse.up()
    assert get_view_box()[1] > start[1] + 50
    dragged = svg.get_attribute("viewBox")
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(svg).not_to_have_attribute("viewBox", dragged)
    zoomed = get_view_box()
    assert zoomed[3] < start[3]
    page.mouse.wheel(0, 60)
    page.wait_for_function("scrollY > 0")
    assert get_view_box() == zoomed
    click_button(page, "Fit the whole diagram")
    expect(page.locator(".viewport.zoomed")).to_have_count(0)


def test_a_narrow_window_stacks_the_parts_and_does_not_scroll_sideways(page):
    page.set_viewport_size({"width": 340, "height": 900})
    root = open_player(page, runs.record_failure())
    root.get_by_text("Step table").click()
    stage, side = (root.locator(part).bounding_box() for part in (".viewport", ".sidebar"))
    assert side["y"] >= stage["y"] + stage["height"] - 1
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_with_reduced_motion_nothing_is_animated(page):
    page.emulate_media(reduced_motion="reduce")
    root = open_player(page, runs.record_loop(), autoplay=True)
    assert root.get_attribute("data-step") == "6"
    click_button(root, "Step back")
    click_button(root, "Step forward")
    assert root.evaluate("host => host.shadowRoot.getAnimations().length") == 0


def test_several_players_share_one_script_and_nothing_else(page):
    players = [player_html(runs.record_loop(), start_at=step, assets=False) for step in (1, 4)]
    assert len(players[0]) < len(assets_html()) / 2
    assert not load_page(page, assets_html() + "".join(players))
    first, second = page.locator(".tutor-player").all()
    click_button(first, "Step forward")
    assert [root.get_attribute("data-step") for root in (first, second)] == ["2", "4"]


def test_it_survives_being_hidden_detached_and_reattached(page):
    errors = load_page(page, f"<div hidden>{player_html(runs.record_loop(), start_at=2)}</div>")
    page.evaluate(
        """const box = document.querySelector('[hidden]');
        box.remove();
        box.hidden = false;
        document.body.append(box)"""
    )
    click_button(page, "Step forward")
    assert get_node_names(page, ".lit") == ["write"]
    assert page.locator(".node.lit").bounding_box()["width"] > 90
    assert not errors


def record_long_name():
    graph = runs.build_chain(
        runs.Ticket, {"look up the order and then the driver, " * 3: runs.return_state}
    )
    return tutor.record(graph, runs.Ticket())


def test_a_node_is_announced_with_the_words_on_its_box(page):
    def get_accessible_name(trace, selector):
        return open_player(page, trace).locator(f".node{selector}").get_attribute("aria-label")

    assert (
        get_accessible_name(runs.record_loop_node(), ".loop")
        == "retry Loop: 3 of 3, 3 visits. Show its code"
    )
    assert (
        get_accessible_name(runs.record_failure(), ".failed")
        == "pay, 1 visit, failed. Show its code"
    )


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(page, scheme):
    page.emulate_media(color_scheme=scheme)
    traces = [
        runs.record_loop(),
        runs.record_failure(),
        runs.record_pause(),
        runs.record_conversation(),
    ]
    traces += [
        runs.record_loop_node(),
        runs.record_subgraph(),
        runs.record_deferred_join(),
        runs.record_cycle(2, 2400),
        record_long_name(),
    ]
    players = [player_html(trace, autoplay=False) for trace in traces]
    players += [
        player_html(runs.record_parallel_step(), start_at=1),
        map_html(runs.record_labelled_routes()),
    ]
    players += [
        player_html(runs.record_sends(), start_at=2),
        player_html(runs.record_agent(), start_at=3),
    ]
    load_page(page, "".join(players) + player_html(runs.record_loop(), start_at=2, predict=True))
    page.get_by_text("Step table").first.click()
    page.get_by_text("Time by node").last.click()
    page.get_by_role("button", name="Prompt: 1,200").click()
    page.locator('[data-name="check"]').first.click()
    violations = Axe().run(page).response["violations"]
    serious = [
        violation for violation in violations if violation["impact"] in ("serious", "critical")
    ]
    assert [
        (violation["id"], violation["nodes"][0]["failureSummary"], violation["nodes"][0]["html"])
        for violation in serious
    ] == []


def test_a_small_run_adds_less_than_60_kb_to_a_notebook():
    assert len(json.dumps(player_html(runs.record_loop()))) < 56_000  # the rest is for longer code


@pytest.mark.parametrize(("width", "height"), [(1366, 680), (700, 680), (420, 680)])
def test_a_clicked_node_shows_its_code_inside_the_window(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    html = player_html(runs.record_subgraph(), autoplay=False)
    load_page(page, f'<div style="height:200px"></div>{html}')
    page.locator('[data-name="file"]').click()
    expect(page.locator(".inspector pre")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("width", [700, 620, 340])
def test_footer_items_do_not_overlap(page, width):
    page.set_viewport_size({"width": width, "height": 900})
    root = open_player(page, runs.record_agent())
    boxes = [item.bounding_box() for item in root.locator(".totals > *").all()]
    assert len(boxes) == 4
    for a, b in combinations(boxes, 2):
        assert a["x"] + a["width"] <= b["x"] or a["y"] + a["height"] <= b["y"]
