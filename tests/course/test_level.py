import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tutor.course.baseline import load_baseline
from tutor.course.catalog import Course
from tutor.course.errors import CourseError
from tutor.course.level import Level

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize("shares_level", [True, False])
def test_threads_load_a_level_at_once(example, edit_file, shares_level):
    edit_file("exercises.py", "late_fee = ", "import time\ntime.sleep(0.02)\nlate_fee = ")
    edit_file("hidden.py", "HIDDEN", "from .exercises import EXERCISES\nHIDDEN")
    course, barrier = Course(example), threading.Barrier(8)

    def count_cases(index):
        level = course.levels[0] if shares_level else Level(example / "routing")
        barrier.wait()
        threading.Event().wait(index * 0.005)
        return len(level.exercises[0].cases)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(count_cases, range(8))) == [4] * 8


def test_threads_load_every_built_in_level_at_once():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            for level in Course().levels:
                scores = pool.map(
                    lambda it: load_baseline(Level(it.directory)).max_score, [level] * 8
                )
                assert len(set(scores)) == 1
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("name", ["cases.json", "private/2027/cases.json"])
def test_fingerprint_covers_files_that_hidden_cases_may_read(example, name):
    before = Level(example / "routing").fingerprint
    (example / "routing/private/2027").mkdir(parents=True)
    (example / "routing" / name).write_text("[]")
    assert Level(example / "routing").fingerprint != before


@pytest.mark.parametrize("due", ['"2027-02-01 23:59:00"', "2027-02-01T23:59:00"])
def test_deadline_is_read_and_leaves_the_fingerprint_unchanged(example, edit_file, due):
    before = Level(example / "routing").fingerprint
    edit_file("level.toml", "title =", f"due = {due}\nlate_penalty = 10\ntitle =")
    level = Level(example / "routing")
    assert (level.due, level.late_penalty) == ("2027-02-01 23:59:00", 10)
    assert level.fingerprint == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("title =", "titel =", "Did you mean 'title'"),
        ('"01-routing"', '"../01"', "letters, digits"),
        ('"routing"', "routing", "line 1"),
        ("title =", 'late_penalty = "10%"\ntitle =', "must be a number, not '10%'"),
    ],
)
def test_invalid_setting_is_named(example, edit_file, old, new, message):
    edit_file("level.toml", old, new)
    with pytest.raises(CourseError, match=message):
        Level(example / "routing")
