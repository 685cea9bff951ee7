"""What a kernel inherits from the fork server."""

from contextlib import closing

import psutil
import pytest

from tutor.course.baseline import get_solution_cells
from tutor.course.catalog import Course
from tutor.grading.execution.jobs import Job, JobStep, KernelSettings
from tutor.grading.execution.launcher import create_launcher
from tutor.grading.execution.notebook_runner import run_job

pytestmark = [
    pytest.mark.kernel,
    pytest.mark.skipif(not psutil.LINUX, reason="The fork server needs Linux."),
]

COUNT_COMPILED = """
import codeop, sys
inherited_modules, compiled_modes = set(sys.modules), []
codeop.compile = lambda *arguments: compiled_modes.append(arguments[2]) or compile(*arguments)
"""


def list_errors(slug, *sources):
    with closing(create_launcher(KernelSettings())) as launcher:
        result = run_job(launcher, Job(tuple(map(JobStep, sources)), slug))
    return [(cell.error_type, cell.error_message) for cell in result.failed_cells]


def list_sources(slug):
    cells = get_solution_cells(Course().get_level(slug))
    return [cell.source for cell in cells if cell.cell_type == "code"]


@pytest.mark.parametrize("slug", ["agent", "memory", "retrieval", "orchestration", "injection"])
def test_a_kernel_does_not_import_pydantic_itself(slug):
    check = "raise KeyError('pydantic' in set(sys.modules) - inherited_modules)"
    assert list_errors(slug, COUNT_COMPILED, *list_sources(slug), check) == [("KeyError", "False")]


def test_pydantic_is_inherited_when_only_a_later_notebook_needs_it():
    source = "import sys, tutor\ntutor.tool_agent\nraise KeyError('pydantic.main' in sys.modules)"
    with closing(create_launcher(KernelSettings())) as launcher:
        launcher.preload("line", [])
        [cell] = run_job(launcher, Job((JobStep(source),), "line")).failed_cells
    assert cell.error_message == "True"


def test_a_provided_cell_is_compiled_only_when_it_runs_again():
    setup = list_sources("loops")[0]
    check = "raise KeyError(len(compiled_modes) > 2)"
    errors = list_errors("loops", COUNT_COMPILED, setup, check, setup, check)
    assert errors == [("KeyError", "False"), ("KeyError", "True")]


def test_a_future_import_applies_to_the_provided_cells():
    sources = list_sources("loops")
    end = next(index for index, source in enumerate(sources) if "class Ticket" in source)
    check = "raise KeyError(Ticket.__annotations__['customer'])"
    future = "from __future__ import annotations"
    assert list_errors("loops", future, *sources[: end + 1], check) == [("KeyError", "'str'")]
