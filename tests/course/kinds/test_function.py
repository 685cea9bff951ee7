import json
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from tutor.course import Arguments, FunctionExercise
from tutor.course.checking.judging import judge_case
from tutor.course.checking.runner import run_trial

FRAME = pd.DataFrame({"name": ["Ana", None], "total": [1.5, np.nan]}, index=[3, 7])


@dataclass
class Point:
    x: float


def get_verdict(case, answer, tolerance=None):
    exercise = FunctionExercise(name="e", title="", answer="f", cases=[case], tolerance=tolerance)
    observation = json.loads(json.dumps(run_trial(exercise, answer, case.input), allow_nan=False))
    verdict, _ = judge_case(exercise, case, observation)
    assert not verdict.judge_failed, verdict.message
    return verdict


@pytest.mark.parametrize(
    ("actual", "expected", "is_equal"),
    [
        (0.1 + 0.2, 0.3, True),
        (12345.68, 12345.67, False),
        (10**30 + 1, 10**30, False),
        (2**2000, 2**2000, True),
        (2**2000, 1.0, False),
        (np.int64(4), 4, True),
        (np.array(4), 4, True),
        (np.float32(0.1) * 3, 0.3, True),
        (Fraction(1, 3), 1 / 3, True),
        (Decimal("0.30"), 0.3, True),
        (float("nan"), np.nan, True),
        (float("inf"), 1e308, False),
        ("4", 4, False),
        (None, 0, False),
        (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]], True),
        (np.array([[1, 2]]), np.array([1, 2]), False),
        ((1, 2), [1, 2, 3], False),
        ({10.0: "a", 9: "b"}, {9: "b", 10: "a"}, True),
        ({"1": "a"}, {1: "a"}, False),
        ({(1, 2), (0, 5)}, frozenset({(0, 5), (1, 2.0)}), True),
        ({"type": "float", "value": "1"}, 1.0, False),
        (Point(0.1 + 0.2), Point(0.3), True),
        (range(3), [0, 1, 2], False),
        (FRAME.convert_dtypes(), FRAME, True),
        (FRAME.reset_index(drop=True), FRAME, False),
        (FRAME["total"] * 2, FRAME["total"], False),
        (np.array(["2027-01-02"], dtype="datetime64[ns]"), [pd.Timestamp("2027-01-02")], True),
        (list(range(60_000)), [*range(59_999), 0], False),
    ],
    ids=lambda value: type(value).__name__,
)
def test_returned_value_is_compared(actual, expected, is_equal):
    assert get_verdict(Arguments().returns(expected), lambda: actual).passed == is_equal


@pytest.mark.parametrize(("actual", "is_equal"), [(1000.01, True), (1000.02, False)])
def test_tolerance_is_absolute(actual, is_equal):
    assert get_verdict(Arguments().returns([1000]), lambda: [actual], 0.01).passed == is_equal


@pytest.mark.parametrize(
    "value",
    [
        FRAME,
        FRAME["total"],
        FRAME.rename_axis("id").set_index("total", append=True).fillna({"name": "Bo"}).head(1),
        pd.DataFrame({"day": pd.to_datetime(["2027-01-02"])}),
        np.eye(2, dtype="float32"),
        (1, {2}),
        {1: b"x"},
        date(2027, 1, 2),
        Decimal("1.10"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_argument_arrives_with_its_type(value):
    case = Arguments(value, key=value).returns([repr(value)] * 2)
    assert get_verdict(case, lambda first, key: [repr(first), repr(key)]).passed


@pytest.mark.parametrize(
    ("case", "answer", "message"),
    [
        (Arguments(0).raises(ArithmeticError), lambda n: 1 / n, ""),
        (Arguments(0).raises(ValueError), lambda n: 1 / n, "should raise ValueError. Your code"),
        (Arguments(1).raises(ValueError), lambda n: n, "`f(1)` returned 1, and should raise"),
        (Arguments(1).raises(Exception), lambda: 1, "Keep the `def` line"),
        (Arguments(1, b="x").returns(2), lambda a, b: None, "`f(1, b='x')` returned None"),
        (Arguments().returns([]), lambda: [0] * 300_000, "more than 200,000 items"),
    ],
)
def test_failure_message_names_the_call(case, answer, message):
    verdict = get_verdict(case, answer)
    assert (verdict.passed, message in verdict.message) == (not message, True)


def test_long_arguments_give_distinct_case_names():
    first, second = (Arguments([0] * 100 + [n]).returns(n) for n in (1, 2))
    assert first.name != second.name
