"""The parts of an exercise: cases, a trial that runs the answer, and a judge of the outcome."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

from tutor.course.errors import CourseError
from tutor.course.files import is_list_of
from tutor.trace.format import State
from tutor.trace.trace import Trace

ExerciseKind = Literal["graph", "function", "choice", "written"]


@dataclass(frozen=True)
class Case:
    name: str  # shown to the learner: "Ana, with 2 attempts allowed"
    input: Any = field(default_factory=dict)  # JSON data; all that the trial receives
    expect: Any = None  # only the judge receives it
    points: float = 1
    message: str = ""  # all that a student sees of a hidden case that failed
    hidden: bool = False  # set for every case in hidden.py


@dataclass(frozen=True)
class Outcome:
    """What a trial observed. A trial may also return one Trace."""

    runs: Sequence[Trace] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)  # anything else, as JSON data
    error: str = ""  # why the trial could not finish
    findings: Sequence[tuple[str, str | None]] = ()  # the engine's (code, node) for `problem`
    error_types: Sequence[str] = ()  # the class that the answer raised, then its base classes

    @property
    def run(self) -> Trace:
        return self.runs[-1]

    @property
    def path(self) -> list[str]:
        return [node for run in self.runs for node in run.path]

    @property
    def state(self) -> State:
        return self.run.state

    @property
    def problem(self) -> str:
        """The error that stopped the trial or its last run, after its class name; or ""."""
        if not self.error and self.runs and (ending := self.run.ending)["kind"] == "failed":
            return f"{ending.get('error')}: {ending.get('message')}"
        return self.error


@dataclass(frozen=True)
class Wrong:
    """A judge's failing verdict. The player opens `runs[run]` at `step`, or else at its end."""

    message: str
    step: int | None = None
    run: int = -1


@dataclass(frozen=True)
class Mistake:
    """A more specific message for a failed case. It never changes a verdict."""

    when: Callable[[Case, Outcome], object]
    say: str


Trial = Callable[[Any, Any], Trace | Outcome]
Judge = Callable[[Case, Outcome], Wrong | None]


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """An exercise whose answer is a graph, and the base class of the other kinds."""

    kind: ClassVar[ExerciseKind] = "graph"

    name: str
    title: str
    answer: str  # the name under which the notebook defines the answer
    cases: Sequence[Case] = ()
    trial: Trial
    judge: Judge
    mistakes: Sequence[Mistake] = ()
    hints: Sequence[str] = ()
    praise: str = "Every case passes."
    may_fail: bool = False  # lets the judge see a last run that ended in an error
    time_limit: float = 3  # CPU seconds for one case; it may also wait for twice as long

    @property
    def manual_points(self) -> float:
        """The points that a person awards, in addition to those of the cases."""
        return 0

    def judges_error(self, outcome: Outcome) -> bool:
        """Whether the judge sees an `outcome` that has a problem. If not, the case fails."""
        return self.may_fail and not outcome.error

    def get_hidden_message(self, case: Case, judge_message: str) -> str:
        """Return what a student sees of the failed hidden `case`."""
        return case.message or "A hidden case failed."

    def merge_hidden(self, entry: object) -> Self:
        """Return a copy that includes this exercise's `entry` in hidden.py, which may be None."""
        cases: Any = [] if entry is None else entry
        if not is_list_of(Case, cases):
            raise CourseError(f'write HIDDEN = {{"{self.name}": [Case(...)]}}.')
        return replace(self, cases=(*self.cases, *(replace(case, hidden=True) for case in cases)))
