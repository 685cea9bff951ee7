import json
import re
from contextlib import suppress
from textwrap import indent

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.blocks.samples import ORDERS, TABBED_LOOPING, replace_looping, replace_once
from tutor.blocks.errors import AgentFileError
from tutor.blocks.reader import MAX_PROBLEMS, read_agent
from tutor.blocks.yaml_loader import MAX_SIZE


def parse_file(text, tools=("order_number",), has_model=False):
    return read_agent(text, tools, has_model)


def get_problems(text, **options):
    with pytest.raises(AgentFileError) as caught:
        parse_file(text, **options)
    return caught.value.problems


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + ORDERS,
        ORDERS.replace("\n", "\r\n"),
        ORDERS.replace("\n", "\r"),
        ORDERS.replace("\n", " \t\n\t\n"),
        ORDERS.replace("    ", "\t"),
        ORDERS.replace("  ", "\xa0\xa0").replace("name: ", "name:\xa0"),
        ORDERS.replace("'100'", "100").replace("'900'", "900"),
        f"# Orders\n---\n{ORDERS}---\n",
        indent(ORDERS, "    "),
        json.dumps(yaml.safe_load(ORDERS), indent="\t"),
        json.dumps(yaml.safe_load(ORDERS), separators=(",", ":")),
        json.dumps(yaml.safe_load(replace_once("name: Orders", "name: Orders\n    tools:"))),
        replace_once("[Let me find a colleague for you.]", "Let me find a colleague for you."),
    ],
    ids=range(13),
)
def test_other_ways_to_save_it_give_the_same_agent(text):
    assert parse_file(text) == parse_file(ORDERS)


@pytest.mark.parametrize("value", ["000010", "yes", "12:30", "1e3", "0x1F", "2024-01-02", "1.50"])
def test_unquoted_values_stay_the_text_that_was_typed(value):
    text = ORDERS.replace("'100'", value).replace("'*'", value)
    turn = parse_file(text).blocks[0].turns[0]
    assert turn.turn_id == turn.edges[0].conditions[0].expected_value == value


def test_json_escapes_are_read_as_json_reads_them():
    content = "caf\xe9 \U0001f355 \\ud83c\\udf55 a/b"
    text = json.dumps(
        {"blocks": [{"block_id": "a", "turns": [{"turn_id": 1, "content": content}]}]}
    )
    assert parse_file(text).blocks[0].turns[0].content == content


def test_an_alias_shares_a_looping():
    text = replace_once("    looping:", "    looping: &give_up")
    text = replace_once("- type: loop", "- type: loop\n            looping: *give_up", text)
    block = parse_file(text).blocks[0]
    assert block.turns[0].edges[1].looping == block.looping


LOOP = "          - type: loop\n"
TO_200 = "            connect_to: {turn_id: '200'}\n"
EXPRESSION = "              - {source: tools, field: order_number, expected_value: '*'}\n"
NAME = "        name: Ask for the order\n"
INVALID_EDITS = [
    ("blocks:", "```yaml\nblocks:", 1, None, "Remove this line"),
    ("    name: Orders", "\t\tname: Orders", 3, None, "A tab counts as 4 columns"),
    ("threshold: 3", "treshold: 3", 5, None, "Did you mean 'threshold'?"),
    ("threshold: 3", "threshold: six", 5, None, "whole number from 1 up, not 'six'"),
    ("threshold: 3", "threshold: 0", 5, None, "whole number from 1 up"),
    ("threshold: 3", "threshold: 2.5", 5, None, "whole number from 1 up"),
    ("threshold: 3", "threshold: true", 5, None, "whole number from 1 up"),
    ("threshold: 3", "threshold:", 5, None, "'threshold' is empty"),
    ("      threshold: 3\n", "", 4, None, "needs the key 'threshold'"),
    ("threshold: 3", "threshold:3", 5, None, "a space after"),
    ("source: static", "source: live", 11, None, "must be 'static', not 'live'"),
    ("name: Orders", "name: Orders\n    tools: [order_numbr]", 4, None, "mean 'order_number'"),
    (NAME, NAME + NAME, 15, "100", "'name' is already given on line 14"),
    (NAME, "        looping: {threshold: 1}\n", 14, "100", "belongs in a block or an edge"),
    (NAME, "        colour: red\n", 14, "100", "Its keys are: turn_id, name"),
    (NAME, "        type: wait\n", 13, "100", "'wait_token'"),
    (NAME, "       name: Ask\n", 14, None, "Line up the keys"),
    (NAME, "        name: Ask: now\n", 14, None, "colon"),
    (NAME, "        name: !ask now\n", 14, None, "starts with !"),
    (NAME, "        name: {{caller}}\n", 14, None, "starts with {"),
    (NAME, "        name: [a]\n", 14, "100", "must be text"),
    (NAME, '        name: "Ask\n', 14, None, "Close the quote"),
    (NAME, "        name: A\x00sk\n", 14, None, "control character"),
    (NAME, "        name: A\ud83csk\n", 14, None, "control character"),
    ("'*'", "*", 19, None, "like this: '*'"),
    ("'*'", "*pizza", 19, None, "like this: '*'"),
    ("field: order_number, ", "", 19, "100", "all of 'source', 'field'"),
    ("field: order_number, ", "nlu: Happy, ", 19, "100", "two conditions in one"),
    ("'*'}", "'*', connect_to: {turn_id: 200}}", 19, "100", "Only a condition of a loop edge"),
    (TO_200, "", 17, "100", "leads nowhere"),
    (TO_200, TO_200 + "            content: Hi\n", 21, "100", "Only a loop edge has 'content'"),
    ("{turn_id: '200'}", "{turn_id: '2000'}", 20, "100", "does not exist. Did you mean '200'?"),
    ("{turn_id: '200'}", "{block_id: pay}", 20, "100", "block 'pay', which does not exist"),
    ("{turn_id: '200'}", "{turn_id: 200, block_id: orders}", 20, "100", "takes one key"),
    ("{turn_id: '200'}", "'200'", 20, "100", "like this: {turn_id: '200'}"),
    ("{turn_id: '200'}", "{turn_id: '200'", 20, None, "Close each {"),
    (LOOP, LOOP + TO_200, 22, "100", "stays in its own turn"),
    (LOOP, LOOP + "            looping:\n", 22, "100", "'looping' is empty"),
    (LOOP, "          - type: lop\n", 21, "100", "must be 'edge' or 'loop'"),
    (EXPRESSION, EXPRESSION.replace("- ", ""), 18, "100", "must be a list"),
    ("                connect_to: {turn_id: '900'}\n", "", 24, "100", "leads nowhere"),
    ("                examples: [talk to a human, real person]\n", "", 24, "100", "'examples'"),
    ("real person]", "'?!']", 24, "100", "at least one word"),
    ("Thank you.}", "Thank you, goodbye.}", 27, "200", "holds a comma"),
    ("Thank you.}", "Bye}\n      - {turn_id: 200}", 28, "200", "is taken, on line 27"),
    ("Thank you.}", "Bye, type: wait, wait_token: x}", 27, "200", "end without waiting"),
    ("now.}\n", "now.}\n---\nblocks: []\n", 30, None, "second document"),
]


