"""A level's baseline, stored in built.json: its notebook's cells, and how each starter behaves."""

import json
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tutor._core.files import write_atomically
from tutor.course.cells import NotebookCell, describe_cell, get_answer_cell_id, parse_cell
from tutor.course.checking.judging import judge_case
from tutor.course.errors import CourseError
from tutor.course.exercise import Exercise, ExerciseKind
from tutor.course.level import BASELINE_FILE, Level
lazy from tutor.course.authoring.lesson import read_lesson  # it imports nbformat
lazy from tutor.course.authoring.lesson_runner import run_lesson_steps

FORMAT_VERSION = 2  # version 1 has no "cells", "kind" or "answer"
_IMPORTED_PACKAGE = re.compile(r"^ *(?:lazy +)?(?:from|import) +(\w+)", re.MULTILINE)

_cache_lock = threading.Lock()


@dataclass(frozen=True)
class StarterResult:
    """How the starter does on one case."""

    behaviour: str  # a digest
    passed: bool


@dataclass(frozen=True)
class ExerciseBaseline:
    kind: ExerciseKind
    answer: str
    starter: str
    solution: str | None  # None in a release
    imports: Sequence[str]  # the packages that the lesson has imported by this exercise
    cases: Mapping[str, StarterResult]


@dataclass(frozen=True)
class Baseline:
    level: Level
    fingerprint: str
    cells: Sequence[NotebookCell]  # as learners get them; empty in format version 1
    exercises: Mapping[str, ExerciseBaseline]

    def get_max_score(self, exercise: Exercise) -> float:
        """Return the points of `exercise`. A case that the starter passes earns none."""
        results = self.exercises[exercise.name].cases
        case_points = sum(case.points for case in exercise.cases if not results[case.name].passed)
        return case_points + exercise.manual_points

    @property
    def max_score(self) -> float:
        return sum(map(self.get_max_score, self.level.exercises))

    def strip_solutions(self) -> Baseline:
        exercises = {name: replace(it, solution=None) for name, it in self.exercises.items()}
        return replace(self, exercises=exercises)

    def strip_hidden_cases(self) -> Baseline:
        exercises = {}
        for exercise in self.level.exercises:
            stored = self.exercises[exercise.name]
            cases = {c.name: stored.cases[c.name] for c in exercise.cases if not c.hidden}
            exercises[exercise.name] = replace(stored, cases=cases)
        return replace(self, exercises=exercises)

    def to_json(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "fingerprint": self.fingerprint,
            "exercises": {
                name: {
                    "kind": exercise.kind,
                    "answer": exercise.answer,
                    "starter": exercise.starter,
                    **({"solution": exercise.solution} if exercise.solution else {}),
                    "imports": exercise.imports,
                    "cases": {
                        case_name: {"behaviour": result.behaviour, "passed": result.passed}
                        for case_name, result in exercise.cases.items()
                    },
                }
                for name, exercise in self.exercises.items()
            },
            "cells": [
                {"cell_type": cell.cell_type, "id": cell.id, "source": cell.source}
                | ({"attachments": cell.attachments} if cell.attachments else {})
                for cell in self.cells
            ],
        }

    def write(self, level_directory: Path) -> None:
        text = json.dumps(self.to_json(), indent=1)
        write_atomically(level_directory / BASELINE_FILE, f"{text}\n".encode())


def load_baseline(level: Level) -> Baseline:
    """Return the baseline of `level`. If built.json is stale, run the lesson and rewrite it."""
    with _cache_lock:
        baseline: Baseline = level.cached_baseline or _read_baseline(level) or build_baseline(level)
        level.cached_baseline = baseline
    return baseline


def build_baseline(level: Level) -> Baseline:
    """Run the unsolved lesson in another process, and store the result in built.json."""
    if level.lesson is None:
        raise CourseError(
            f"{level.directory} has no lesson.md, and no {BASELINE_FILE} that this graph-tutor can "
            "read. If it came from your instructor, upgrade graph-tutor or download it again."
        )
    cells = read_lesson(level)
    code_cells = [cell for cell in cells if cell.cell_type == "code"]
    steps = [{"run": cell.source, "observe": cell.exercise} for cell in code_cells]
    results = run_lesson_steps(level, steps) if level.exercises else []
    observations = {}
    for cell, result in zip(code_cells, results, strict=False):
        if result["error"]:  # the starters after it would be measured wrongly
            raise CourseError(
                f"{level.lesson}, {describe_cell(cell.source)}, fails as learners get it: "
                f"{result['error']}\nFix it so that the notebook runs from top to bottom."
            )
        observations[cell.exercise] = result.get("observations", {})
    exercises, imports = {}, set()
    for cell in cells:
        if cell.cell_type == "code":
            imports.update(_IMPORTED_PACKAGE.findall(cell.source))
        if cell.exercise:
            exercise, cases = level.get_exercise(cell.exercise), {}
            for case in exercise.cases:
                verdict, digest = judge_case(exercise, case, observations[cell.exercise][case.name])
                cases[case.name] = StarterResult(digest, verdict.passed)
            exercises[exercise.name] = ExerciseBaseline(
                exercise.kind, exercise.answer, cell.source, cell.solution, sorted(imports), cases
            )
    provided = [NotebookCell(c.cell_type, c.source, c.id, c.attachments) for c in cells]
    baseline = level.cached_baseline = Baseline(level, level.fingerprint, provided, exercises)
    with suppress(OSError):  # a read-only course works too, but is rebuilt by each process
        baseline.write(level.directory)
    return baseline


def get_solution_cells(level: Level) -> Sequence[NotebookCell]:
    """Return the cells of the solved notebook, or () if this copy of `level` has no solutions."""
    baseline = load_baseline(level)
    solutions = {}
    for name, exercise in baseline.exercises.items():
        if exercise.solution is None:
            return ()
        solutions[get_answer_cell_id(name)] = exercise.solution
    return [replace(cell, source=solutions.get(cell.id, cell.source)) for cell in baseline.cells]


def _read_baseline(level: Level) -> Baseline | None:
    """Return the contents of built.json, or None if it is missing, damaged or stale."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        data = json.loads((level.directory / BASELINE_FILE).read_bytes())
        if level.lesson is None:  # a release cannot be rebuilt
            is_usable = data["version"] in (1, FORMAT_VERSION)
        else:
            is_usable = (data["version"], data["fingerprint"]) == (
                FORMAT_VERSION,
                level.fingerprint,
            )
        if is_usable:
            cells = [parse_cell(cell) for cell in data.get("cells", ())]
            exercises = {name: _parse_exercise(it) for name, it in data["exercises"].items()}
            return Baseline(level, data["fingerprint"], cells, exercises)
    return None


def _parse_exercise(data: Mapping[str, Any]) -> ExerciseBaseline:
    cases = {n: StarterResult(it["behaviour"], it["passed"]) for n, it in data["cases"].items()}
    kind, answer = data.get("kind", "graph"), data.get("answer", "")
    return ExerciseBaseline(
        kind, answer, data["starter"], data.get("solution"), data["imports"], cases
    )
