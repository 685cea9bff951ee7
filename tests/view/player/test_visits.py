"""Edits, calls, retries, tasks and nested runs in the player, in a real browser."""

from playwright.sync_api import expect

from tests.view import runs
from tests.view.pages import click_button, get_field_text, get_node_names, open_player


def get_sections(root):
    return [" ".join(text.split()) for text in root.locator(".section").all_inner_texts()]


def test_an_edit_is_a_frame_of_its_own(page):
    root = open_player(page, runs.record_edit(), 1)
    assert (get_node_names(root, ".lit"), get_field_text(root, "amount")) == (["price"], "0 → 36")
    click_button(root, "Step forward")
    assert root.locator(".caption").inner_text() == "A person edited amount."
    assert (get_node_names(root, ".lit"), get_field_text(root, "amount")) == ([], "36 → 20")
    click_button(root, "Step forward")
    assert get_field_text(root, "amount") == "20"
    click_button(root, "Step table")
    click_button(root, "Go to the edit after step 1")
    assert "(a person)" in root.locator("tr[aria-current]").inner_text()


def test_a_model_call_shows_its_prompt_response_tokens_and_duration(page):
    root = open_player(page, runs.record_agent(), 1)
    assert root.locator(".tokens").inner_text() == "So far: 100 tokens in, 10 out"
    click_button(root, "Step forward")
    click_button(root, "Tool: find_order(number=42)")
    assert get_sections(root)[0].endswith('find_order(number=42) Result "In the oven"')
    click_button(root, "Step forward")
    assert root.locator(".tokens").inner_text() == "So far: 1,300 tokens in, 20 out"
    root.locator('[data-name="model"]').click()
    assert get_sections(root) == [
        "Model call 1,200 tokens in, 10 out · 250 ms Prompt (4 messages) system Be brief. "
        "user Where is order 42? Mia · assistant calls find_order(number=42) "
        "tool result In the oven Response assistant It is in the oven."
    ]
    click_button(root, "Previous visit")
    assert "Prompt (2 messages)" in get_sections(root)[0]


def test_the_profile_totals_each_node_and_a_fast_run_has_none(page):
    trace = runs.record_agent()
    for step, seconds in zip(trace.data["steps"], (0.25, 2, 0.5), strict=True):
        step["visits"][0].update(start=1, end=1 + seconds)
    root = open_player(page, trace)
    click_button(root, "Time by node")
    assert root.locator(".profile td").all_text_contents() == [
        *("tools", "1", "2.0 s", ""),
        *("model", "2", "750 ms", "1,300 tokens in, 20 out"),
    ]
    trace = runs.record_edit()
    for step in trace.data["steps"]:
        step["visits"][0].update(start=0, end=0.001)
    root = open_player(page, trace)
    assert root.locator(".profile, .activities:visible, .tokens:visible").count() == 0


def test_each_send_task_shows_its_payload(page):
    root = open_player(page, runs.record_sends(), 2)
    assert root.locator(".lanes > bdi").all_inner_texts() == [f"cook {n} of 3" for n in (1, 2, 3)]
    assert root.locator(".payload").all_inner_texts() == ['"funghi"', '"diavola"', '"marinara"']
    root.locator('[data-name="cook"]').click()
    click_button(root, "Next visit")
    assert get_sections(root) == ['Task 2 of 3 It was sent "diavola"']


def test_many_tasks_and_the_changed_field_are_in_view_together(page):
    trace = runs.record_sends()
    step = trace.data["steps"][1]
    step["visits"] *= 4
    trace.data["input"] = {f"field_{index}": index for index in range(30)} | trace.data["input"]
    root = open_player(page, trace, 2)
    expect(root.locator(".added").first).to_be_in_viewport(ratio=1)
    expect(root.locator(".payload").first).to_be_in_viewport(ratio=1)
    root.locator(".added").first.click(trial=True)  # fails if the card covers it


def test_retries_and_store_operations_are_shown(page):
    root = open_player(page, runs.record_retries_and_store())
    assert root.locator(".caption").inner_text().startswith("remember made 3 attempts and changed")
    click_button(root, "2 failed attempts")
    assert get_sections(root) == [
        "Attempt 1 failed TimeoutError: 1",
        "Attempt 2 failed TimeoutError: 2",
        "Store get: ana/likes Read None",
        'Store put: ana/likes Wrote "basil"',
    ]


def test_a_graph_invoked_by_a_tool_opens_in_its_own_player(page):
    root = open_player(page, runs.record_supervisor(), 2)
    click_button(root, 'Tool: ask_kitchen(question="Order 42?"), with an inner run')
    click_button(root, "Open the inner run")
    nested = root.locator(".nested")
    assert "The run inside ask_kitchen" in nested.locator(".breadcrumb").inner_text()
    nested.get_by_role("slider").fill("1")
    nested.get_by_role("button", name="Prompt").click()
    assert "system You track orders. user Order 42?" in get_sections(nested)[0]
    click_button(root, "Back to the outer run")
    assert root.get_by_role("slider").input_value() == "2"


def test_what_was_not_observed_is_shown_as_unknown(page):
    root = open_player(page, runs.record_unknown_route(), 2)
    assert root.locator(".caption").inner_text().endswith("The route from here is unknown.")
    assert root.locator(".marker, .edge.lit").count() == 0
    root.locator('[data-name="check"]').click()
    assert root.locator(".visit").inner_text() == "1 visit · time unknown"
    assert "calls and retries are unknown" in root.locator(".inspector").inner_text()