@pytest.mark.parametrize(("old", "new", "line", "turn", "cause"), INVALID_EDITS)
def test_a_mistake_is_reported_with_its_line_turn_and_cause(old, new, line, turn, cause):
    first = get_problems(replace_once(old, new))[0]
    assert cause in first.message
    assert (first.line, first.turn_id) == (line, turn)


def test_the_message_shows_the_line_itself():
    assert str(get_problems(replace_once("{turn_id: '200'}", "{turn_id: pay}"))[0]) == (
        "Line 20, turn '100': 'connect_to' names turn 'pay', which does not exist. "
        "Add it, or name one that exists.\n    20 | connect_to: {turn_id: pay}"
    )


def test_a_condition_that_could_never_hold_is_refused():
    assert "No tool can fill the field 'order_number'" in get_problems(ORDERS, tools=())[0].message
    waiting = replace_once(NAME, "        type: wait\n        wait_token: x\n")
    assert [p.line for p in get_problems(waiting) if "does not hear" in p.message] == [20, 25]


def test_a_chat_model_needs_no_examples():
    text = replace_once("                examples: [talk to a human, real person]\n", "")
    assert parse_file(text, has_model=True).blocks[0].turns[0].edges[1].conditions[0].examples == []


@pytest.mark.parametrize("text", ["", "# nothing\n", "hello", "- a\n- b"])
def test_text_that_is_no_agent_at_all(text):
    assert "starts with the line 'blocks:'" in get_problems(text)[0].message


@pytest.mark.parametrize("indent_width", [4, 5, 12])
def test_a_paste_with_only_its_first_line_indented_says_which_lines_to_indent(indent_width):
    (problem,) = get_problems(replace_looping(" " * indent_width + TABBED_LOOPING))
    assert problem.line == 4
    assert "Indent lines 5 to 15" in problem.message
    assert f"by {indent_width} more spaces" in problem.message


def test_mistakes_are_listed_together_up_to_a_limit():
    found = get_problems(ORDERS + "      - {turn_id: '200'}\n" * 5000)
    assert [problem.line for problem in found] == [*range(29, 29 + MAX_PROBLEMS), None]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(90))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#" * (MAX_SIZE + 1), "larger than the limit"),
        (BOMB, "larger than the limit"),
        ("[" * MAX_SIZE, "nested more than"),
        ("{a: " * 200_000, "nested more than"),
        ("- " * 100_000, "nested more than"),
        ("blocks: &self [*self]", "alias"),
    ],
    ids=range(6),
)
def test_huge_or_deep_text_is_refused(text, cause):
    assert cause in get_problems(text)[0].message


@settings(max_examples=300)
@given(
    st.integers(0, len(ORDERS)),
    st.integers(0, 40),
    st.text("-:[]{}'\"*&!?|>#, \t\n~a1", max_size=6),
)
def test_any_typo_loads_or_gets_our_own_error(start, length, typed):
    with suppress(AgentFileError):
        assert parse_file(ORDERS[:start] + typed + ORDERS[start + length :]).blocks[0].turns


@pytest.mark.parametrize("key_indent", [0, 2, 4])
def test_following_the_advice_for_a_pasted_looping_gives_a_valid_agent(key_indent):
    keys = "threshold: 3\nmessages:\n  - 'Sorry: no.'\nconnect_to:\n  turn_id: '800005'\n"
    text = replace_looping("    looping:\n" + indent(keys, " " * key_indent))
    (problem,) = get_problems(text)
    advice = re.search(r"lines (\d+) to (\d+).* by (\d+) more", problem.message)
    first, last, width = map(int, advice.groups())
    rows = text.splitlines(keepends=True)
    rows[first - 1 : last] = [" " * width + row for row in rows[first - 1 : last]]
    assert (first, last) == (5, 9)
    assert parse_file("".join(rows)).blocks[0].looping.messages == ["Sorry: no."]


def test_a_misspelt_key_is_one_problem():
    (problem,) = get_problems(replace_once("threshold: 3", "threshol: 3"))
    assert "Did you mean 'threshold'?" in problem.message
