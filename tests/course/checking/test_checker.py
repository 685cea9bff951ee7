"""What a learner sees, in a real kernel."""

import ast
import json

import pytest
from jupyter_client.manager import start_new_kernel

import tutor
from tutor.course.authoring.lesson import read_lesson
from tutor.course.catalog import Course

pytestmark = pytest.mark.kernel

CELLS = {cell.id: cell for cell in read_lesson(Course().get_level("loops"))}
SOLVED = CELLS["answer-hand-over"].solution


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="module")
def run_cell(workspace):
    manager, client = start_new_kernel(cwd=str(workspace))

    def run_cell(code):
        outputs = []
        client.execute_interactive(code, output_hook=outputs.append, timeout=120, allow_stdin=True)
        kinds = ("stream", "error", "display_data", "execute_result")
        return [m["content"] for m in outputs if m["msg_type"] in kinds]

    for cell in CELLS.values():
        if cell.cell_type == "code":
            run_cell(cell.source)
    yield run_cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def run_check(run_cell, call='level.check("hand-over")'):
    [card] = run_cell(call)
    status, message = ast.literal_eval(
        run_cell(f"r = {call}\nr.status, r.message")[-1]["data"]["text/plain"]
    )
    return status, message, card["data"]["text/html"]


def test_the_starter_is_not_attempted(run_cell):
    run_cell(CELLS["answer-hand-over"].source)
    status, _, html = run_check(run_cell)
    assert status == "not attempted"
    assert "Write your answer" in html
    assert "tutor-player" not in html


def test_an_edit_that_changes_nothing_is_told_what_is_missing(run_cell):
    run_cell(SOLVED.replace("return hand_over", "return END"))
    status, _, html = run_check(run_cell)
    assert status == "failed"
    assert "still behaves like the starter" in html
    assert "never reached <code>handOver</code>" in html


@pytest.mark.parametrize("typo", ["max_attempts = 2", "MAX_ATTEMPTS == 2"])
def test_a_typo_that_sets_nothing_is_explained(run_cell, typo):
    run_cell(f"# exercise: give-up\n{typo}")
    status, message, _ = run_check(run_cell, 'level.check("give-up")')
    assert (status, "still behaves like the starter" in message) == ("failed", True)


def test_a_lesson_cell_that_defines_the_answer_is_not_an_attempt(run_cell):
    run_cell(next(cell.source for cell in CELLS.values() if "def help_desk" in cell.source))
    assert run_check(run_cell, 'level.check("give-up")')[0] == "not attempted"


def test_a_failure_plays_the_run_at_the_wrong_step(run_cell):
    run_cell(SOLVED.replace(">= max_attempts", "> max_attempts"))
    status, message, html = run_check(run_cell)
    assert (status, "wrote 3 drafts" in message) == ("failed", True)
    assert "tutor-player" in html
    assert '"start":{"step":5,' in html


def test_an_answer_can_be_passed_under_any_name(run_cell):
    run_cell(CELLS["answer-hand-over"].source)
    run_cell(SOLVED.replace("careful_desk", "mine"))
    assert run_check(run_cell, 'level.check("hand-over", mine)')[0] == "passed"


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ("import getpass; getpass.getpass()", "input()"),
        ("exit()", "exit()"),
        ("import sys; sys.exit(3)", "exit()"),
        ("input('Name?')", "input()"),
        ("return careful_desk(n)", "RecursionError"),
        ("raise ValueError('<b>bold</b>')", "<b>bold</b>"),
        ("return 42", "needs a compiled graph"),
        ("return StateGraph(Ticket)", "not compiled"),
    ],
)
def test_check_survives_a_misbehaving_answer(run_cell, body, expected_text):
    run_cell(f"def careful_desk(n):\n    {body}")
    status, message, html = run_check(run_cell)
    assert status == "failed"
    assert expected_text in message
    assert "<b>bold" not in html
    assert run_cell("get_ipython().exit_now")[0]["data"]["text/plain"] == "False"


@pytest.mark.parametrize(
    ("answer", "expected_text"),
    [("careful_desk = 5", "must be a function"), ("def careful_desk(): ...", "careful_desk(2)")],
)
def test_the_answer_of_the_wrong_type_is_explained(run_cell, answer, expected_text):
    run_cell(answer)
    assert expected_text in run_check(run_cell)[1]


