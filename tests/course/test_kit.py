from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest

from tutor import END, START, StateGraph, record
from tutor.course import (
    Case,
    Exercise,
    Expect,
    Outcome,
    UnfitAnswer,
    Wrong,
    as_expected,
    call,
    run_graph,
    state_for,
)
from tutor.course.checking.judging import judge_case
from tutor.course.checking.runner import run_trial


@pytest.mark.parametrize("annotation", ["Tiket", "str.Thing", "'Ticket' | None", "list[Tiket]"])
def test_an_annotation_that_python_never_evaluates_does_not_fail_an_answer(annotation):
    namespace = {}
    exec(f"def double(number: {annotation}) -> {annotation}: return 2 * number", namespace)
    assert call(namespace["double"], 4) == 8


def test_a_wrong_def_line_is_explained_beside_a_misspelt_annotation():
    def double(number: Nmber, other): ...  # noqa: F821

    with pytest.raises(UnfitAnswer, match="missing a required argument: 'other'"):
        call(double, 4)


def test_a_field_is_given_a_tuple_however_its_annotation_says_so():
    type Names = tuple[str, ...]

    @dataclass(frozen=True)
    class Order:
        plain: tuple[str, ...]
        aliased: Names
        misspelt: tuple[Toping, ...]  # noqa: F821
        listed: list[str]

    graph = StateGraph(Order)
    START >> graph.node("bake", lambda order: order) >> END
    values = dict.fromkeys(["plain", "aliased", "misspelt", "listed"], ["ham"])  # noqa: RUF024
    assert state_for(graph.compile(), values) == Order(("ham",), ("ham",), ("ham",), ["ham"])


@dataclass(frozen=True)
class Bill:
    total: object = None


@pytest.mark.parametrize(
    ("actual", "expected", "is_equal"),
    [
        (np.int64(4), 4, True),
        (np.float32(0.1), 0.1, True),
        (Fraction(9, 2), 4.5, True),
        (Fraction(1, 3), Fraction(1, 3), True),
        ((np.True_, np.int8(2)), [True, 2], True),
        ([1, 2], np.array([1, 2]), True),
        (0.1 + 0.2, pytest.approx(0.3), True),
        (np.int64(5), 4, False),
    ],
)
def test_equal_values_pass_in_fields_and_facts(actual, expected, is_equal):
    graph = StateGraph(Bill)
    START >> graph.node("price", lambda bill: Bill(actual)) >> END

    def is_passed(trial, judge):
        exercise = Exercise(name="e", title="", answer="a", trial=trial, judge=judge)
        case = Case("c", {}, Expect(fields={"total": expected}))
        return judge_case(exercise, case, run_trial(exercise, graph.compile(), {}))[0].passed

    assert is_passed(run_graph(), as_expected) == is_equal
    if isinstance(expected, int | float):
        assert is_equal == is_passed(
            lambda answer, case_input: Outcome(facts={"total": actual}),
            lambda case, outcome: None if outcome.facts["total"] == expected else Wrong("differs"),
        )


@pytest.mark.parametrize(
    ("path", "is_passed"),
    [
        (["a", "b", "c"], True),
        (["b", "a", "c"], True),
        (["a", "c", "b"], False),
        (["a", "b"], False),
    ],
)
def test_nodes_of_one_step_may_be_in_any_order(path, is_passed):
    graph = StateGraph(Bill)
    a, b, c = (graph.node(name, lambda bill: bill) for name in "abc")
    START >> a >> c >> END
    START >> b >> c
    outcome = Outcome([record(graph.compile(), Bill())])
    assert (as_expected(Case("c", expect=Expect(path=path)), outcome) is None) == is_passed
