"""Print what a level's checks say about small mistakes in its solutions.

    python -m tests.levels.mutation loops [--exercise hand-over] [--examples 3] [--diagnoses-only]

Read each message beside its mutants. A message must not point at correct code, and its advice
must work in that cell. A mutant under PASSED is either a right answer or a missing case.
"""

import argparse
import ast
import difflib
import io
import linecache
import re
import sys
import warnings
from collections import defaultdict
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import dataclass
from itertools import count
from random import Random
from tempfile import TemporaryDirectory
from types import ModuleType
from unittest.mock import Mock, patch

import tutor
from tests.levels.mutants import generate_mutants
from tutor.course.authoring.lesson import read_code_cells
from tutor.course.catalog import Course
from tutor.course.checking.judging import judge_case
from tutor.course.checking.runner import run_trial

PASSED = "PASSED"
MOCKED_FUNCTIONS = ["course_map", "draw", "playground", "chat"]
PLAYER_FUNCTIONS = ["play", "predict", "step_table"]
CELL_NUMBERS = count(1)


@dataclass(frozen=True)
class MutantResult:
    exercise: str
    diff: str
    message: str
    is_diagnosis: bool = True  # False when the message is the text of the error that was raised
    has_player: bool = True
    judge_failed: bool = False


def mock_checker(slug):
    """Replaces `tutor.level`. Only `file` is real, so that check cells do nothing."""
    return Mock(file=Course().get_level(slug).directory.joinpath)


def summarize_run(graph_or_trace, *arguments, update=None, **_):
    """Replaces the player: run the graph, and return what the player would show."""
    run = graph_or_trace
    if not isinstance(run, tutor.Trace):
        run = tutor.record(run, *arguments, update=update)
    return run.steps, run.state, run.ending["kind"]


@contextmanager
def open_namespace():
    """Yield the globals of an in-process notebook, in a temporary directory and with no display."""
    module = ModuleType("lesson")
    sys.modules[module.__name__] = module
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        chdir(directory),
        patch.multiple(tutor, **dict.fromkeys(MOCKED_FUNCTIONS, lambda *_, **__: Mock())),
        patch.object(tutor, "level", mock_checker),
        patch.multiple(tutor, **dict.fromkeys(PLAYER_FUNCTIONS, summarize_run)),
        warnings.catch_warnings(action="ignore", category=SyntaxWarning),
    ):
        try:
            yield vars(module)
        finally:
            del sys.modules[module.__name__]


def run_cell(source, namespace):
    """Run `source`, and return what it prints and the value of its last expression."""
    filename = f"<cell-{next(CELL_NUMBERS)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    tree = ast.parse(source)
    has_value = tree.body and isinstance(tree.body[-1], ast.Expr)
    last_expression = ast.Expression(tree.body.pop().value) if has_value else "None"
    with redirect_stdout(io.StringIO()) as stdout:
        exec(compile(tree, filename, "exec"), namespace)
        value = eval(compile(last_expression, filename, "eval"), namespace)
    return stdout.getvalue(), value


def check_mutant(exercise, solution, mutant, namespace):
    """Return the result of the first case that fails, or None if the cell itself fails."""
    changes = difflib.unified_diff(solution.splitlines(), mutant.splitlines(), n=0, lineterm="")
    diff = "  ".join(line for line in list(changes)[2:] if not line.startswith("@@"))
    diff = re.sub(r"(^|  )([-+]) *", r"\1\2 ", diff) if '"""' not in solution else diff
    original_names = dict(namespace)
    try:
        try:
            run_cell(mutant, namespace)
        except Exception:
            return None
        for case in exercise.cases:
            observation = run_trial(exercise, namespace.get(exercise.answer), case.input)
            verdict, _ = judge_case(exercise, case, observation)
            if not verdict.passed:
                runs = observation.get("runs", [])
                error_text = runs[-1]["ending"].get("message") if runs else None
                error_text = observation.get("error") or error_text
                return MutantResult(
                    exercise.name,
                    diff,
                    "(hidden case) " * case.hidden + verdict.message,
                    is_diagnosis=not (error_text and verdict.message.endswith(error_text)),
                    has_player=verdict.trace is not None,
                    judge_failed=verdict.judge_failed,
                )
        return MutantResult(exercise.name, diff, PASSED)
    finally:
        namespace.clear()
        namespace.update(original_names)


def check_mutants(level, exercise_name=None, max_count=None):
    """Return a result for each mutant, or for a seeded sample of `max_count` per exercise."""
    results = []
    with open_namespace() as namespace:
        for cell in read_code_cells(level):
            if cell.exercise and exercise_name in (None, cell.exercise):
                mutants = generate_mutants(cell.solution, cell.source)
                if max_count is not None:
                    mutants = Random(0).sample(mutants, min(max_count, len(mutants)))
                exercise = level.get_exercise(cell.exercise)
                results += [check_mutant(exercise, cell.solution, m, namespace) for m in mutants]
            run_cell(cell.solution, namespace)
    return [result for result in results if result]


def print_results(results, example_count):
    """Messages that differ only in numbers and quoted values are printed once."""
    groups = defaultdict(lambda: defaultdict(list))
    for result in results:
        template = re.sub(r"\d+|(?<!\w)'[^']*'|\n.*", "", result.message)
        groups[result.exercise][template].append(result)
    for exercise_name, by_template in groups.items():
        print(f"===== {exercise_name}")
        for group in by_template.values():
            note = "" if group[0].has_player else "(no player) "
            print(f"[{len(group)}] {note}{group[0].message}")
            sample_size = len(group) if group[0].message == PASSED else example_count
            for result in group[:: -(-len(group) // sample_size)]:
                print(f"      {result.diff}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("slug")
    parser.add_argument("--exercise", help="only this exercise")
    parser.add_argument("--examples", type=int, default=5, help="mutants shown for each message")
    parser.add_argument(
        "--diagnoses-only", action="store_true", help="omit errors from Python and the engine"
    )
    arguments = parser.parse_args()
    results = check_mutants(Course().get_level(arguments.slug), arguments.exercise)
    print(f"{len(results)} mutants")
    if arguments.diagnoses_only:
        results = [result for result in results if result.is_diagnosis]
    print_results(results, arguments.examples)


if __name__ == "__main__":
    main()
