from functools import partial

import numpy as np
import pytest

from tests.evaluation.graphs import accept_all, build_graph, create_examples
from tutor import evaluate


def score_once(scorer):
    [run] = evaluate(build_graph(), create_examples(1), [accept_all, scorer]).runs
    assert run.passed == (run.scores[1].status == "passed")
    return run.scores[1]


@pytest.mark.parametrize(
    ("value", "status"),
    [(True, "passed"), (np.True_, "passed"), (False, "failed"), (np.False_, "failed")]
    + [(value, "error") for value in (None, "no", 1, 0.1, [False], {"score": False})],
)
def test_only_true_passes(value, status):
    assert score_once(lambda trace, example: value).status == status


def test_a_scorers_error_is_reported_with_its_line():
    def read_total(trace, example):
        return trace.state["total"] == 2

    score = score_once(read_total)
    assert (score.scorer, score.status) == ("read_total", "error")
    assert score.message.startswith("raised KeyError: 'total'")
    assert 'return trace.state["total"] == 2' in score.message


def test_an_assertion_gives_the_reason_for_a_failure():
    def require_value(value, trace, example):
        assert trace.state["value"] == value, "The value is too small."
        return True

    score = score_once(partial(require_value, 3))
    assert (score.scorer, score.status) == ("require_value", "failed")
    assert "The value is too small." in score.message


@pytest.mark.parametrize(("value", "status"), [(True, "passed"), (False, "failed")])
def test_an_async_scorer_is_awaited(value, status):
    async def ask_judge(trace, example):
        return value

    assert score_once(ask_judge).status == status


def test_a_secret_in_a_scorers_error_is_redacted(monkeypatch):
    monkeypatch.setenv("JUDGE_API_KEY", key := "sk-" + "x" * 20)

    def call_judge(trace, example):
        raise ConnectionError(f"Rejected {key}")

    assert "Rejected [JUDGE_API_KEY]" in score_once(call_judge).message
