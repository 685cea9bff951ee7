"""Handles `level.check` in the grader's kernels: it runs the trials, and gives no verdict."""

from dataclasses import dataclass, field
from typing import Any, BinaryIO

from tutor.course.catalog import find_nearby_course
from tutor.course.checking.answer_cells import MissingAnswer, find_answer
from tutor.course.checking.runner import run_trial
from tutor.course.exercise import Exercise
from tutor.course.level import Level
from tutor.grading.execution.jobs import CaseInputs
from tutor.grading.execution.journal import write_record
from tutor.grading.execution.kernel.diagnostics import collect_diagnostics


@dataclass
class CheckHook:
    journal: BinaryIO
    slug: str
    case_inputs: CaseInputs
    is_replaying: bool = False  # the journal of a lost kernel has these checks already
    checked_exercises: set[str] = field(default_factory=set)

    def handle_check(self, level: Level, exercise: Exercise, answer: Any) -> None:
        if level.slug != self.slug or exercise.name not in self.case_inputs:
            return
        is_missing = isinstance(answer, MissingAnswer)
        if not self.is_replaying and not (is_missing and answer.kind == "undefined"):
            self._run_trials(exercise, answer)
        if not is_missing and not self.is_replaying:
            self.checked_exercises.add(exercise.name)

    def run_final_check(self, exercise_name: str, namespace: dict[str, Any]) -> None:
        exercise = find_nearby_course().get_level(self.slug).get_exercise(exercise_name)
        # In a new kernel, whatever the name holds was defined by a submitted cell.
        self._run_trials(exercise, namespace.get(exercise.answer, find_answer(exercise, namespace)))

    def _run_trials(self, exercise: Exercise, answer: Any) -> None:
        write_record(self.journal, "check", exercise.name)
        with collect_diagnostics() as diagnostics:
            for case_index, case_input in self.case_inputs[exercise.name].items():
                observation = run_trial(exercise, answer, case_input)
                write_record(self.journal, "case", case_index, observation)
        write_record(self.journal, "checked", exercise.name, vars(diagnostics))
