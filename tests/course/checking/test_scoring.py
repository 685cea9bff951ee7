from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutor.course.authoring.lesson import read_lesson
from tutor.course.catalog import Course
from tutor.course.checking.runner import run_trial
from tutor.course.checking.scoring import assess_answer

pytestmark = pytest.mark.kernel

RULE = "loan.days_late > 3"


@pytest.fixture(scope="module")
def level(built_example):
    return Course(built_example).get_level("routing")


def observe_answer(level, old, new):
    namespace = {"__name__": __name__}
    setup, answer = [cell.solution for cell in read_lesson(level) if cell.cell_type == "code"][:2]
    exec(setup.replace('tutor.level("routing")', "None"), namespace)
    exec(answer.replace(old, new).partition("tutor.play")[0], namespace)
    exercise = level.exercises[0]
    return {c.name: run_trial(exercise, namespace["front_desk"], c.input) for c in exercise.cases}


@pytest.mark.parametrize(
    ("rule", "status", "score"),
    [
        (RULE, "passed", 4),
        ("False", "not attempted", 0),
        ("loan.days_late > 4", "failed", 3),
        ("loan.days_late in (4, 10)", "failed", 2),
        ("True", "failed", 2),  # it passes all that earn, and breaks what the starter did right
        ("1 / 0", "failed", 0),
    ],
)
def test_points(level, rule, status, score):
    assessment = assess_answer(level, level.exercises[0], observe_answer(level, RULE, rule))
    assert (assessment.status, assessment.score, assessment.max_score) == (status, score, 4)


def test_a_hidden_case_shows_only_its_fixed_message(level):
    observations = observe_answer(level, RULE, "loan.days_late > 3 and 1 / (loan.days_late - 365)")
    assessment = assess_answer(level, level.exercises[0], observations)
    assert assessment.message == "The rule must hold for any number of days."
    assert assessment.trace is None
    assert not any(word in repr(assessment) for word in ("365", "year", "ZeroDivision"))
    assert (
        assess_answer(level, level.exercises[0], observations, public_only=True).status == "passed"
    )


def test_a_judge_that_raises_fails_the_case_and_is_flagged(level):
    exercise = replace(level.exercises[0], judge=lambda case, outcome: outcome.state["nothing"])
    assessment = assess_answer(level, exercise, observe_answer(level, RULE, RULE))
    assert (assessment.status, assessment.score, assessment.failure.judge_failed) == (
        "failed",
        0,
        True,
    )


def test_a_pass_keeps_the_runs_of_public_cases_only(level):
    assessment = assess_answer(level, level.exercises[0], observe_answer(level, RULE, RULE))
    paths = [verdict.trace and verdict.trace.path for verdict in assessment.verdicts]
    assert (paths, assessment.trace) == ([["charge"], ["charge"], ["thank"], None], None)


def test_a_judge_that_returns_false_passes_nobody(level):
    exercise = replace(level.exercises[0], judge=lambda case, outcome: False)
    assert assess_answer(level, exercise, observe_answer(level, RULE, RULE)).score == 0


keys = st.sampled_from(["runs", "facts", "error", "kind", "passed", "status", "findings", "types"])
arbitrary_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "passed"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=8,
)


@given(
    arbitrary_json
    | st.fixed_dictionaries({"runs": st.lists(arbitrary_json, max_size=2), "facts": arbitrary_json})
)
def test_arbitrary_json_from_a_kernel_earns_nothing(level, observation):
    exercise = level.exercises[0]
    assessment = assess_answer(level, exercise, {case.name: observation for case in exercise.cases})
    assert (assessment.score, assessment.max_score) == (0, 4)
    assert assessment.status != "passed"


def test_a_key_in_an_answers_error_is_redacted(level, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-not-a-real-key")

    def front_desk():
        raise ValueError("refused sk-not-a-real-key")

    assert "refused [SHOP_API_KEY]" in run_trial(level.exercises[0], front_desk, {})["error"]
