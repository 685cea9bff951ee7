"""Reading a run in the player, in a real browser."""

from playwright.sync_api import expect

from tests.view import runs
from tests.view.pages import (
    click_button,
    get_field_text,
    get_node_names,
    observe_lit_nodes,
    open_player,
)
from tutor import record, report

SPECIAL_NAMES = [
    'say "hi"',
    "back\\slash\\N",
    "<b>bold</b>",
    "</script><!--",
    "🍕 time",
    "שלום עולם",
    "$5 or $6",
    "a -> b; }",
    "__proto__",
]


def test_autoplay_follows_the_order_of_the_run(page):
    page.clock.install()
    page.clock.pause_at(4e9)
    root = open_player(page, runs.record_loop(), autoplay=True)
    expect(root.get_by_role("button", name="Pause")).to_be_visible()
    get_lit_nodes = observe_lit_nodes(root)
    assert root.evaluate(
        "host => host.shadowRoot.querySelector('.particle').getAnimations().length"
    )
    page.clock.run_for(20_000)
    assert get_lit_nodes() == ["write", "check"] * 3
    assert get_node_names(root, ".reached") == ["END"]
    assert root.locator(".outcome").inner_text() == "Finished"

    click_button(root, "Replay")
    page.clock.run_for(1600)
    click_button(root, "Pause")
    page.clock.run_for(20_000)
    assert root.get_attribute("data-step") == "1"


def test_a_step_shows_the_choice_the_visits_and_the_limit(page):
    root = open_player(page, runs.record_loop(), 4)
    caption = "check ran and changed problem. The router chose write, not END."
    assert root.locator(".caption").inner_text() == caption
    assert (get_node_names(root, ".lit"), get_node_names(root, ".next")) == (["check"], ["write"])
    # The chosen and the rejected edge differ by an icon, not only by colour.
    assert root.locator(".marker-finished").count() == root.locator(".marker-failed").count() == 1
    assert root.locator(".visited .badge text").all_text_contents() == ["2", "2"]
    assert root.locator(".limit").inner_text() == "4 of 25 allowed steps"


def test_the_state_before_after_and_as_a_difference(page):
    root = open_player(page, runs.record_loop(), 3)
    assert get_field_text(root, "attempts") == "1 → 2"
    assert root.locator(".changed > .key > bdi").all_inner_texts() == ["reply", "attempts"]
    click_button(root, "Before")
    assert get_field_text(root, "attempts") == "1"
    click_button(root, "After")
    assert get_field_text(root, "attempts") == "2"


def test_each_navigation_control_seeks(page):
    root = open_player(page, runs.record_loop(), 0)
    root.get_by_text("Step table").click()
    actions = [
        (lambda: click_button(root, "Step back"), 0),
        (lambda: click_button(root, "Step forward"), 1),
        (lambda: root.get_by_role("slider").fill("5"), 5),
        (lambda: click_button(root, "Step back"), 4),
        (lambda: root.get_by_role("cell", name='problem = "say Sorry"').click(), 2),
        (lambda: page.keyboard.press("ArrowRight"), 3),
        (lambda: page.keyboard.press("End"), 6),
        (lambda: page.keyboard.press("ArrowLeft"), 5),
        (lambda: page.keyboard.press("Home"), 0),
        (lambda: root.get_by_role("button", name="Go to step 4").press("Enter"), 4),
    ]
    for action, step in actions:
        action()
        assert root.get_attribute("data-step") == str(step)
        assert root.locator("tr[aria-current]").get_attribute("data-step") == str(step)


def test_a_node_shows_its_code_by_mouse_and_by_keyboard(page):
    root = open_player(page, runs.record_loop())
    root.locator('[data-name="write"]').click()
    assert "    # Each attempt adds one required word.\n" in root.locator("pre").inner_text()
    root.get_by_role("button", name="check, 3 visits").press("Enter")
    node, router = root.locator("pre").all_inner_texts()
    assert node.startswith("def check(") and router.startswith("def route_after_check(")
    click_button(root, "Close the details")
    assert root.locator("pre").count() == 0


def test_parallel_nodes_are_lit_together_and_overlap_on_a_timeline(page):
    trace = runs.record_parallel_step()
    kitchen, driver = trace.data["steps"][0]["visits"]
    kitchen.update(start=1.0, end=1.5)
    driver.update(start=1.25, end=2.0)
    root = open_player(page, trace, 1)
    assert get_node_names(root, ".lit") == ["kitchen", "driver"]
    bars = root.locator(".lane .bar").evaluate_all(
        "all => all.map(b => [b.style.marginLeft, b.style.width])"
    )
    assert bars == [["0%", "50%"], ["25%", "75%"]]
    assert root.locator(".added").all_inner_texts() == ['"baked"', '"on the way"']
    assert "driver calling" in root.locator(".report").inner_text()


def test_a_deferred_node_is_shown_as_waiting(page):
    root = open_player(page, runs.record_deferred_join(), 1)
    assert root.locator(".caption").inner_text().endswith("Next: later. join waits for the rest.")
    assert "join (waits)" in root.locator('tr[data-step="1"]').text_content()


def test_a_loop_node_counts(page):
    root = open_player(page, runs.record_loop_node(), 4)
    assert root.locator(".loop .note").text_content() == "Loop: 2 of 3"
    root.get_by_role("slider").fill("6")
    assert "None are left, so it moves on to give_up" in root.locator(".caption").inner_text()


def test_a_failed_run_shows_the_node_and_its_error(page):
    root = open_player(page, runs.record_failure(), 0)
    click_button(root, "Skip to the error")
    assert get_node_names(root, ".failed") == ["pay"]
    assert "ZeroDivisionError" in root.locator(".card.failed").inner_text()
    assert "send" not in get_node_names(root, ".visited")

    root = open_player(page, runs.record_endless_loop())
    assert "MaxIterationsExceededError" in root.locator(".card.failed").inner_text()
    assert root.locator(".caption").inner_text().endswith("But the run fails here.")
    assert root.locator(".limit").inner_text() == "25 of 25 allowed steps"


