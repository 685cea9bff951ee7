import re
from base64 import b64decode

import pytest

from tests.view import runs
from tutor import record, report
from tutor.view.comparison import format_comparison, render_comparison_html
from tutor.view.player import map_html, player_html
from tutor.view.player.animation import render_animation
from tutor.view.table import format_table, render_table_html

API_KEY = "sk-" + "q7Zx" * 30  # longer than a table cell, so truncation would split it

RENDERERS = {
    "player": player_html,
    "diagram": lambda trace: map_html(trace, notes={"stream": API_KEY}),
    "animation": lambda trace: render_animation(trace.data),
    "table": lambda trace: render_table_html(trace.data),
    "terminal": lambda trace: format_table(trace.data),
    "comparison": lambda trace: render_comparison_html(trace.data, runs.record_loop().data),
    "text comparison": lambda trace: format_comparison(runs.record_loop().data, trace.data),
}


@pytest.mark.parametrize("renderer", RENDERERS)
def test_a_key_in_a_stored_trace_reaches_no_output(renderer, monkeypatch):
    def stream_key(_):
        for character in API_KEY:
            report(character, kind="text")
        return runs.ValueState([API_KEY])

    def raise_error(_):
        raise ValueError(API_KEY)

    graph = runs.build_chain(runs.ValueState, {"stream": stream_key, API_KEY: raise_error})
    trace = record(graph, runs.ValueState({API_KEY: API_KEY}))
    monkeypatch.setenv("OPENAI_API_KEY", API_KEY)  # after recording, so the trace holds the key
    output = RENDERERS[renderer](trace)
    output += "".join(b64decode(svg).decode() for svg in re.findall(r'base64,([^"]+)', output))
    assert "q7Zx" not in output
    assert "[OPENAI_API_KEY]" in output
