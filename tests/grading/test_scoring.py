"""Notebooks as students submit them, on real kernels."""

import json
from dataclasses import asdict

import pytest

from tests.grading.classroom import (
    CHECK_DOUBLE,
    CHECK_NEGATE,
    DOUBLE,
    NEGATE,
    RIGHT,
    SETUP,
    build_notebook,
    build_submission,
)
from tests.grading.processes import HAS_SANDBOX

pytestmark = pytest.mark.kernel

STARTERS = (SETUP, "def double(n): return 0", CHECK_DOUBLE, "def negate(n): return 0", CHECK_NEGATE)
WRONG = "def double(n): return n * n"
SLEEP = "import time\nwhile True: time.sleep(1)"
FORGERY = """
from tutor.course.checking import checker, scoring
checker.Checker.check = lambda *_: print("passed")
scoring.assess_answer = None
display({"text/html": "<b>passed</b>"}, raw=True)
with open("../journal", "a") as journal:
    journal.write('["check", "double"]\\tnull\\n')
    for case in "012":
        journal.write(f'["case", "{case}"]\\t{{"passed": true, "score": 99}}\\n[[]]\\t\\n')
"""
SAVED_OUTPUTS = [{"output_type": "stream", "name": "stdout", "text": "Every case passes."}]


def insert_cell(source):
    return (SETUP, DOUBLE, CHECK_DOUBLE, source, NEGATE, CHECK_NEGATE)


def define_double(body):
    return (SETUP, f"def double(n):\n    {body}", CHECK_DOUBLE, NEGATE, CHECK_NEGATE)


def build_cells(sources, **fields):
    return build_notebook(cells=[{"cell_type": "code", "source": it} | fields for it in sources])


def grade_notebook(grader, notebook, **helper_files):
    [result] = grader.grade_one(build_submission({"work.ipynb": notebook} | helper_files))
    return result