def test_a_broken_answer_cell_is_not_hidden_by_the_answer_before_it(run_cell):
    run_cell(SOLVED)
    run_cell(SOLVED.replace("def after_check(ticket):", "def after_check(ticket)"))
    status, message, _ = run_check(run_cell)
    assert (status, "fix the cell" in message) == ("failed", True)
    run_cell(SOLVED)
    assert run_check(run_cell)[0] == "passed"


def test_hints_come_one_at_a_time_and_the_solution_passes(run_cell):
    texts = [run_cell('level.hint("hand-over")')[0]["data"]["text/plain"] for _ in range(4)]
    assert [text[:11] for text in texts] == [f"Hint {n} of 3" for n in (1, 2, 3, 3)]
    assert "four things" not in texts[0]
    solution = run_cell('level.solution("hand-over")')[0]["data"]["text/plain"]
    run_cell(solution.partition("\n")[2])
    assert run_check(run_cell)[0] == "passed"


def test_progress_outlives_the_kernel_and_a_later_failure(run_cell, workspace, monkeypatch, capsys):
    run_cell(SOLVED)
    run_check(run_cell)
    run_cell("careful_desk = None")
    run_check(run_cell)
    monkeypatch.chdir(workspace)
    tutor.level("loops").progress()
    tutor.course_map()
    output = capsys.readouterr().out
    assert "✓ Hand over to a person: passed earlier" in output
    assert "Level 3: Loops: 1 of 3 passed: ○ ○ ●" in output


def test_asyncio_run_in_a_cell_gets_advice(run_cell):
    outputs = run_cell("import asyncio\nasyncio.run(None)")
    assert "Jupyter already runs an event loop" in json.dumps(outputs[-1])


def test_misspelt_names_get_the_nearest(run_cell):
    assert "Did you mean 'hand-over'?" in run_cell('level.check("handover")')[0]["evalue"]
    assert "Did you mean 'loops'?" in run_cell('tutor.level("loop")')[0]["evalue"]


def test_the_help_cell_works_with_only_its_hash_signs_taken_off(run_cell):
    note, *lines = CELLS["help-give-up"].source.splitlines()
    output = run_cell("\n".join([note, *(line.removeprefix("#") for line in lines)]))
    assert [card["data"]["text/plain"][:4] for card in output] == ["Hint", "One "]


def test_progress_separates_this_session_from_earlier_ones(run_cell):
    def get_progress_text():
        return run_cell("level.progress()")[0]["data"]["text/plain"]

    run_cell(SOLVED)
    run_check(run_cell)
    run_cell('level = tutor.level("loops")')
    assert "1 of 3 passed\n" in get_progress_text()
    run_cell(CELLS["answer-hand-over"].source)
    assert run_check(run_cell)[0] == "not attempted"
    assert "1 of 3 passed earlier\n" in get_progress_text()


def test_reset_from_the_notebook_keeps_a_backup_and_clears_progress(run_cell, workspace):
    run_cell(SOLVED)
    run_check(run_cell)
    (workspace / "03-loops.ipynb").write_text("my work")
    assert "Reload Notebook" in run_cell("level.reset()")[0]["data"]["text/plain"]
    assert [path.read_text() for path in workspace.glob("backups/*")] == ["my work"]
    assert "def careful_desk" in (workspace / "03-loops.ipynb").read_text()
    assert "0 of 3 passed" in run_cell("level.progress()")[0]["data"]["text/plain"]


def test_ipykernel_and_ipython_have_the_attributes_that_block_interaction_patches(run_cell):
    code = "shell = get_ipython()\nshell.ask_exit, shell.kernel.raw_input, shell.kernel.getpass"
    assert "evalue" not in run_cell(code)[0]


def test_block_interaction_lasts_across_cells(run_cell):
    run_cell(
        "from tutor.course.checking.interaction import block_interaction\n"
        "blocker = block_interaction()\nblocker.__enter__()"
    )
    outputs = run_cell("input()")
    run_cell("blocker.__exit__(None, None, None)")
    assert outputs[0]["ename"] == "InputBlockedError"
