"""What reports and the review page need of a level, so that they work without the course."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from tutor.course.baseline import load_baseline
from tutor.course.kinds.written import WrittenExercise
from tutor.course.level import Level


@dataclass(frozen=True)
class ExerciseSummary:
    name: str
    title: str
    max_score: float
    is_written: bool = False
    prompt: str = ""
    model_answer: str = ""
    rubric: tuple[tuple[str, float], ...] = ()  # the description and points of each item


@dataclass(frozen=True)
class LevelSummary:
    slug: str
    title: str
    notebook: str
    fingerprint: str
    exercises: tuple[ExerciseSummary, ...]
    due: str | None = None  # as level.toml has it, as is `late_penalty`
    late_penalty: float | None = None

    @property
    def max_score(self) -> float:
        return round(sum(exercise.max_score for exercise in self.exercises), 6)

    def find_exercise(self, name: str) -> ExerciseSummary | None:
        return next((exercise for exercise in self.exercises if exercise.name == name), None)


def summarize_level(level: Level) -> LevelSummary:
    baseline = load_baseline(level)
    exercises = []
    for exercise in level.exercises:
        summary = ExerciseSummary(
            exercise.name,
            exercise.title,
            baseline.get_max_score(exercise),
            prompt=getattr(exercise, "prompt", ""),
            model_answer=baseline.exercises[exercise.name].solution or "",
        )
        if isinstance(exercise, WrittenExercise):
            rubric = tuple((item.description, item.points) for item in exercise.rubric)
            summary = replace(summary, is_written=True, rubric=rubric)
        exercises.append(summary)
    return LevelSummary(
        *(level.slug, level.title, level.notebook, level.fingerprint),
        *(tuple(exercises), level.due, level.late_penalty),
    )


class LevelSummaries(Mapping[str, LevelSummary]):
    """The stored levels and the course's, by slug. A level is loaded when it is first read."""

    def __init__(self, stored: Mapping[str, LevelSummary], levels: list[Level]) -> None:
        self._stored = stored
        self._levels = {level.slug: level for level in levels}
        self.loaded: dict[str, LevelSummary] = {}

    def __getitem__(self, slug: str) -> LevelSummary:
        if slug not in self._levels:
            return self._stored[slug]
        if slug not in self.loaded:
            self.loaded[slug] = summarize_level(self._levels[slug])
        return self.loaded[slug]

    def __iter__(self) -> Iterator[str]:
        return iter({**self._levels, **self._stored})

    def __len__(self) -> int:
        return len({*self._levels, *self._stored})