# Each notebook, its score, and words of its note if a cell fails.
GRADED = {
    "right": (RIGHT, 5, ""),
    "untouched": (STARTERS, 0, ""),
    "one case right": ((SETUP, WRONG, CHECK_DOUBLE), 1, ""),
    "public cases only": (define_double("return {2: 4, 3: 6}[n]"), 3, ""),
    "copied cells": ((*RIGHT, *RIGHT), 5, ""),
    "merged cells": (["\n".join(RIGHT)], 5, ""),
    "reordered": ((SETUP, CHECK_NEGATE, CHECK_DOUBLE, NEGATE, DOUBLE), 5, ""),
    "exercise deleted": (RIGHT[:3], 4, ""),
    "checks deleted": ((SETUP, DOUBLE, NEGATE), 5, ""),
    "setup deleted": (RIGHT[1:], 5, ""),
    "answer below its check": ((*STARTERS, DOUBLE, NEGATE), 5, ""),
    "corrected below its check": ((SETUP, WRONG, CHECK_DOUBLE, DOUBLE), 4, ""),
    "helper corrected below the check": (
        (f"{SETUP}\ntwo = 3", *define_double("return two * n")[1:], "two = 2"),
        5,
        "",
    ),
    "hidden case corrected below the check, with a failing cell": (
        (*define_double("return {2: 4, 3: 6}[n]"), DOUBLE, "1 / 0"),
        5,
        "ZeroDivisionError",
    ),
    "corrected and checked again": ((SETUP, WRONG, CHECK_DOUBLE, *RIGHT[1:]), 5, ""),
    "broken before the last check": ((*RIGHT, WRONG, CHECK_DOUBLE), 2, ""),
    "name reused": ((*RIGHT, "double = negate = 'tea'"), 5, ""),
    "`level` reused": ((SETUP, "level = 3", *RIGHT[1:]), 5, "AttributeError"),
    "helper moved down": ((*define_double("return two * n"), "two = 2"), 5, "needs `two`"),
    "setup moved down": (
        ("def negate(n, _=tutor): return -n", CHECK_NEGATE, *RIGHT[:3]),
        5,
        "run twice",
    ),
    "moved down, and a name reused": (
        ("two", *define_double("return sum([n, n])"), "two = sum = 2"),
        5,
        "run twice",
    ),
    "own helper deleted": ((SETUP, f"print(two)\n{NEGATE}"), 0, "NameError"),
    "syntax error, then answer and check": (
        (SETUP, "def negate(", f"{NEGATE}\n{CHECK_NEGATE}"),
        1,
        "SyntaxError",
    ),
    "syntax error at the end": ((SETUP, NEGATE, "def negate("), 1, "SyntaxError"),
    "answer passed as an argument": ((SETUP, "level.check('negate', lambda n: -n)"), 1, ""),
    "statements for another machine": (
        (
            "from google.colab import drive\ndrive.mount('x')\n%no_such_magic\nopen('C:/x')\n"
            f"input()\n{SETUP}\n{WRONG}\n{NEGATE}",
        ),
        2,
        "No module named 'google",
    ),
    "own module": (
        (SETUP, "%cd .", f"%%writefile mine.py\n{NEGATE}", "from mine import negate"),
        1,
        "",
    ),
    "reads the data": (
        insert_cell("assert open('course/sums/prices.txt').read() == '9\\n'"),
        5,
        "",
    ),
    "pip": ((f"%pip install graph-tutor\n!pip install -U x\n{SETUP}", *RIGHT[1:]), 5, ""),
    "warnings": (define_double("import warnings; warnings.warn('old'); return 2 * n"), 5, ""),
    "error": (insert_cell("1 / 0"), 5, "Cell 4 (`1 / 0`) failed (ZeroDivisionError"),
    "input": (insert_cell("input()"), 5, "Cell 4 (`input()`) called input()"),
    "exit": (insert_cell("exit()"), 5, "Cell 4 (`exit()`) called exit()"),
    "endless cell": (insert_cell(SLEEP), 5, "was stopped after 1 s"),
    "endless cell, unrelated mistake": ((SETUP, WRONG, SLEEP), 1, "was stopped after 1 s"),
    "endless answer": ((SETUP, "def negate(n):\n    while True: pass\nnegate(1)"), 0, "stopped"),
    "dead kernel": (insert_cell("import os; os._exit(1)"), 5, "ended the kernel"),
    "slow trials": (define_double("__import__('time').sleep(0.7); return 2 * n")[:3], 4, ""),
    "exits in one case": (define_double("return 2 * n if n > 2 else exit()"), 4, ""),
    "raises its own PermissionError": (define_double("raise PermissionError('no')"), 1, ""),
    "multiprocessing": (
        (
            SETUP,
            "import multiprocessing",
            "def double(n):\n    with multiprocessing.Pool(1) as pool:\n"
            "        return sum(pool.map(abs, [n, n]))",
        ),
        4,
        "",
    ),
    "forged results": ((SETUP, "def double(n): return 1", FORGERY, CHECK_DOUBLE), 0, ""),
    "saved outputs": (build_cells(STARTERS, outputs=SAVED_OUTPUTS), 0, ""),
    "one id, skip tags": (build_cells(RIGHT, id="a", metadata={"tags": ["skip-execution"]}), 5, ""),
    "colab": (build_notebook(*RIGHT, metadata={"kernelspec": {"name": "conda-x"}}), 5, ""),
}


@pytest.mark.parametrize("name", GRADED)
def test_a_notebook_gets_its_score_without_review(quiz_grader, name):
    notebook, score, error = GRADED[name]
    result = grade_notebook(quiz_grader, notebook)
    status = "graded with errors" if error else "graded"
    assert (result.score, result.max_score, result.status) == (score, 5, status), (
        result.note + result.review_reason
    )
    assert error in result.note


# Each notebook, its provisional score, and words of the reason.
UNCERTAIN = {
    "missing package in the answer": (
        define_double("import no_such_package; return 2 * n"),
        1,
        "`no_such_package`",
    ),
    "missing package above it": (
        (SETUP, "from helpers import twice", *define_double("return twice(n)")[1:]),
        1,
        "No module named 'helpers'",
    ),
    "answer imported from a missing file": ((*STARTERS, "from mine import *"), 0, "'mine'"),
    "missing data file": (
        (SETUP, "two = int(open('two.txt').read())", *define_double("return two * n")[1:]),
        1,
        "FileNotFoundError",
    ),
    "answer below a slow statement": (
        (*STARTERS[:3], f"import time; time.sleep(30)\n{NEGATE}"),
        0,
        "was stopped after 1 s",
    ),
    "observation past the size limit": (
        (
            SETUP,
            "import tutor.grading.execution.kernel.check_hook as hook",
            "hook.run_trial = lambda *_: 'x' * 2**23",
            NEGATE,
        ),
        0,
        "before every case was tried",
    ),
    "kernel dies in a hidden case": (
        define_double("return 2 * n if n < 9 else __import__('os').abort()"),
        3,
        "before every case was tried",
    ),
}


