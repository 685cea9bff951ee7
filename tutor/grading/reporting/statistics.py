"""Statistics of one level across the class."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from tutor.grading.results import LevelResult

MAX_MISTAKE_COUNT = 8


@dataclass(frozen=True)
class LevelStatistics:
    title: str
    max_score: float
    rows: list[LevelResult]

    @cached_property
    def scores(self) -> list[float]:
        return [row.score for row in self.rows if row.score is not None]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def median(self) -> float:
        return statistics.median(self.scores)

    @cached_property
    def histogram(self) -> list[int]:
        """Student counts for 0-9%, 10-19% and so on. The last bin is 100% or more."""
        bins = Counter(
            min(10, int(round(10 * score / (self.max_score or 1), 6))) for score in self.scores
        )
        return [bins[index] for index in range(11)]

    @cached_property
    def status_counts(self) -> dict[str, Counter[str]]:
        """For each exercise, the number of students with each status."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for row in self.rows:
            for exercise in row.exercises:
                counts[exercise.exercise][exercise.status] += 1
        return counts

    @cached_property
    def common_mistakes(self) -> list[tuple[tuple[str, str], int]]:
        failed = (e for row in self.rows for e in row.exercises if e.status == "failed")
        counts = Counter((e.exercise, e.message) for e in failed if e.message)
        return counts.most_common(MAX_MISTAKE_COUNT)
