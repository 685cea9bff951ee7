"""What a lesson's text says about its cells stays true."""

import re

import pytest

from tests.levels.mutation import open_namespace, run_cell
from tutor.course.authoring.lesson import read_code_cells
from tutor.course.catalog import Course

COURSE = Course()
each_level = pytest.mark.parametrize("level", COURSE.levels, ids=lambda level: level.slug)


def get_output(source, namespace):
    """Return the cell's output, without the object ids and URLs that differ between runs."""
    return re.sub(r"0x\w+|id='\d+'|http://[\w.:/]+", "", repr(run_cell(source, namespace)))


@each_level
@pytest.mark.kernel  # some levels start a server
def test_solving_the_exercises_changes_no_output_of_the_lesson(level):
    cells = read_code_cells(level)
    with open_namespace() as namespace:
        outputs = [get_output(cell.solution, namespace) for cell in cells]
        final_names = dict(namespace)
        # In reverse, so that no cell is helped by a second run of the cells above it.
        for cell, output in reversed(list(zip(cells, outputs, strict=True))):
            namespace.update(final_names)
            assert get_output(cell.solution, namespace) == output, cell.solution


def test_the_course_map_cell_runs_alone():
    cells = read_code_cells(COURSE.get_level("start-here"))
    [source] = [cell.source for cell in cells if "course_map" in cell.source]
    with open_namespace() as namespace:
        assert run_cell(source, namespace)[1] is not None