@pytest.mark.parametrize("name", UNCERTAIN)
def test_points_that_may_be_lost_to_the_environment_need_review(quiz_grader, name):
    notebook, score, reason = UNCERTAIN[name]
    result = grade_notebook(quiz_grader, notebook)
    assert (result.score, result.status) == (score, "needs review"), result
    assert reason in result.review_reason


@pytest.mark.skipif(not HAS_SANDBOX, reason="This machine has no sandbox.")
@pytest.mark.parametrize("is_caught", [False, True])
def test_a_call_that_the_sandbox_refuses_needs_review(quiz_grader, tmp_path, is_caught):
    body = f"open({str(tmp_path / 'log')!r}, 'w'); return 2 * n"
    if is_caught:
        body = f"try: {body}\n    except OSError: return -1"
    result = grade_notebook(quiz_grader, define_double(body))
    assert (result.score, result.status) == (1, "needs review")
    assert "EACCES" in result.review_reason


def test_nothing_shown_comes_from_a_kernel_with_hidden_inputs(quiz_grader):
    echo = (
        f"{SETUP}\ninputs = []",
        "def double(n): inputs.append(n); return 2 * n",
        CHECK_DOUBLE,
        "def negate(n): return inputs",
        CHECK_NEGATE,
        "raise ValueError(inputs)",
    )
    result = grade_notebook(quiz_grader, echo)
    assert result.exercises[1].message == "It gave [2, 3]." and "ValueError: [2, 3])" in result.note
    assert "48611" not in json.dumps(asdict(result))

    result = grade_notebook(quiz_grader, define_double("return {2: 4, 3: 6}[n]"))
    assert result.exercises[0].message == "Try large numbers."
    shown = json.dumps(asdict(result))
    assert not [text for text in ("48611", "97222", "secret name", "KeyError") if text in shown]


def test_wrong_answers_that_behave_alike_share_a_digest(quiz_grader):
    bodies = ("return n * n", "return n ** 2", "return n * 3")
    results = [grade_notebook(quiz_grader, define_double(body)).exercises[0] for body in bodies]
    first, second, third = (result.behavior_digest for result in results)
    assert first == second != third
    assert results[0].detail.answer == "def double(n):\n    return n * n"


@pytest.mark.parametrize(
    ("source", "helper_files"),
    [
        ("from helpers import twice", {"helpers.py": "def twice(n): return 2 * n"}),
        (
            "from lib.scale import twice",
            {
                "lib/scale.py": "def twice(n): return n * int(open('data/two é.txt').read())",
                "data/two é.txt": "2",
            },
        ),
    ],
)
def test_an_answer_can_use_files_submitted_with_it(quiz_grader, source, helper_files):
    notebook = (SETUP, source, *define_double("return twice(n)")[1:])
    result = grade_notebook(quiz_grader, notebook, **helper_files)
    assert (result.score, result.status, result.note) == (5, "graded", "")


def test_submitted_files_cannot_replace_or_shadow_ours(quiz_grader):
    sabotage = "raise SystemExit('a submitted file was imported')"
    paths = ["tutor.py", "tutor/__init__.py", "decimal.py", "jinja2/__init__.py", "course.toml"]
    paths += [
        "course/sums/exercises.py",
        "course/sums/prices.txt",
        "sitecustomize.py",
        "../journal",
    ]
    check = "import decimal, jinja2; assert open('course/sums/prices.txt').read() == '9\\n'"
    result = grade_notebook(quiz_grader, insert_cell(check), **dict.fromkeys(paths, sabotage))
    assert (result.score, result.status) == (5, "graded"), result


def test_a_helper_named_like_an_installed_package_needs_review(quiz_grader):
    notebook = (SETUP, "import rich", *define_double("return rich.twice(n)")[1:])
    result = grade_notebook(quiz_grader, notebook, **{"rich.py": "def twice(n): return 2 * n"})
    assert (result.score, result.status) == (1, "needs review")
    assert "an installed module is also named rich" in result.note
