"""The result of an evaluation."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from tutor._core.environment import is_headless
from tutor.engine.errors import ConfigError
from tutor.evaluation.scoring import ScoredRun
from tutor.evaluation.summary import compute_pass_rate, describe_runs, format_examples, group_runs
lazy from tutor.evaluation.table import render_results_html
lazy from tutor.view.export import write_page


@dataclass(frozen=True, repr=False)
class Evaluation:
    runs: tuple[ScoredRun, ...]  # in the dataset's order, with an example's repetitions adjacent
    is_complete: bool = True  # False after an interrupt; the unfinished runs count as failures

    @property
    def pass_rate(self) -> float:
        """The fraction of all runs that passed, from 0 to 1."""
        return compute_pass_rate(self.runs)

    @property
    def pass_rates(self) -> dict[str, float]:
        """The pass rate of each example, by name."""
        return {name: compute_pass_rate(runs) for name, runs in group_runs(self.runs).items()}

    @property
    def failures(self) -> list[ScoredRun]:
        return [run for run in self.runs if not run.passed]

    def assert_pass_rate(self, minimum: float = 1) -> None:
        """Raise AssertionError unless the pass rate of each example is at least `minimum`."""
        __tracebackhide__ = True  # pytest then points at the test's own line
        if not (isinstance(minimum, int | float) and 0 < minimum <= 1):
            raise ConfigError(
                f"minimum must be a number above 0 and at most 1, not {minimum!r:.80}. For 80%, "
                "write 0.8."
            )
        if not self.is_complete:
            raise AssertionError(f"The evaluation was interrupted. Run it again.\n{self!r}")
        groups = group_runs(self.runs).values()
        if failing := [runs for runs in groups if compute_pass_rate(runs) < minimum]:
            raise AssertionError(
                f"The pass rate is below {100 * minimum:g}% for {len(failing):,} of "
                f"{len(groups):,} examples:\n{format_examples(failing)}\n{describe_runs(self.runs)}"
            )

    def save_html(self, path: str | PathLike[str]) -> None:
        """Save the results table as one file that works offline."""
        write_page(Path(path), "Evaluation results", render_results_html(self.runs))

    def __bool__(self) -> bool:
        """Whether every run passed. Otherwise `assert evaluate(...)` could never fail."""
        return self.is_complete and not self.failures

    def __repr__(self) -> str:
        return f"{describe_runs(self.runs)}\n{format_examples([*group_runs(self.runs).values()])}"

    def _repr_html_(self) -> str | None:
        return None if is_headless() else render_results_html(self.runs)


class EvaluationInterrupted(KeyboardInterrupt):
    """Stops the program as any interrupt does, and keeps the finished runs in `results`."""

    def __init__(self, results: Evaluation) -> None:
        super().__init__(
            "The finished runs are in this error's `results`. In a notebook, run: "
            "import sys; results = sys.last_exc.results"
        )
        self.results = results
