"""Seeded samples of beginners' mistakes, and the tool that generates them."""

import pytest

from tests.levels.mutants import generate_mutants
from tests.levels.mutation import PASSED, check_mutants, print_results
from tutor.course.catalog import Course

COURSE = Course()


def test_only_lines_that_the_starter_lacks_are_mutated():
    starter = "limit = 3\ndef is_done(count):\n    pass\n"
    solution = "limit = 3\ndef is_done(count):\n    return count >= limit\n"
    mutants = generate_mutants(solution, starter)
    assert all(mutant.startswith("limit = 3\ndef is_done(count):\n") for mutant in mutants)
    last_lines = {mutant.splitlines()[-1].strip() for mutant in mutants}
    assert {"return count > limit", "count >= limit", 'return count >= "limit"'} <= last_lines
    assert "return count >= limit" not in last_lines


def test_each_message_is_printed_once_with_its_mutants(capsys):
    print_results(check_mutants(COURSE.get_level("start-here"), "mark-urgent"), example_count=5)
    output = capsys.readouterr().out
    assert output.count("`mark_urgent` returns nothing") == 1
    assert "+ return replace(ticket, urgent=true)" in output


@pytest.mark.parametrize("level", COURSE.levels, ids=lambda level: level.slug)
@pytest.mark.kernel  # some levels start a server
def test_every_judge_handles_its_mutants(level):
    results = check_mutants(level, max_count=10)
    assert [result for result in results if result.judge_failed] == []
    assert any(result.message != PASSED for result in results)


@pytest.mark.parametrize(
    ("slug", "exercise_name"),
    [
        ("save-points", "change-amount"),
        ("save-points", "from-disk"),
        ("errors", "three-lives"),
        ("capstone", "sharp-test"),
    ],
)
def test_a_run_that_the_answer_starts_itself_is_shown(slug, exercise_name):
    results = check_mutants(COURSE.get_level(slug), exercise_name)
    failures = [result for result in results if result.message != PASSED]
    # An answer that never invokes the graph with its config leaves no run to show.
    if exercise_name == "three-lives":
        failures = [
            result for result in failures if result.diff.startswith("- return desk.resume(")
        ]
    assert len(failures) > 5
    assert [result for result in failures if not result.has_player] == []
