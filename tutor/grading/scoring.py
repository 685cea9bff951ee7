"""Scores one notebook: runs it, judges each exercise, and says whether the score is certain."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tutor._core.errors import TutorError
from tutor.course.baseline import load_baseline
from tutor.course.checking.scoring import Assessment, assess_answer
from tutor.course.distribution.reconcile import ReconciledCell, reconcile_notebook
from tutor.course.exercise import Exercise
from tutor.course.level import Level
from tutor.grading import notes
from tutor.grading.execution.jobs import CheckRecord, FinalCheckFilter, Job, JobResult
from tutor.grading.execution.journal import parse_outputs, parse_payload
from tutor.grading.execution.limits import Limits
from tutor.grading.helper_files import HelperFiles
from tutor.grading.planning import build_job, find_outdated_cells, insert_cells, plan_steps
from tutor.grading.results import CaseResult, ExerciseDetail, ExerciseResult
from tutor.grading.review_reasons import ExecutionReview
from tutor.grading.submissions.notebook import SubmittedNotebook

MAX_REVIEW_REASONS = 3

type Checks = dict[str, CheckRecord]  # of one exercise, by slot


class MissingPackageError(TutorError):
    """The lesson itself imports a package that the grading machine lacks."""


@dataclass(frozen=True)
class JobRunner:
    run: Callable[[Job, Level, FinalCheckFilter], JobResult]
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class NotebookScore:
    exercises: tuple[ExerciseResult, ...]
    has_errors: bool
    notes: Sequence[str]  # for the student
    reasons_by_exercise: Mapping[str, Sequence[str]]  # for the instructor

    @property
    def review_reasons(self) -> list[str]:
        reasons = [reason for it in self.reasons_by_exercise.values() for reason in it]
        return list(dict.fromkeys(reasons))[:MAX_REVIEW_REASONS]

    @property
    def score(self) -> float:
        return round(sum(exercise.score or 0 for exercise in self.exercises), 6)

    @property
    def max_score(self) -> float:
        return round(sum(exercise.max_score for exercise in self.exercises), 6)


class NotebookRun:
    """A notebook, brought up to date with the current release and run on every case."""

    def __init__(
        self,
        notebook: SubmittedNotebook,
        level: Level,
        helpers: HelperFiles,
        runner: JobRunner,
        *,
        force_final_checks: bool = False,
        keep_outdated_cells: bool = False,
    ) -> None:
        self.level = level
        self._helpers = helpers
        self._runner = runner
        self._assessments: dict[tuple[str, tuple[str, ...]], Assessment] = {}
        self._reconciliation = reconcile_notebook(level, notebook.cells, notebook.metadata)
        self.outdated_cells = find_outdated_cells(notebook, self._reconciliation)
        if keep_outdated_cells:
            self._reconciliation = insert_cells(self._reconciliation, self.outdated_cells)
        self.plan = plan_steps(level, self._reconciliation, force_final_checks=force_final_checks)
        self.result = self._run_job(include_hidden=True)
        self._require_lesson_packages()

    def _run_job(self, *, include_hidden: bool) -> JobResult:
        files = self._helpers.contents
        job = build_job(self.level, self.plan, files, include_hidden=include_hidden)
        return self._runner.run(
            job, self.level, self._is_unpassed if include_hidden else self._had_more_checks
        )

    def _require_lesson_packages(self) -> None:
        baselines = load_baseline(self.level).exercises.values()
        imported = {package for baseline in baselines for package in baseline.imports}
        for cell in self.result.cells:
            for package in imported.intersection(cell.diagnostics.missing_modules):
                raise MissingPackageError(
                    f"The lesson needs `{package}`. Install it where you grade, and grade again."
                )

    @cached_property
    def _public_result(self) -> JobResult:
        """What a student is shown comes from a kernel that received no hidden input."""
        has_hidden_cases = any(case.hidden for it in self.level.exercises for case in it.cases)
        if has_hidden_cases and not self.level.is_built_in:  # anybody can read the built-in ones
            return self._run_job(include_hidden=False)
        return self.result

    def _is_unpassed(self, exercise_name: str, checks: Checks) -> bool:
        exercise = self.level.get_exercise(exercise_name)
        return self._assess_checks(exercise, checks, checks).status != "passed"

    def _had_more_checks(self, exercise_name: str, checks: Checks) -> bool:
        """The run on public cases must fill each slot that the full run did."""
        return not self.result.checks.get(exercise_name, {}).keys() <= checks.keys()

    def assess_exercise(self, exercise: Exercise, public_result: JobResult) -> Assessment:
        """Return the best of the checks of `exercise`, with public cases from `public_result`."""
        checks, public_checks = (
            result.checks.get(exercise.name, {}) for result in (self.result, public_result)
        )
        return self._assess_checks(exercise, checks, public_checks)

    def _assess_checks(
        self, exercise: Exercise, checks: Checks, public_checks: Checks
    ) -> Assessment:
        # A restart or a second pass may have added slots to only one of the two runs.
        shared_slots = [slot for slot in checks if slot in public_checks]
        assessments = []
        for slot in shared_slots or checks | public_checks or [""]:
            texts = tuple(
                (checks if case.hidden else public_checks)
                .get(slot, CheckRecord(0))
                .observations.get(str(index), "null")
                for index, case in enumerate(exercise.cases)
            )
            assessments.append(self._assess_observations(exercise, texts))
            if assessments[-1].status == "passed":
                break
        return max(assessments, key=_rank_assessment)

    def _assess_observations(self, exercise: Exercise, texts: tuple[str, ...]) -> Assessment:
        key = exercise.name, texts
        if key not in self._assessments:
            cases = zip(exercise.cases, texts, strict=True)
            observations = {case.name: parse_payload(text) for case, text in cases}
            is_edited = bool(self._reconciliation.answer_cells[exercise.name])
            assessment = assess_answer(self.level, exercise, observations, is_edited=is_edited)
            self._assessments[key] = assessment
        return self._assessments[key]

    def compute_score(self) -> NotebookScore:
        exercises = self.level.exercises
        assessments = [self.assess_exercise(exercise, self.result) for exercise in exercises]
        is_quoted = any(map(_has_public_failure, assessments)) or self.result.cells
        shown = self._public_result if is_quoted or self.result.misordered_name else self.result
        if shown is not self.result:
            assessments = [self.assess_exercise(exercise, shown) for exercise in exercises]

        errors = notes.describe_job_result(shown, self.plan, self._runner.limits)
        errors += [notes.HIDDEN_FAILURE] * (len(self.result.failed_cells) > len(shown.failed_cells))
        results = []
        reasons = {}
        for exercise, assessment in zip(exercises, assessments, strict=True):
            results.append(self._create_exercise_result(exercise, assessment, shown))
            if assessment.status != "answered" and assessment.score < assessment.max_score:
                reasons[exercise.name] = [*self._iterate_review_reasons(exercise, assessment)]
        return NotebookScore(
            tuple(results),
            bool(errors),
            [
                *errors,
                *self._helpers.problems[:3],
                *notes.summarize_changes(self._reconciliation.changes),
            ],
            reasons,
        )

    def _iterate_review_reasons(self, exercise: Exercise, assessment: Assessment) -> Iterator[str]:
        if uncertainty := self._reconciliation.get_uncertainty(exercise.name):
            yield uncertainty
        if any(verdict.judge_failed for verdict in assessment.verdicts):
            yield f"The judge of {exercise.name} raised an error on this answer."
        if exercise.cases:
            yield from self._helpers.problems
            review = ExecutionReview(exercise, self.result, self.plan, self._runner.limits)
            yield from review.iterate_reasons()

    def _create_exercise_result(
        self, exercise: Exercise, assessment: Assessment, shown: JobResult
    ) -> ExerciseResult:
        cells = self._reconciliation.answer_cells[exercise.name]
        is_markdown = any(cell.cell_type == "markdown" for cell in cells)
        # The messages of an unattempted exercise are the starter's, and may come from a kernel
        # that received hidden inputs.
        is_failed = assessment.status == "failed"
        failure = assessment.failure if is_failed else None
        # The review page plays a right answer's run too.
        passed = [
            it for it in assessment.verdicts if it.passed and assessment.status != "not attempted"
        ]
        played = next((it for it in [failure, *passed] if it and it.trace), None)
        detail = ExerciseDetail(
            cases=tuple(
                CaseResult(it.case, it.passed, it.message if is_failed else "", it.hidden)
                for it in assessment.verdicts
            ),
            answer="\n\n".join(_format_answer_cell(cell, is_markdown) for cell in cells),
            answer_format="markdown" if is_markdown else "code",
            outputs=tuple(bundle for cell in cells for bundle in self._get_outputs(cell, shown)),
            trace=dict(played.trace.data) if played and played.trace else None,
            trace_case=played.case if played else "",
            trace_step=failure.step if failure and played is failure else None,
        )
        status = assessment.status
        return ExerciseResult(
            exercise.name,
            "unscored" if status == "answered" else status,
            None if status == "answered" else assessment.score,
            assessment.max_score,
            assessment.message,
            assessment.behaviour,
            detail,
        )

    def _get_outputs(self, cell: ReconciledCell, shown: JobResult) -> list[dict[str, str]]:
        """Return the images pasted into a Markdown cell, or what a code cell last displayed."""
        if cell.attachments:
            return [bundle for bundle in parse_outputs([*cell.attachments.values()]) if bundle]
        results = [it for it in shown.cells if self.plan[it.step_index].cell_index == cell.index]
        return results[-1].outputs if results else []


def score_notebook(
    notebook: SubmittedNotebook, level: Level, helpers: HelperFiles, runner: JobRunner
) -> NotebookScore:
    """An answer that fails with updated provided cells is also tried with the student's own."""
    run = NotebookRun(notebook, level, helpers, runner)
    current = run.compute_score()
    failed_indexes = [
        index
        for index, result in enumerate(current.exercises)
        if result.detail.answer and result.status in ("failed", "not attempted")
    ]
    if not failed_indexes or not run.outdated_cells:
        return current
    earlier_run = NotebookRun(notebook, level, helpers, runner, keep_outdated_cells=True)
    earlier = earlier_run.compute_score()
    results, reasons = list(current.exercises), dict(current.reasons_by_exercise)
    sentences = list(current.notes)
    for index in failed_indexes:
        result, alternative = results[index], earlier.exercises[index]
        name = result.exercise
        if (alternative.score or 0) > (result.score or 0):
            results[index] = alternative
            sentences.append(f"{name} was scored with the provided cells of your own release.")
        if alternative.status == "passed":
            reasons.pop(name, None)
        elif alternative.behavior_digest != result.behavior_digest:
            reason = (
                f"The answer to {name} behaves differently with the provided cells of its own "
                "release than with the current ones, and fails a current case with both."
            )
            reasons[name] = [*reasons.get(name, ()), reason]
    return replace(current, exercises=tuple(results), notes=sentences, reasons_by_exercise=reasons)


def _rank_assessment(assessment: Assessment) -> tuple[float, bool, bool]:
    return assessment.score, assessment.status == "passed", assessment.status != "not attempted"


def _has_public_failure(assessment: Assessment) -> bool:
    failure = assessment.failure
    return assessment.status == "failed" and failure is not None and not failure.hidden


def _format_answer_cell(cell: ReconciledCell, is_markdown: bool) -> str:
    if is_markdown and cell.cell_type == "code":
        return "\n".join(f"    {line}" for line in cell.source.splitlines())  # a code block
    return cell.source
