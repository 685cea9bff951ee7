"""Whatever passes Trace.from_json can be drawn, and the output stays in bounds."""

from html.parser import HTMLParser
from itertools import combinations, pairwise
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.view import runs
from tests.view.pages import (
    load_page,
)
from tests.view.strategies import traces
from tutor import Chat, GraphConfig, ScriptedModel, Trace, call, record, tool_agent
from tutor.view.comparison import render_comparison_html
from tutor.view.player import assets_html, frames, player_html
from tutor.view.player.animation import render_animation
from tutor.view.player.payload import PlayerPayload
from tutor.view.table import format_table


class TagParser(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.feed(html)

    def handle_starttag(self, tag, _attributes):
        self.tags.append(tag)


def test_any_trace_can_be_drawn_and_played(page, capfd):
    pages, previous_traces = [], [runs.record_loop()]

    @settings(max_examples=60)
    @given(traces(), st.booleans())
    def render_trace(trace, predict):
        html = player_html(trace, predict=predict, autoplay=False, assets=False)
        assert [tag for tag in TagParser(html).tags if tag in ("img", "script")] == [
            "img",
            "script",
        ]
        ElementTree.fromstring(render_animation(trace.data))
        format_table(trace.data).encode()
        render_comparison_html(trace.data, previous_traces[-1].data).encode()
        previous_traces.append(trace)
        pages.append(html)

    render_trace()
    errors = load_page(page, "".join(pages) + assets_html())
    page.locator(".tutor-player").evaluate_all(
        """hosts => hosts.forEach(({shadowRoot: root}) => {
            root.querySelector('.question .more')?.click();
            for (const label of ['Step back', 'Step forward'])
                for (let n = 0; n < 16; n++) {
                    root.querySelector(`[title="${label}"]`).click();
                    root.querySelector('.activities button')?.click();
                }
            root.querySelector('.section .option')?.click();
            root.querySelectorAll('.node').forEach(node => node.onclick());
        })"""
    )
    assert errors == []
    assert page.locator(".player:visible").count() == len(pages)
    assert page.locator("#stray").count() == 0
    assert capfd.readouterr().err == ""


def test_a_large_dense_graph_is_truncated_with_a_note():
    names = [f"n{number}" for number in range(400)]
    pairs = [*pairwise(names), *combinations(names[::7], 2)]
    data = runs.record_loop().data | {"steps": [], "entry": []}
    data["graph"] = {
        "nodes": [{"name": name} for name in names],
        "edges": [{"source": a, "target": b, "kind": "route", "label": "go"} for a, b in pairs],
    }
    html = player_html(Trace.from_json(data))
    assert f"The diagram omits 100 nodes and {len(pairs) - 600:,} edges." in html


def test_an_edge_taken_but_never_declared_is_drawn():
    data = runs.record_loop().data
    data["steps"][0]["arrows"].append(["write", "__end__"])
    assert frames.FrameSequence(data).diagram.edges[-1].kind == "undeclared"


def test_the_output_grows_with_what_changed_and_not_with_the_state():
    short, long = (len(player_html(runs.record_cycle(2, steps))) for steps in (200, 1200))
    assert (long - short) / 1000 < 170  # bytes a step, for a state of more than 2,000


def test_a_truncated_run_has_a_note(page, monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAMES", 150)
    load_page(page, player_html(runs.record_cycle(2, 200), autoplay=False))
    truncation, ending = page.locator(".omitted").all_inner_texts()
    assert "it stops at step 150 of 200" in truncation and "Finished in 200 steps" in ending
    assert "100 steps omitted from this table" in page.locator("table").text_content()
    assert not page.locator(".outcome").is_visible()


def test_huge_values_do_not_make_a_huge_page():
    pages = [[letter * 5000] * 500 for letter in "abcde"]
    html = player_html(runs.record_values(*pages))
    assert len(html) < frames.MAX_BYTES
    assert "The input is too large" in html and "it stops at step 1 of 4" in html


def test_prompts_stay_linear_in_the_length_of_a_conversation():
    def measure_payload(round_count):
        calls = [call("find_order", number=index) for index in range(round_count)]
        agent = tool_agent(ScriptedModel([*calls, "Done."]), [runs.find_order])
        trace = record(agent, Chat().say("Hi"), GraphConfig(max_iterations=1000))
        assert len(trace.model_calls) == round_count + 1
        return len(PlayerPayload(trace.data).serialize({}))

    assert measure_payload(100) < 11 * measure_payload(10)
