"""Files that release 0.1.0 wrote open whole. write_fixtures.py made them."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tutor
from tests.compatibility import scenarios
from tutor.blocks import Kpi
from tutor.view.player import player_html


def read_scores(results_directory):
    with Path(results_directory, "grades.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return {(r["student"], r["level"]): (r["score"], r["max_score"], r["status"]) for r in rows}


def run_cells(notebook_path, directory):
    cells = json.loads(Path(notebook_path).read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    return run_python(code, directory)


def run_python(code, directory):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True).stdout


def test_paused_checkpoint_with_messages_resumes_and_forks(stored_files):
    refunded_orders = []
    agent = scenarios.build_refund_agent(refunded_orders)
    config = scenarios.get_config("checkpoints.db", "refund")
    paused = agent.last_result(config)
    assert (paused.status, paused.question) == ("paused", "Allow refund(order=7)?")
    assert paused.state.messages[0] == tutor.Message("user", "Refund order 7.")

    fork = agent.fork(config, 1, lambda chat: tutor.refuse(chat, "Too late."))
    assert "Too late." in agent.resume(fork).state.messages[2].content
    assert refunded_orders == []

    messages = agent.resume(config, tutor.approve).state.messages
    assert [m.content for m in messages[2:]] == [
        "Order 7 is refunded.",
        "Your money is on its way.",
    ]
    assert refunded_orders == [7]


def test_block_agent_call_resumes_with_its_transcript_and_counts(stored_files):
    call = scenarios.build_block_agent().resume(scenarios.get_config("checkpoints.db", "call"))
    assert (call.turn_id, call.misses, call.kpis) == ("100", 2, [Kpi("Miss", "order number")] * 2)
    assert call.say("eh") == ["Let me find a colleague.", "Transferring you now."]
    replies = [text for speaker, text in call.transcript if speaker == "caller"]
    assert replies == ["no idea", "still no idea", "eh"]


def test_trace_loads_and_plays(stored_files):
    trace = tutor.Trace.from_json(json.loads(Path("trace.json").read_bytes()))
    current = tutor.record(scenarios.build_retry_graph(), scenarios.Ticket())
    assert trace.path == ["write"] * 3
    assert list(trace.states()) == list(current.states())
    assert "Finished in 3 steps" in player_html(trace)


def test_progress_opens(stored_files):
    output = run_python("import tutor; tutor.level('loops').progress()", "learner")
    assert output.count("✓") == 3


def test_released_course_still_tells_a_starter_from_a_solution(stored_files):
    assert "not attempted" in run_cells("submissions/bo.ipynb", "release").lower()
    assert "1 of 1 passed" in run_cells("submissions/ana.ipynb", "release") + run_python(
        "import tutor; tutor.level('routing').progress()", "release"
    )


@pytest.mark.kernel
def test_authored_course_verifies_and_its_results_gain_a_student(stored_files):
    subprocess.run([sys.executable, "-m", "tutor", "verify", "course"], check=True)
    shutil.copy("submissions/ana.ipynb", "cy.ipynb")
    tutor.grade("cy.ipynb", "results", course="course")
    assert read_scores("results") == {
        ("ana", "routing"): ("4", "4", "graded"),
        ("bo", "routing"): ("1", "4", "graded"),
        ("cy", "routing"): ("4", "4", "graded"),
    }
    assert "Shown to me in person." in Path("results/feedback/bo.html").read_text("utf-8")


@pytest.mark.kernel
def test_notebooks_of_every_level_keep_their_scores(stored_files):
    tutor.grade("notebooks", "regraded")
    scores = read_scores("regraded")
    assert len(scores) == 24
    for (student, level), (score, max_score, status) in scores.items():
        if student == "solved":
            assert (level, score, status) == (level, max_score, "graded")
        else:
            assert (level, score) == (level, "0")
