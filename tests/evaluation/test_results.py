import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from tests.evaluation.graphs import accept_all, build_graph, create_examples
from tutor import ConfigError, evaluate

FAILING_TEST = """
from tests.evaluation.graphs import *
from tutor import evaluate

def test_gate():
    evaluate(build_graph(), create_examples(1, -1), [matches_expected]).assert_pass_rate(0.5)
"""


def test_the_minimum_is_inclusive_and_applies_to_each_example():
    counter = count()

    def fail_three(trace, example):
        return example.expected == 2 or next(counter) >= 3

    results = evaluate(build_graph(), create_examples(1, 2), [fail_three], repetitions=10)
    assert (results.pass_rate, results.pass_rates) == (0.85, {"value 1": 1, "value 2": 0.7})
    results.assert_pass_rate(0.7)
    with pytest.raises(AssertionError) as caught:
        results.assert_pass_rate(0.8)
    assert str(caught.value).splitlines() == [
        "The pass rate is below 80% for 1 of 2 examples:",
        "  value 2: 7 of 10 (70%)",
        "    3 runs: fail_three returned False.",
        "Runs passed: 17 of 20 (85%).",
    ]


@pytest.mark.parametrize("minimum", [0, 80, float("nan"), "0.8"])
def test_a_minimum_outside_the_range_is_rejected(minimum):
    with pytest.raises(ConfigError, match="minimum must be"):
        evaluate(build_graph(), create_examples(1), [accept_all]).assert_pass_rate(minimum)


def test_one_failure_in_many_is_falsy_and_is_listed_first():
    results = evaluate(build_graph(), create_examples(*range(250), -1), [accept_all])
    assert not results
    lines = repr(results).splitlines()
    assert lines[0] == "Runs passed: 250 of 251 (99%). 1 run did not end as expected."
    assert (lines[1], lines[-1]) == ("  value -1: 0 of 1 (0%)", "  … and 221 other examples")


def test_pytest_shows_the_failing_example_and_no_frame_of_ours(tmp_path):
    (tmp_path / "test_gate.py").write_text(FAILING_TEST)
    (tmp_path / "pytest.ini").touch()
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-q", tmp_path]
    process = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert process.returncode == 1
    assert "value -1: 0 of 1 (0%)" in process.stdout
    assert "The value is negative." in process.stdout
    assert "results.py" not in process.stdout
