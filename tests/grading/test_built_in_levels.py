"""The built-in course, on the grader's kernels."""

import itertools
from contextlib import suppress

import pytest

from tests.grading.classroom import build_submission
from tests.grading.processes import HAS_SANDBOX
from tutor.course.authoring.lesson import read_lesson
from tutor.course.baseline import get_solution_cells, load_baseline
from tutor.course.catalog import Course
from tutor.grading.grader import open_grader

pytestmark = pytest.mark.kernel

COURSE = Course()
LOOPS = COURSE.get_level("loops")


@pytest.fixture(scope="module")
def grader():
    with open_grader(COURSE, sandboxed=HAS_SANDBOX) as grader:
        yield grader


def grade_sources(grader, sources):
    [result] = grader.grade_one(build_submission({"work.ipynb": [*sources]}))
    return result


def get_solved_sources(level):
    return {cell.id: cell.source for cell in get_solution_cells(level) if cell.cell_type == "code"}


@pytest.mark.parametrize("level", COURSE.levels, ids=lambda level: level.slug)
def test_each_level_can_be_graded_in_the_sandbox(grader, level):
    sources = [*get_solved_sources(level).values()]
    [[result]] = grader.grade_all([build_submission({"work.ipynb": sources})])  # with the preflight
    assert (result.level, result.status) == (level.slug, "graded"), result.note
    assert result.score == sum(it.max_score for it in result.exercises if it.score is not None) > 0


def test_a_correction_in_a_new_cell_below_the_check_counts(grader):
    cells = get_solved_sources(LOOPS)
    solution = cells["answer-keep-count"]
    starter = load_baseline(LOOPS).exercises["keep-count"].starter
    cells["answer-keep-count"] = starter.replace("reached=picked_up", "calls=1")
    sources = [*cells.values()]
    sources.insert([*cells].index("check-keep-count") + 1, solution.partition("\n")[2])
    assert grade_sources(grader, sources).score == 9


def test_a_check_above_its_answer_costs_nothing(grader):
    cells = get_solved_sources(LOOPS)
    sources, index = [*cells.values()], [*cells].index("answer-give-up")
    sources[index], sources[index + 1] = sources[index + 1], sources[index]
    assert grade_sources(grader, sources).score == 9


def test_a_deleted_setup_cell_is_restored(grader):
    result = grade_sources(grader, [*get_solved_sources(LOOPS).values()][1:])
    assert (result.score, result.status) == (9, "graded")


def test_the_grader_agrees_with_the_learners_check_on_public_cases(grader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TUTOR_HEADLESS", "1")
    samples = LOOPS.load_variable("answers", "ANSWERS", {})
    cells = [cell for cell in read_lesson(LOOPS) if cell.cell_type == "code"]
    statuses = set()
    for selection in itertools.zip_longest(*samples.values()):
        answers = dict(zip(samples, selection, strict=True))
        sources, checks, namespace = [], {}, {"__name__": __name__}
        for cell in cells:
            sample = answers.get(cell.exercise)
            source = sample.build_source(cell.solution) if sample else cell.solution
            with suppress(Exception):
                exec(source, namespace)
                sources.append(source)
            if cell.exercise and source in sources:  # exec() does not track a failed answer cell
                checks[cell.exercise] = eval(f"level.check({cell.exercise!r})", namespace)
        for exercise in grade_sources(grader, sources).exercises:
            if check := checks.get(exercise.exercise):
                failed = [it for it in exercise.detail.cases if not it.hidden and not it.passed]
                statuses.add(check.status)
                assert (check.status == "passed") == (not failed)
                if check.status == exercise.status == "failed":
                    # The other lines quote the failing line, which exec() does not keep.
                    assert failed[0].message.splitlines()[0] == check.message.splitlines()[0]
    assert statuses >= {"passed", "failed"}
