import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutor.course.errors import CourseError
from tutor.course.markers import reject_foreign_markers, split_source


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 2, st.integers(1, 2)), min_size=1, max_size=4))
def test_starter_and_solution_get_their_own_and_the_shared_lines(parts):
    lines = []
    for shared, starter, solution in parts:
        lines += ["shared"] * shared + ["# --- starter"] + ["todo"] * starter
        lines += ["# --- solution"] + ["secret"] * solution + ["# --- end"]
    starter, solved = split_source("\n".join(lines))
    assert starter.split() == [line for line in lines if line in ("shared", "todo")]
    assert solved.split() == [line for line in lines if line in ("shared", "secret")]


@pytest.mark.parametrize(
    "marker", ["#--- solution", "    # -- Solution ---", "# \u2014 SOLUTION", "# --- solution:  \r"]
)
def test_marker_variant_still_hides_the_solution(marker):
    assert split_source(f"a\n{marker}\nsecret\n# --- end") == ("a", "a\nsecret")


@pytest.mark.parametrize(
    ("cell", "expected_text"),
    [
        ("# --- soluton\nsecret\n# --- end", "out of order"),
        ("# --- starter\na\n# --- soluton\nsecret\n# --- end", "out of order"),
        ("# --- solution\nsecret", "never closed"),
        ("secret", "marks no solution"),
    ],
)
def test_malformed_markers_are_rejected(cell, expected_text):
    with pytest.raises(CourseError, match=expected_text):
        split_source(cell)


@pytest.mark.parametrize(
    "line",
    [
        "### BEGIN SOLUTION",
        "    ### BEGIN HIDDEN TESTS",
        "=== BEGIN MARK SCHEME ===",
        "total = 5  # BEGIN SOLUTION",
        "### BEGIN HIDDEN TESTS (2 points)",
        "# SOLUTION",
        "total = 5  # SOLUTION NO PROMPT",
        "<!-- begin solution -->",
        '""" # BEGIN TESTS',
        "**SOLUTION:** 42",
    ],
)
def test_foreign_marker_is_rejected(line):
    with pytest.raises(CourseError, match="--- solution") as raised:
        reject_foreign_markers(f"x = 1\n{line}\nsecret")
    assert line.strip() in str(raised.value)


@pytest.mark.parametrize("line", ["## Solution", "We begin solution design.", "# --- SOLUTION"])
def test_ordinary_text_is_no_foreign_marker(line):
    assert reject_foreign_markers(line) is None
