"""One test for each thing the vendor's page on repeated failures states."""

from textwrap import indent

import pytest

from tests.blocks.samples import (
    ORDERS,
    TABBED_LOOPING,
    TRANSFER_MESSAGE,
    order_number,
    replace_looping,
    replace_once,
)
from tutor.blocks import AgentFileError, Kpi, parse_agent

QUESTION, REPROMPT = "What is your order number?", "It is the number on your receipt."
REASON = Kpi("Transfer:Reason", "Max Attempts Reached", "string")
LOOP = "          - type: loop\n"
NLU = "              - nlu: The caller asks for a person\n"
SOONER = "looping: {threshold: 2, messages: [Sooner.], connect_to: {turn_id: '200'}}\n"


def start_call(text=ORDERS):
    return parse_agent(text, tools=[order_number]).start()


@pytest.fixture(params=["    ", "\t"])
def after_five_misses(request):
    call = start_call(replace_looping(indent(TABBED_LOOPING, request.param)))
    assert [call.say("no idea") for _ in range(5)] == [[REPROMPT]] * 5
    return call


def test_the_fifth_miss_of_the_sample_triggers_no_fallback(after_five_misses):
    call = after_five_misses
    assert (call.turn_id, call.misses, call.kpis, call.ended) == ("100", 5, [], False)


def test_the_sixth_miss_speaks_the_failure_message(after_five_misses):
    assert after_five_misses.say("no idea") == [TRANSFER_MESSAGE, "Transferring you now."]


def test_the_sixth_miss_moves_the_call_to_turn_800005(after_five_misses):
    after_five_misses.say("no idea")
    assert after_five_misses.turn_id == "800005"


def test_the_sixth_miss_publishes_the_reason_once(after_five_misses):
    after_five_misses.say("no idea")
    assert after_five_misses.kpis == [REASON]


def test_the_call_goes_through_the_same_turn_six_times_and_then_ends(after_five_misses):
    after_five_misses.say("no idea")
    assert after_five_misses.trace.path == ["turn 100"] * 6 + ["fallback 1", "turn 800005"]
    assert after_five_misses.ended


def test_progress_on_the_sixth_try_triggers_no_fallback(after_five_misses):
    assert after_five_misses.say("it is 42") == ["Thank you."]
    assert after_five_misses.kpis == []


def test_the_sample_also_loads_where_only_its_first_line_needs_no_indent():
    text = "blocks:\n- block_id: a\n  " + TABBED_LOOPING + "  turns:\n  - turn_id: 800005\n"
    assert parse_agent(text).file.blocks[0].looping.kpis[0].kpi_type == "string"


def test_an_edge_can_hold_looping():
    call = start_call(replace_once(LOOP, f"{LOOP}            {SOONER}"))
    assert [call.say("eh"), call.say("eh")] == [[REPROMPT], ["Sooner.", "Thank you."]]


def test_a_condition_can_hold_looping():
    on_edge = f"{LOOP}            {SOONER}".replace("2,", "1,").replace("Sooner", "Edge")
    call = start_call(
        replace_once(LOOP, on_edge, replace_once(NLU, f"{NLU}                {SOONER}"))
    )
    assert [call.say("eh"), call.say("eh")] == [[REPROMPT], ["Sooner.", "Thank you."]]


def test_a_loop_edge_reprompts_only_when_no_condition_is_met():
    call = start_call()
    assert call.messages == [QUESTION]
    assert call.say("no idea") == [REPROMPT]
    assert call.say("42") == ["Thank you."]


def test_a_loop_condition_is_a_fallback_on_natural_language():
    call = start_call()
    assert call.say("Can I talk to a HUMAN?!") == ["Transferring you now."]
    assert call.kpis == []


def test_a_turn_has_only_one_loop_edge():
    with pytest.raises(
        AgentFileError, match=r"Line 22, turn '100': .* only one loop edge.* line 21"
    ):
        start_call(replace_once(LOOP, LOOP + LOOP))


@pytest.mark.parametrize(
    "addition",
    [
        "              - {nlu: The caller is polite, examples: [please]}\n"
        "            connect_to: {turn_id: '200'}\n",
        "            connect_to: {turn_id: '200'}\n"
        "          - conditions: [{nlu: The caller is polite, examples: [please]}]\n"
        "            connect_to: {turn_id: '900'}\n",
    ],
    ids=["on one edge", "on two edges"],
)
def test_the_two_kinds_of_condition_cannot_share_a_turn_on_ordinary_edges(addition):
    with pytest.raises(AgentFileError, match=r"turn '100': .* cannot share a turn"):
        start_call(replace_once("            connect_to: {turn_id: '200'}\n", addition))


@pytest.mark.parametrize(("reply", "turn"), [("42", "200"), ("a real person", "900")])
def test_the_two_kinds_work_side_by_side_through_a_loop_edge(reply, turn):
    call = start_call()
    call.say(reply)
    assert call.turn_id == turn


@pytest.mark.parametrize("threshold", [1, 2, 7])
def test_threshold_is_the_number_of_loops_before_the_fallback(threshold):
    call = start_call(replace_once("threshold: 3", f"threshold: {threshold}"))
    replies = 0
    while not call.ended:
        call.say("eh")
        replies += 1
    assert replies == threshold


def test_all_messages_are_spoken_in_order_and_all_kpis_are_published():
    text = replace_once("[Let me find a colleague for you.]", "[One., Two.]")
    text = replace_once(
        "    turns:", "        - {kpi_name: Tries, value: {default: 3}}\n    turns:", text
    )
    call = parse_agent(text, tools=[order_number]).run(["eh"] * 3)
    assert call.messages[3:] == ["One.", "Two.", "Transferring you now."]
    assert call.kpis == [REASON, Kpi("Tries", "3")]
