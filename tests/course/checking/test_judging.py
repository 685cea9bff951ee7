"""Released courses store behaviour digests, so the values of release 0.1.0 must not change."""

from dataclasses import dataclass, replace

import pytest

from tutor import END, START, StateGraph, pause
from tutor.course import Case, Exercise, Outcome, run_and_resume, run_graph
from tutor.course.checking.judging import judge_case
from tutor.course.checking.runner import run_trial


@dataclass(frozen=True)
class Order:
    total: int = 0


def build_graph(mistake):
    graph = StateGraph(Order)
    price = graph.node("price", lambda order: replace(order, total=36 // (mistake != "raises")))
    pay = graph.node("pay", lambda order: order if order.total == 20 else pause("Pay?"))
    START >> price >> pay
    if mistake not in ("no edge", "two mistakes"):
        pay >> END
    if mistake == "two mistakes":
        graph.node("orphan", lambda order: order) >> END
    return graph.compile()


def resume_with_edit(answer, case_input):
    return Outcome([*run_and_resume(lambda: answer(None), {}, [{"total": 20}])], {"count": 2})


@pytest.mark.parametrize(
    ("mistake", "digest"),
    [
        ("no edge", "5b27fb37beb08bfa"),
        ("two mistakes", "ddbb0759e1a32a5e"),
        ("raises", "2733469a8ebc4655"),
        ("edit", "5b6812e2d131d1eb"),
    ],
)
def test_digest_equals_that_of_release_0_1_0(mistake, digest):
    trial = resume_with_edit if mistake == "edit" else run_graph("mistake")
    exercise = Exercise(
        name="e", title="", answer="a", cases=[], trial=trial, judge=lambda *_: None
    )
    observation = run_trial(exercise, build_graph, {"mistake": mistake})
    assert judge_case(exercise, Case("c"), observation)[1] == digest
