"""The step table and the SVG animation report the same events as the player."""

from xml.etree import ElementTree

import pytest

from tests.view import runs
from tutor.view.player.animation import render_animation
from tutor.view.table import format_table


def get_captions(trace):
    svg = ElementTree.fromstring(render_animation(trace.data))
    return [text.text for text in svg.iterfind(".//{*}text[@class='label']")]


def get_rows(trace):
    return [" ".join(line.split()) for line in format_table(trace.data).splitlines()[1:]]


@pytest.mark.parametrize("amount", [20, 0])
def test_an_edit_is_not_credited_to_a_node(amount):
    trace = runs.record_edit(amount)
    assert get_rows(trace)[1:4] == [
        "1 price pay (after a pause) amount = 36",
        f"edit (a person) amount = {amount}",
        "2 pay END nothing",
    ]
    assert get_captions(trace)[1:3] == ["price ran. Next: pay.", "A person edited the state."]
    svg = ElementTree.fromstring(render_animation(trace.data))
    values = [text.text for text in svg.iterfind(".//{*}text[@x='130']")]
    assert values == ["0", "36", str(amount), str(amount)]


def test_an_edge_chosen_after_an_edit_follows_the_edit():
    trace = runs.record_edit()
    trace.data["edits"][0]["arrows"] = [["price", "pay"]]
    assert get_rows(trace)[1:3] == [
        "1 price (after a pause) amount = 36",
        "edit (a person) pay amount = 20",
    ]


def test_each_send_is_listed_with_its_payload():
    trace = runs.record_sends()
    assert '(cook 2 of 3 received "diavola")' in get_rows(trace)
    assert get_captions(trace)[2] == "cook (3 tasks) ran. Next: END."


def test_retries_and_store_operations_are_listed():
    trace = runs.record_retries_and_store()
    expected = ["(remember made 3 attempts)", "(store get: ana/likes)", "(store put: ana/likes)"]
    assert get_rows(trace)[-4:-1] == expected
    assert get_captions(trace)[1] == "remember ran (3 attempts). Next: END."


def test_an_unknown_route_is_marked():
    trace = runs.record_unknown_route()
    assert '2 check (unknown) problem = "say Sorry"' in get_rows(trace)
    assert get_captions(trace)[2] == "check ran. Its route is unknown."


def test_a_paused_step_is_not_said_to_have_run():
    assert get_captions(runs.record_pause())[-1] == "pay did not finish."


def test_token_totals_are_a_lower_bound_if_a_call_reports_none():
    trace = runs.record_agent()
    assert get_rows(trace)[-1] == "2 model calls: 1,300 tokens in, 20 out."
    assert "1,300 tokens in, 20 out" in render_animation(trace.data)
    del trace.data["steps"][0]["visits"][0]["model_calls"][0]["input_tokens"]
    assert get_rows(trace)[-1] == "2 model calls: at least 1,200 tokens in, 20 out."


def test_a_nested_run_is_listed_and_its_model_calls_count():
    rows = get_rows(runs.record_supervisor())
    assert "(tools invoked a graph: model, tools, model)" in rows
    assert rows[-1].startswith("4 model calls")