def test_pauses_and_resumed_runs(page):
    root = open_player(page, runs.record_pause())
    assert "Refund $12?" in root.locator(".card.paused").inner_text()
    assert root.locator(".marker-paused").count() == 1

    graph, config = runs.build_reply_graph(), runs.create_config(interrupt_before=["check"])
    first, second = record(graph, runs.Ticket(), config), record(graph, None, config)
    root = open_player(page, second, 0)
    assert "resumes" in root.locator(".caption").inner_text()
    assert get_node_names(root, ".lit") == []
    root = open_player(page, first.join(second), 1)
    assert "was resumed" in root.locator(".card.paused").inner_text()


def test_a_change_in_place_has_a_notice(page):
    def append_item(holder):
        holder.value.append(1)
        return holder

    root = open_player(
        page, record(runs.build_chain(runs.ValueState, {"sneak": append_item}), runs.ValueState([]))
    )
    assert "'sneak'" in root.locator(".card.notice").inner_text()


def test_messages_of_every_kind_are_a_conversation(page):
    root = open_player(page, runs.record_conversation())
    assert root.locator(".message").all_inner_texts() == [
        "user\nWhere is order 42?",
        "assistant\ncalls find_order(number=42)",
        "tool result\nIn the oven",
        "assistant\nIt is in the oven.",
    ]
    assert root.locator(".added .message").count() == 1


def test_streamed_text_is_shown_unless_the_state_already_holds_it(page):
    def create_streaming_node(text):
        return lambda _: report("Hello", kind="text") or runs.ValueState(text)

    graph = runs.build_chain(
        runs.ValueState,
        {"kept": create_streaming_node("Hello"), "dropped": create_streaming_node("Bye")},
    )
    root = open_player(page, record(graph, runs.ValueState()), 1)
    assert root.locator(".stream").count() == 0
    click_button(root, "Step forward")
    assert root.locator(".stream").inner_text() == "Hello"


def test_a_subgraph_is_a_box_with_its_own_steps(page):
    root = open_player(page, runs.record_subgraph(), 1)
    for _ in range(4):
        click_button(root, "Step forward")
    assert get_node_names(root, ".lit") == ["draft", "write"]
    assert get_field_text(root, "attempts") == "1 → 2"
    outer, inner = (
        root.locator(f'[data-name="{n}"] > rect').bounding_box() for n in ("draft", "write")
    )
    assert outer["y"] < inner["y"] < inner["y"] + inner["height"] < outer["y"] + outer["height"]
    assert get_field_text(open_player(page, runs.record_subgraph(), 2), "attempts") == "0 → 3"


def test_special_characters_are_shown_as_text_and_fit_their_box(page):
    long_names = ["W" * 200, "配達" * 9, "🍕" * 12, "two\nlines"]
    nodes = {name: lambda _, n=name: runs.ValueState({n: n}) for name in SPECIAL_NAMES + long_names}
    root = open_player(page, record(runs.build_chain(runs.ValueState, nodes), runs.ValueState()), 0)
    click_button(root, "After")
    for name in SPECIAL_NAMES:
        click_button(root, "Step forward")
        assert root.locator(".node.lit > text").text_content() == name
        assert root.locator(".caption code").first.inner_text() == name
        assert root.locator(".record .field").inner_text() == f'{name}\n"{name}"'
    margins = root.locator(".node > text").evaluate_all(
        "all => all.map(t => t.parentNode.firstChild.width.baseVal.value - t.getBBox().width)"
    )
    assert min(margins) > 0


def test_values_that_json_cannot_hold_and_long_ones(page):
    cycle = []
    cycle.append(cycle)
    values = {"nan": float("nan"), "one": 1.0, "big": 2**70, "cycle": cycle, "thing": object()}
    values |= {"half": "\ud83d\x00", "long": "x" * 9000, "many": list(range(2000))}
    root = open_player(page, runs.record_values(None, values))
    assert [get_field_text(root, name) for name in ("nan", "one", "big")] == [
        "nan",
        "1.0",
        str(2**70),
    ]
    assert "holds itself" in get_field_text(root, "cycle")
    assert get_field_text(root, "thing") == "<object object>"
    assert "1,500 more items omitted" in get_field_text(root, "many")
    assert len(get_field_text(root, "long")) < 500
    root.get_by_role("button", name="more characters").click()
    assert "4,000 more characters omitted" in get_field_text(root, "long")


def test_a_long_run_has_the_correct_state_after_any_seek(page):
    root = open_player(page, runs.record_cycle(20, 1000))
    click_button(root, "After")
    for step in (350, 1, 999, 100, 101, 99, 1000, 350):
        root.get_by_role("slider").fill(str(step))
        assert get_field_text(root, "attempts") == str(step)
        items = root.locator(".item").all_inner_texts()
        omitted_count = "".join(root.locator(".list > .more").all_inner_texts()).split(" ")[0]
        assert (items[-1], len(items) + int(omitted_count or 0)) == (str(step - 1), step)


def test_backticks_in_an_error_are_shown_as_code(page):
    def raise_error(_):
        raise ValueError("Add `return ticket` after `<b>`, not a lone ` mark.")

    graph = runs.build_chain(runs.Ticket, {"write": raise_error})
    card = open_player(page, record(graph, runs.Ticket())).locator(".card.failed")
    assert card.locator("code").all_inner_texts()[:2] == ["return ticket", "<b>"]
    assert "a lone ` mark" in card.inner_text()
