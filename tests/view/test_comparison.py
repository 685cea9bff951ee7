from copy import deepcopy
from functools import reduce

import pytest

from tests.view import runs
from tests.view.pages import click_button, get_field_text, load_page
from tutor import ConfigError, record
from tutor.view.comparison import find_first_difference, render_comparison_html
from tutor.view.display import compare_traces
from tutor.view.table import TRUNCATION_REMARK, format_table


def describe_difference(before, after):
    return find_first_difference(before.data, after.data).format_lines()


def test_a_different_input_is_named():
    assert describe_difference(runs.record_loop(), runs.record_endless_loop()) == [
        "The runs differ in their input.",
        'Before: customer = "Ana"',
        'After: customer = "Ben"',
    ]


def test_a_different_value_is_named_at_its_step():
    assert describe_difference(runs.record_values(0, 1, 2), runs.record_values(0, 1, 1)) == [
        "The runs first differ at step 2, in the state.",
        "Before: value = 2",
        "After: value is unchanged",
    ]


def test_a_changed_prompt_is_a_difference_though_the_states_are_equal():
    assert describe_difference(runs.record_agent(), runs.record_agent("Be kind.")) == [
        "The runs first differ at step 1, in the prompt of model.",
        'Before: system: "Be brief."',
        'After: system: "Be kind."',
    ]


def test_a_different_route_is_named():
    before, after = runs.record_values(0, 1), runs.record_values(0, 1, 2)
    assert describe_difference(before, after)[1:] == ["Before: to END", "After: to set2"]


def test_a_different_send_payload_is_named():
    before, after = runs.record_sends(["a", "b"]), runs.record_sends(["a", "c"])
    assert describe_difference(before, after)[1:] == ['Before: "b"', 'After: "c"']


def test_a_run_that_ends_earlier_is_described_by_its_ending():
    graph = runs.build_reply_graph()
    paused = record(graph, runs.Ticket(), runs.create_config(interrupt_before=["check"]))
    assert describe_difference(runs.record_loop(), paused) == [
        "The runs first differ at step 2.",
        "Before: check ran",
        "After: Paused after 1 step. Next: check.",
    ]


def test_times_and_generated_ids_are_not_differences():
    before, after = runs.record_agent(), deepcopy(runs.record_agent())
    after.data["steps"][0]["changes"]["messages"]["append"][0]["tool_calls"][0]["id"] = "other"
    after.data["steps"][1]["changes"]["messages"]["append"][0]["tool_call_id"] = "other"
    assert describe_difference(before, after) == ["The runs do not differ."]


def test_an_id_outside_a_message_is_a_difference():
    before, after = (runs.record_values(None, {"id": number}) for number in (1, 2))
    assert describe_difference(before, after)[2] == 'After: value = {"id": 2}'


def test_outside_a_notebook_the_difference_and_both_tables_are_printed(capsys):
    compare_traces(runs.record_edit(20), runs.record_edit(5))
    output = capsys.readouterr().out
    assert output.startswith("The runs first differ after step 1, in the state.\n")
    assert output.count("(a person)") == 2


def test_an_argument_that_is_not_a_trace_is_named():
    with pytest.raises(ConfigError, match=r"`after` is a CompiledGraph.*tutor\.record"):
        compare_traces(runs.record_loop(), runs.build_reply_graph())


def test_the_players_open_side_by_side_at_the_difference_and_step_together(page):
    html = render_comparison_html(runs.record_edit(20).data, runs.record_edit(5).data)
    errors = load_page(page, html)
    players = before, after = page.locator(".tutor-player").all()
    assert [get_field_text(root, "amount") for root in players] == ["36 → 20", "36 → 5"]
    assert before.bounding_box()["y"] == after.bounding_box()["y"]
    click_button(after, "Step back")
    assert [get_field_text(root, "amount") for root in players] == ["0 → 36"] * 2
    assert not errors


def test_a_difference_late_in_a_long_text_is_quoted():
    prefix = "Follow the rules. " * 400
    _, *details = describe_difference(
        runs.record_agent(f"{prefix}Be brief."), runs.record_agent(f"{prefix}Be kind.")
    )
    assert [detail.split("rules. ")[-1] for detail in details] == ['Be brief."', 'Be kind."']
    _, *details = describe_difference(*(runs.record_values("", prefix + end) for end in "ab"))
    assert [detail[-3:] for detail in details] == [' a"', ' b"']


@pytest.mark.parametrize(
    "create_value",
    [
        lambda last: "a" * 100_001 + last,
        lambda last: ("a",) * 50_001 + (last,),
        lambda last: dict.fromkeys(range(50_001)) | {"last": last},
        lambda last: b"a" * 2001 + last.encode(),
        lambda last: reduce(lambda inner, _: [inner], range(30), last),
    ],
    ids=["str", "tuple", "dict", "repr", "nested"],
)
def test_values_that_differ_past_a_limit_are_not_reported_as_equal(create_value):
    before, after = (runs.record_values(0, create_value(last)) for last in "bc")
    assert "too large to compare" in describe_difference(before, after)[0]
    assert TRUNCATION_REMARK in format_table(runs.record_values(0, 0).join(after).data)
    assert TRUNCATION_REMARK not in format_table(runs.record_values(0, 1).data)
