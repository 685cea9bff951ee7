import os
import subprocess
import sys
from pathlib import Path

import pytest

import tutor
from tests.view import runs


@pytest.mark.parametrize("show", [tutor.play, tutor.predict, tutor.step_table])
def test_outside_a_notebook_the_step_table_is_printed(show, capsys, monkeypatch):
    monkeypatch.delenv("TUTOR_HEADLESS", raising=False)
    show(runs.build_reply_graph(), runs.Ticket(attempts=2))
    assert capsys.readouterr().out.splitlines() == [
        "Step  Node   Next   What changed",
        "0     START  write",
        '1     write  check  reply = "Sorry Ana, your pizza is late."',
        "                    attempts = 3",
        "2     check  END    nothing",
        "Finished in 2 steps.",
    ]


def test_play_resumes_with_an_update(capsys):
    graph, config = runs.build_reply_graph(), runs.create_config(interrupt_before=["check"])
    tutor.play(graph, runs.Ticket(), config)
    assert "Paused after 1 step. Next: check." in capsys.readouterr().out
    tutor.play(graph, None, config, update=lambda _: runs.Ticket(reply="Sorry Ana"))
    assert "Finished in 1 step." in capsys.readouterr().out


def test_outside_a_notebook_a_diagram_is_printed_as_text(capsys):
    tutor.draw(runs.build_reply_graph())
    assert "START to write; write to check; check to write; check to END" in capsys.readouterr().out


def test_the_table_distinguishes_a_failed_start_from_a_resumed_run(capsys):
    graph = tutor.StateGraph(runs.Ticket)
    graph.node(runs.write) >> tutor.END
    graph.conditional_edge(tutor.START, lambda _: None, targets=["write"])
    tutor.step_table(graph.compile(), runs.Ticket())
    assert capsys.readouterr().out.splitlines()[1].split() == ["0", "START"]


def test_the_table_says_when_a_step_did_not_finish(capsys):
    tutor.step_table(runs.record_pause())
    assert capsys.readouterr().out.splitlines()[-2].endswith("(the step did not finish)")


def test_a_trace_takes_no_state():
    with pytest.raises(tutor.ConfigError, match="already happened"):
        tutor.play(runs.record_loop(), runs.Ticket())


def test_headless_runs_the_graph_and_loads_no_drawing_library():
    code = """
import sys, tutor
from tests.view import runs
graph = runs.build_chain(runs.Ticket, {"say": lambda ticket: print("ran") or ticket})
tutor.play(graph, runs.Ticket())
tutor.predict(graph, runs.Ticket())
graph._repr_html_()
print({"pygraphviz", "graphviz", "jinja2", "IPython"} & set(sys.modules))
"""
    result = subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TUTOR_HEADLESS": "1"},
        capture_output=True,
        text=True,
    )
    assert (result.stdout, result.stderr) == ("ran\nran\nset()\n", "")
