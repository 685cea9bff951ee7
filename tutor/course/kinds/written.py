"""Written exercises: Markdown, code or a plot, scored by a person."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from tutor.course.errors import CourseError
from tutor.course.exercise import Case, Exercise, ExerciseKind, Judge, Outcome, Trial


@dataclass(frozen=True)
class RubricItem:
    description: str
    points: float


@dataclass(frozen=True)
class Rubric:
    """A written exercise's entry in hidden.py: the points that each quality of an answer earns."""

    items: Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class WrittenExercise(Exercise):
    kind: ClassVar[ExerciseKind] = "written"

    prompt: str  # Markdown
    points: float
    rubric: Sequence[RubricItem] = ()  # set from hidden.py

    # There is nothing to run.
    answer: str = field(default="", init=False)
    cases: Sequence[Case] = field(default=(), init=False)
    trial: Trial = field(default_factory=lambda: lambda answer, case_input: Outcome(), init=False)
    judge: Judge = field(default_factory=lambda: lambda case, outcome: None, init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.points, int | float) or not 0 < self.points < math.inf:
            raise ValueError(f"points must be a number above 0, not {self.points!r}")

    @property
    def manual_points(self) -> float:
        return self.points

    def merge_hidden(self, entry: object) -> Self:
        if self.rubric:
            raise CourseError("students get exercises.py. Move its rubric= to a Rubric(...) here.")
        match entry:
            case None:
                return self
            case Rubric(dict(items)) if all(
                isinstance(points, int | float) and math.isfinite(points)
                for points in items.values()
            ):
                return replace(self, rubric=tuple(RubricItem(*item) for item in items.items()))
        raise CourseError('a written exercise takes Rubric({"description": points, ...}).')
