"""A job and its result. They hold plain data only, so they can cross to any platform."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from tutor.grading.execution.limits import Limits

type CaseInputs = dict[str, dict[str, Any]]  # by exercise name, then by case index as text
type CellStatus = Literal[
    "ok",
    "error",  # an exception other than those below
    "input",  # it called input()
    "exit",  # it called exit()
    "timeout",
    "out of memory",
    "disk limit",
    "thread limit",
    "process limit",
    "kernel died",
    "skipped",  # not run: the notebook had used up its time or its restarts
]


@dataclass(frozen=True)
class KernelSettings:
    """What all kernels of one grading share."""

    limits: Limits = field(default_factory=Limits)
    sandboxed: bool = True
    private_paths: tuple[str, ...] = ()  # unreadable even among Python's own files
    course_files: dict[str, bytes] = field(default_factory=dict)  # as released to students


@dataclass(frozen=True)
class JobStep:
    """A cell, or a final check: the grader's own check of the answer that is defined by then."""

    source: str = ""
    capture_outputs: bool = False
    exercise: str = ""  # set for a final check
    skip_if_checked: bool = False  # the final check is needed only if no cell checked an answer


@dataclass(frozen=True)
class Job:
    """One notebook. Of each case it holds only the input."""

    steps: tuple[JobStep, ...]
    level: str = ""
    case_inputs: CaseInputs = field(default_factory=dict)
    trial_timeout: float = 0  # the most seconds that a case's own time limit allows
    helper_files: dict[str, bytes] = field(default_factory=dict)  # by relative POSIX path


@dataclass(frozen=True)
class Diagnostics:
    """Errors whose cause may be the grader's environment, and not the code that raised them."""

    undefined_names: list[str] = field(default_factory=list)
    missing_modules: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)  # errno names, such as "EACCES"


@dataclass(frozen=True)
class CellResult:
    step_index: int
    status: CellStatus
    error_type: str = ""
    error_message: str = ""  # for display only
    kernel_lost: bool = False
    # The names that statements did not bind because they may need the student's own machine.
    unbound_names: list[str] = field(default_factory=list)
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    outputs: list[dict[str, str]] = field(default_factory=list)  # MIME bundles


@dataclass(frozen=True)
class CheckRecord:
    """The trials of one check."""

    step_index: int
    observations: dict[str, str] = field(default_factory=dict)  # untrusted JSON, by case index
    diagnostics: Diagnostics = field(default_factory=Diagnostics)


# Given an exercise's name and its checks so far, says whether a final check could add points.
type FinalCheckFilter = Callable[[str, dict[str, CheckRecord]], bool]


@dataclass(frozen=True)
class JobResult:
    cells: list[CellResult]  # in order of execution, of steps that failed or have outputs
    # By exercise name, then by slot. The checks in one pass over the cells share a slot, which
    # holds the last of them, and each final check has its own.
    checks: dict[str, dict[str, CheckRecord]] = field(default_factory=dict)
    misordered_name: str = ""  # used above its definition, which caused a second pass

    @property
    def failed_cells(self) -> list[CellResult]:
        return [cell for cell in self.cells if cell.status != "ok"]

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> JobResult:
        """Invert `dataclasses.asdict`."""

        def convert_fields(fields: dict[str, Any]) -> dict[str, Any]:
            return fields | {"diagnostics": Diagnostics(**fields["diagnostics"])}

        cells = [CellResult(**convert_fields(cell)) for cell in data["cells"]]
        checks = {
            exercise: {slot: CheckRecord(**convert_fields(check)) for slot, check in slots.items()}
            for exercise, slots in data["checks"].items()
        }
        return cls(cells, checks, data["misordered_name"])
